package autokernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/learn"
	"kindred/learn/auto"
)

func TestAtomsMatchTheirFormulas(t *testing.T) {
	factors := make([]float64, countFactors(1))
	for _, x := range []float64{-1, -0.37, 0, 0.81, 1} {
		evaluate(factors, 0, x)
		want := []float64{x, (3*x*x - 1) / 2, (5*x*x*x - 3*x) / 2}
		got := append([]float64(nil), factors[1:4]...)
		for _, centres := range rowCentres {
			for i := range centres {
				steps := (x+1)/2*float64(centres-1) - float64(i)
				want = append(want, math.Exp(-steps*steps/2))
			}
		}
		if diff := cmp.Diff(want, append(got, factors[1+maxDegree:]...), cmpopts.EquateApprox(0, 3e-7)); diff != "" {
			t.Errorf("at %g: %s", x, diff)
		}
	}
}

func TestEveryTermHasACode(t *testing.T) {
	var highest term
	for i := range maxOrder {
		highest = highest.times(newFactor(learn.MaxFeatures-1-i, atomsPerFeature-1))
	}
	for _, want := range []term{{}, highest, highest.without(1)} {
		if got, ok := decode(want.code(), learn.MaxFeatures); !ok || got != want {
			t.Errorf("%v came back as %v, %t", want, got, ok)
		}
	}
	for _, code := range []float64{-1, 1, math.NaN(), 1e150, highest.code()} {
		if got, ok := decode(code, 2); ok {
			t.Errorf("%g names %v among two features", code, got)
		}
	}
}

func TestAFrameHoldsItsSamplesAndThenStays(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		low := 2*rng.Float64() - 1
		high, count := min(low+math.Pow(10, 1-8*rng.Float64()), 1), firstFit+rng.IntN(maxRows)
		f := wholeRange.follow(low, high, count)
		if !f.possible() || !f.holds(low) || !f.holds(high) || f.follow(low, high, count) != f || count > 1000 && f.radius > max(3*(high-low), minRadius) {
			t.Fatalf("%d samples from %g to %g got %+v", count, low, high, f)
		}
	}
}

// The regressor's energy is 4, and the target is 3 times it plus a residual of 5.
func TestSweepByHand(t *testing.T) {
	s := symmetric{4, 12, 41}
	for _, want := range []symmetric{{-0.25, 3, 5}, {4, 12, 41}} {
		s.sweep(0, make([]float64, 2))
		if diff := cmp.Diff(want, s); diff != "" {
			t.Error(diff)
		}
	}
}

func TestARunOfOneClassIsNoChangeOfLaw(t *testing.T) {
	o, at, rng := newOwn(1), newPoint(1), rand.New(rand.NewPCG(1, 2))
	teach := func(u float64) {
		at.moveTo([]float64{u})
		for o.learn(&at, math.Copysign(1, u), 0); o.busy(); {
			o.step()
		}
	}
	for range 300 {
		teach(2*rng.Float64() - 1)
	}
	const run, err = 20, 0.2
	for range run {
		teach(0.3 + 0.7*rng.Float64())
	}
	o.watch, o.squares = auto.Watch{}, run*err*err
	for i := range run {
		o.watch.Observe(err*float64(1-i%2*2), 1e-4)
	}
	for o.tried = 0; o.busy(); {
		o.step()
	}
	if o.tried != run || o.changeSize != 0 {
		t.Fatalf("a trial on %d labels found a change of %g", o.tried, o.changeSize)
	}
}

func TestVotesByHand(t *testing.T) {
	own, seasoned, boastful := &curve{count: 100, noise: 1}, &curve{count: 300, noise: 1}, &curve{count: 100, noise: 1e-9}
	for name, c := range map[string]struct {
		votes votes
		want  float64
	}{
		"weighed by samples":  {votes{{curve: own}, {curve: seasoned, value: 2}}, 1.5},
		"a boast is capped":   {votes{{curve: own}, {curve: boastful, value: 1}}, 0.8},
		"a tie goes to own":   {votes{{curve: own}, {curve: seasoned, value: 50}}, 0},
		"a wild vote is out":  {votes{{curve: own}, {curve: own, value: 1}, {curve: seasoned, value: -50}}, 0.5},
		"all are far apart":   {votes{{curve: own}, {curve: own, value: 10}, {curve: own, value: 50}}, 20},
		"own can be outvoted": {votes{{curve: own}, {curve: seasoned, value: 50}, {curve: seasoned, value: 51}}, 50.5},
	} {
		for i := range c.votes {
			c.votes[i].trust = 1
		}
		if got, _ := c.votes.average(own, 0); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s: got %g, want %g", name, got, c.want)
		}
	}
}
