package autokernel

import (
	"math"

	"kindred/learn"
	"kindred/learn/auto"
)

// upgrade keeps the line, the samples, the curves and their share from version 0.
func upgrade(c learn.Config, _ int, state []byte) (learn.Learner, error) {
	l := newLearner(c)
	return l, learn.Restore(version0{l}, state)
}

// version0 reads that version's state, and skips what has no place in this one.
type version0 struct{ *learner }

func (l version0) Persist(s *learn.State) {
	readGain := func() (g gain) {
		s.Float(&g.product, &g.energy)
		return g
	}
	l.line = auto.Released(l.config, s).(linear)
	own, trialFit, borrowed := &l.own.fit, newFit(l.config.Features), &l.neighbours.borrowed
	l.own.window.persist(s)
	s.Skip(5) // the tests for a change and for a stuck target
	l.own.persistFit(s, own)
	l.own.persistFit(s, &trialFit)
	borrowed.persist(s)
	s.Bool(&borrowed.favours)
	s.Skip(2 + 10) // the neighbours' gain, and the share without them
	curved, recalled, drift := readGain(), readGain(), readGain()
	var offset float64
	s.Float(&offset)
	s.Skip(3)
	var errors int
	s.Int(&errors, 99) // behind the interval
	s.Skip(errors + 1)
	if !own.fitted() {
		borrowed.setMarginRatio(l.line.Predict(l.middle(&borrowed.curve)).Margin)
		return
	}

	own.coefs[0] += drift.value(0) * offset
	own.setMarginRatio(l.line.Predict(l.middle(&own.curve)).Margin)
	l.driftNoise = own.noise
	l.share.freeze(&own.curve, l.line.Weights())
	// Evidence like that of a window's worth of labels gives the same share again.
	share := curved.value(max(l.neighbours.prior(), math.Round(recalled.value(0))))
	l.share.lasting = gain{product: share * recentRows, energy: recentRows}
}

// middle returns the features in the middle of a curve's samples.
func (l *learner) middle(c *curve) []float64 {
	c.centre(&l.edge)
	return l.features(&l.edge)
}
