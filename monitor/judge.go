package monitor

import "math"

const (
	// An alarm needs a law that has had minRows, and companions that leave at most
	// maxUnexplained of the column's variance.
	minRows        = 48
	maxUnexplained = 0.6
	// A difference becomes the new normal after newNormal, and at least a week of
	// hourly steps, unless the reading has stood still for a day.
	newNormal, newNormalSteps = 14 * day, 168
)

func (m *Monitor) followSilence(step int64, read bool) {
	s := &m.silence
	if read {
		m.end(m.config.Node, Silent, step)
		*s = finding{}
		return
	}
	if s.Count++; s.Count == 1 {
		s.Since = step
	}
	if step-s.Since+1 >= SilentRun*m.steps(m.spacer.spacing, 1, Window) {
		s.Kind = Silent
		m.raise(m.config.Node, *s, step)
	}
}

// observe compares a step's reading with its forecast.
func (m *Monitor) observe(step int64, f forecast) observation {
	o := observation{step: step, score: math.NaN()}
	value, marks := m.own.at(step)
	if flawed, stuck := m.flawed.at(step); present(flawed) {
		o.reading, o.stuck, o.unusable = flawed, stuck != 0, stuck == 0
	} else {
		o.reading = value
	}
	if t := m.tracker; t != nil {
		sc := t.subject().Scale
		if o.err = min(max(o.reading, -maxValue), maxValue) - sc.from(f.witnessed); sc.Angle {
			o.err = turnBetween(0, o.err)
		}
		score := (sc.to(o.reading) - f.witnessed) / f.deviation
		if present(value) && math.Abs(score) < gross {
			o.unusable = false // it is a spike by its own past, and the companions expect it
		}
		if t.informative() && f.deviation > 0 {
			o.score, o.errors, o.expected, o.deviation = score, &t.Errors, f.witnessed+sc.Centre/sc.Unit, f.deviation
		}
		o.unwitnessed = t.informative() && t.Law.Stations > minWitnesses && f.deviation == 0
	}
	if before, stuck := m.flawed.at(step - 1); o.unusable && stuck == 0 && akin(before, value) {
		o.unusable = false
		m.reinstate(step - 1)
	}
	if o.unusable = o.unusable && !m.widespread(step, value); o.unusable {
		m.own.set(step, math.NaN(), marks)
	}
	return o
}

// akin reports whether two spikes look like readings of one event, such as a fire or the
// first rain. An error code is always the same, and two codes are far apart, as 999 and
// 9999 are.
func akin(a, b float64) bool {
	const mostRatio = 8
	return a != b && 1.0/mostRatio < a/b && a/b < mostRatio
}

// widespread reports whether most neighbours have a spike in a step that is akin to this node's.
func (m *Monitor) widespread(step int64, spike float64) bool {
	majority := 0
	for _, p := range m.seats {
		if v, marks := p.Series.at(step); marks != 0 && akin(v, spike) {
			majority++
		} else if present(v) {
			majority--
		}
	}
	return majority > 0
}

// judge gives a reading to the alarm, and acts on what it finds.
func (m *Monitor) judge(o observation) {
	before := m.alarm.Found.Kind
	ended := m.alarm.observe(o)
	found := m.alarm.Found
	if found.Kind != before {
		m.end(m.config.Node, before, ended)
		m.own.mark(ended, o.step, doubted, false)
		if found.Kind != "" {
			m.own.mark(found.Since, o.step, doubted, true)
			m.stale = m.stale || o.step-found.Since > warmUp // it has learned the fault's start
		}
	}
	if m.own.mark(o.step, m.own.end(), doubted, m.alarm.suspects()); found.Kind == "" {
		return
	}
	m.raise(m.config.Node, found, o.step)
	moving := o.step-m.alarm.Run.Since < m.steps(day, calmRun, math.MaxInt64)
	if moving && !o.unusable && o.step-found.Since >= m.steps(newNormal, newNormalSteps, math.MaxInt64) {
		m.own.mark(m.own.First, found.Since-1, doubted, true)
		m.accept()
	}
}

func (t *tracker) informative() bool {
	return t.Errors.Count >= minRows && t.Law.Stations > 1 && t.Errors.Unexplained < maxUnexplained
}

// accept ends the alarm, and learns the readings that raised it.
func (m *Monitor) accept() {
	found := m.alarm.Found
	m.end(m.config.Node, found.Kind, m.closed+1)
	m.own.mark(found.Since, m.own.end(), doubted, false)
	m.alarm.reset()
	m.void = true
}

// Reconsider follows a change in what [Config.Unlearned] says. If that is now all
// that came just before an alarm, the difference is the new normal.
func (m *Monitor) Reconsider() {
	if !m.started {
		return
	}
	gone := func(step int64) bool {
		return m.config.Unlearned(m.timeOf(step)) || m.config.Unlearned(min(m.timeOf(step+1)-1, m.last))
	}
	revision := m.own.revision
	for step := m.own.First; step < m.own.end(); step++ {
		m.own.mark(step, step, unlearned, gone(step))
	}
	m.void = m.void || m.own.revision != revision
	// The start of an alarm is only an estimate, so the user's may differ a little.
	if f := m.alarm.Found; f.Kind != "" && f.Kind != Stuck && gone(f.Since-m.steps(day, calmRun, oldChange)) {
		m.accept()
	}
}
