package linear_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/learn/linear"
)

// chain returns a–b–c with μ = 1, after an empty round in which the nodes learn
// each other's degrees. The neighbourhoods have the sizes 2, 3 and 2.
func chain(t *testing.T, a learn.Algorithm, param, value string) *network {
	n := newNetwork(t, a, map[string]string{"mu": "1", param: value}, []string{"a", "b", "c"},
		overlay.Edge{A: "a", B: "b"}, overlay.Edge{A: "b", B: "c"})
	n.play(2)
	return n
}

// expectAfter gives each node the sample u = (1, 0) with its target, and checks
// the first weights at the end of the round.
func (n *network) expectAfter(targets, want [3]float64) {
	n.t.Helper()
	for i, d := range targets {
		n.must(n.Learner(i).Adapt([]float64{1, 0}, d))
	}
	n.must(n.Exchange())
	var got [3]float64
	for i := range got {
		got[i] = n.Learner(i).Weights()[0]
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		n.t.Error(diff)
	}
}

func TestCombinationRules(t *testing.T) {
	const a, b, c = 1.0, 10.0, 100.0 // with μ = 1, each ψ is its target
	for rule, want := range map[string][3]float64{
		"uniform":         {(a + b) / 2, (a + b + c) / 3, (b + c) / 2},
		"metropolis":      {(2*a + b) / 3, (a + b + c) / 3, (b + 2*c) / 3},
		"relative-degree": {(2*a + 3*b) / 5, (2*a + 3*b + 2*c) / 7, (3*b + 2*c) / 5},
	} {
		t.Run(rule, func(t *testing.T) { chain(t, linear.ATC, "combine", rule).expectAfter([3]float64{a, b, c}, want) })
	}
}

func TestASampleIsDividedAmongTheLinkedNodes(t *testing.T) {
	// Only a has a target of 1. It keeps own of it, which the mean then spreads,
	// and b takes a step of the rest. Then the targets of 0 pull back: on a by
	// b's share for it, and on b by c's share for it, which equals a's.
	for rule, c := range map[string]struct{ own, fromB float64 }{
		"uniform":         {1.0 / 2, 1.0 / 3},
		"metropolis":      {2.0 / 3, 1.0 / 3},
		"relative-degree": {2.0 / 5, 2.0 / 7},
	} {
		t.Run(rule, func(t *testing.T) {
			rest := 1 - c.own
			b := c.own/3 + rest*(1-c.own/3)
			chain(t, linear.ATC, "adapt", rule).expectAfter([3]float64{1, 0, 0}, [3]float64{c.own / 2 * (1 - c.fromB), b * (1 - rest), 0})
		})
	}
}

func TestCTAPublishesBeforeItCombines(t *testing.T) {
	n := chain(t, linear.CTA, "mu", "0.5")
	n.expectAfter([3]float64{12, 0, 0}, [3]float64{6, 0, 0})
	n.expectAfter([3]float64{}, [3]float64{6.0 / 2 / 2, 6.0 / 3 / 2, 0})
}

func TestSamplesAreSentOnceOnRequestAndOnlyOverLinks(t *testing.T) {
	for adapt, want := range map[string]int{"own": 0, "uniform": learn.MaxBatch} {
		names := []string{"a", "alike", "other"}
		n := newNetwork(t, linear.Kong, map[string]string{"adapt": adapt}, names, overlay.Complete(names)...)
		n.play(400, 1, 1, 3)
		for range learn.MaxBatch + 5 {
			n.must(n.Learner(0).Adapt([]float64{0, 0}, 0))
		}
		n.play(1)
		if alike, other := len(n.Sent(0)[0].Samples)/3, len(n.Sent(0)[1].Samples); alike != want || other != 0 {
			t.Errorf("adapt=%s: sent %d samples to alike and %d numbers to the other", adapt, alike, other)
		}
		if n.play(1); len(n.Sent(0)[0].Samples) > 0 {
			t.Errorf("adapt=%s: the samples were sent again", adapt)
		}
		if got := n.Learner(0).Report().Unshared; (got == 5) != (want > 0) {
			t.Errorf("adapt=%s: %d samples counted as unshared", adapt, got)
		}
	}
}
