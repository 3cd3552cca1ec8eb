package intake

import (
	"math"
	"slices"

	"kindred/intake/screen"
	"kindred/learn"
)

// A StandIn says that a row has an estimate in place of one column's reading.
type StandIn struct {
	Column string
	// X is the row's features with that estimate at one end of its interval.
	X []float64
}

// standIn asks j.StandIn about each feature's cell, and describes those that it
// gives a value for.
func (j *Joiner) standIn() (all []StandIn) {
	var columns []int
	var margins []float64
	for i := 1; i < len(j.cells) && j.StandIn != nil; i++ {
		v := j.cells[i].value
		if j.cells[i].flaw != screen.Sound {
			v = math.NaN()
		}
		if value, margin, ok := j.StandIn(i, j.latest, v); ok {
			j.cells[i], columns, margins = cell{value, screen.Sound}, append(columns, i), append(margins, margin)
		}
	}
	for k, i := range columns {
		was := j.cells[i].value
		j.cells[i].value += margins[k]
		if x := j.derive(j.latest).X; x != nil {
			all = append(all, StandIn{j.columns[i].name, slices.Clone(x)})
		}
		j.cells[i].value = was
	}
	return all
}

// Improvise emits a row for a time that had no reading, if held readings and
// stand-ins make a whole one. No row may be open.
func (j *Joiner) Improvise(t learn.Time, emit func(Row)) {
	if !slices.ContainsFunc(j.columns[1:], func(c column) bool { return c.flaw != screen.Sound || !c.holds(t, distance(t, j.previous)) }) {
		return
	}
	j.open, j.opened, j.latest = true, t, t
	j.Flush(func(row Row) {
		if row.X != nil && row.StandIns != nil {
			emit(row)
		}
	})
}
