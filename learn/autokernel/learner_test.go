package autokernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kindred/discovery/overlay"
	"kindred/intake"
	"kindred/learn"
	"kindred/sim"
)

// model describes features that range from −1 to 1.
func model(features int) learn.Model {
	m := learn.Model{Algorithm: Algorithm, Target: "y", Intercept: true, Ranges: map[string]learn.Range{}}
	for f := range features {
		name := fmt.Sprint("x", f)
		m.Features, m.Ranges[name] = append(m.Features, name), learn.Range{Min: -1, Max: 1}
	}
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type law func(x []float64) float64

func wave(x []float64) float64   { return math.Sin(4 * x[0]) }
func trough(x []float64) float64 { return -wave(x) }

// deviation is that of the labels' noise. No straight line comes within ten
// times as much of wave.
const deviation = 0.05

// A fleet is a complete graph of nodes.
type fleet struct {
	*sim.Network
	t   testing.TB
	rng *rand.Rand
	x   []float64
	// Features are drawn evenly from low to high.
	low, high float64
	// tamper, if not nil, changes what the first node sends.
	tamper func(m *learn.Message)
}

func newFleet(t testing.TB, nodes, features int) *fleet {
	f := &fleet{t: t, rng: rand.New(rand.NewPCG(1, 2)), x: make([]float64, features), low: -1, high: 1}
	config := sim.Config{Model: model(features), Channel: func(from, _ int, m *learn.Message) bool {
		if from == 0 && f.tamper != nil {
			f.tamper(m)
		}
		return true
	}}
	for i := range nodes {
		config.Names = append(config.Names, fmt.Sprint("n", i))
	}
	var err error
	f.Network, err = sim.NewNetwork(config)
	must(t, err)
	return f
}

func (f *fleet) draw() []float64 {
	for i := range f.x {
		f.x[i] = f.low + (f.high-f.low)*f.rng.Float64()
	}
	return f.x
}

func (f *fleet) teach(l learn.Learner, samples int, truth law) {
	for range samples {
		x := f.draw()
		must(f.t, l.Adapt(x, truth(x)+deviation*f.rng.NormFloat64()))
	}
}

// run gives node i samples of truths[i], unless that is nil.
func (f *fleet) run(rounds, perRound int, truths ...law) {
	for range rounds {
		for i, truth := range truths {
			if truth != nil {
				f.teach(f.Learner(i), perRound, truth)
			}
		}
		must(f.t, f.Exchange())
	}
}

// rmse returns a node's error, and that of its stand-alone predictions.
func (f *fleet) rmse(node int, truth law) (together, alone float64) {
	const probes = 200
	for range probes {
		x := f.draw()
		p := f.Learner(node).Predict(x)
		together, alone = math.Hypot(together, p.Value-truth(x)), math.Hypot(alone, p.Alone-truth(x))
	}
	return together / math.Sqrt(probes), alone / math.Sqrt(probes)
}

func (f *fleet) wantFit(node int, truth law) {
	f.t.Helper()
	if got, _ := f.rmse(node, truth); !(got < deviation) {
		f.t.Errorf("node %d is off by %.3g, which is more than its labels are", node, got)
	}
}

func TestALoneNodeFindsTheFeaturesThatMatter(t *testing.T) {
	truth := func(x []float64) float64 { return math.Sin(3*x[1])*x[4] + x[6]*x[6] }
	f := newFleet(t, 1, 8)
	f.run(1, 400, truth)
	f.wantFit(0, truth)
}

func TestReadingsMayFillLittleOfTheirRange(t *testing.T) {
	truth := func(x []float64) float64 { return math.Sin(800 * x[0]) }
	f := newFleet(t, 1, 1)
	f.low, f.high = 0.3, 0.31
	f.run(1, 300, truth)
	f.wantFit(0, truth)
}

func TestUnitsAndDeadFeaturesDoNotMatter(t *testing.T) {
	for _, unit := range []struct{ zero, size float64 }{{0, 1e-30}, {0, 1e30}, {1e9, 1}, {7, 0}} {
		f := newFleet(t, 1, 2)
		l := f.Learner(0)
		for range 150 {
			x := f.draw()
			x[1] = 0.25
			must(t, l.Adapt(x, unit.zero+unit.size*wave(x))) // with no noise at all
		}
		x := []float64{0.3, 0.25}
		if got, want := l.Predict(x).Value, unit.zero+unit.size*wave(x); !(math.Abs(got-want) <= unit.size/1000) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestACurveOutlastsTheWindow(t *testing.T) {
	f := newFleet(t, 1, 1)
	f.run(1, 300, wave)
	f.low = 0.95
	f.run(1, 2*maxSeen, wave)
	f.low = -1
	f.wantFit(0, wave)
}

func TestNodesLinkToTheirKindAndGainByIt(t *testing.T) {
	f := newFleet(t, 6, 1)
	f.run(40, 5, wave, wave, wave, wave, trough, trough)
	if a, b := f.Linked(0), f.Linked(5); !slices.Equal(a, []string{"n1", "n2", "n3"}) || !slices.Equal(b, []string{"n4"}) {
		t.Errorf("n0 is linked to %v, and n5 to %v", a, b)
	}
	var together, alone float64
	for node := range 4 {
		a, b := f.rmse(node, wave)
		together, alone = together+a*a, alone+b*b
	}
	if together > alone/2 {
		t.Errorf("squared errors of %.3g together and %.3g alone", together, alone)
	}
}

func TestANodeWithNoLabelsBorrowsACurveAndKeepsIt(t *testing.T) {
	f := newFleet(t, 3, 1)
	f.run(2*reviewRounds, 3, wave, wave, nil)
	f.wantFit(2, wave)
	restarted := newFleet(t, 1, 1)
	must(t, learn.Restore(restarted.Learner(0), learn.Save(f.Learner(2))))
	restarted.run(2*reviewRounds, 0)
	restarted.wantFit(0, wave)
}

func TestCurvesReachNodesManyHopsFromALabel(t *testing.T) {
	f := newFleet(t, 4, 1)
	line, err := overlay.FromEdges([]string{"n0", "n1", "n2", "n3"}, []overlay.Edge{{A: "n0", B: "n1"}, {A: "n1", B: "n2"}, {A: "n2", B: "n3"}})
	must(t, err)
	f.SetFleet(line)
	for _, truth := range []law{wave, trough} {
		f.run(3*reviewRounds, 2, truth)
		f.wantFit(3, truth)
		if margin := f.Learner(3).Predict(f.draw()).Margin; !(deviation < margin && margin < 4*deviation) {
			t.Errorf("the margin is %g", margin)
		}
	}
}

func TestAChangeOfShapeIsReportedWithItsTime(t *testing.T) {
	f := newFleet(t, 1, 2)
	l := f.Learner(0).(*learner)
	twisted := func(x []float64) float64 { return wave(x) + x[0]*x[1] } // no line sees the difference
	for i := range 900 {
		l.SetTime(learn.Time(i) * learn.Time(time.Hour))
		f.teach(l, 1, []law{wave, twisted}[i/600])
		if _, size := l.LastChange(); i == 599 && size != 0 {
			t.Errorf("a change of %g before there was one", size)
		}
	}
	if at, size := l.LastChange(); size == 0 || math.Abs(at.Sub(0).Hours()-600) > 10 {
		t.Errorf("a change of %g in hour %g", size, at.Sub(0).Hours())
	}
	if got := l.Predict([]float64{0.8, 0.8}).Value; math.Abs(got-twisted([]float64{0.8, 0.8})) > deviation {
		t.Errorf("it predicts %g", got)
	}
}

func TestAPassingErrorFadesAndTheMarginGrowsWhenLabelsStop(t *testing.T) {
	f := newFleet(t, 1, 1)
	l, offset, x := f.Learner(0).(*learner), 0.0, []float64{0.4}
	var usual learn.Prediction
	for i := range 600 {
		if offset = 0.9*offset + deviation*f.rng.NormFloat64(); i >= 595 {
			offset = 0.3
		} else {
			usual = l.Predict(x)
		}
		l.SetTime(learn.Time(i) * learn.Time(time.Hour))
		f.teach(l, 1, func(x []float64) float64 { return wave(x) + offset })
	}
	fresh := l.Predict(x)
	l.SetTime(learn.Time(5000 * time.Hour))
	if old := l.Predict(x); fresh.Value-wave(x) < 0.15 || math.Abs(old.Value-wave(x)) > 0.1 || old.Margin <= usual.Margin {
		t.Errorf("%+v became %+v and then %+v, and the law gives %g", usual, fresh, old, wave(x))
	}
}

func TestANodeFollowsAChangeOfLaw(t *testing.T) {
	f := newFleet(t, 2, 1)
	f.run(30, 10, wave, wave)
	f.run(15, 10, trough, wave)
	f.wantFit(0, trough)
	f.wantFit(1, wave)
	if linked := f.Linked(0); len(linked) > 0 {
		t.Errorf("still linked to %v", linked)
	}
}

func TestAbsurdLabelsAreCountedAndChangeNothing(t *testing.T) {
	f, rows := newFleet(t, 1, 1), 0
	take := func(n int, truth law) {
		for range n {
			x := f.draw()
			rows++
			_, err := f.Take(0, intake.Reading{Time: learn.Time(rows) * learn.Time(time.Second), Columns: []string{"y", "x0"}, Values: []float64{truth(x), x[0]}})
			must(t, err)
		}
	}
	noisy := func(x []float64) float64 { return wave(x) + deviation*f.rng.NormFloat64() }
	take(1, func([]float64) float64 { return -9999 }) // before there is anything to judge it by
	take(100, noisy)
	for _, y := range []float64{999.9, -9999, 1e300} {
		take(50, func([]float64) float64 { return y })
		take(30, noisy)
		f.wantFit(0, wave)
	}
	if c := f.Engine(0).Models()[0].Counts(); c.Spikes+c.Stuck+c.OutOfRange < 150 {
		t.Errorf("of 151, the counts are %+v", c)
	}
}

func TestInputOutsideTheRangeIsTakenAtItsEdge(t *testing.T) {
	f := newFleet(t, 1, 1)
	f.run(1, 100, wave)
	l := f.Learner(0)
	if got, want := l.Predict([]float64{1e300}), l.Predict([]float64{1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheMarginCoversMostLabelsAndNoMore(t *testing.T) {
	f := newFleet(t, 1, 1)
	f.run(1, 200, wave)
	l, covered := f.Learner(0), 0
	for range 1000 {
		x := f.draw()
		y := wave(x) + deviation*f.rng.ExpFloat64()*f.rng.NormFloat64()
		if p := l.Predict(x); math.Abs(y-p.Value) <= p.Margin {
			covered++
		}
		must(t, l.Adapt(x, y))
	}
	if covered < 930 || covered > 970 {
		t.Errorf("%d of 1000 labels were within the margin", covered)
	}
}

func TestAFaultyPeerCannotSpoilACurve(t *testing.T) {
	const count, noise, constant = messageHeader + 1, messageHeader + 2, messageHeader + curveHeader
	for name, spoil := range map[string]func(stats []float64){
		"huge":     func(s []float64) { s[constant] = 1e140 },
		"boastful": func(s []float64) { s[constant], s[count], s[noise] = s[constant]+3*deviation, 1e12, 1e-30 },
		"no noise": func(s []float64) { s[noise] = 0 },
		"NaN":      func(s []float64) { s[constant] = math.NaN() },
		"too long": func(s []float64) { s[messageHeader] = budget },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 4, 1)
			f.tamper = func(m *learn.Message) {
				m.Verdict = learn.Same
				spoil(m.Stats)
			}
			f.run(20, 8, wave, wave, wave, nil)
			f.wantFit(1, wave)
			f.wantFit(3, wave)
		})
	}
}

func TestARestoredLearnerCarriesOnWithItsArchive(t *testing.T) {
	f, twin := newFleet(t, 1, 1), newFleet(t, 1, 1)
	f.run(1, recentRows+200, wave)
	twin.run(1, 0) // so that their clocks agree
	must(t, learn.Restore(twin.Learner(0), learn.Save(f.Learner(0))))
	for _, f := range []*fleet{f, twin} {
		f.rng = rand.New(rand.NewPCG(3, 4))
		f.run(1, maxRefitGap, wave)
	}
	if !slices.Equal(learn.Save(f.Learner(0)), learn.Save(twin.Learner(0))) {
		t.Error("the two have come apart")
	}
}

// A driver may predict, save and queue more labels in the middle of a refit.
func TestStepsLearnTheSameAsAdapt(t *testing.T) {
	f := newFleet(t, 1, 2)
	whole, stepped := f.Learner(0), newFleet(t, 1, 2).Learner(0).(*learner)
	stepped.SetTime(0)
	var interrupted int
	for i := range 700 {
		x, now := f.draw(), learn.Time(i)*learn.Time(time.Hour)
		y := []law{wave, trough}[i/500](x) + deviation*f.rng.NormFloat64()
		whole.(learn.Timed).SetTime(now)
		must(t, whole.Adapt(x, y))
		stepped.SetTime(now)
		stepped.Queue(x, y)
		for range 5 {
			stepped.Step()
			stepped.Predict(f.draw())
		}
		if stepped.own.refit != nil && (len(stepped.backlog) == 0 || i%7 == 0) {
			restored, err := model(2).Restore(Algorithm.Version, learn.Save(stepped))
			must(t, err)
			stepped = restored.(*learner)
			interrupted++
		}
	}
	stepped.finish()
	if _, change := stepped.LastChange(); !slices.Equal(learn.Save(whole), learn.Save(stepped)) || interrupted == 0 || change == 0 {
		t.Errorf("after %d refits were interrupted: %+v, and by Adapt %+v", interrupted, stepped.Report(), whole.Report())
	}
}

// rough has more detail than the budget of terms can hold.
func rough(x []float64) float64 {
	var sum float64
	for _, v := range x {
		sum += v
	}
	return 10 * math.Sin(sum)
}

func TestTheBudgetHoldsAndSamplesAllocateNothing(t *testing.T) {
	f := newFleet(t, 1, 4)
	l := f.Learner(0)
	f.teach(l, 400, rough)
	allocations := testing.AllocsPerRun(1, func() {
		for range 250 {
			x := f.draw()
			l.Predict(x)
			_ = l.Adapt(x, rough(x)) // it has no errors to return for such samples
		}
	})
	if terms := l.Report().Centres; terms > budget || terms < budget*3/4 || allocations > 0 {
		t.Errorf("%d terms and %g allocations", terms, allocations)
	}
}

// BenchmarkNode times one node at its most costly: eight features, eight linked
// neighbours, a full window and full curves. A sample's time includes its share
// of the refits.
func BenchmarkNode(b *testing.B) {
	const neighbours = 8
	f := newFleet(b, neighbours+1, 8)
	l := f.Learner(0).(*learner)
	f.teach(l, 2*maxSeen, rough)
	for i := range neighbours {
		must(b, learn.Restore(f.Learner(i+1), learn.Save(l)))
	}
	f.run(3, 0)
	out, in := make([]learn.Message, neighbours), make([]*learn.Message, neighbours)
	for i := range in {
		in[i] = &f.Sent(i + 1)[0]
	}
	measure := func(name string, step func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(l.Report().Centres), "terms")
		})
	}
	measure("predict", func() { l.Predict(f.draw()) })
	measure("round", func() {
		l.Share(out)
		_ = l.Combine(in) // they are sound
	})
	measure("refit", func() {
		l.own.fit.due = 0
		l.finish()
	})
	measure("sample", func() { f.teach(l, 1, rough) })
}
