package engine

import (
	"math"

	"kindred/discovery/overlay"
	"kindred/learn"
)

// A participant is what talks over a channel. Indices are those of its neighbours.
type participant interface {
	setFleet(fleet *overlay.Fleet)
	setNeighbours(names []string)
	// changes returns a count that grows with what the participant has to send.
	changes() uint64
	// share readies this round's messages, and write puts one into a part.
	share()
	write(i int, part *Part)
	// receive checks a part and keeps what it needs for so many rounds. lend
	// does neither.
	receive(i int, part *Part, rounds int) error
	lend(i int, part *Part)
	combine()
	// heard and linked speak of the last combine.
	heard(i int) bool
	linked(i int) bool
}

// A channel joins one participant to its like on other nodes. It chooses the neighbours
// among the members that have its fingerprint.
type channel struct {
	fingerprint uint64
	participant participant
	planner     *overlay.Planner
	routes      learn.Roster[route]

	pace pace
	// active is set in the rounds that count towards a trial, and in which a model
	// exchanges. In lockstep all do.
	active bool
}

// A route is what a channel knows of its traffic with one neighbour.
type route struct {
	refusal error // why the last message was refused, if it was
	silence int   // rounds in a row with no usable message
}

func newChannel(self string, fingerprint uint64, p participant) *channel {
	return &channel{fingerprint: fingerprint, participant: p, planner: overlay.NewPlanner(self, overlay.Default([]string{self}))}
}

func (c *channel) setFleet(fleet *overlay.Fleet) {
	if c.planner.Static() && !fleet.Static() {
		c.pace.want(maxWanted) // to search the fleet
	}
	c.planner.SetFleet(fleet)
	c.participant.setFleet(fleet)
}

func (c *channel) advance(live bool) (changed bool) {
	c.active = !live || c.pace.due(c.participant.changes()) || c.planner.Behind()
	if !c.active {
		return false
	}
	if changed = c.planner.Advance(); changed {
		c.routes.Set(c.planner.Neighbours(), func(string) route { return route{silence: 1} })
		c.participant.setNeighbours(c.routes.Names)
	}
	return changed
}

func (c *channel) write(i int, part *Part) {
	part.Fingerprint, part.Note = c.fingerprint, c.planner.Note(i)
	c.participant.write(i, part)
}

func (c *channel) receive(i int, part *Part, rounds int) error {
	r := &c.routes.Peers[i]
	if r.refusal = c.participant.receive(i, part, rounds); r.refusal == nil {
		c.planner.Hear(i, part.Note)
	}
	return r.refusal
}

func (c *channel) lend(i int, part *Part) {
	c.planner.Hear(i, part.Note)
	c.participant.lend(i, part)
}

func (c *channel) combine() {
	c.participant.combine()
	if c.active {
		c.pace.act()
	}
	for i := range c.routes.Peers {
		r := &c.routes.Peers[i]
		if r.silence = min(r.silence+1, math.MaxInt16); c.participant.heard(i) {
			r.silence = 0
		}
		if c.active && !c.planner.Static() {
			c.planner.Observe(i, c.participant.linked(i))
		}
	}
}

// A Link is how a node stands with one neighbour, for one model or monitored column.
type Link struct {
	Peer   string
	Linked bool // each end takes the other for its own kind
	Trial  bool // the neighbour is only being tried
	// Silence is for how many rounds no usable message has stood for the neighbour.
	Silence int
	Refusal error // why its last message was refused, if it was
}

// Heard reports whether the last round had a message from the neighbour.
func (l Link) Heard() bool { return l.Silence == 0 }

func (c *channel) links() []Link {
	links := make([]Link, len(c.routes.Names))
	for i, r := range c.routes.Peers {
		links[i] = Link{Peer: c.routes.Names[i], Linked: c.participant.linked(i), Trial: c.planner.Trial(i), Silence: r.silence, Refusal: r.refusal}
	}
	return links
}
