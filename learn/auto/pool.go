package auto

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

// maxPoolSize is far more neighbours than a node can have.
const maxPoolSize = 1 << 16

// A pool is moments that a node keeps averaging with its neighbours' pools, so
// that they come to describe the typical node of a whole group. A mean never
// counts a label twice, by however many paths it arrives.
type pool struct {
	moments.Moments
	size  float64 // how many nodes' pools were in the last mean
	taken float64 // how many neighbours' pools are in the next
}

func newPool(width int) pool { return pool{Moments: moments.New(width), size: 1} }

// take adds a neighbour's pool, as if it held so many labels.
func (p *pool) take(other moments.Moments, labels float64) {
	p.Merge(other, labels)
	p.taken++
}

// average turns the sum that take has made into a mean.
func (p *pool) average() {
	p.size, p.taken = 1+p.taken, 0
	if p.Scale(1 / p.size); p.Count() < 1e-9 {
		p.Reset() // or it would dwindle through subnormal numbers
	}
}

// leak replaces a share of the pool with the node's own moments, at a weight. It
// is what makes a pool forget a wrong link or a node that has gone.
func (p *pool) leak(share float64, own moments.Moments, weight float64) {
	p.Scale(1 - share)
	p.Merge(own, share*weight*own.Count())
}

// labels returns about how many labels stand behind the pool.
func (p *pool) labels() float64 { return p.Count() * p.size }

func (p *pool) restart(own moments.Moments) {
	p.Set(own)
	p.size = 1
}

func (p *pool) persist(s *learn.State) {
	p.Persist(s)
	neighbours := int(p.size) - 1
	s.Int(&neighbours, maxPoolSize)
	p.size = float64(neighbours + 1)
}

// A trendPool is a pool of residuals, each under its own node's lasting weights, so
// that nodes whose weights differ can still share what moves them all. It forgets by time.
type trendPool struct {
	pool
	memory float64 // in gaps between labels
	seen   float64 // the time of its last label, as of which its weights are stated
}

// left returns what is left in the pool of a label of time t.
func (p *trendPool) left(t, gap float64) float64 {
	if gap == 0 || t == p.seen {
		return 1
	}
	return math.Exp(-math.Abs(t-p.seen) / gap / p.memory)
}

// restate weighs the pool as of time t.
func (p *trendPool) restate(t, gap float64) {
	p.Scale(p.left(t, gap))
	p.seen = t
}

// limit returns the most labels that a pool is believed to hold. It matters where
// labels share a time, and against a neighbour that overstates its count.
func (p *trendPool) limit() float64 { return 4 * (p.memory + 1) }

// add takes in the residual of one of the node's own labels, which may be older than
// its neighbours' last. If it is far older, the node is at another time than they.
func (p *trendPool) add(row []float64, weight, t, gap float64) {
	if t > p.seen || p.left(t, gap) < 0.01 {
		p.restate(t, gap)
	}
	p.Cap(p.limit())
	p.Add(row, weight*p.left(t, gap))
}

func (p *trendPool) persist(s *learn.State) {
	p.pool.persist(s)
	s.Number(&p.seen)
}
