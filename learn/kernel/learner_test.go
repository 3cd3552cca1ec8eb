package kernel

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"kindred/learn"
	"kindred/sim"
)

type settings = map[string]string

// model describes one feature that ranges from −1 to 1.
func model(a learn.Algorithm, s settings) learn.Model {
	return learn.Model{
		Algorithm: a,
		Target:    "y",
		Features:  []string{"x0"},
		Ranges:    map[string]learn.Range{"x0": {Min: -1, Max: 1}},
		Settings:  s,
	}
}

func mustNew(t testing.TB, m learn.Model) learn.Learner {
	t.Helper()
	l, err := m.New()
	must(t, err)
	return l
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A fleet is a complete graph whose nodes sample functions of one feature.
type fleet struct {
	*sim.Network
	t   *testing.T
	rng *rand.Rand
}

func newFleet(t *testing.T, config sim.Config, nodes int) fleet {
	t.Helper()
	for i := range nodes {
		config.Names = append(config.Names, fmt.Sprint("n", i))
	}
	n, err := sim.NewNetwork(config)
	must(t, err)
	return fleet{n, t, rand.New(rand.NewPCG(1, 2))}
}

func wave(x float64) float64   { return math.Sin(3 * x) }
func trough(x float64) float64 { return -wave(x) }

// run gives node i samples of truths[i], unless that is nil.
func (f fleet) run(rounds, perRound int, truths ...func(float64) float64) {
	f.t.Helper()
	for range rounds {
		for i, truth := range truths {
			for k := 0; k < perRound && truth != nil; k++ {
				x := 2*f.rng.Float64() - 1
				must(f.t, f.Learner(i).Adapt([]float64{x}, truth(x)+0.05*f.rng.NormFloat64()))
			}
		}
		must(f.t, f.Exchange())
	}
}

func (f fleet) wantFit(node int, truth func(float64) float64) {
	f.t.Helper()
	for x := -0.8; x < 0.9; x += 0.2 {
		if got := f.Learner(node).Predict([]float64{x}).Value; !(math.Abs(got-truth(x)) < 0.15) {
			f.t.Fatalf("node %d predicts %.3f at %.1f, want %.3f", node, got, x, truth(x))
		}
	}
}

// Two nodes see (0, 4) and (1, 8), with η = 1/2 and κ(0, 1) = 1/2.
func TestRulesByHand(t *testing.T) {
	for r, want := range map[rule]float64{
		sound:         1 + 2*0.5,               // δ = 4/4 and 8/4
		fullStep:      2 + 3.5*0.5,             // δ = 4/2, then (8 − 1)/2
		literalErrors: 3,                       // δ = 6/2 at 0
		literalBoth:   3 * math.Pow(0.5, 0.25), // δ = 6/2 at 1/2
	} {
		s := settings{"rule": string(r), "eta": "0.5", "sigma": fmt.Sprint(handShape.sigma)}
		f := newFleet(t, sim.Config{Model: model(DKLMS, s)}, 2)
		must(t, f.Learner(0).Adapt([]float64{0}, 4))
		must(t, f.Learner(1).Adapt([]float64{1}, 8))
		must(t, f.Exchange())
		if got := f.Learner(0).Predict([]float64{0}).Value; math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: f(0) = %g, want %g", r, got, want)
		}
	}
}

func TestKLMSKeepsToItself(t *testing.T) {
	f := newFleet(t, sim.Config{Model: model(KLMS, nil), Channel: func(_, _ int, m *learn.Message) bool {
		if len(m.Samples) > 0 {
			t.Fatal("klms sent a sample")
		}
		return true
	}}, 2)
	f.run(600, 1, wave, trough)
	f.wantFit(0, wave)
	if linked := f.Linked(0); linked != nil {
		t.Errorf("linked to %v", linked)
	}
}

