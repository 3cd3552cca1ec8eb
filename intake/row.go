package intake

import (
	"math"

	"kindred/intake/screen"
	"kindred/learn"
)

// A Row is the readings of one moment, as a model sees them.
type Row struct {
	Time learn.Time
	X    []float64   // the features; nil if one is missing, and valid until the next row
	Y    float64     // the label, not yet screened, or NaN
	Flaw screen.Flaw // the worst among the features

	// Recent is Y or, for a target that reports on a timer of its own, its last
	// reading until the next is overdue.
	Recent float64

	// StandIns are the columns for which an estimate stands in.
	StandIns []StandIn

	fresh    bool // some feature is a new reading
	unpaired bool // a message was lost, so a held feature does not belong with Y
}

// Peek returns the row that r would make by itself, and changes nothing. It takes a
// counter's value for its increase.
func (j *Joiner) Peek(r Reading) Row {
	for i, v := range j.picker.Pick(r) {
		if j.cells[i] = missing; Present(v) {
			j.cells[i] = cell{v, j.columns[i].screen.Judge(v)}
		}
	}
	return j.derive(r.Time)
}

// Cell returns a column's part in the last row, by its place in [Spec.Columns].
func (j *Joiner) Cell(column int) (float64, screen.Flaw) {
	return j.cells[column].value, j.cells[column].flaw
}

// derive makes a row from j.cells and the past.
func (j *Joiner) derive(t learn.Time) Row {
	flaw := screen.Sound
	for i := range j.spec.features {
		f := &j.spec.features[i]
		value := 1.0
		for _, term := range f.terms {
			c := j.cells[term.column]
			if term.lag > 0 {
				c = j.columns[term.column].before(term.lag)
			}
			if term.wave != plain {
				c.value = term.wave.of(c.value)
			}
			value, flaw = value*c.value, max(flaw, c.flaw)
		}
		switch {
		case f.valid.Min <= value && value <= f.valid.Max:
		case math.Abs(value) <= learn.MaxMagnitude:
			flaw = max(flaw, screen.OutOfRange)
		default:
			flaw = screen.Missing // no prediction from it would be finite
		}
		j.x[i] = value
	}
	row := Row{Time: t, X: j.x, Y: math.NaN(), Flaw: flaw}
	if row.Flaw == screen.Missing {
		row.X = nil
	}
	if j.cells[0].flaw != screen.Missing {
		row.Y = j.cells[0].value
	}
	row.Recent = row.Y
	return row
}
