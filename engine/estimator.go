package engine

import (
	"fmt"
	"math"
	"slices"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

// An estimator is the estimate pass: it joins each new reading, and estimates the rows at once.
type estimator struct {
	model  *Model
	joiner *intake.Joiner
	emit   func(intake.Row) // the method row, bound once

	latest   learn.Time // of the readings that the joiner has had
	live     bool       // the last of them was
	counted  rowCount   // the rows with no label; the fit counts the others
	activity activity
	runs     []run // by column
	standIns
}

func (est *estimator) start(m *Model) {
	*est = estimator{model: m, joiner: intake.NewJoiner(m.spec), latest: learn.Earliest}
	est.emit, est.runs = est.row, slices.Repeat([]run{{start: learn.Earliest}}, len(m.Columns()))
	est.counted = rowCount{Model: fingerprint(fmt.Sprint(m.identity.Fingerprint(), m.settings())), Reading: learn.Earliest, Row: learn.Earliest}
	est.standIn()
}

// countedTo returns the time of the latest reading that the counts allow for. After a
// crash they are ahead of the joiner, until it has caught up.
func (est *estimator) countedTo() learn.Time { return max(est.latest, est.counted.Reading) }

// take joins a reading if it is the newest, or says that it is. An older one is only
// counted, and one that [Model.catchUp] has yet to reach is left to that.
func (est *estimator) take(reading intake.Reading, o Origin, change intake.Change) {
	m := est.model
	switch {
	case !m.catchingUp() && (o.Live || reading.Time > est.latest || est.openAt(reading.Time)):
		est.latest, est.live = max(est.latest, reading.Time), o.Live
		if !est.postpone(reading, o) {
			est.join(reading, o)
		}
	case change == intake.Added && reading.Time <= est.countedTo() && m.hasFeature(reading):
		est.count(est.joiner.Peek(reading))
	}
}

func (est *estimator) openAt(t learn.Time) bool { return t == est.latest && est.joiner.Open() }

func (est *estimator) join(reading intake.Reading, o Origin) {
	est.joiner.Add(reading, est.emit)
	if o.Whole {
		est.flush()
	}
}

func (est *estimator) flush() { est.joiner.Flush(est.emit) }

func (est *estimator) count(row intake.Row) {
	if row.StandIns != nil {
		row.Flaw = screen.Missing
	}
	if math.IsNaN(row.Y) && !est.model.inBase(row.Time) {
		*est.counted.Counts.of(row.Flaw, &est.counted.Counts.Unlabelled)++
	}
}

// beforeStore calls uncount for a reading that is about to be stored, if it may be a late label.
func (est *estimator) beforeStore(reading intake.Reading) {
	m := est.model
	if reading.Time > est.countedTo() && (!m.spec.Late() || m.catchingUp()) {
		return
	}
	var stored intake.Reading
	for next := range m.engine.history.After(reading.Time - 1) {
		if next.Time == reading.Time {
			stored = next
		}
		break
	}
	est.uncount(reading, stored)
}

// uncount is given a reading, and what the history had of that time before it. If it
// labels a row that was counted with no label, the row is the fit's to count from now on.
func (est *estimator) uncount(reading, stored intake.Reading) {
	m, count := est.model, &est.counted.Counts.Unlabelled
	switch {
	case !m.hasLabel(reading) || m.hasLabel(stored) || m.inBase(reading.Time):
		return
	case m.hasFeature(stored) && !est.openAt(stored.Time):
		// Alone, the stored reading may lack a feature that its row had from another.
		if flawed := est.counted.Counts.of(est.joiner.Peek(stored).Flaw, count); *flawed > 0 {
			count = flawed
		}
	case !m.spec.Late() || m.hasFeature(reading):
		return
	}
	*count -= min(*count, 1)
}

// row counts and estimates a row that the joiner has closed.
func (est *estimator) row(row intake.Row) {
	if row.Time > est.counted.Row || !est.model.catchingUp() {
		est.count(row)
	}
	if est.counted.Row = max(est.counted.Row, row.Time); est.model.catchingUp() {
		return
	}
	estimate, e := est.model.estimate(row), est.model.engine
	estimate.Live, est.lastRow = est.live, row.Time
	estimate.Alarmed = row.X != nil && est.alarmed(estimate.StoodIn)
	for i := 1; i < len(est.runs); i++ {
		if value, flaw := est.joiner.Cell(i); flaw != screen.Sound && flaw != screen.Missing {
			estimate.FlawedColumn, estimate.FlawedValue = est.model.Columns()[i], value
		}
	}
	if w := e.watchOf(est.model.Target()); w != nil {
		w.predicted(&estimate, row.X)
	}
	est.followRuns(row.Time, estimate.LabelFlaw)
	if !math.IsNaN(row.Y) {
		row.Flaw = max(row.Flaw, estimate.LabelFlaw)
	}
	est.activity.row(row.Flaw, e.clock.elapsed)
	e.estimates = append(e.estimates, estimate)
}

// Persist implements [learn.Persister].
func (est *estimator) Persist(s *learn.State) {
	est.joiner.Persist(s)
	s.Time(&est.latest)
	for i := range est.runs {
		est.runs[i].persist(s)
	}
}
