package kernel

import (
	"fmt"
	"slices"
)

const (
	// scoreMemory is about how many samples a score averages.
	scoreMemory = 100
	// tolerance is how many times its own score a node accepts in a neighbour.
	tolerance = 1.5
	// aloneBoost scales η for the stand-alone dictionary, which gets only one
	// sample a round and would otherwise tell models apart too late.
	aloneBoost = 2.5
	// maxScoreRatio caps a neighbour's squared error, in units of the node's own
	// score, so that one absurd sample is forgotten within a few memories.
	maxScoreRatio = 100
)

// A score is a running mean of squared errors.
type score struct {
	mean  float64
	count int // up to scoreMemory
}

func (s *score) add(squared float64) {
	s.count = min(s.count+1, scoreMemory)
	s.mean += (squared - s.mean) / float64(s.count)
}

// A linkTest accepts the neighbours whose samples fit this node's model about
// as well as its own do. That model learns from no neighbour, so a wrong link
// cannot corrupt the test.
type linkTest struct {
	alone *dictionary
	own   score
}

func (t *linkTest) adapt(u []float64, y, eta float64) error {
	e := t.alone.stage(u, y)
	t.own.add(e * e)
	return t.alone.commit(min(aloneBoost*eta, 1), 1)
}

// observe adds a neighbour's samples to its score.
func (t *linkTest) observe(s *score, samples []float64) {
	if t.own.count == 0 {
		return
	}
	for row := range slices.Chunk(samples, t.alone.features+1) {
		u, y := split(row)
		e := y - t.alone.value(u)
		s.add(min(e*e, maxScoreRatio*t.own.mean+1/maxError))
	}
}

// accepts is true without evidence, so that a node with no labels can learn.
// Without a test, every neighbour is accepted.
func (t *linkTest) accepts(s score) bool {
	return t == nil || s.mean <= tolerance*t.own.mean
}

func (t *linkTest) reason(p peer) string {
	switch {
	case !p.heard:
		return "not heard from"
	case t != nil && !p.accepted:
		return fmt.Sprintf("its samples have %.3g times the squared error of this node's", p.score.mean/max(t.own.mean, 1/maxError))
	case !p.linked:
		return "it finds that this node's samples do not fit its model"
	case t == nil:
		return "every neighbour is trusted"
	case p.score.count == 0:
		return "no samples to compare yet"
	}
	return "its samples fit this node's model"
}
