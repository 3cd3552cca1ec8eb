package auto_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"kindred/learn"
	"kindred/learn/moments"
)

func TestUnitsAndOffsetsChangeNoPrediction(t *testing.T) {
	const nodes, features, warmUp = 3, 3, 20
	for seed := range uint64(8) {
		w := newWorld(seed, features)
		var scales, offsets [features]float64
		for i := range scales {
			scales[i] = math.Copysign(math.Pow(10, 12*w.rng.Float64()-6), w.rng.NormFloat64())
			offsets[i] = scales[i] * math.Pow(10, 6*w.rng.Float64())
		}
		plain, converted := newFleet(t, w, w, w), newFleet(t, w, w, w)
		for round := range 100 {
			for node := range nodes {
				x, y := w.sample()
				want := plain.Learner(node).Predict(x).Value
				adapt(t, plain.Learner(node), x, y)
				floats.Mul(x, scales[:])
				floats.Add(x, offsets[:])
				got := converted.Learner(node).Predict(x).Value
				adapt(t, converted.Learner(node), x, y)
				if round >= warmUp && !(math.Abs(got-want) <= 1e-6*floats.Norm(w.model[:features], 2)) {
					t.Fatalf("seed %d, round %d: %v in other units, not %v", seed, round, got, want)
				}
			}
			plain.idle(1)
			converted.idle(1)
		}
	}
}

func TestConstantAndDuplicateFeatures(t *testing.T) {
	w, l := newWorld(1, 2), newLearner(t, 4)
	widen := func(x []float64) []float64 { return append(x, 1013.25, x[0]) }
	for range 500 {
		x, y := w.sample()
		adapt(t, l, widen(x), y)
	}
	x := []float64{1, -1}
	if got, want := l.Predict(widen(x)).Value, moments.Apply(w.model, x); !(math.Abs(got-want) < w.noise/2) {
		t.Errorf("predicted %v, not %v", got, want)
	}
	if weights := l.Weights(); weights[2] != 0 || !(math.Abs(weights[0]-weights[3]) < 1e-3) {
		t.Errorf("weights %v: the constant should have none, and the duplicates the same", weights)
	}
}

func TestAnExactTargetIsFittedAndLinked(t *testing.T) {
	w := newWorld(1, 3)
	w.noise = 0
	f := newFleet(t, w, w, w)
	f.run(100)
	if miss := w.miss(f.Learner(0)); !(miss < 1e-6) || len(f.Linked(0)) != 2 {
		t.Errorf("off by %g, and linked to %v", miss, f.Linked(0))
	}
}

func TestOneLabelIn3600Rounds(t *testing.T) {
	w := newWorld(1, 1)
	f := newFleet(t, w, w, w)
	for range 8 {
		f.run(1)
		f.idle(3600)
	}
	if miss := w.miss(f.Learner(0)); !(miss < w.noise) {
		t.Errorf("off by %g", miss)
	}
}

func TestALongLoadStaysAccurate(t *testing.T) {
	w, l := newWorld(1, 2), newLearner(t, 2)
	w.teach(t, l, 100_000)
	if miss := w.miss(l); !(miss < w.noise/4) {
		t.Errorf("off by %g", miss)
	}
}

func TestAFewExactPointsGiveLeastSquares(t *testing.T) {
	l := newLearner(t, 1)
	for i, buffer := range [][2]float64{{1.5, 7}, {2.03, 4.01}, {0.97, 10.01}} {
		adapt(t, l, buffer[:1], buffer[1])
		if slope, want := l.Weights()[0], []float64{0, 0.04, 0.001}[i]; i > 0 && !(math.Abs(slope/-5.66-1) < want) {
			t.Errorf("%d points give the slope %g", i+1, slope)
		}
	}
}

func TestACounterThatRestartsIsAChangeOfLaw(t *testing.T) {
	w, l := newWorld(1, 1), newLearner(t, 1)
	var rain float64
	for i := range 60 {
		rain += w.rng.ExpFloat64() / 2
		counter := rain + 1500
		if i >= 30 {
			counter = rain - 15
		}
		adapt(t, l, []float64{counter}, 200+0.9*rain+0.1*w.rng.NormFloat64())
	}
	if weights := l.Weights(); !(math.Abs(weights[0]-0.9) < 0.02 && math.Abs(weights[1]-213.5) < 0.2) {
		t.Errorf("weights %v", weights)
	}
}

