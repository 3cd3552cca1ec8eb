package overlay

import (
	"cmp"
	"slices"
)

const (
	// quickRounds is the shortest trial: one round to meet, one to say whether the
	// other is wanted, and one to agree.
	quickRounds = 3
	// quickEpochs is for how many epochs to a member a quick planner hurries. By then
	// each member has been drawn 8 times on average.
	quickEpochs = 2
)

// A Ranking makes a planner keep the neighbours that its caller ranks highest, in
// place of those whose links hold.
type Ranking struct {
	Slots int // how many neighbours to keep
	// Quick shortens the first trials. It is for lockstep, where rounds are few and
	// no stream has to open.
	Quick bool
}

// NewRankedPlanner returns a planner that follows [Planner.Rank].
func NewRankedPlanner(self string, fleet *Fleet, r Ranking) *Planner {
	p := NewPlanner(self, fleet)
	p.ranking = r
	return p
}

// Rank sets what neighbour i is worth. One that is worth zero is not kept.
func (p *Planner) Rank(i int, worth float64) { p.neighbours.Peers[i].worth = worth }

// Invite tries these members from the next round on, as if they had been drawn. Two
// nodes that were neighbours before one restarted can so find each other at once.
func (p *Planner) Invite(names []string) {
	p.invited, p.invitedFor, p.stale = names, -p.rounds, true
}

// epochLength returns after how many rounds this epoch ends.
func (p *Planner) epochLength() int {
	if t := p.fleet.trials; p.ranking.Quick && t != nil && int64(p.epoch) < quickEpochs*int64(len(t.names)) {
		return quickRounds
	}
	return epochRounds
}

// chooseRanked decides which neighbours this node would keep if the epoch ended now.
// A fixed one counts too, since it becomes an extra one when the rings change.
func (p *Planner) chooseRanked() {
	p.order = p.order[:0]
	for i := range p.neighbours.Peers {
		n := &p.neighbours.Peers[i]
		if n.keep = n.worth > 0; n.keep {
			p.order = append(p.order, n)
		}
	}
	free := min(p.ranking.Slots, MaxNeighbours-2*trialRings-len(p.fleet.Fixed(p.self)))
	if len(p.order) > free {
		slices.SortStableFunc(p.order, func(a, b *neighbour) int { return cmp.Compare(b.worth, a.worth) })
		for _, n := range p.order[max(free, 0):] {
			n.keep = false
		}
	}
}
