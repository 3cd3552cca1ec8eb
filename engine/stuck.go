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
func (r *rows) followRuns(t learn.Time, label screen.Flaw) {
	for i := range r.runs {
		last := &r.runs[i]
		value, flaw := r.joiner.Cell(i)
		if i == 0 {
			flaw = max(flaw, label)
		}
		switch {
		case flaw == screen.Missing:
		case value != last.value || last.start == learn.Earliest:
			if last.raised != 0 {
				r.reportRun(i, max(t, 1))
			}
			*last = run{value: value, start: t}
		case flaw == screen.Stuck && last.raised == 0 && !r.reportedElsewhere(r.model.Columns()[i]):
			last.raised = max(t, 1)
			r.reportRun(i, 0)
		}
	}
}

// reportedElsewhere reports whether a column has a monitor, or another model has an open
// event about it.
func (r *rows) reportedElsewhere(name string) bool {
	for _, m := range r.model.engine.models {
		for i, column := range m.Columns() {
			if column == name && m.rows.runs[i].raised != 0 {
				return true
			}
		}
	}
	return r.model.engine.watchOf(name) != nil
}

func (r *rows) reportRun(column int, end learn.Time) {
	e, run := r.model.engine, r.runs[column]
	e.events = append(e.events, monitor.Event{
		Node: e.config.Name, Column: r.model.Columns()[column], Kind: monitor.Stuck, Start: run.start, Raised: run.raised, End: end,
	})
}

func (r *run) persist(s *learn.State) {
	s.Float(&r.value)
	s.Time(&r.start)
	s.Time(&r.raised)
}
