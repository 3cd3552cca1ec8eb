package engine_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
	"kindred/sim"
)

// A town is some nodes in lockstep, a row each minute. Their a is one air with a
// little noise, their b is their own, and y = 2a − b + 1.
type town struct {
	*sim.Network
	t     *testing.T
	rows  int
	air   float64
	truth [][]float64 // node 0's rows, before any change

	// These are node 0's.
	estimates []engine.Estimate
	standIns  []monitor.Estimate
	events    []monitor.Event
}

func newTown(t *testing.T, nodes int, c engine.Config) *town {
	var names []string
	for k := range nodes {
		names = append(names, fmt.Sprint("n", k))
	}
	c.Step = time.Minute
	network, err := sim.NewNetwork(sim.Config{Engine: c, Names: names})
	if err != nil {
		t.Fatal(err)
	}
	return &town{Network: network, t: t}
}

// play gives so many more rows, and lets change alter node 0's y, a and b.
func (w *town) play(rows int, change func(yab []float64)) {
	w.estimates, w.standIns, w.truth = nil, nil, nil
	first, rng := w.rows, seeded(uint64(w.rows))
	w.rows += rows
	at := func(round int) learn.Time { return minute(first + round) }
	feed := func(k, round int) error {
		if k == 0 {
			w.air = 0.9*w.air + rng.NormFloat64()
		}
		a, b := w.air+0.2*rng.NormFloat64(), rng.NormFloat64()
		values := []float64{2*a - b + 1 + 0.1*rng.NormFloat64(), a, b}
		if k == 0 {
			w.truth = append(w.truth, slices.Clone(values))
			change(values)
		}
		if !slices.ContainsFunc(values, intake.Present) {
			return nil
		}
		estimates, err := w.Take(k, intake.Reading{Time: at(round), Columns: yab, Values: values})
		if k == 0 {
			w.estimates = append(w.estimates, estimates...)
		}
		return err
	}
	watch := func(k, round int) {
		e := w.Engine(k)
		if e.Settle(at(round)); k == 0 {
			w.estimates, w.standIns, w.events = append(w.estimates, e.Estimates()...), append(w.standIns, e.StandIns()...), append(w.events, e.Events()...)
		}
	}
	if err := w.Play(sim.Script{Rounds: rows, Time: at, Feed: feed, Watch: watch}); err != nil {
		w.t.Fatal(err)
	}
}

func unchanged([]float64) {}

func codesOf(e *engine.Engine) (codes []string) {
	for _, p := range e.Problems() {
		codes = append(codes, p.Code)
	}
	return codes
}

func TestACalibrationGoesOnWithAStandInAndDoesNotLearnFromIt(t *testing.T) {
	for name, c := range map[string]struct {
		features []string
		change   func([]float64)
		noise    float64 // of y, given the features
	}{
		"missing":    {[]string{"a", "b"}, func(v []float64) { v[1] = nan }, 0.45},
		"error code": {[]string{"a", "b"}, func(v []float64) { v[1] = -9999 }, 0.45},
		"no rows":    {[]string{"a"}, func(v []float64) { copy(v, []float64{nan, nan, nan}) }, 1.1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTown(t, 5, engine.Config{Models: []learn.Model{model(t, "auto", "y", c.features...)}, Monitor: []string{"a"}})
			w.play(300, unchanged)
			if last := w.estimates[299]; last.StoodIn != nil {
				t.Errorf("a sound row has the stand-ins %v", last.StoodIn)
			}
			w.play(100, c.change)
			if len(w.estimates) != 100 {
				t.Fatalf("got %d estimates of 100 rows", len(w.estimates))
			}
			var tally engine.Tally
			for i, e := range w.estimates {
				if tally.Add(w.truth[i][0], e.Value, e.Margin); !slices.Equal(e.StoodIn, []string{"a"}) || e.Time != minute(300+i) {
					t.Fatalf("row %d: %+v", i, e)
				}
			}
			if tally.RMSE() > 1.25*c.noise || tally.Coverage() < 0.88 {
				t.Errorf("RMSE %.2f and coverage %.2f, with a noise of %g", tally.RMSE(), tally.Coverage(), c.noise)
			}
			if at, _ := w.Engine(0).Models()[0].LastLabel(); at != minute(299) {
				t.Errorf("the last label learned is of %v", at.UTC())
			}
		})
	}
}

func TestAnAlarmOnAFeatureMakesEstimatesSuspectUntilItEnds(t *testing.T) {
	w := newTown(t, 5, engine.Config{Models: []learn.Model{model(t, "auto", "y", "a", "b")}, Monitor: []string{"a"}})
	w.play(300, unchanged)
	w.play(40, func(v []float64) { v[0], v[1] = nan, v[1]+2 })
	for i, e := range w.estimates[10:] {
		if own := w.truth[10+i][0] + 2*2; !e.Suspect() || math.Abs(e.Value-own) > 0.5 {
			t.Fatalf("got %+v, want %.1f from the node's own reading, and suspect", e, own)
		}
	}
	m := w.Engine(0).Models()[0]
	typed, _ := m.Predict(intake.Reading{Columns: yab, Values: []float64{nan, 1, 1}})
	if past := slices.Collect(m.Recall(minute(200)))[0]; typed.Suspect() || past.Suspect() {
		t.Errorf("the alarm also marks typed values, %+v, or a row from before it, %+v", typed, past)
	}
	if w.play(40, unchanged); w.estimates[39].Suspect() {
		t.Error("the fault is over, and estimates are still suspect")
	}
}