func TestUnboundedVariantsStopAtTheirLimit(t *testing.T) {
	for _, a := range []learn.Algorithm{KLMS, DKLMS, QDKLMS} {
		l := mustNew(t, model(a, settings{"limit": "3"}))
		var err error
		for x := range 5 {
			err = l.Adapt([]float64{float64(x)}, 1)
		}
		if !errors.Is(err, learn.ErrFull) || !strings.Contains(err.Error(), "fbqdklms") || l.Report().Centres != 3 {
			t.Errorf("%s: %d centres and error %v", a.Name, l.Report().Centres, err)
		}
	}
}

func TestBudgetHoldsInEveryRound(t *testing.T) {
	f := newFleet(t, sim.Config{Model: model(FBQDKLMS, settings{"budget": "9"})}, 3)
	for round := range 200 {
		f.run(1, 1+round%3, wave, wave, wave)
		if size := f.Learner(0).Report().Centres; size > 9 || round > 20 && size < 9 {
			t.Fatalf("round %d: %d centres", round, size)
		}
	}
}

func TestBulkLoadIsLearnedBeforeAnyExchange(t *testing.T) {
	f := newFleet(t, sim.Config{Model: model(FBQDKLMS, nil)}, 2)
	const samples = 8 * learn.MaxBatch
	for i := range samples {
		x := math.Sin(float64(i))
		must(t, f.Learner(0).Adapt([]float64{x}, wave(x)))
	}
	f.wantFit(0, wave)
	if got := f.Learner(0).Report().Unshared; got != samples-learn.MaxBatch {
		t.Errorf("%d samples unshared, want %d", got, samples-learn.MaxBatch)
	}
}

// Every sample becomes a centre, so the dictionary's size counts them.
func TestFullBatchesAreSpreadOverRounds(t *testing.T) {
	const senders = 8
	f := newFleet(t, sim.Config{Model: model(DKLMS, settings{"join": "empty"})}, 1+senders)
	for node := range senders {
		for i := range learn.MaxBatch {
			x := math.Sin(float64(i))
			must(t, f.Learner(1+node).Adapt([]float64{x}, wave(x)))
		}
	}
	var sizes []int
	for range 10 {
		must(t, f.Exchange())
		sizes = append(sizes, f.Learner(0).Report().Centres)
	}
	if all := len(f.Linked(0)) * learn.MaxBatch; sizes[0] >= all || sizes[9] != all {
		t.Errorf("the dictionary had %v centres, of %d samples", sizes, all)
	}
}

func TestPredictReflectsTheHeldSample(t *testing.T) {
	l := newFleet(t, sim.Config{Model: model(FBQDKLMS, nil)}, 2).Learner(0)
	must(t, l.Adapt([]float64{0}, 10))
	if got := l.Predict([]float64{0}).Value; math.Abs(got-1) > 1e-12 {
		t.Errorf("predicted %g, want η·10", got)
	}
}

func TestInputOutsideTheRangeIsTakenAtItsEdge(t *testing.T) {
	l := mustNew(t, model(FBQDKLMS, nil))
	must(t, l.Adapt([]float64{1}, 50))
	if got := l.Predict([]float64{1000}).Value; got != 5 {
		t.Errorf("got %g, want η times the one target", got)
	}
}

func TestFullBatchesTeachANodeWithNoLabels(t *testing.T) {
	f := newFleet(t, sim.Config{Model: model(FBQDKLMS, settings{"join": "empty"})}, 3)
	f.run(5, learn.MaxBatch, nil, wave, wave)
	f.wantFit(0, wave)
}

func TestLinkTestSeparatesKinds(t *testing.T) {
	f := newFleet(t, sim.Config{Model: model(FBQDKLMS, settings{"links": "test", "rule": "full-step"})}, 5)
	f.run(800, 1, wave, wave, trough, trough, math.Cos)
	for node, want := range []string{"n1", "n0", "n3", "n2", ""} {
		if got := strings.Join(f.Linked(node), ","); got != want {
			t.Errorf("node %d is linked to %q, want %q", node, got, want)
		}
		if got := f.Learner(node).Report().Unlike; got != (want == "") {
			t.Errorf("node %d: Unlike is %v", node, got)
		}
	}
	f.wantFit(0, wave)
	f.wantFit(2, trough)
}

