package linear_test

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"

	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/learn/linear"
)

var all = []learn.Algorithm{
	linear.LMS, linear.ATC, linear.CTA, linear.Kong,
	linear.Zhao2012, linear.Chen2015, linear.Chen2015CTA, linear.Zhao2015, linear.Khawatmi2017,
}

var remedy = regexp.MustCompile(`step size mu=0.03 .* try mu=([^,]+),`)

func TestDivergenceIsCaughtEarlyAndItsRemedyWorks(t *testing.T) {
	for _, a := range all {
		for _, size := range []float64{7, 1000, 1e9} { // a wind speed, a pressure, a Unix time
			t.Run(fmt.Sprint(a.Name, size), func(t *testing.T) {
				// feed returns the first error, and fails if a runaway value shows.
				feed := func(n *network, samples int) (first error) {
					for range samples {
						u := []float64{size * (1 + 0.1*n.rng.NormFloat64()), size}
						err := n.Learner(0).Adapt(u, 20+n.rng.NormFloat64())
						if n.must(n.Exchange()); first == nil {
							first = err
						}
						for i := range pair {
							if p := n.Learner(i).Predict(u); math.Abs(p.Value) > 200 || math.Abs(p.Alone) > 200 {
								t.Fatalf("node %d predicts %+v for targets near 20", i, p)
							}
						}
					}
					return first
				}
				n := newNetwork(t, a, nil, pair)
				err := feed(n, 5)
				advice := remedy.FindStringSubmatch(fmt.Sprint(err))
				if !errors.Is(err, learn.ErrDiverged) || advice == nil {
					t.Fatalf("got %v", err)
				}
				n.SetFleet(overlay.Default(pair))
				_ = feed(n, 100) // it goes on diverging
				n.must(feed(newNetwork(t, a, map[string]string{"mu": advice[1]}, pair), 1000))
			})
		}
	}
}

func TestALearnerRecoversFromOneAbsurdSample(t *testing.T) {
	for _, a := range all {
		n := newNetwork(t, a, nil, pair, overlay.Complete(pair)...)
		n.play(300, 2, 2)
		if err := n.Learner(0).Adapt([]float64{-9999, 0}, 1); !errors.Is(err, learn.ErrDiverged) {
			t.Errorf("%s: got %v", a.Name, err)
		}
		if w := n.Learner(0).Weights(); !slices.Equal(w, []float64{0, 0}) {
			t.Errorf("%s started again from %v", a.Name, w)
		}
		n.play(400, 2, 2)
		if w := n.Learner(0).Weights(); math.Abs(w[0]-2) > 0.15 {
			t.Errorf("%s ended at %v", a.Name, w)
		}
	}
}

func TestARunawayNeighbourIsIgnored(t *testing.T) {
	for _, a := range all {
		for part, tamper := range map[string]func(*learn.Message){
			"φ": func(m *learn.Message) { copy(m.Phi, []float64{1e4}) },
			"ψ": func(m *learn.Message) { copy(m.Psi, []float64{1e4}) },
		} {
			n := newNetwork(t, a, nil, pair, overlay.Complete(pair)...)
			n.play(300, 2, 2)
			n.tamper = tamper
			n.play(20, 2, 2)
			if w := n.Learner(1).Weights(); math.Abs(w[0]-2) > 0.15 {
				t.Errorf("%s, given a wild %s, moved to %v", a.Name, part, w)
			}
		}
	}
}

func TestRivalsReportLinksWithinAClusterOnly(t *testing.T) {
	names := []string{"a", "alike", "other"}
	for _, a := range []learn.Algorithm{linear.Zhao2012, linear.Chen2015, linear.Chen2015CTA, linear.Zhao2015, linear.Khawatmi2017} {
		n := newNetwork(t, a, nil, names)
		n.play(300, 1, 1, 2)
		n.SetFleet(overlay.Default(names))
		n.play(100, 1, 1, 2)
		rounds := make(map[string]int)
		for range 100 {
			n.play(1, 1, 1, 2)
			for _, name := range n.Linked(0) {
				rounds[name]++
			}
		}
		if rounds["alike"] < 50 || rounds["other"] > 0 {
			t.Errorf("%s: linked in so many of 100 rounds: %v", a.Name, rounds)
		}
	}
}
