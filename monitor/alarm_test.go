package monitor

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"kindred/learn"
)

// Node 0 goes wrong while node 1's sensor is dead, so that node 1 has only its companions.
func TestAFaultIsNamedAndMovesNobodyElse(t *testing.T) {
	const from, until = 400, 480
	truth, rng := weather(7, 8, 560), rand.New(rand.NewPCG(7, 1))
	given := changed(truth, 1, from-5, until+5, missing)
	sound := fill(t, given, Config{})
	for fault, c := range map[string]struct {
		change func(step int, v float64) float64
		kind   Kind // empty if any will do
		source Source
		delay  int
	}{
		"offset":     {func(_ int, v float64) float64 { return v + 1 }, High, Measured, 10},
		"drift":      {func(step int, v float64) float64 { return v - float64(step-from)/20 }, Low, Measured, 25},
		"frozen":     {func(int, float64) float64 { return truth[0][from] }, Stuck, Replaced, 8},
		"noise":      {func(_ int, v float64) float64 { return v + rng.NormFloat64() }, Noisy, Measured, 25},
		"error code": {func(int, float64) float64 { return -9999 }, "", Replaced, 2},
		"absurd":     {func(int, float64) float64 { return 1e200 * rng.Float64() }, High, Replaced, 2},
		"Fahrenheit": {func(_ int, v float64) float64 { return 32 + 1.8*v }, High, Measured, 2},
		"mistimed":   {func(step int, _ float64) float64 { return truth[0][step-1] }, "", Measured, 40},
	} {
		t.Run(fault, func(t *testing.T) {
			r := fill(t, changed(given, 0, from, until, c.change), Config{})
			events := r.nodes[0].events
			if len(events) == 0 {
				t.Fatal("no event")
			}
			first, last := events[0], events[len(events)-1]
			if raised := r.stepOf(first.Raised); raised < from || raised > from+c.delay || r.stepOf(first.Start) < from-3 {
				t.Errorf("got %+v in step %d, want it within %d of %d", first, raised, c.delay, from)
			}
			if end := r.stepOf(last.End); end < until-3 || end > until+8 {
				t.Errorf("the last of %+v ends in step %d, want %d", events, end, until)
			}
			if e := r.about(0, from+40)[0]; c.kind != "" && e.Flag != c.kind || e.Source != c.source || math.Abs(e.Expected-truth[0][from+40]) > 4*noise {
				t.Errorf("got %+v, want %q and %q near %.2f", e, c.kind, c.source, truth[0][from+40])
			}
			r.wantQuiet(0, 1)
			var squares, most float64
			for step := from; step < until; step++ {
				moved := math.Abs(r.about(1, step)[0].Value - sound.about(1, step)[0].Value)
				squares, most = squares+moved*moved, max(most, moved)
			}
			// A single reading a few deviations out cannot be told from a sound one.
			if rms := math.Sqrt(squares / (until - from)); rms > noise/2 || most > noise && fault != "noise" {
				t.Errorf("another node's estimates have moved by %.2f, and one by %.2f", rms, most)
			}
		})
	}
}

// The faulty node here does not find out, as one would not that had lost its state.
func TestACompanionThatIsUnawareIsLeftOut(t *testing.T) {
	truth := weather(24, 5, 500)
	given := changed(truth, 1, 400, 500, missing)
	r := newRig(t, 5, time.Hour, Config{Step: time.Hour})
	r.lockstep(given, 0, 300)
	given = changed(given, 0, 300, 500, func(_ int, v float64) float64 { return v + 5 })
	for step := 300; step < 500; step++ {
		r.nodes[0].alarm = alarm{}
		r.lockstep(given, step, step+1)
		r.nodes[0].own.mark(0, math.MaxInt64, doubted, false)
	}
	if rmse, _ := r.score(truth, 1, 400, 500); rmse > 1.5*noise {
		t.Errorf("RMSE %.2f", rmse)
	}
	r.wantQuiet(0, 1)
}

func TestAJumpThatAllShareIsNoFault(t *testing.T) {
	given := weather(25, 6, 400)
	for k := range given {
		given = changed(given, k, 200, 400, func(_ int, v float64) float64 { return v + 60 })
	}
	r := fill(t, given, Config{})
	if r.wantQuiet(); r.about(0, 200)[0].Source != Measured {
		t.Errorf("got %+v", r.about(0, 200))
	}
}

func TestARunOfCodesEndsWithNobodyToJudgeIt(t *testing.T) {
	for nodes := 1; nodes <= 2; nodes++ {
		r := fill(t, changed(weather(26, nodes, 300), 0, 200, 205, func(int, float64) float64 { return -9999 }), Config{})
		if e := r.only(0); e.Kind != Low || r.stepOf(e.End) != 205 || r.about(0, 200)[0].Source != Replaced {
			t.Errorf("%d nodes: got %+v and %+v", nodes, e, r.about(0, 200))
		}
		r.wantQuiet(0)
	}
}

func TestAFireIsNotReplaced(t *testing.T) {
	const from = 300
	smoke := []float64{180, 320, 410, 380, 450, 300, 260}
	for _, nodes := range []int{1, 5} {
		given := changed(weather(27, nodes, 400), 0, from, from+len(smoke), func(step int, _ float64) float64 { return smoke[step-from] })
		for _, hindsight := range []bool{false, true} {
			r := fill(t, given, Config{Hindsight: hindsight})
			for i, want := range smoke {
				// The first cannot be told from an error code until the second has come.
				if e := r.about(0, from+i)[0]; (e.Value == want) != (i > 0 || hindsight) || nodes > 1 && i > 1 && e.Flag != High {
					t.Errorf("%d nodes, hindsight %v: got %+v", nodes, hindsight, e)
				}
			}
		}
	}
}

