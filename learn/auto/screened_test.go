package auto_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"kindred/intake"
	"kindred/learn"
)

// take gives node i its nth row as a reading, which passes through the screen.
func (f *fleet) take(i, n int, x []float64, y float64) {
	model := modelOf(len(x))
	r := intake.Reading{Time: learn.Time(n) * learn.Time(time.Second), Columns: append(model.Features, model.Target), Values: append(x, y)}
	if _, err := f.Take(i, r); err != nil {
		f.t.Fatal(err)
	}
}

// spikes counts the rows that the first node has refused, whatever it takes the largest values for.
func (f *fleet) spikes() uint64 {
	counts := f.Engine(0).Models()[0].Counts()
	return counts.Spikes + counts.OutOfRange + counts.Incomplete
}

func TestSpikesAreCountedAndMoveNoWeight(t *testing.T) {
	for _, code := range []float64{999.9, -9999, 1e300} {
		for column := range 3 {
			w := newWorld(uint64(column), 2)
			spiked, clean := newFleet(t, w), newFleet(t, w)
			for i := range 1000 {
				x, y := w.sample()
				row := []float64{x[0], x[1], y}
				if i%100 == 50 {
					row[column] = code
				} else {
					clean.take(0, i, x, y)
				}
				spiked.take(0, i, row[:2], row[2])
			}
			if got, want := spiked.Learner(0).Weights(), clean.Learner(0).Weights(); spiked.spikes() != 10 || !slices.Equal(got, want) {
				t.Errorf("%g in column %d: %d spikes, and weights %v, not %v", code, column, spiked.spikes(), got, want)
			}
		}
	}
}

func TestASpikeAmongTheFirstRowsIsTakenBack(t *testing.T) {
	for spike := range 6 {
		w := newWorld(1, 2)
		f := newFleet(t, w)
		for i := range 56 {
			x, y := w.sample()
			if i == spike {
				y = -9999
			}
			f.take(0, i, x, y)
		}
		if miss := w.miss(f.Learner(0)); !(miss < w.noise) || f.spikes() != 1 {
			t.Errorf("after %d rows: off by %g, with %d spikes", spike, miss, f.spikes())
		}
	}
}

func TestGlitchesLeaveNoTrace(t *testing.T) {
	for name, errors := range map[string][]float64{
		"two":                  {500, 500},
		"between sound labels": {500, 0, 500, 1.2, 500},
		"a burst":              {5000, 5000, 5000, 5000},
		"a dying sensor's":     {900, 900, 900, 900, 900},
	} {
		w := newWorld(1, 2)
		f := newFleet(t, w)
		for i, err := range slices.Concat(make([]float64, 300), errors, make([]float64, 10)) {
			x, y := w.sample()
			if f.take(0, i, x, y+err); i >= 300 && !(w.miss(f.Learner(0)) < w.noise) {
				t.Errorf("%s: off by %g at row %d", name, w.miss(f.Learner(0)), i)
			}
		}
	}
}

func TestAPeerInAnotherUnitLeavesNoWideInterval(t *testing.T) {
	w := newWorld(1, 1)
	f := newFleet(t, w, w, w)
	for i := range 30 {
		for node, unit := range []float64{1, 1, 1000} {
			x, y := w.sample()
			f.take(node, i, x, unit*y)
		}
		if err := f.Exchange(); err != nil {
			t.Fatal(err)
		}
	}
	x, _ := w.sample()
	if margin := f.Learner(0).Predict(x).Margin; !(margin < 10*w.noise) {
		t.Errorf("the margin is %g, for a noise of %g", margin, w.noise)
	}
}

// The screen lets six wild labels through, since they may be a new law.
func TestARunOfWildLabelsLeavesTheCalibration(t *testing.T) {
	for name, wrong := range map[string]func(w *world, y float64) float64{
		"nonsense":    func(w *world, _ float64) float64 { return 500 + 500*w.rng.Float64() },
		"much noise":  func(w *world, y float64) float64 { return y + 400*w.rng.NormFloat64() },
		"one mistake": func(_ *world, y float64) float64 { return y + 50 },
	} {
		for _, length := range []int{6, 9, 20} {
			w := newWorld(uint64(length), 2)
			f := newFleet(t, w, w)
			for i := range 300 + length + 15 {
				for node := range 2 {
					x, y := w.sample()
					if node == 0 && 300 <= i && i < 300+length {
						y = wrong(w, y)
					}
					f.take(node, i, x, y)
				}
				f.idle(1)
				if i == 300+length-1 && name != "one mistake" {
					// Had the labels stopped here, the node would have gone back to what it knew.
					l := f.Learner(0)
					_, change := l.(learn.ChangeDetector).LastChange()
					if miss := predictAt(l, year2024, 0, 0).Value - w.model[2]; !(math.Abs(miss) < w.noise) || change != 0 {
						t.Errorf("%d labels of %s: off by %g for good, after a change of %g", length, name, miss, change)
					}
				}
			}
			for node := range 2 {
				if miss := predictAt(f.Learner(node), year2024, 0, 0).Value - w.model[2]; !(math.Abs(miss) < w.noise/4) {
					t.Errorf("after %d labels of %s, node %d is off by %g", length, name, node, miss)
				}
			}
		}
	}
}

func TestAFewLabelsRuleOutAPeerInAnotherUnit(t *testing.T) {
	for _, headStart := range []int{0, 100} {
		for seed := range uint64(10) {
			w := newWorld(seed, 2)
			f := newFleet(t, w, w)
			for i := range headStart + 8 {
				x, y := w.sample()
				f.take(1, i, x, 1000*y)
				if x, y = w.sample(); i >= headStart {
					f.take(0, i, x, y)
				}
				f.idle(5)
				x, y = w.sample()
				if p := f.Learner(0).Predict(x); i >= headStart && !(math.Abs(p.Value-y) < 2*math.Abs(p.Alone-y)+5*w.noise) {
					t.Errorf("seed %d: %+v for %g with %d labels, beside a peer with %d", seed, p, y, i+1-headStart, i+1)
				}
			}
		}
	}
}

func TestARestartInARunOfWildLabelsChangesNothing(t *testing.T) {
	for name, wrong := range map[string]func(w *world, y float64) float64{
		"nonsense":    func(w *world, _ float64) float64 { return 500 + 500*w.rng.Float64() },
		"one mistake": func(_ *world, y float64) float64 { return y + 50 },
	} {
		for _, length := range []int{7, 20, 40} {
			w, model := newWorld(uint64(length), 2), modelOf(2)
			steady, restarted := newLearner(t, 2), newLearner(t, 2)
			for i := range 300 + length + 60 {
				x, y := w.sample()
				if 300 <= i && i < 300+length {
					y = wrong(w, y)
				}
				adapt(t, steady, x, y)
				adapt(t, restarted, x, y)
				var err error
				if restarted, err = model.Restore(model.Algorithm.Version, learn.Save(restarted)); err != nil {
					t.Fatal(err)
				}
				if !slices.Equal(restarted.Weights(), steady.Weights()) {
					t.Fatalf("%d labels of %s: %v, not %v, at label %d", length, name, restarted.Weights(), steady.Weights(), i)
				}
			}
		}
	}
}
