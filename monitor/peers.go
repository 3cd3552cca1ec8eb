package monitor

import (
	"slices"
	"strings"
	"time"
)

const (
	// A neighbour is dead when it has missed deadRounds, and has been silent for a
	// step or for deadTime, whichever is less.
	deadRounds = 2
	deadTime   = 10 * time.Second
	// maxInterval bounds what a neighbour may claim for its rounds.
	maxInterval = time.Hour
)

// A neighbourhood is what a monitor knows of the other nodes.
type neighbourhood struct {
	// seats are the neighbours, and peers also the former ones that are still needed.
	// Both are in name order.
	seats, peers []*peer
	spare        []series // the memory of peers that have gone, for the next to come
	members      []string
	speaking     []*peer    // the dead boards for which this node speaks
	shared       []*Message // the different ones of this round
}

// A peer is another node that monitors the column. The exported fields are saved.
type peer struct {
	Name   string
	Series series
	// Speakers are its choice. Rank is this node's place among them, from 1, or 0.
	Speakers []string
	Rank     int
	Tracker  *tracker // of its column, while it is dead

	seated, trial bool
	met           bool          // a message has come since it was seated
	heard         time.Duration // when the last did
	interval      time.Duration
	step, spacing time.Duration
	skew          time.Duration // how far its clock is ahead
	skewedRounds  int
	pace          pace
	speaking      []string
	spokenFor     time.Duration // when another was last heard to speak for it
	spoken        int64         // the last step for which that other did

	sent, have uint64 // revisions: of this node's readings, and of its own
	resend     bool

	scored            bool
	worth             float64 // as a companion
	companion, wanted bool    // it is one, and it should be one
	wants             bool    // this node as a companion
}

// SetNeighbours names the neighbours, in name order. Indices refer to this list.
func (m *Monitor) SetNeighbours(names []string) {
	for _, p := range m.seats {
		p.seated = false
	}
	m.seats = m.seats[:0]
	for _, name := range names {
		p := m.peer(name)
		p.seated, m.seats = true, append(m.seats, p)
	}
	m.peers = slices.DeleteFunc(m.peers, func(p *peer) bool {
		if p.seated {
			return false
		}
		if p.met, p.wants, p.wanted, p.sent = false, false, false, 0; m.needs(p) {
			return false
		}
		m.spare, p.Series = append(m.spare, series{Values: p.Series.Values[:0], Marks: p.Series.Marks[:0]}), series{}
		return true
	})
}

// find returns the named peer or nil, and its place among them.
func (m *Monitor) find(name string) (*peer, int) {
	i, found := slices.BinarySearchFunc(m.peers, name, func(p *peer, name string) int { return strings.Compare(p.Name, name) })
	if !found {
		return nil, i
	}
	return m.peers[i], i
}

// peer returns the named peer, which is added if need be.
func (m *Monitor) peer(name string) *peer {
	p, i := m.find(name)
	if p == nil {
		p = &peer{Name: name, heard: m.elapsed, trial: true, pace: idle}
		if last := len(m.spare) - 1; last >= 0 {
			p.Series, m.spare = m.spare[last], m.spare[:last]
		}
		m.peers = slices.Insert(m.peers, i, p)
	}
	return p
}

// needs reports whether a tracker uses a peer, or this node may have to speak for it.
func (m *Monitor) needs(p *peer) bool {
	return p.companion || p.Rank > 0 || slices.ContainsFunc(m.peers, func(board *peer) bool {
		return board.Tracker != nil && board.Tracker.uses(p.Name)
	})
}

// SetMembers names the live members that monitor the column, in name order.
func (m *Monitor) SetMembers(names []string) { m.members = names }

// Missed returns the former neighbours that the monitor wants back.
func (m *Monitor) Missed() (names []string) {
	for _, p := range m.peers {
		if !p.seated {
			names = append(names, p.Name)
		}
	}
	return names
}

