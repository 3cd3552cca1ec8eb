package monitor

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxCompanions is where more stop helping on real fleets.
	maxCompanions = 16
	// MaxNeighbours is how many neighbours a monitor asks to keep: its companions, and
	// some that want it as theirs.
	MaxNeighbours = maxCompanions + 8
	// A neighbour must surely explain this much to be a companion: a correlation of 0.2.
	leastWorth = 0.04
	// maxReviewGap is the most steps between two looks at the neighbours.
	maxReviewGap = 128
	// A law remembers a week, within these numbers of steps.
	memory, leastMemory, mostMemory = 7 * day, 1000, 100_000
	// betterBy is how much more a set of companions must be worth, for the law to be learned anew.
	betterBy = 1.1
)

// A choice is the state of the search for companions.
type choice struct {
	sinceReview, sinceBuilt int // in steps
	// stale is set if the tracker has missed readings, and void if it has learned
	// some that it should not have.
	stale, void bool
	arrived     bool // a neighbour that may be a companion has been scored
	scale       scale
	// successor, if not nil, is learning the window, and will then replace the tracker.
	// No step ends meanwhile.
	successor *tracker
}

// SetTrial says whether neighbour i is only being tried, and may soon be gone.
func (m *Monitor) SetTrial(i int, trial bool) {
	p := m.seats[i]
	m.arrived = m.arrived || p.trial && !trial
	p.trial = trial
}

// Worth ranks neighbour i among those to keep. Zero means that it may go.
func (m *Monitor) Worth(i int) float64 {
	p := m.seats[i]
	within := p.worth / (1 + p.worth)
	switch {
	case p.wanted || p.Rank > 0:
		return 3 + within
	case p.companion:
		return 2 + within
	case p.wants || len(m.speaking) > 0 && m.needs(p):
		return 1 + within
	}
	return 0
}

// scoreNewcomers judges the neighbours whose history has just come.
func (m *Monitor) scoreNewcomers() {
	some := false
	for _, p := range m.seats {
		if !p.scored && len(p.Series.Values) > 0 {
			m.score(p)
			some, m.arrived = true, m.arrived || !p.trial
		}
	}
	if some {
		m.want()
	}
}

func (m *Monitor) score(p *peer) {
	p.scored, p.worth = true, matchOf(&m.own.series, m.scale, &p.Series, m.scale, m.closed, 0).worth()
}

// want marks the best neighbours.
func (m *Monitor) want() {
	for i, p := range slices.SortedStableFunc(slices.Values(m.seats), byWorth) {
		p.wanted = i < maxCompanions && p.worth > leastWorth
	}
}

func byWorth(a, b *peer) int { return cmp.Compare(b.worth, a.worth) }

// review learns the law anew from the window, if there are better companions, or if
// the readings have grown by a quarter, or changed.
func (m *Monitor) review() {
	t := m.tracker
	due := t == nil || m.stale || m.void || m.sinceReview >= min(t.Basis/4, maxReviewGap)
	if !due && !m.arrived || m.successor != nil {
		return
	}
	count, _ := m.own.count(m.closed)
	if m.arrived = false; t != nil && !m.void && (2*count < t.Basis || count < t.Basis && t.outage > oldChange) {
		m.sinceReview, m.stale = 0, false
		return // in a long outage, the law knows more than the window
	}
	if due {
		m.sinceReview, m.scale = 0, scaleOf(&m.own.series, m.closed, m.angle())
		for _, p := range m.peers {
			m.score(p)
		}
		m.want()
	}

	var best []*peer
	var bestWorth, worth float64
	for _, p := range slices.SortedStableFunc(slices.Values(m.peers), byWorth) {
		coming := p.seated && !p.trial && p.worth > leastWorth && p.Series.end() > m.closed-oldChange
		if coming && len(best) < maxCompanions {
			best, bestWorth = append(best, p), bestWorth+p.worth
		}
		if coming && p.companion {
			worth += p.worth
		}
	}
	if t == nil {
		m.rebuild(best)
		return
	}
	if len(best) == 0 && len(t.companions()) > 0 && !m.void {
		m.stale = false
		return // they may all be back, as after a break in the network
	}
	// While there are few companions, each new one is worth the work at once.
	ripe := m.sinceBuilt >= t.Basis/4 || 2*len(t.companions()) < maxCompanions
	if better := bestWorth > 2*worth || ripe && bestWorth > betterBy*worth; better || m.stale || m.void || count > t.Basis+t.Basis/4 || t.outgrown(m.scale) {
		m.rebuild(best)
	}
}

// outgrown reports whether the subject's values now have quite another scale.
func (t *tracker) outgrown(now scale) bool {
	const far = 3
	old := t.subject().Scale
	return math.Abs(old.to(now.from(1))-old.to(now.from(-1))) > 2*far
}

func (m *Monitor) rebuild(best []*peer) {
	var companions []member
	for _, p := range m.peers {
		p.companion = false
	}
	for _, p := range best {
		p.companion, companions = true, append(companions, member{Name: p.Name, series: &p.Series})
	}
	if m.successor = m.newTracker(member{Name: m.config.Node, series: &m.own.series}, companions, m.inputs); m.successor == nil {
		m.tracker = nil
	}
	m.sinceBuilt, m.stale, m.void = 0, false, false
}

// train has any successor learn a few steps, since the whole window would keep the node from its queries.
func (m *Monitor) train() {
	if m.successor != nil && m.successor.train(stepsAtOnce) {
		m.tracker, m.successor = m.successor, nil
	}
}

// track returns a tracker that has learned the whole window, or nil.
func (m *Monitor) track(subject member, companions []member, inputs []series) *tracker {
	t := m.newTracker(subject, companions, inputs)
	if t != nil {
		t.train(Window)
	}
	return t
}