func TestAStandInIsNoWorseThanTheNodesOwnModel(t *testing.T) {
	w := newTown(t, 4, engine.Config{Models: []learn.Model{model(t, "auto", "y", "a", "b")}, Monitor: []string{"y"}})
	w.play(400, unchanged)
	w.play(200, func(v []float64) { v[0] = nan })
	var own, monitored float64
	for i, row := range w.truth {
		own, monitored = math.Hypot(own, w.estimates[i].Value-row[0]), math.Hypot(monitored, w.standIns[i].Value-row[0])
	}
	if ratio := monitored / own; !(ratio < 1.05) {
		t.Errorf("its error is %.2f times the model's", ratio)
	}
}

func TestUnlearningWhatCameBeforeEndsAnAlarm(t *testing.T) {
	w, moved := newTown(t, 4, engine.Config{Monitor: []string{"a"}}), func(v []float64) { v[1] += 2 }
	w.play(300, unchanged)
	w.play(60, moved)
	if got := codesOf(w.Engine(0)); !slices.Equal(got, []string{"sensor-high"}) || codesOf(w.Engine(1)) != nil {
		t.Fatalf("got the problems %v, and on a sound node %v", got, codesOf(w.Engine(1)))
	}
	if column := w.Engine(0).Problems()[0].Column; column != "a" {
		t.Errorf("the problem is about %q", column)
	}
	w.Engine(0).Unlearn(engine.Span{Since: minute(0), Until: minute(299)})
	w.play(200, moved)
	if got := codesOf(w.Engine(0)); got != nil || len(w.events) != 2 || w.events[1].End != minute(360) {
		t.Errorf("got the problems %v and the events %+v", got, w.events)
	}
}

func TestAChangeOfLawIsOneEventThoughHistoryIsLearnedAgain(t *testing.T) {
	n, rng := lone(t, model(t, "auto", "y", "a", "b")), seeded(1)
	n.load(append(minutes(rng, 0, 400, 2), minutes(rng, 400, 600, -1)...)...)
	if events := n.Events(); len(events) != 1 || events[0].Kind != monitor.Changed || events[0].Start.Sub(minute(400)).Abs() > 10*time.Minute {
		t.Fatalf("got %+v, want a change at %v", events, minute(400))
	}
	n.restart()
	n.Invalidate(minute(0))
	if n.work(); len(n.Events()) > 0 {
		t.Error("the change was raised again")
	}
}

func TestAMonitorResumesWithItsEvents(t *testing.T) {
	n, rng := newNode(t, engine.Config{Name: "n", Monitor: []string{"a"}}), seeded(2)
	for i := range 130 {
		if n.wait(time.Minute); i < 120 {
			n.Take(reading(rng, n.now, 2), live)
		}
		n.Share()
		for range 60 {
			n.Combine()
		}
	}
	n.restart()
	if got := n.codes(); !slices.Equal(got, []string{"sensor-silent"}) {
		t.Errorf("after a restart, got the problems %v", got)
	}
	n.config.Monitor = []string{"b"}
	n.restart()
	if events := n.OpenEvents(); len(events) > 0 || n.Monitors()[0].Status().Step != time.Minute {
		t.Errorf("with another column, got %+v and %+v", events, n.Monitors()[0].Status())
	}
}

func TestMonitorsThatCannotWorkAreRefused(t *testing.T) {
	for want, c := range map[string]engine.Config{
		"twice":         {Monitor: []string{"a", "a"}},
		"limit of 8":    {Monitor: strings.Split("abcdefghi", "")},
		"smaller first": {Monitor: []string{"a"}, Ranges: map[string]learn.Range{"a": {Min: 1}}},
	} {
		if _, err := engine.New(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// Sixty nodes stand in ten streets, and share only their street's air.
func TestCompanionsAreFoundAnywhereInTheFleet(t *testing.T) {
	const nodes, streets, rows = 60, 10, 400
	rng, air, values := seeded(3), [streets]float64{}, make([][rows]float64, nodes)
	for row := range rows {
		for s := range air {
			air[s] = 0.5*air[s] + rng.NormFloat64()
		}
		for k := range values {
			values[k][row] = air[k%streets] + 0.2*rng.NormFloat64()
		}
	}
	w := newTown(t, nodes, engine.Config{Monitor: []string{"y"}})
	err := w.Play(sim.Script{Rounds: rows, Time: minute, Feed: func(k, row int) error {
		_, err := w.Take(k, intake.Reading{Time: minute(row), Columns: yab[:1], Values: values[k][row : row+1]})
		return err
	}})
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for k := range nodes {
		for _, name := range w.Engine(k).Monitors()[0].Status().Companions {
			if name[len(name)-1] == byte('0'+k%streets) {
				found++
			}
		}
		if n := len(w.Neighbours(k)); n > monitor.MaxNeighbours+12 {
			t.Errorf("node %d has %d neighbours", k, n)
		}
	}
	if all := nodes * (nodes/streets - 1); found < all*95/100 {
		t.Errorf("%d of %d companions were found", found, all)
	}
}