// Share returns this round's message for neighbour i. Others may get the same one, so
// it must not be changed.
func (m *Monitor) Share(i int) *Message {
	p := m.seats[i]
	var since, have uint64
	if m.own.reaches(p.sent) {
		since = p.sent
	}
	wanted, resend := p.wanted || p.companion, p.resend
	if resend {
		have, p.resend = p.have, false
	}
	at := slices.IndexFunc(m.shared, func(out *Message) bool {
		return out.Since == since && out.Wanted == wanted && out.Resend == resend && out.Have == have
	})
	if at < 0 {
		at, m.shared = len(m.shared), append(m.shared, m.complete(&Message{Since: since, Wanted: wanted, Resend: resend, Have: have}))
	}
	p.sent = m.shared[at].Revision
	return m.shared[at]
}

// complete adds to a message what does not depend on its receiver.
func (m *Monitor) complete(out *Message) *Message {
	out.Clock, out.Interval, out.Step, out.Spacing, out.Through = m.now, m.config.Interval, m.step, m.spacer.spacing, m.pace.through
	if m.own.write(out); len(out.Values) > 0 && m.config.Interval > 0 {
		out.Speakers = m.speakers()
	}
	for _, board := range m.speaking[:min(len(m.speaking), maxNames)] {
		out.Speaking, out.Spoken = append(out.Speaking, board.Name), m.closed
	}
	return out
}

// Receive takes in a message from neighbour i, which must pass [Message.Check].
// It keeps none of its slices.
func (m *Monitor) Receive(i int, in *Message) {
	p := m.seats[i]
	p.met, p.heard, p.interval, p.wants = true, m.elapsed, min(in.Interval, maxInterval), in.Wanted
	p.step, p.spacing, p.speaking = in.Step, in.Spacing, append(p.speaking[:0], in.Speaking...)
	if in.Resend {
		p.sent = in.Have
	}
	if p.skew = in.Clock.Sub(m.now); m.config.Interval > 0 && p.skew.Abs() > m.skewLimit(p) {
		p.skewedRounds++
		return
	}
	if p.skewedRounds = 0; in.Step != m.step || m.step == 0 {
		return
	}
	for _, name := range in.Speaking {
		if board, _ := m.find(name); board != nil {
			board.spoken = in.Spoken
		}
	}

	if end := p.Series.end(); len(p.Series.Values) > 0 && len(in.Values) > warmUp {
		// It has loaded its past, or taken much of it back.
		loaded := end < min(m.closed, in.First+int64(len(in.Values)))-warmUp || in.First < p.Series.First
		p.scored, m.stale = false, m.stale || p.companion && (loaded || in.Since != 0 && m.closed-in.First > oldChange)
	}
	if in.Since == 0 {
		p.Series.Values, p.Series.Marks, p.scored = p.Series.Values[:0], p.Series.Marks[:0], false
		p.pace.through = min(p.pace.through, in.Through)
	}
	if p.resend = in.Since > p.have || in.Since != 0 && in.Revision < p.have; !p.resend {
		p.have = in.Revision
		p.pace.advance(in.Through, m.elapsed)
	} else if in.Revision < p.have {
		p.have = 0 // it has started again
	}
	if len(in.Values) == 0 {
		return
	}
	p.Series.paste(in.First, in.Values, in.Doubted)
	p.Speakers, p.Rank = append(p.Speakers[:0], in.Speakers...), 1+slices.Index(in.Speakers, m.config.Node)
}

// skewLimit returns how far a neighbour's clock may be from this node's. A message
// can be some rounds old when it is read.
func (m *Monitor) skewLimit(p *peer) time.Duration {
	return max(m.step/4, time.Second+2*max(p.interval, m.config.Interval))
}

// deadAfter returns the silence after which a peer is taken for dead.
func (m *Monitor) deadAfter(p *peer) time.Duration {
	return max(deadRounds*max(p.interval, m.config.Interval), min(max(m.step, p.step), deadTime))
}

func (m *Monitor) hears(p *peer) bool { return p.met && m.elapsed-p.heard <= m.deadAfter(p) }

// usable reports whether a neighbour's readings are coming, and are of the same moments.
func (m *Monitor) usable(p *peer) bool { return m.hears(p) && p.skewedRounds == 0 && p.step == m.step }

// Hears reports whether neighbour i has been heard of late.
func (m *Monitor) Hears(i int) bool { return m.hears(m.seats[i]) }

// Linked reports whether neighbour i is a companion of this node, or the other way round.
func (m *Monitor) Linked(i int) bool { return m.seats[i].companion || m.seats[i].wants }
