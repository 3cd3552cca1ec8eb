package replay

import (
	"iter"
	"math"
	"slices"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
)

// A driver gives one node its readings in a run, and keeps what it makes of them.
type driver struct {
	*node
	run        *run
	row, label int // the next row to give, and the next whose late labels are to be
	reading    intake.Reading

	estimates   [][]timed      // by model, until the last round
	predictions [][]prediction // by model and sample, after it
	standings   []Standing     // by model, after it
	standIns    []engine.Tally // by monitored column
	events      []monitor.Event

	// For a trace, these are the round's estimates and the models as it left them.
	untraced []estimate
	states   []state
}

// An estimate is a node's, for one row or one step.
type estimate struct {
	column int // counts the models, and then the monitored columns
	timed
	low, high float64
	reading   float64 // of a monitored column, or NaN
}

// A state is how a model stands after a round.
type state struct {
	weights []float64
	linked  []string
}

// readings yields those that the node has not had, up to a time. Each is valid until the next.
func (d *driver) readings(end learn.Time) iter.Seq[intake.Reading] {
	return func(yield func(intake.Reading) bool) {
		rec, late := d.run.rec, d.run.rec.Labels.Late
		for ; d.row < d.Len() && d.Times[d.row] <= end; d.row++ {
			d.reading = rec.reading(d.node, d.row, d.reading.Values)
			for m, target := range rec.targets {
				if late > 0 || !d.gives(m, d.row, d.run.labelsStop) {
					d.reading.Values[target] = math.NaN()
				}
			}
			if !yield(d.reading) {
				return
			}
		}
		for ; late > 0 && d.label < d.Len() && d.Times[d.label].Add(late) <= end; d.label++ {
			d.reading = rec.reading(d.node, d.label, d.reading.Values)
			for column := range d.reading.Values {
				if m := slices.Index(rec.targets, column); m < 0 || !d.gives(m, d.label, d.run.labelsStop) {
					d.reading.Values[column] = math.NaN()
				}
			}
			if slices.ContainsFunc(d.reading.Values, intake.Present) && !yield(d.reading) {
				return
			}
		}
	}
}

// addEstimate takes an estimate that has the node's time.
func (d *driver) addEstimate(e estimate) {
	if math.IsNaN(e.value) {
		return
	}
	if e.time -= d.run.rec.offset; d.run.trace != nil {
		d.untraced = append(d.untraced, e)
	}
	if e.column < len(d.estimates) {
		d.estimates[e.column] = append(d.estimates[e.column], e.timed)
	} else if !math.IsNaN(e.reading) && d.run.rec.warm(e.time) {
		reach := e.high - e.value // the interval need not be centred
		if e.reading < e.value {
			reach = e.value - e.low
		}
		d.standIns[e.column-len(d.estimates)].Add(e.reading, e.value, reach)
	}
}

// addEvent takes an event that has the node's times.
func (d *driver) addEvent(e monitor.Event) {
	offset := d.run.rec.offset
	if e.Start, e.Raised = e.Start-offset, e.Raised-offset; !e.Open() {
		e.End -= offset
	}
	d.events = append(d.events, e)
}
