package monitor

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// maxSpeakers is how many companions a node names to speak for it.
	maxSpeakers = 6
	// joinTime is how long a node that starts may take to find the others.
	joinTime = 30 * time.Second
	// A board that has been dead for retirement is taken to have been removed.
	retirement = 30 * day
)

// speakers returns who should speak for this node if it dies: its best companions.
// The node names them while it lives, so they need no election.
func (m *Monitor) speakers() (names []string) {
	if m.tracker == nil {
		return nil
	}
	for _, c := range m.tracker.companions() {
		if p := m.peer(c.Name); p.seated && m.usable(p) && len(names) < maxSpeakers {
			names = append(names, c.Name)
		}
	}
	return names
}

// chooseDeadBoards decides for which dead boards this node speaks.
func (m *Monitor) chooseDeadBoards() {
	before := m.speaking
	m.speaking = nil
	for _, p := range m.peers {
		// Just after a restart, a board is neither dead nor heard.
		dead := m.dead(p)
		if !dead && (p.met || p.Rank == 0) {
			p.Tracker = nil
		} else if dead && p.Tracker == nil {
			// Each speaker learns at once, while it still has the others' readings of the same steps.
			if p.Tracker = m.trackBoard(p); p.Tracker == nil {
				p.Rank = 0
			}
		}
		if dead && p.Tracker != nil && m.hasTurn(p, slices.Contains(before, p)) {
			if m.speaking = append(m.speaking, p); !slices.Contains(before, p) {
				m.speak(p)
			}
		} else if p.Tracker == nil || slices.Contains(before, p) {
			m.end(p.Name, Silent, m.closed+1)
		}
	}
}

// Retire stops this node from speaking for a dead board, now or later. It reports
// whether it might have.
func (m *Monitor) Retire(name string) bool {
	p, _ := m.find(name)
	if p == nil || p.Rank == 0 {
		return false
	}
	p.Rank = 0
	m.chooseDeadBoards()
	return true
}

// dead reports whether a peer that has named this node as a speaker has died.
func (m *Monitor) dead(p *peer) bool {
	if p.Rank == 0 || m.elapsed-p.heard <= m.deadAfter(p) {
		return false
	}
	// One that lives and is no neighbour has found better companions.
	if !p.seated && m.isMember(p.Name) || m.closed-p.Series.end() > m.steps(retirement, Window, math.MaxInt64) {
		p.Rank = 0
	}
	return p.Rank > 0
}

func (m *Monitor) isMember(name string) bool {
	_, found := slices.BinarySearch(m.members, name)
	return found
}

// hasTurn reports whether this node should speak for a dead board, or go on doing so.
// It begins if nobody does, and the board's earlier choices are dead too or have had
// their time. Of two that have begun, the first by name goes on: they may not have
// had the same last message from the board.
func (m *Monitor) hasTurn(board *peer, speaks bool) bool {
	for _, p := range m.seats {
		if m.hears(p) && slices.Contains(p.speaking, board.Name) {
			if board.spokenFor = m.elapsed; !speaks || p.Name < m.config.Node {
				return false
			}
		}
	}
	// A choice that only stalls should keep its turn, so it gets longer than a board does.
	patience := func(p *peer) time.Duration { return m.deadAfter(p) + lateRounds*m.config.Interval }
	overdue := m.elapsed-max(board.heard, board.spokenFor) > time.Duration(board.Rank+1)*patience(board)
	return !slices.ContainsFunc(board.Speakers[:board.Rank-1], func(name string) bool {
		p, _ := m.find(name)
		if p == nil || !p.met {
			return m.isMember(name)
		}
		return m.elapsed-p.heard <= patience(p) && !overdue && !speaks
	})
}

// trackBoard learns a dead board's column from those of this node and its neighbours.
func (m *Monitor) trackBoard(board *peer) *tracker {
	candidates := []member{{Name: m.config.Node, series: &m.own.series}}
	for _, p := range m.seats {
		if p != board && !p.trial {
			candidates = append(candidates, member{Name: p.Name, series: &p.Series})
		}
	}
	worth := make(map[string]float64)
	for _, c := range candidates {
		worth[c.Name] = matchOf(&board.Series, m.scale, c.series, m.scale, m.closed, 0).worth()
	}
	candidates = slices.DeleteFunc(candidates, func(c member) bool { return worth[c.Name] <= leastWorth })
	slices.SortStableFunc(candidates, func(a, b member) int { return cmp.Compare(worth[b.Name], worth[a.Name]) })
	return m.track(member{Name: board.Name, series: &board.Series}, candidates[:min(len(candidates), maxCompanions)], nil)
}

// speak gives a dead board's estimate for the step that has just closed.
func (m *Monitor) speak(board *peer) {
	since := board.Series.end()
	if m.closed < since || board.Tracker == nil {
		return
	}
	_, value, low, high := board.Tracker.standIn(m.closed)
	e := m.blank(board.Name, m.closed)
	m.expect(&e, value, low, high)
	if e.Speaker = m.config.Node; m.closed-since+1 >= SilentRun*m.steps(board.spacing, 1, Window) {
		e.Flag = Silent
		m.raise(board.Name, finding{Kind: Silent, Since: since}, m.closed)
	}
	e.Stale = m.closed <= board.spoken && board.spoken <= m.stepAt(m.now) // a later one is from before a change of clock or step
	m.publish(e, m.closed)
}
