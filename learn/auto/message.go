package auto

import (
	"cmp"

	"kindred/learn"
	"kindred/learn/moments"
)

// A message is a view of a [learn.Message]: what a node tells one neighbour. It is
// all state, which the next one replaces.
type message struct {
	// Phi: the sender's labels of the receiver's period.
	shared moments.Moments
	// Psi: its pools.
	lasting, slow, fast moments.Moments
	// Stats.
	head     []float64 // indexed by the constants below
	phi      []float64 // its own fit, with its ageing
	evidence moments.Moments
}

// The head of a message. Times are in seconds.
const (
	atFreedom = iota // of the sender's own fit
	atNoise
	atInflation
	atGap
	atFrom // the period of its labels
	atTo
	atThrough // the time up to which phi is up to date
	atSlowSeen
	atFastSeen
	atMixing // see exchange.mixing
	headLength
)

func newMessage(width int) learn.Message {
	n := moments.Len(width)
	return learn.Message{Phi: make([]float64, n), Psi: make([]float64, 3*n), Stats: make([]float64, headLength+width+moments.Len(evidenceWidth))}
}

func checkShape(m, want *learn.Message) error {
	return cmp.Or(
		learn.CheckLength("phi", m.Phi, len(want.Phi)),
		learn.CheckLength("psi", m.Psi, len(want.Psi)),
		learn.CheckLength("stats", m.Stats, len(want.Stats)),
	)
}

func view(m *learn.Message, width int) message {
	n := moments.Len(width)
	return message{
		shared:  moments.View(width, m.Phi),
		lasting: moments.View(width, m.Psi), slow: moments.View(width, m.Psi[n:]), fast: moments.View(width, m.Psi[2*n:]),
		head: m.Stats[:headLength], phi: m.Stats[headLength:][:width], evidence: moments.View(evidenceWidth, m.Stats[headLength+width:]),
	}
}

// write fills in all that is the same for every neighbour.
func (s *message) write(g *group) {
	o, p := g.own, g.own.period()
	*(*[headLength]float64)(s.head) = [headLength]float64{
		atFreedom: o.freedom(o.lasting.Count()), atNoise: o.noise, atInflation: o.watch.Inflation(), atGap: g.gap,
		atFrom: p.from, atTo: p.to, atThrough: max(g.through, p.to), atSlowSeen: g.slow.seen, atFastSeen: g.fast.seen,
	}
	for i, w := range o.base {
		s.phi[i] = w + g.ageing[i]
	}
	s.lasting.Set(g.lasting.Moments)
	s.slow.Set(g.slow.Moments)
	s.fast.Set(g.fast.Moments)
	s.evidence.Set(g.pooled.Moments)
}

// possible reports whether the head and phi are small enough to compute with.
func (s *message) possible() bool {
	for _, t := range s.head[atGap : atFastSeen+1] {
		if t < 2*seconds(learn.Earliest) || t > 2*seconds(learn.Latest) {
			return false
		}
	}
	return s.head[atNoise] >= 0 && s.head[atNoise] <= maxSquare && possible(s.phi, maxSquare)
}