func TestTheFirstRainIsKeptAndACodeThatAllShareIsNot(t *testing.T) {
	const rain, code = 100, 150
	var given [][]float64
	for k := range 5 {
		given = append(given, make([]float64, 200))
		given[k][rain], given[k][code] = 1+float64(k), 9999
	}
	r := fill(t, given, Config{})
	for k := range given {
		if wet, coded := r.about(k, rain)[0], r.about(k, code)[0]; wet.Source != Measured || coded.Source != Replaced || coded.Value > 1 {
			t.Errorf("got %+v and %+v", wet, coded)
		}
	}
}

// solar returns the power of some inverters, hourly. The first two share a roof.
func solar(nodes, steps int) [][]float64 {
	rng, clouds := rand.New(rand.NewPCG(8, 0)), 0.0
	readings := make([][]float64, nodes)
	for step := range steps {
		clouds = 0.8*clouds + 0.6*rng.NormFloat64()
		sun, shade := max(0, -math.Cos(float64(step)*math.Pi/12)-1e-9)/(1+math.Exp(clouds-1)), 0.0
		for k := range readings {
			if k != 1 {
				shade = 0.05 * rng.NormFloat64()
			}
			readings[k] = append(readings[k], math.Round(float64(3000+100*k)*sun*(1+shade+0.005*rng.NormFloat64())))
		}
	}
	return readings
}

func TestTwoUnitsThatFailTogetherAreBothRaisedAtOnce(t *testing.T) {
	for _, days := range []int{4, 20} {
		from, until := 24*days+10, 24*(days+2)+10
		dark := func(int, float64) float64 { return 0 }
		r := fill(t, changed(changed(solar(20, until+48), 0, from, until, dark), 1, from, until, dark), Config{})
		for k := range 2 {
			if e := r.only(k); e.Kind != Low || r.stepOf(e.Start) != from || r.stepOf(e.Raised) > from+2 || r.stepOf(e.End) < until || r.stepOf(e.End) > until+8 {
				t.Errorf("after %d days, got %+v, want low from step %d to %d", days, e, from, until)
			}
		}
		r.wantQuiet(0, 1)
		if e := r.about(5, from+14)[0]; e.Low < 0 || e.Expected > 30 {
			t.Errorf("at night: %+v", e)
		}
	}
}

func TestErrorsThatLastByNatureRaiseNothing(t *testing.T) {
	readings, rng := weather(9, 6, 2500), rand.New(rand.NewPCG(9, 1))
	for k := range readings {
		local := 0.0
		readings = changed(readings, k, 0, 2500, func(_ int, v float64) float64 {
			local = 0.98*local + 0.1*rng.NormFloat64()
			return v + local
		})
	}
	events := 0
	for _, s := range fill(t, readings, Config{}).nodes {
		events += len(s.events)
	}
	if events > 3 {
		t.Errorf("%d events in 15,000 sound readings", events)
	}
}

func TestADifferenceBecomesTheNewNormal(t *testing.T) {
	const from, steps = 300, 800
	moved := changed(weather(10, 5, steps), 0, from, steps, func(_ int, v float64) float64 { return v + 3 })
	for how, end := range map[string]int{"by lasting": from + int(newNormal/time.Hour) + 1, "by unlearning": from + 60} {
		before := learn.Earliest
		r := newRig(t, len(moved), time.Hour, Config{Step: time.Hour, Unlearned: func(t learn.Time) bool { return t < before }})
		r.lockstep(moved, 0, from+60)
		if how == "by unlearning" {
			before = r.timeOf(from)
			r.nodes[0].Reconsider()
		}
		r.lockstep(moved, from+60, steps)
		if e := r.only(0); r.stepOf(e.End) != end || math.Abs(e.Size-3) > noise {
			t.Errorf("%s: got %+v, want a size of 3 until step %d", how, e, end)
		}
		if rmse, _ := r.score(moved, 0, end, end+100); rmse > 1.5*noise {
			t.Errorf("%s: RMSE %.2f afterwards", how, rmse)
		}
		r.wantQuiet(0)
	}
}

func TestANodeThatWasAlwaysOddIsNamed(t *testing.T) {
	truth := weather(11, 6, 400)
	odd := changed(truth, 0, 0, 400, func(_ int, v float64) float64 { return 32 + 1.8*v })
	odd = changed(odd, 1, 1, 400, func(step int, _ float64) float64 { return truth[1][step-1] })
	r := fill(t, changed(odd, 2, 300, 400, missing), Config{})
	for k, s := range r.nodes {
		d := s.Diagnose()
		if (math.Abs(d.Ratio-1.8) < 0.1) != (k == 0) || k > 0 && d.Ratio != 0 || (d.Lag == time.Hour) != (k == 1) || k != 1 && d.Lag != 0 {
			t.Errorf("%s: %+v", name(k), d)
		}
	}
	if rmse, _ := r.score(truth, 2, 300, 400); rmse > 1.4*noise {
		t.Errorf("RMSE %.2f beside them", rmse)
	}
}
