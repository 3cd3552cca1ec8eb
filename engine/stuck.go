package engine

import (
	"kindred/intake/screen"
	"kindred/learn"
	"kindred/monitor"
)

// A run is the equal readings with which one of a model's columns ends.
type run struct {
	value  float64
	start  learn.Time
	raised learn.Time // when it was reported as stuck, or 0
}

// followRuns raises an event when the screen finds one of a row's columns stuck, and
// ends it when that moves again. It leaves a monitored column to its monitor.
func (est *estimator) followRuns(t learn.Time, label screen.Flaw) {
	e := est.model.engine
	for i := range est.runs {
		last := &est.runs[i]
		value, flaw := est.joiner.Cell(i)
		if i == 0 {
			flaw = max(flaw, label)
		}
		switch {
		case flaw == screen.Missing:
		case value != last.value || last.start == learn.Earliest:
			if last.raised != 0 {
				e.events = append(e.events, est.stuckEvent(i, max(t, 1)))
			}
			*last = run{value: value, start: t}
		case flaw == screen.Stuck && last.raised == 0 && !est.reportedElsewhere(est.model.Columns()[i]):
			last.raised = max(t, 1)
			e.events = append(e.events, est.stuckEvent(i, 0))
		}
	}
}

// reportedElsewhere reports whether a column has a monitor, or another model has an open
// event about it.
func (est *estimator) reportedElsewhere(name string) bool {
	for _, m := range est.model.engine.models {
		for i, column := range m.Columns() {
			if column == name && m.estimator.runs[i].raised != 0 {
				return true
			}
		}
	}
	return est.model.engine.watchOf(name) != nil
}

// stuckEvent describes the run of a column. Its end is 0 while it goes on.
func (est *estimator) stuckEvent(column int, end learn.Time) monitor.Event {
	m, run := est.model, est.runs[column]
	return monitor.Event{Node: m.engine.Name(), Column: m.Columns()[column], Kind: monitor.Stuck, Start: run.start, Raised: run.raised, End: end}
}

func (r *run) persist(s *learn.State) {
	s.Float(&r.value)
	s.Time(&r.start)
	s.Time(&r.raised)
}
