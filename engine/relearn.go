package engine

import (
	"slices"

	"kindred/intake"
	"kindred/learn"
)

// One step of learning reads so much of the history, or ends after so many samples.
// The samples take 5 ms in the screen's review of 64 features, and otherwise far less.
const stepReadings, stepSamples = 512, 4

// progress is how far a model is behind its history. It can be so in three ways, each
// of which [Model.work] mends in steps.
type progress struct {
	// lagging is set if the fit that learns has more to read.
	lagging bool
	// outdated is the earliest change to the history that the fit which serves has
	// missed, or [learn.Latest]. While there is one, next learns in its place.
	outdated learn.Time
	next     *fit // nil until the work begins
	// unseen is the time after which the history has readings that did not come through
	// [Engine.Take], as after a start, or [learn.Latest].
	unseen learn.Time

	seen      Span       // from the earliest reading to the latest
	lastLabel learn.Time // of the latest that has been seen
	snapshots snapshots
}

func (m *Model) busy() bool { return m.lagging || m.outdated != learn.Latest || m.catchingUp() }

// catchingUp reports whether the estimate pass is still among the readings from before
// the start. It gives no estimates meanwhile.
func (m *Model) catchingUp() bool { return m.unseen != learn.Latest }

// learning returns the fit that is up to date as far as it has read, or nil.
func (m *Model) learning() *fit {
	if m.outdated != learn.Latest {
		return m.next
	}
	return m.fit
}

// see notes the time of a reading, and whether it has a label.
func (m *Model) see(r intake.Reading) {
	m.seen = Span{min(m.seen.Since, r.Time), max(m.seen.Until, r.Time)}
	if m.hasLabel(r) {
		m.lastLabel = max(m.lastLabel, r.Time)
	}
}

// changed notes that the history has changed at time t.
func (m *Model) changed(t learn.Time) {
	if f := m.learning(); f == nil || t <= f.horizon() {
		m.outdated, m.next = min(m.outdated, t), nil
		m.snapshots.dropFrom(t)
	}
}

// invalidate notes that the history may have changed in any way from some time on.
func (m *Model) invalidate(since learn.Time) {
	m.changed(since)
	m.unseen = min(m.unseen, max(since-1, m.lastLabel), m.estimator.latest)
}

// work takes one step towards a fit that reflects the whole history. A model that can
// serve catches up first. Otherwise the two passes take turns, so that the history has
// each reading at hand for the second.
func (m *Model) work() {
	if m.learning() == nil {
		m.next = m.rewind()
	}
	m.lagging = true
	switch f := m.learning(); {
	case m.catchingUp() && m.fit.counts.Samples > 0:
		m.catchUp()
	case f.step() || f.behind(f.cursor) && !f.advance(): // the fit has more to do
	case m.catchingUp():
		m.catchUp()
	default:
		m.finish(f)
	}
}

// finish lets a fit that has read all the labels serve, unless it has found that they
// stand for another period than it took them for.
func (m *Model) finish(f *fit) {
	if !m.engine.clock.unflushed {
		f.sampler.Flush()
	}
	if m.lagging = f.step(); m.lagging {
		return
	}
	if found := f.sampler.Found(); found != m.period {
		m.period = found
		m.changed(learn.Earliest)
	} else if f != m.fit {
		m.fit, m.next, m.outdated = f, nil, learn.Latest
		f.learner.SetNeighbours(m.Neighbours())
	}
}

// catchUp takes a step through the readings that the model has not seen. It notes
// their labels, and passes them through the estimate pass with no estimates.
func (m *Model) catchUp() {
	est, readings := &m.estimator, 0
	for r := range m.engine.history.After(m.unseen) {
		if m.see(r); r.Time > est.latest {
			est.latest = r.Time
			if est.joiner.Add(r, est.emit); r.Time > est.counted.Reading {
				est.uncount(r, intake.Reading{})
			}
		}
		if readings++; readings == stepReadings {
			m.unseen = r.Time
			return
		}
	}
	est.flush()
	m.unseen = learn.Latest
}

// rewind returns the latest fit that the history still bears out.
func (m *Model) rewind() *fit {
	for _, s := range slices.Backward(m.snapshots.kept) {
		if f, err := m.restoreFit(&s.SavedFit); err == nil {
			return f
		}
	}
	f, _ := m.firstFit() // that has worked at the start
	return f
}

// Relearning reports whether the model is being learned anew from the history and,
// if so, the time of the reading that this has reached, or [learn.Earliest].
func (m *Model) Relearning() (reached learn.Time, relearning bool) {
	if f := m.learning(); f != nil {
		return f.cursor, m.busy()
	}
	return learn.Earliest, true
}
