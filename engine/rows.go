package engine

import (
	"math"
	"slices"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

// rows is the estimate pass: it joins each new reading, and estimates the rows at once.
type rows struct {
	model  *Model
	joiner *intake.Joiner
	emit   func(intake.Row) // r.row, bound once

	latest   learn.Time // of the readings that the joiner has had
	live     bool       // the last of them was
	counts   Counts     // of rows with no label; the fit counts the others
	activity activity
	runs     []run // by column
	standIns
}

func (r *rows) start(m *Model) {
	*r = rows{model: m, joiner: intake.NewJoiner(m.spec), latest: learn.Earliest}
	r.emit, r.runs = r.row, slices.Repeat([]run{{start: learn.Earliest}}, len(m.Columns()))
	r.standIn()
}

// take joins a reading if it is the newest, or says that it is. An older one is only
// counted, and one that [Model.catchUp] has yet to reach is left to that.
func (r *rows) take(reading intake.Reading, o Origin, change intake.Change) {
	m := r.model
	switch {
	case !m.catchingUp() && (o.Live || reading.Time > r.latest || r.openAt(reading.Time)):
		r.latest, r.live = max(r.latest, reading.Time), o.Live
		if !r.postpone(reading, o) {
			r.join(reading, o)
		}
	case change == intake.Added && reading.Time <= r.latest && m.hasFeature(reading):
		r.count(r.joiner.Peek(reading))
	}
}

func (r *rows) openAt(t learn.Time) bool { return t == r.latest && r.joiner.Open() }

func (r *rows) join(reading intake.Reading, o Origin) {
	r.joiner.Add(reading, r.emit)
	if o.Whole {
		r.flush()
	}
}

func (r *rows) flush() { r.joiner.Flush(r.emit) }

func (r *rows) count(row intake.Row) {
	if row.StandIns != nil {
		row.Flaw = screen.Missing
	}
	if math.IsNaN(row.Y) && !r.model.inBase(row.Time) {
		*r.counts.of(row.Flaw, &r.counts.Unlabelled)++
	}
}

// expect sees each reading before it is stored.
func (r *rows) expect(reading intake.Reading) {
	m := r.model
	if reading.Time > r.latest && (!m.spec.Late() || m.catchingUp()) {
		return
	}
	var stored intake.Reading
	for next := range m.engine.history.After(reading.Time - 1) {
		if next.Time == reading.Time {
			stored = next
		}
		break
	}
	r.uncount(reading, stored)
}

// uncount is given a reading, and what the history had of that time before it. If it
// labels a row that was counted with no label, the row is the fit's to count from now on.
func (r *rows) uncount(reading, stored intake.Reading) {
	m, count := r.model, &r.counts.Unlabelled
	switch {
	case !m.hasLabel(reading) || m.hasLabel(stored) || m.inBase(reading.Time):
		return
	case m.hasFeature(stored) && !r.openAt(stored.Time):
		// Alone, the stored reading may lack a feature that its row had from another.
		if flawed := r.counts.of(r.joiner.Peek(stored).Flaw, count); *flawed > 0 {
			count = flawed
		}
	case !m.spec.Late() || m.hasFeature(reading):
		return
	}
	*count -= min(*count, 1)
}

func (r *rows) row(row intake.Row) {
	if r.count(row); r.model.catchingUp() {
		return
	}
	estimate, e := r.model.estimate(row), r.model.engine
	estimate.Live, r.lastRow = r.live, row.Time
	for i := 1; i < len(r.runs); i++ {
		if value, flaw := r.joiner.Cell(i); flaw != screen.Sound && flaw != screen.Missing {
			estimate.FlawedColumn, estimate.FlawedValue = r.model.Columns()[i], value
		}
	}
	if w := e.watchOf(r.model.Target()); w != nil {
		w.predicted(&estimate, row.X)
	}
	r.followRuns(row.Time, estimate.LabelFlaw)
	if !math.IsNaN(row.Y) {
		row.Flaw = max(row.Flaw, estimate.LabelFlaw)
	}
	r.activity.row(row.Flaw, e.clock.elapsed)
	e.estimates = append(e.estimates, estimate)
}

// Persist implements [learn.Persister].
func (r *rows) Persist(s *learn.State) {
	r.joiner.Persist(s)
	s.Time(&r.latest)
	for i := range r.runs {
		r.runs[i].persist(s)
	}
}