func TestASuddenChangeIsFollowedAndReported(t *testing.T) {
	const features, before, labels, step = 3, 300, 9, 20
	for seed := range uint64(12) {
		w, l := newWorld(seed, features), newLearner(t, features)
		w.teach(t, l, before)
		if _, size := l.(learn.ChangeDetector).LastChange(); size != 0 {
			t.Errorf("seed %d: a change of %g before any", seed, size)
		}
		w.model[seed%(features+1)] += step
		w.teach(t, l, labels)
		began, size := l.(learn.ChangeDetector).LastChange()
		if miss := w.miss(l); !(miss < step/10) {
			t.Errorf("seed %d: off by %g", seed, miss)
		}
		if at := began.Sub(0).Seconds(); at < before || at > before+3 || math.Abs(size) < step/3 || math.Abs(size) > 2*step {
			t.Errorf("seed %d: a change of %g at label %g", seed, size, at)
		}
	}
}

func TestAFeatureThatAddsNothingIsNamed(t *testing.T) {
	w, l := newWorld(1, 3), newLearner(t, 4)
	w.model[1] = 0
	for range 500 {
		x, y := w.sample()
		adapt(t, l, append(x, 2*x[0]), y)
	}
	if got := l.Report().Redundant; !slices.Equal(got, []int{1, 3}) {
		t.Errorf("features %v are said to add nothing", got)
	}
}

func TestARealChangeIsFollowed(t *testing.T) {
	for _, step := range []float64{2, 100, 1e6} {
		for weight := range 3 {
			w, l := newWorld(uint64(weight), 2), newLearner(t, 2)
			w.teach(t, l, 500)
			w.model[weight] += step
			w.teach(t, l, 100)
			if miss := w.miss(l); !(miss < w.noise) {
				t.Errorf("weight %d moved by %g, and is missed by %g", weight, step, miss)
			}
		}
	}
}

// A false alarm starts a rival fit, which must not carry its old labels into the
// model that follows a real change.
func TestAChangeSoonAfterAFalseAlarm(t *testing.T) {
	for seed := range uint64(10) {
		w, l := newWorld(seed, 3), newLearner(t, 3)
		w.teach(t, l, 200)
		for _, deviations := range []float64{4, -4} {
			x, _ := w.sample()
			adapt(t, l, x, moments.Apply(w.model, x)+deviations*w.noise)
		}
		w.teach(t, l, 25)
		w.model[0] += 2
		w.teach(t, l, 60)
		if miss := w.miss(l); !(miss < w.noise) {
			t.Errorf("seed %d: off by %g", seed, miss)
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	for _, c := range []struct {
		name         string
		labels, runs int
		noise        func(w *world) float64
	}{
		{"normal", 2000, 1, func(*world) float64 { return 0.2 }},
		{"heavy tails", 2000, 1, func(w *world) float64 { return 0.2 * math.Exp(w.rng.NormFloat64()) }},
		{"young and precise", 100, 20, func(*world) float64 { return 0.05 }},
	} {
		const warmUp = 20
		var covered float64
		for run := range c.runs {
			w, l := newWorld(uint64(run), 2), newLearner(t, 2)
			for i := range warmUp + c.labels {
				w.noise = c.noise(w)
				x, y := w.sample()
				if p := l.Predict(x); i >= warmUp && math.Abs(y-p.Value) <= p.Margin {
					covered += 100 / float64(c.labels*c.runs)
				}
				adapt(t, l, x, y)
			}
		}
		if covered < 92 || covered > 98 {
			t.Errorf("%s: %.1f%% are covered", c.name, covered)
		}
	}
}

func TestAskingChangesNothing(t *testing.T) {
	var weights [2][]float64
	for i, ask := range []func(learn.Learner){func(learn.Learner) {}, func(l learn.Learner) { l.Weights(); learn.Save(l) }} {
		w, l := newWorld(1, 2), newLearner(t, 2)
		for range 30 {
			w.teach(t, l, 7)
			ask(l)
		}
		weights[i] = l.Weights()
	}
	if !slices.Equal(weights[0], weights[1]) {
		t.Errorf("weights %v became %v", weights[0], weights[1])
	}
}
