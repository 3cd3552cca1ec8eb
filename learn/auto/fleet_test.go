package auto_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/learn/moments"
	"kindred/sim/scenario"
)

func TestNodesLinkToTheirOwnKindAndSayWhy(t *testing.T) {
	a, b, tenfold := newWorld(1, 2), newWorld(2, 2), newWorld(1, 2)
	floats.Scale(10, tenfold.model)
	tenfold.noise *= 10
	f := newFleet(t, a, a, b, b, tenfold)
	f.run(200)
	want := []string{"same model", "different model", "different model", "its errors are on another scale"}
	if got := f.Learner(0).Report().Reasons; !slices.Equal(got, want) {
		t.Errorf("reasons %q, not %q", got, want)
	}
	for node, links := range []int{1, 1, 1, 1, 0} {
		if unlike := f.Learner(node).Report().Unlike; len(f.Linked(node)) != links || unlike != (links == 0) {
			t.Errorf("node %d is linked to %v, and unlike all: %v", node, f.Linked(node), unlike)
		}
	}
}

func TestAGroupBeatsLearningAlone(t *testing.T) {
	w := newWorld(1, 4)
	f := newFleet(t, slices.Repeat([]*world{w}, 8)...)
	f.run(40)
	if together, alone := f.errors(60); !(together < 0.6*alone) {
		t.Errorf("error %g together, and %g alone", together, alone)
	}
}

func TestANodeWithNoLabelsLearnsAndRemembers(t *testing.T) {
	w := newWorld(1, 2)
	f := newFleet(t, w, w, nil)
	f.run(100)
	if miss := w.miss(f.Learner(2)); !(miss < w.noise/2) {
		t.Errorf("off by %g", miss)
	}
	f.SetFleet(overlay.Default(nil))
	f.idle(2000)
	if miss := w.miss(f.Learner(2)); !(miss < w.noise/2) {
		t.Errorf("off by %g after being cut off", miss)
	}
}

func TestANodeWithNoLabelsFollowsTheLargestGroup(t *testing.T) {
	w, other := newWorld(1, 1), newWorld(1, 1)
	floats.Scale(1000, other.model)
	other.noise *= 1000
	f := newFleet(t, other, w, w, w, nil, nil)
	f.run(100)
	follows, names := f.Learner(5).Report().Follows, f.Neighbours(5)
	if miss := w.miss(f.Learner(5)); !(miss < w.noise) || slices.Contains(follows, names[0]) || !slices.Contains(follows, names[1]) {
		t.Errorf("off by %g, following %v", miss, follows)
	}
}

func TestFleetsAtRestLearnFromEachOtherWhenTheyMeet(t *testing.T) {
	w := newWorld(1, 2)
	f := newFleet(t, w, w, nil, nil)
	names := scenario.Isolated(4).Names
	pairs, err := overlay.FromEdges(names, []overlay.Edge{{A: names[0], B: names[1]}, {A: names[2], B: names[3]}})
	if err != nil {
		t.Fatal(err)
	}
	f.idle(1)
	f.SetFleet(pairs)
	f.run(100)
	f.idle(400)
	f.SetFleet(overlay.Default(names))
	f.idle(10)
	if miss := w.miss(f.Learner(3)); !(miss < w.noise/2) {
		t.Errorf("off by %g", miss)
	}
}

func TestAnIdleFleetsMessagesStopChanging(t *testing.T) {
	w := newWorld(1, 2)
	f := newFleet(t, append(slices.Repeat([]*world{w}, 15), nil)...) // enough for trial slots to rotate
	f.run(50)
	f.idle(500)
	before := f.Sent(0)[0].Clone()
	f.idle(100)
	if after := f.Sent(0)[0]; !slices.Equal(numbers(&before), numbers(&after)) {
		t.Errorf("%v became %v", before, after)
	}
	if miss := w.miss(f.Learner(0)); !(miss < w.noise/4) {
		t.Errorf("off by %g", miss)
	}
}

func numbers(m *learn.Message) []float64 { return slices.Concat(m.Phi, m.Psi, m.Stats) }

func TestAMessageIsSmall(t *testing.T) {
	w := newWorld(1, 8)
	f := newFleet(t, w, w)
	f.run(1)
	const framing = 200
	if size := 8*len(numbers(&f.Sent(0)[0])) + framing; size > 6000 {
		t.Errorf("%d bytes", size)
	}
}

func TestAFaultyPeerSpoilsNobody(t *testing.T) {
	const width = 3
	common := func(m *learn.Message) moments.Moments { return moments.View(width, m.Psi) }
	for name, spoil := range map[string]func(*learn.Message){
		"NaN":               func(m *learn.Message) { m.Psi[1] = math.NaN() },
		"wrong length":      func(m *learn.Message) { m.Phi = m.Phi[1:] },
		"huge values":       func(m *learn.Message) { floats.Scale(1e100, m.Psi) },
		"negative values":   func(m *learn.Message) { floats.Scale(-1, m.Phi) },
		"inflated counts":   func(m *learn.Message) { m.Phi[0], m.Psi[0], m.Stats[0] = 1e12, 1e12, 1e12 },
		"impossible matrix": func(m *learn.Message) { m.Psi[moments.Len(width)-2] = 1e3 },
		"wild ψ":            func(m *learn.Message) { common(m).Subtract([]float64{100, -100, 0}) },
		"ψ slightly off":    func(m *learn.Message) { common(m).Subtract([]float64{0.01, -0.01, 0}); common(m).Scale(1e9) },
	} {
		w := newWorld(1, width-1)
		f := newFleetVia(t, func(from, _ int, m *learn.Message) bool {
			if from == 0 {
				spoil(m)
			}
			return true
		}, slices.Repeat([]*world{w}, 6)...)
		f.run(50)
		if together, alone := f.errors(150); !(together < alone) {
			t.Errorf("%s: error %g together, and %g alone", name, together, alone)
		}
	}
}

// The second feature happens to be nearly the same at both labels.
func TestTwoLabelsGiveNoWildSlope(t *testing.T) {
	w := newWorld(1, 3)
	f := newFleet(t, w, w, w, w)
	for node, row := range [][]float64{{32.3, 46, 17.3, 18}, {57.4, 45, 25.6, 65.2}} {
		adapt(t, f.Learner(node), row[:3], row[3])
		f.idle(1)
	}
	for i := range 4 {
		if got := f.Learner(i).Predict([]float64{58.3, 67, 14.3}).Value; !(0 < got && got < 100) {
			t.Errorf("learner %d predicts %g from labels of 18 and 65", i, got)
		}
	}
}
