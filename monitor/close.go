package monitor

import (
	"math"
	"slices"
	"time"

	"kindred/learn"
)

const (
	// lateRounds is how long a reading may take to reach a neighbour.
	lateRounds = 3
	// loadPatience is how long a node waits for the others' readings of the past,
	// which come as fast as they are loaded.
	loadPatience = 2 * time.Second
	// stepsAtOnce is how many steps a live node ends, or learns again, in one call: under
	// a millisecond's worth.
	stepsAtOnce = 32
)

// A pace follows how far one node's readings have come.
type pace struct {
	through int64         // the last step that is complete
	at      time.Duration // when it came
}

// idle is the pace of a node that has had no reading.
var idle = pace{through: math.MinInt64 / 2}

func (p *pace) advance(through int64, elapsed time.Duration) {
	if through > p.through {
		p.through, p.at = through, elapsed
	}
}

// Behind reports whether a live round has left steps to end, as after a bulk load, or
// to learn again.
func (m *Monitor) Behind() bool { return m.behind && m.started || m.successor != nil }

// CatchUp does some more of them, so that they need not wait for the next round.
func (m *Monitor) CatchUp() {
	if m.Behind() {
		m.closeComplete()
	}
}

// closeComplete ends some steps that are over, and for which no reading is awaited.
func (m *Monitor) closeComplete() {
	frontier := m.frontier()
	if frontier > m.closed+Window {
		m.closeThrough(m.pace.through)
		m.closed = max(m.closed, frontier-1) // too long a gap to fill
	}
	if frontier > m.over.through && (m.over == idle || m.elapsed-m.over.at > loadPatience) {
		m.loadAt = m.elapsed
	}
	m.over.advance(frontier, m.elapsed)
	last := m.closed + stepsAtOnce
	due := func() bool { return m.closed < min(frontier, last) && !m.awaits(m.closed+1) }
	if !due() {
		m.train()
	}
	for more := due(); more; {
		more = m.closeNext() && due()
	}
	m.behind = m.closed == last
}

// frontier returns the last step that is over, by the node's own readings, by most
// of its neighbours', or by the clock.
func (m *Monitor) frontier() int64 {
	var buffer [64]int64
	reached := buffer[:0]
	for _, p := range m.seats {
		if m.usable(p) && len(p.Series.Values) > 0 {
			reached = append(reached, p.pace.through)
		}
	}
	frontier, limit := m.pace.through, learn.Latest
	if m.now.Dated() {
		limit = m.now.Add(day)
	}
	if m.live {
		expected := m.now.Add(-m.lag)
		frontier = max(frontier, m.stepAt(expected.Add(-m.step/2-lateRounds*m.config.Interval)))
		limit = expected.Add(m.step)
	}
	if slices.Sort(reached); len(reached) > 0 {
		frontier = max(frontier, min(reached[(len(reached)-1)/2], m.stepAt(limit)))
	}
	return frontier
}

// awaits reports whether this node or a neighbour may yet have a reading for a step.
func (m *Monitor) awaits(step int64) bool {
	coming := func(p pace) bool {
		wait := m.step + m.step/2
		if !m.live {
			wait, p.at = loadPatience, max(p.at, m.loadAt)
		}
		return p.through < step && m.elapsed-p.at < wait+lateRounds*m.config.Interval
	}
	return coming(m.pace) || slices.ContainsFunc(m.seats, func(p *peer) bool {
		if p.trial || !m.hears(p) || p.skewedRounds > 0 {
			return false
		}
		// A live neighbour that is further behind would delay every estimate.
		return coming(p.pace) && (!m.live || p.pace.through == step-1 && (p.companion || p.Rank > 0))
	})
}

func (m *Monitor) closeThrough(step int64) {
	if step > m.closed+Window {
		m.closed = step - 1
	}
	for m.closed < step {
		m.closeNext()
	}
}

// closeNext ends the next step, and reports whether it has. It has not if a new tracker
// needs more calls to learn the window.
func (m *Monitor) closeNext() bool {
	m.review()
	if m.train(); m.successor != nil {
		return false
	}
	m.closed, m.sinceReview, m.sinceBuilt = m.closed+1, m.sinceReview+1, m.sinceBuilt+1
	m.close(m.closed)
	for _, p := range m.speaking {
		m.speak(p)
	}
	return true
}

// close judges the node's reading of a step, learns from it, and makes its estimate.
func (m *Monitor) close(step int64) {
	e := m.blank(m.config.Node, step)
	var f forecast
	value, low, high := e.Expected, e.Low, e.High
	if p := m.prediction; m.tracker != nil {
		f, value, low, high = m.tracker.standIn(step)
	} else if m.stepAt(p.Time) == step {
		value, low, high = p.Value, p.Low, p.High
	}
	o := m.observe(step, f)
	if m.followSilence(step, present(o.reading)); present(o.reading) {
		m.judge(o)
		if e.Reading, e.Source = o.reading, Measured; o.unusable || m.alarm.Found.Kind == Stuck {
			e.Source = Replaced
		}
	}
	if m.tracker != nil {
		f.suspect = m.alarm.evidence() > cautionShare
		m.tracker.update(f, m.own.trusted(step), true)
	}
	if m.expect(&e, value, low, high); m.silence.Kind != "" {
		e.Flag = Silent
	} else {
		e.Flag = m.alarm.Found.Kind
	}
	m.latest = e
	m.publish(e, step)
}
