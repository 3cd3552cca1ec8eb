// Package kernel implements kernel LMS and the diffusion variants of Mitra and
// Bhatia, "Finite Dictionary Variants of the Diffusion KLMS Algorithm" (arXiv
// 1509.02730). The rules for a round are reconstructed from the paper's prose;
// docs/kernels.md says which parts those are.
package kernel

import (
	"math"
	"slices"

	"kindred/learn"
)

// The four algorithms differ in whether they have neighbours, and in what
// bounds their dictionary.
var (
	KLMS = learn.Algorithm{
		Name:        "klms",
		Summary:     "kernel LMS on each node alone; keeps every sample as a centre, up to a limit",
		Params:      []learn.Param{etaParam, sigmaParam, limitParam},
		NeedsRanges: true,
		New:         variant{}.build,
	}
	DKLMS = learn.Algorithm{
		Name:          "dklms",
		Summary:       "diffusion kernel LMS; keeps every sample, up to a limit",
		Params:        slices.Concat(KLMS.Params, networkParams),
		NeedsRanges:   true,
		SharesSamples: true,
		New:           variant{diffuses: true}.build,
	}
	QDKLMS = learn.Algorithm{
		Name:          "qdklms",
		Summary:       "diffusion kernel LMS that merges nearby centres",
		Params:        slices.Concat(KLMS.Params, []learn.Param{epsilonParam}, networkParams),
		NeedsRanges:   true,
		SharesSamples: true,
		New:           variant{diffuses: true, merges: true}.build,
	}
	FBQDKLMS = learn.Algorithm{
		Name:          "fbqdklms",
		Summary:       "diffusion kernel LMS within a fixed budget of centres",
		Params:        slices.Concat([]learn.Param{etaParam, sigmaParam, budgetParam, epsilonParam, betaParam}, networkParams),
		NeedsRanges:   true,
		SharesSamples: true,
		New:           variant{diffuses: true, merges: true, prunes: true}.build,
	}
)

// Widths stay within these so that their squares are ordinary numbers.
const minWidth, maxWidth = 1e-50, 1e50

var (
	etaParam = learn.Param{Name: "eta", Default: "0.1", Min: 1e-6, Max: 1,
		Doc: "step size η"}
	sigmaParam = learn.Param{Name: "sigma", Default: "0", Max: maxWidth, Shared: true,
		Doc: "kernel width σ in the features' units; 0 takes Silverman's rule from the ranges"}
	epsilonParam = learn.Param{Name: "epsilon", Default: "0", Max: maxWidth,
		Doc: "distance ε within which a sample merges into a centre; 0 takes σ/2"}
	betaParam = learn.Param{Name: "beta", Default: "0", Max: 1,
		Doc: "share β of a centre's significance that outlasts an insertion; 0 takes 1 − 0.016/n for n linked nodes"}
	budgetParam = learn.Param{Name: "budget", Default: "200", Min: 1, Max: 10_000, Integer: true, Shared: true,
		Doc: "most centres M; the least significant one makes room for a new one"}
	limitParam = learn.Param{Name: "limit", Default: "50000", Min: 1, Max: 1_000_000, Integer: true,
		Doc: "number of centres at which learning stops with an error"}

	networkParams = []learn.Param{
		{Name: "rule", Default: string(sound), Shared: true,
			Choices: []string{string(sound), string(fullStep), string(literalErrors), string(literalBoth)},
			Doc:     "how a round's samples are learned; full-step is the fastest, and the literal rules serve only to reproduce the paper"},
		{Name: "links", Default: "all", Choices: []string{"all", "test"},
			Doc: "learn from all neighbours, or test whose samples fit this node's model"},
		{Name: "join", Default: "copy", Choices: []string{"copy", "empty"},
			Doc: "whether a new node copies the dictionary of a linked neighbour that is far ahead"},
	}
)

type variant struct{ diffuses, merges, prunes bool }

func (v variant) build(c learn.Config) (learn.Learner, error) {
	s, err := v.shape(c)
	if err != nil {
		return nil, err
	}
	l := &learner{model: newDictionary(s), eta: c.Float("eta"), rule: fullStep, members: 1, ranges: c.Ranges, inside: make([]float64, c.Features)}
	if !v.diffuses {
		return l, nil
	}
	l.diffuses, l.rule, l.joining = true, rule(c.Choice("rule")), c.Choice("join") == "copy"
	l.batch = make([]float64, 0, s.features+1)
	l.mean = make([]float64, s.features+1)
	if c.Choice("links") == "test" {
		if l.rule == literalErrors {
			return nil, learn.BadSetting("set", "links=test needs the neighbours' targets, which rule=literal-errors does not send: choose another rule")
		}
		l.test = &linkTest{alone: newDictionary(s)}
	}
	return l, nil
}

func (v variant) shape(c learn.Config) (shape, error) {
	s := shape{features: c.Features, sigma: c.Float("sigma"), merges: v.merges, prunes: v.prunes}
	if s.sigma == 0 {
		s.sigma = silverman(c.Ranges)
	}
	if s.sigma < minWidth || s.sigma > maxWidth {
		return s, learn.BadSetting("set", "the kernel width %g is not from %g to %g: check sigma and the ranges", s.sigma, minWidth, maxWidth)
	}
	if v.merges {
		if s.epsilon = c.Float("epsilon"); s.epsilon == 0 {
			s.epsilon = s.sigma / 2
		}
	}
	if v.prunes {
		s.capacity, s.beta = c.Int("budget"), c.Float("beta")
	} else {
		s.capacity = c.Int("limit")
	}
	return s, nil
}

// silverman returns the width s·(4/((L+2)m))^(1/(L+4)) of Silverman's rule. A
// node has seen no inputs when it needs the width, so s is the mean standard
// deviation of inputs that fill their ranges evenly, and m is 1000.
func silverman(ranges []learn.Range) float64 {
	const m = 1000
	dims := float64(len(ranges))
	var s float64
	for _, r := range ranges {
		s += (r.Max - r.Min) / math.Sqrt(12) / dims
	}
	return s * math.Pow(4/((dims+2)*m), 1/(dims+4))
}
