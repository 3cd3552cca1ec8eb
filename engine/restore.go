package engine

import (
	"fmt"
	"maps"
	"slices"

	"kindred/intake"
	"kindred/learn"
)

// A dormant model is a saved one that the config lacks. So many are kept beside those
// that have a base. The others can be relearned.
const maxDormant = MaxModels

// An Outcome is how a model starts.
type Outcome uint8

// The outcomes.
const (
	Fresh     Outcome = iota // there is nothing to learn it from
	Resumed                  // its saved state serves
	Relearned                // it is learned from history, by [Engine.Work]
)

// A Resumption says what [Restore] has made of one model.
type Resumption struct {
	Target  string
	Outcome Outcome
	// Reason says why a saved model of this target does not serve, if there is one.
	Reason string
	// Absent are the columns of which a history that is relearned has no readings.
	Absent []string
	// Damaged is set if the saved state could not be read.
	Damaged bool
}

// Restore returns an engine that goes on from a state, which may be the zero State,
// and from c.History. A model whose settings have changed is relearned, and saved
// models that c lacks are kept, so it fails only if c is wrong. It adds to the history
// only what a version 1 checkpoint held.
//
// Reading the history is left to [Engine.Work]. A model gives no estimates until that
// has reached the latest reading, which for one that has resumed is done first.
func Restore(c Config, s State) (*Engine, []Resumption, error) {
	e, err := New(c)
	if err != nil {
		return nil, nil, err
	}
	e.traffic.Rounds, e.exclusions, e.dormant = s.Rounds, s.exclusions, slices.Clone(s.Models)
	resumptions := make([]Resumption, len(e.models))
	for i, m := range e.models {
		if resumptions[i] = m.resume(); resumptions[i].Outcome == Resumed {
			m.estimator.resumeCounts(s.RowCounts)
		}
		m.lagging, m.unseen = true, min(m.unseen, m.estimator.latest)
		m.catchUp() // one step is enough unless much has come since the save
	}
	e.resumeMonitors(s.Monitors)
	kept := 0
	e.dormant = slices.DeleteFunc(e.dormant, func(saved SavedModel) bool { kept++; return kept > maxDormant && saved.Base == nil })
	return e, resumptions, nil
}

// resume takes what it can from the dormant models.
func (m *Model) resume() Resumption {
	e, r := m.engine, Resumption{Target: m.Target()}
	same := slices.IndexFunc(e.dormant, func(s SavedModel) bool { return maps.Equal(s.Identity, m.identity) })
	similar := slices.IndexFunc(e.dormant, func(s SavedModel) bool { return s.Identity["target"] == m.Target() })
	if similar >= 0 && m.period == (intake.Period{}) && e.dormant[similar].Fit.Period.Check() == nil {
		m.period = e.dormant[similar].Fit.Period // a right guess saves a pass through the history
	}
	switch {
	case same >= 0:
		saved := &e.dormant[same]
		switch err := m.load(saved); {
		case err != nil:
			r.Reason, r.Damaged = err.Error(), true
		case saved.Settings != "" && saved.Settings != m.settings():
			r.Reason = "its ranges, parameters or timing have changed"
		default:
			r.Outcome = Resumed
		}
		if saved.Base == m.base { // else it is damaged, and a later version may yet read it
			e.dormant = slices.Delete(e.dormant, same, same+1)
		}
	case similar >= 0:
		r.Reason = "the saved model differs: " + m.identity.Difference(e.dormant[similar].Identity)
		if base := e.dormant[similar].Base; base != nil {
			r.Reason += fmt.Sprintf("; history lacks its first %d samples, which serve again only with the earlier settings", base.Counts.Samples)
		}
	}
	if r.Outcome == Resumed {
		return r
	}

	m.outdated = learn.Earliest // estimates from a fit that is part of the way through would be out of date
	if e.history.Latest() != learn.Earliest {
		r.Outcome = Relearned
	}
	if r.Outcome == Relearned || r.Reason != "" {
		stored := e.history.Columns()
		r.Absent = without(m.Columns(), stored)
		m.absent = without(m.Columns()[1:], stored) // with no labels, it may follow its neighbours
	}
	return r
}

func without(names, others []string) (rest []string) {
	for _, name := range names {
		if !slices.Contains(others, name) {
			rest = append(rest, name)
		}
	}
	return rest
}

// load takes as much of a saved model of the same identity as still serves.
func (m *Model) load(s *SavedModel) error {
	m.changeRaised, m.seen, m.base = s.ChangeRaised, s.Seen, s.Base
	f, err := m.firstFit()
	if err != nil {
		m.base = nil
		return err
	}
	if m.fit = f; s.Settings != m.settings() {
		if old := m.newFit(m.period); s.Settings != "" && old.setLearner(&s.Fit) == nil {
			m.fit, old.counts = old, s.Fit.Counts // it serves until the model is relearned
		}
		return m.upgrade(s.Settings == "")
	}
	if f, err = m.restoreFit(&s.Fit); err == nil {
		err = learn.Restore(&m.estimator, s.Rows)
	}
	if err != nil {
		m.estimator.start(m)
		return err
	}
	m.fit, m.period, m.lastLabel, m.estimator.counted.Counts = f, f.period, s.LastLabel, s.RowCounts
	m.invalidate(s.Outdated)
	return nil
}

// inBase reports whether the base has had the reading of time t.
func (m *Model) inBase(t learn.Time) bool {
	return m.base != nil && t.Dated() && m.base.Lost.contains(t)
}

func (e *Engine) outdateDormant(t learn.Time) {
	for i := range e.dormant {
		e.dormant[i].Outdated = min(e.dormant[i].Outdated, t)
	}
}
