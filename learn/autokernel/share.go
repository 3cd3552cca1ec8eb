package autokernel

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// recentLabels is about how many labels the recent gain goes by. The lasting one
	// goes by as many as the curve does.
	recentLabels = 200
	// A gain leaves its prior on evidence of two standard deviations, and goes
	// over to the other end on three. These are their squares.
	clearEvidence, decisiveEvidence = 4, 9
)

// A share is how far a prediction leaves the line for the curve. The next label
// cannot show whether a curve will still be right when labels have stopped. So the
// curve must first beat the line when both are as they were at the last refit, and
// then must not lose to it when both are up to date.
type share struct {
	lasting, recent gain
	drift           gain // how far the drift is added to the curve
	neighbours      gain // how far their curves move the node's own

	oldCurve curve
	oldLine  []float64 // the slopes, then the intercept
}

func newShare(features int) share {
	return share{oldCurve: newCurve(features), oldLine: make([]float64, features+1)}
}

// value takes a prior of 1 if the neighbours favour curves, and otherwise 0.
func (s *share) value(prior float64) float64 {
	const staleness = 0.9 // the old curve is worse than the one in use, so this much is a full share
	return min(s.lasting.value(prior)/staleness, s.recent.value(1))
}

// adjust adds the drift to a curve's value.
func (s *share) adjust(curve float64, e estimate) float64 {
	return curve + s.drift.value(0)*e.drift.Value
}

func (s *share) favoursCurve() bool { return s.lasting.value(0) > 0.5 }

// observe takes a label that no part of the estimate has seen, and the old curve's value there.
func (s *share) observe(e estimate, x []float64, y, oldCurve float64, o *own) {
	oldLine := moments.Apply(s.oldLine, x)
	s.lasting.observe(oldCurve-oldLine, y-oldLine, o.fit.noise, o.watch.Inflation(), recentRows)
	s.recent.observe(s.adjust(e.curve, e)-e.line.Value, y-e.line.Value, o.fit.noise, 1, recentLabels)
	s.neighbours.observe(e.average-e.own, y-e.own, o.fit.noise, 1, recentLabels)
	s.drift.observe(e.drift.Value, y-e.curve, o.fit.noise, 1, recentLabels)
}

func (s *share) freeze(c *curve, line []float64) {
	s.oldCurve.set(c)
	copy(s.oldLine, line)
}

func (s *share) persist(state *learn.State) {
	for _, g := range [...]*gain{&s.lasting, &s.recent, &s.drift, &s.neighbours} {
		state.Float(&g.product, &g.energy, &g.noise)
	}
	s.oldCurve.persist(state)
	state.Floats(s.oldLine)
}

// A gain learns what share of a correction to apply, from how well the
// correction has predicted the error that it is meant to remove.
type gain struct {
	product, energy float64 // discounted sums of correction × error and correction², over the noise
	noise           float64 // the recent mean square of the lesser error, with the correction or without
}

// observe takes the least that the noise can be, and how many labels are worth one.
func (g *gain) observe(correction, err, least, inflation, memory float64) {
	rest := err - correction
	g.noise += (min(err*err, rest*rest) - g.noise) / 16
	weight := 1 / (inflation * (max(g.noise, least) + max(err*err, rest*rest)/outlier))
	g.product += weight*correction*err - g.product/memory
	g.energy += weight*correction*correction - g.energy/memory
}

// value leaves the prior, which is 0 or 1, only on clear evidence, and goes all
// the way to the other end unless there is clear evidence against that too. To
// follow every wobble of the estimate would cost as much as cooperation gains.
func (g *gain) value(prior float64) float64 {
	if !(g.energy > 0) {
		return prior
	}
	best, from := clamp(g.product/g.energy, 0, 1), prior
	against := func(v float64) float64 { return (best - v) * (best - v) * g.energy }
	if math.Abs(best-prior) > 0.5 && against(prior) > decisiveEvidence {
		from = 1 - prior
	}
	if against(from) <= clearEvidence {
		return from
	}
	return from + (best-from)*(1-clearEvidence/against(from)) // Breiman's garrote
}
