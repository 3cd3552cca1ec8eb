package overlay

import (
	"slices"

	"kindred/learn"
)

const (
	// epochRounds is how long a trial lasts: time for a stream to open and a
	// link test to settle, yet a hundred trials in 500 rounds.
	epochRounds = 20
	// keptSlots is how many trial partners a node can keep for good.
	keptSlots = 4
	// maxExtra is the most neighbours that trials add to the fixed ones.
	maxExtra = keptSlots + 2*trialRings
	// A peer with fewLinks or fewer is kept before better-linked ones, or
	// a newcomer could find all of its own kind with their slots full.
	fewLinks = 2
)

// An Epoch numbers one draw of the trial slots. It wraps around.
type Epoch uint32

func (e Epoch) after(other Epoch) bool { return int32(e-other) > 0 }

// A Note rides on each round's message so that both ends of a trial agree.
type Note struct {
	Epoch Epoch
	Links uint32 // how many mutual links the sender has
	Keep  bool   // the sender wants the receiver to stay after this epoch
}

// A Planner follows one node's neighbours from round to round: the fixed ones,
// this epoch's trial partners, and the past partners that both ends have kept.
//
// Each round, call Advance, send every neighbour its Note, Hear theirs, and Observe
// what came of it. Planners that do so in lockstep always agree. Otherwise they follow the
// latest epoch that they hear of, with no clock, and any disagreement ends with
// the epoch.
type Planner struct {
	self       string
	fleet      *Fleet
	stale      bool // the fleet has changed since the neighbours were chosen
	epoch      Epoch
	latest     Epoch // the latest epoch that a neighbour has reached
	rounds     int   // rounds begun in this epoch
	links      uint32
	neighbours learn.Roster[neighbour]

	ranking    Ranking // zero unless the caller ranks the neighbours
	invited    []string
	invitedFor int          // rounds, as of the last epoch
	order      []*neighbour // scratch
}

type neighbour struct {
	extra  bool // not a fixed neighbour
	kept   bool // stayed from an earlier epoch
	linked bool
	held   int  // rounds of this epoch in which the link held
	keep   bool // what we tell the neighbour
	worth  float64
	theirs Note // what it last told us
}

// NewPlanner returns the planner of the member named self.
func NewPlanner(self string, fleet *Fleet) *Planner {
	return &Planner{self: self, fleet: fleet, stale: true}
}

// SetFleet takes a new list of members into account at the next Advance.
func (p *Planner) SetFleet(fleet *Fleet) { p.fleet, p.stale = fleet, true }

// Neighbours returns the current neighbours in name order. The slice is never
// changed afterwards, and the caller must not change it.
func (p *Planner) Neighbours() []string { return p.neighbours.Names }

// Advance begins a round and reports whether the neighbours have changed.
func (p *Planner) Advance() (changed bool) {
	before := p.neighbours.Names
	// Following a neighbour only from mid-epoch on stops a faulty one from
	// cutting every trial short.
	length := p.epochLength()
	behind := p.latest.after(p.epoch) && p.rounds >= length/2
	if p.fleet.trials != nil && (behind || p.rounds >= length) {
		p.endEpoch()
	}
	p.rounds = min(p.rounds+1, epochRounds)
	if p.stale {
		p.chooseNeighbours()
		changed = !slices.Equal(before, p.neighbours.Names)
	}
	switch {
	case p.fleet.trials == nil:
	case p.ranking.Slots > 0:
		p.chooseRanked()
	default:
		p.chooseKept()
	}
	return changed
}

// Note returns this round's note for neighbour i.
func (p *Planner) Note(i int) Note {
	return Note{Epoch: p.epoch, Links: p.links, Keep: p.neighbours.Peers[i].keep}
}

// Hear takes a note from neighbour i.
func (p *Planner) Hear(i int, note Note) {
	if p.Static() {
		return
	}
	n := &p.neighbours.Peers[i]
	if note.Epoch.after(p.epoch) {
		note.Keep = n.theirs.Keep // it has moved on first, and now speaks of the next epoch
	}
	if n.theirs = note; note.Epoch.after(p.latest) {
		p.latest = note.Epoch
	}
}

// Observe records whether the link to neighbour i held in this round.
func (p *Planner) Observe(i int, linked bool) {
	n := &p.neighbours.Peers[i]
	if n.linked = linked; linked {
		n.held = min(n.held+1, epochRounds)
	}
}

// Static reports whether the fleet has no trial slots.
func (p *Planner) Static() bool { return p.fleet.Static() }

// Behind reports whether the members have changed, or a neighbour is in a later epoch.
// Otherwise a caller that wants longer trials may leave out Advance and Observe.
func (p *Planner) Behind() bool { return p.stale || !p.Static() && p.latest.after(p.epoch) }

// Trial reports whether neighbour i is only being tried.
func (p *Planner) Trial(i int) bool {
	n := &p.neighbours.Peers[i]
	return n.extra && !n.kept
}

func (p *Planner) endEpoch() {
	// An invitation lasts until the other has had time to answer it.
	if p.invitedFor += p.rounds; p.invitedFor > epochRounds {
		p.invited = nil
	}
	p.epoch++
	if p.latest.after(p.epoch) {
		p.epoch = p.latest
	}
	p.latest, p.rounds, p.stale = p.epoch, 0, true
	for i := range p.neighbours.Peers {
		n := &p.neighbours.Peers[i]
		n.kept, n.held = n.keep && n.theirs.Keep, 0
	}
}

func (p *Planner) chooseNeighbours() {
	fixed, trials := p.fleet.Fixed(p.self), p.fleet.trials
	names := slices.Clone(fixed)
	for i, name := range p.neighbours.Names {
		if p.neighbours.Peers[i].kept && trials.includes(name) {
			names = insertSorted(names, name)
		}
	}
	for _, name := range trials.partnersOf(p.self, p.epoch) {
		names = insertSorted(names, name)
	}
	for _, name := range p.invited {
		if trials.includes(name) && len(names) < MaxNeighbours {
			names = insertSorted(names, name)
		}
	}
	p.neighbours.Set(names, func(string) neighbour { return neighbour{} })
	for i, name := range names {
		p.neighbours.Peers[i].extra = !slices.Contains(fixed, name)
	}
	p.stale = false
}

// chooseKept decides which extra neighbours this node would keep if the epoch ended
// now: those whose link has mostly held, those with few links first, then the old.
func (p *Planner) chooseKept() {
	p.links = 0
	for i := range p.neighbours.Peers {
		n := &p.neighbours.Peers[i]
		n.keep = false
		if n.linked {
			p.links++
		}
	}
	free := keptSlots
	for rank := range 4 {
		poorlyLinked, old := rank < 2, rank%2 == 0
		for i := range p.neighbours.Peers {
			n := &p.neighbours.Peers[i]
			if free > 0 && n.extra && 2*n.held >= p.rounds && n.kept == old && (n.theirs.Links <= fewLinks) == poorlyLinked {
				n.keep = true
				free--
			}
		}
	}
}
