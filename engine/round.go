package engine

import (
	"cmp"
	"slices"
	"time"

	"kindred/discovery/overlay"
	"kindred/learn"
)

// An exchange is an engine's dealings with its neighbours. A round is one Share,
// any number of Receive or Lend, and one Combine.
type exchange struct {
	channels   []*channel
	neighbours learn.Roster[neighbour] // of any channel
	frames     []Frame                 // by neighbour
	planned    bool                    // the round has begun
	written    uint64                  // the number of the last frames

	traffic Traffic
}

type neighbour struct {
	// These are as of its last frame.
	peer  Peer
	round uint64
	skew  time.Duration // how far its clock is ahead

	places []place // parallel to the parts of the frame for it
}

// A place is a neighbour's index in one channel.
type place struct {
	channel *channel
	index   int
}

// Fingerprints returns those of what the node runs, for its [Member].
func (e *Engine) Fingerprints() []uint64 {
	fingerprints := make([]uint64, len(e.channels))
	for i, c := range e.channels {
		fingerprints[i] = c.fingerprint
	}
	return fingerprints
}

// SetMembers gives the live members, this node included, from the next round on.
// Each model has its neighbours among those who run it.
func (e *Engine) SetMembers(members []Member) {
	for _, c := range e.channels {
		var alike []overlay.Member
		for _, m := range members {
			if slices.Contains(m.Fingerprints, c.fingerprint) {
				alike = append(alike, m.Member)
			}
		}
		c.setFleet(overlay.NewFleet(alike))
	}
}

// SetFleet is SetMembers for a fleet in which all run the same.
func (e *Engine) SetFleet(fleet *overlay.Fleet) {
	for _, c := range e.channels {
		c.setFleet(fleet)
	}
}

// Advance begins a round, unless one has begun, and reports whether that has
// changed the neighbours or their frames' parts.
func (e *Engine) Advance() (changed bool) {
	if e.planned {
		return false
	}
	e.planned = true
	for _, c := range e.channels {
		changed = c.advance(e.live()) || changed
	}
	if changed {
		e.collectNeighbours()
	}
	return changed
}

func (e *Engine) collectNeighbours() {
	var names []string
	for _, c := range e.channels {
		names = append(names, c.routes.Names...)
	}
	slices.Sort(names)
	e.neighbours.Set(slices.Compact(names), func(string) neighbour { return neighbour{} })
	e.frames = make([]Frame, len(e.neighbours.Names))
	for i, name := range e.neighbours.Names {
		n := &e.neighbours.Peers[i]
		n.places = n.places[:0]
		for _, c := range e.channels {
			if index, ok := slices.BinarySearch(c.routes.Names, name); ok {
				n.places = append(n.places, place{c, index})
			}
		}
		e.frames[i].Parts = make([]Part, len(n.places))
	}
}

// Neighbours returns the neighbours of any model, in name order. The caller must
// not change the slice.
func (e *Engine) Neighbours() []string { return e.neighbours.Names }

// Share begins a round if need be, and returns its frame for each of the
// Neighbours. They share the learners' memory, and are valid until the next call
// to the engine other than Receive, Lend and Combine.
func (e *Engine) Share() []Frame {
	e.Advance()
	e.traffic.Rounds++
	for _, c := range e.channels {
		c.participant.share()
	}
	return e.write()
}

// EarlyDue reports whether a model has just met a neighbour, and so should not wait
// for the next round. A live node's driver then calls [Engine.ExchangeEarly] a little later.
func (e *Engine) EarlyDue() bool {
	return slices.ContainsFunc(e.models, func(m *Model) bool { return m.messenger.early > 0 })
}

// ExchangeEarly has those models exchange between two rounds, and returns frames as Share does.
// No time passes for anything else.
func (e *Engine) ExchangeEarly() []Frame {
	for _, m := range e.models {
		if m.messenger.early > 0 {
			m.messenger.begin()
			defer m.messenger.end()
		}
	}
	return e.write()
}

func (e *Engine) write() []Frame {
	e.written++
	for i := range e.frames {
		frame := &e.frames[i]
		frame.Round, frame.Clock = e.written, e.clock.now
		for j, p := range e.neighbours.Peers[i].places {
			p.channel.write(p.index, &frame.Parts[j])
		}
	}
	return e.frames
}

// Receive checks a frame and takes over its messages, for the next Combine. Frames may
// come at any time, late, twice or from anyone.
func (e *Engine) Receive(from Peer, frame *Frame) {
	n := e.neighbours.Find(from.Name)
	if n == nil {
		return // from a neighbour that has just been dropped
	}
	e.traffic.Received++
	if from.Boot == n.peer.Boot && frame.Round <= n.round {
		e.traffic.Refused++
		return
	}
	n.peer, n.round, n.skew = from, frame.Round, frame.Clock.Sub(e.clock.now)
	refused := false
	for _, p := range n.places {
		if part := frame.part(p.channel.fingerprint); part != nil {
			refused = p.channel.receive(p.index, part, learn.MaxAge*e.slowdown(from)) != nil || refused
		}
	}
	if refused {
		e.traffic.Refused++
	}
}

// Lend is Receive for engines in one process and in lockstep. It neither checks nor
// changes the frame from neighbour i, which serves for the next Combine only.
func (e *Engine) Lend(i int, frame *Frame) {
	for _, p := range e.neighbours.Peers[i].places {
		if part := frame.part(p.channel.fingerprint); part != nil {
			p.channel.lend(p.index, part)
		}
	}
}

func (f *Frame) part(fingerprint uint64) *Part {
	for i := range f.Parts {
		if f.Parts[i].Fingerprint == fingerprint {
			return &f.Parts[i]
		}
	}
	return nil
}

// maxSlowdown caps how much longer a neighbour's message stays fresh because it
// declares slower rounds than this node's.
const maxSlowdown = 3600

func (e *Engine) slowdown(p Peer) int {
	return int(min(1+max(p.Interval-1, 0)/cmp.Or(e.config.Interval, 1), maxSlowdown))
}

// Combine ends the round with whatever each neighbour said last.
func (e *Engine) Combine() {
	e.planned = false
	for _, c := range e.channels {
		c.combine()
	}
	e.collect()
}

// Traffic returns the counts so far.
func (e *Engine) Traffic() Traffic { return e.traffic }
