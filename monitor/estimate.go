package monitor

import (
	"math"

	"kindred/learn"
)

// A Source says where an [Estimate]'s value came from.
type Source string

// The sources.
const (
	Measured  Source = "reading"
	Estimated Source = "estimate" // there was no reading
	Replaced  Source = "replaced" // the reading was stuck, a code or out of range
)

// An Estimate is what is known of one column of one node in one step. A number
// that is not known is NaN.
type Estimate struct {
	Node   string
	Column string
	Time   learn.Time // the start of the step
	// Value is the one to use: Reading if Source is Measured, and else Expected.
	Value float64
	// Reading is the mean of the step's readings.
	Reading float64
	// Expected is the stand-in, which does not use the step's own reading. Low and
	// High bound its 95% interval. A column that has never had a reading has none.
	Expected, Low, High float64
	Source              Source
	// Flag is the kind of the event that is open, or empty.
	Flag Kind
	// Speaker is the companion that speaks for Node, whose board is dead. It is
	// empty in a node's estimates of itself.
	Speaker string
	// Stale says that it is not to be published: a live node made it long after its step,
	// as one does that catches up after a restart, or another speaker has given that step.
	Stale bool
}

func (m *Monitor) blank(node string, step int64) Estimate {
	nan := math.NaN()
	return Estimate{
		Node: node, Column: m.config.Column, Time: m.timeOf(step), Source: Estimated,
		Value: nan, Reading: nan, Expected: nan, Low: nan, High: nan,
	}
}

// expect sets an estimate's stand-in, within the column's range. An angle is turned
// into it, and its interval is not cut.
func (m *Monitor) expect(e *Estimate, value, low, high float64) {
	valid := m.config.Limits.Valid
	limit := func(v float64) float64 { return min(max(v, valid.Min), valid.Max) }
	if m.angle() {
		if valid.Min < -turn {
			valid.Min = 0
		}
		turns := math.Floor((value - valid.Min) / turn)
		limit = func(v float64) float64 { return v - turns*turn }
	}
	e.Expected, e.Low, e.High = limit(value), limit(low), limit(high)
	if e.Value = e.Reading; e.Source != Measured {
		e.Value = e.Expected
	}
}