func TestJoiningNodeCopiesADictionaryOfItsKind(t *testing.T) {
	joined := false
	f := newFleet(t, sim.Config{
		Model:   model(FBQDKLMS, settings{"links": "test"}),
		Channel: func(from, to int, _ *learn.Message) bool { return joined || from != 2 && to != 2 },
	}, 3)
	f.run(800, 1, trough, wave, nil)
	joined = true
	f.run(20, 1, trough, wave, wave)
	f.wantFit(2, wave)
}

func TestNodesThatStartTogetherCopyNothing(t *testing.T) {
	newFleet(t, sim.Config{Model: model(FBQDKLMS, nil), Channel: func(_, _ int, m *learn.Message) bool {
		if len(m.Phi) > 0 {
			t.Fatal("a dictionary was offered")
		}
		return true
	}}, 3).run(200, 1, wave, wave, nil)
}

func TestWildPeerLeavesEverythingFinite(t *testing.T) {
	for _, a := range []learn.Algorithm{DKLMS, QDKLMS, FBQDKLMS} {
		for _, r := range []rule{sound, fullStep, literalErrors, literalBoth} {
			rng := rand.New(rand.NewPCG(3, 4))
			wild := func() float64 { return math.Copysign(math.Pow(10, 150*rng.Float64()), rng.NormFloat64()) }
			f := newFleet(t, sim.Config{Model: model(a, settings{"rule": string(r)}), Channel: func(from, _ int, m *learn.Message) bool {
				if from == 2 {
					m.Samples = []float64{rng.Float64(), wild(), wild(), wild()}
					m.Phi, m.Psi = []float64{rng.Float64()}, []float64{wild(), wild(), wild()}
					m.Stats = []float64{wild()}
				}
				return true
			}}, 3)
			f.run(200, 1, wave, wave, wave)
			if v := f.Learner(0).Predict([]float64{0.5}).Value; math.IsNaN(v - v) {
				t.Errorf("%s, %s: predicted %g", a.Name, r, v)
			}
			must(t, learn.Restore(mustNew(t, model(a, nil)), learn.Save(f.Learner(0))))
		}
	}
}

func TestRestoredLearnerCarriesOn(t *testing.T) {
	m := model(FBQDKLMS, settings{"budget": "12", "links": "test"})
	f := newFleet(t, sim.Config{Model: m}, 2)
	f.run(150, 1, wave, wave)
	old, restored := f.Learner(0), mustNew(t, m)
	must(t, old.Adapt([]float64{0.3}, 5))
	must(t, learn.Restore(restored, learn.Save(old)))
	restored.SetNeighbours([]string{"n1"})
	for i := range 50 {
		x := []float64{math.Sin(float64(i))}
		if got, want := restored.Predict(x), old.Predict(x); got.Value != want.Value || got.Alone != want.Alone {
			t.Fatalf("sample %d: predicted %v, want %v", i, got, want)
		}
		must(t, errors.Join(old.Adapt(x, wave(x[0])), restored.Adapt(x, wave(x[0]))))
	}
}

func TestSettledRoundAllocatesNothing(t *testing.T) {
	f := newFleet(t, sim.Config{Model: model(FBQDKLMS, settings{"budget": "10", "links": "test"})}, 2)
	f.run(300, 2, wave, wave)
	l, x := f.Learner(0), []float64{0}
	out, in := make([]learn.Message, 1), []*learn.Message{{Verdict: learn.Same, Samples: []float64{0.5, 1}}}
	if allocs := testing.AllocsPerRun(100, func() {
		x[0] = f.rng.Float64()
		l.Predict(x)
		must(t, l.Adapt(x, wave(x[0])))
		l.Share(out)
		must(t, l.Combine(in))
	}); allocs > 0 {
		t.Errorf("%g allocations a round", allocs)
	}
}
