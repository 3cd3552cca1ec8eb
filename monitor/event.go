package monitor

import (
	"slices"

	"kindred/intake"
	"kindred/learn"
)

// A Kind says what went wrong.
type Kind string

// The kinds of event.
const (
	Silent  Kind = "silent"  // no usable reading comes from the sensor, or nothing from the board
	Stuck   Kind = "stuck"   // the reading has stopped changing
	High    Kind = "high"    // it is above what the companions' readings imply
	Low     Kind = "low"     // it is below that
	Noisy   Kind = "noisy"   // it scatters about that far more than it used to
	Changed Kind = "changed" // a model's law has changed; the engine raises this one
)

// Kinds lists every kind of event.
var Kinds = []Kind{Silent, Stuck, High, Low, Noisy, Changed}

// An Event is a stretch of time in which something was wrong with one column of
// one node. It is reported when it is raised and again when it ends. Node,
// Column, Kind and Start identify it, and the later report replaces the earlier.
type Event struct {
	// Node is not the reporting node if that speaks for a dead board.
	Node   string `json:"node"`
	Column string `json:"column"`
	Kind   Kind   `json:"kind"`
	// Start is when the trouble is judged to have begun, and Raised when the node knew.
	Start  learn.Time `json:"start"`
	Raised learn.Time `json:"raised"`
	// End is zero while the event is open.
	End learn.Time `json:"end,omitzero"`
	// Size is in the column's unit, and finite: the mean of reading minus estimate,
	// or for Noisy its root mean square. It is zero for Silent.
	Size float64 `json:"size"`
}

// Open reports whether the trouble goes on.
func (e Event) Open() bool { return e.End == 0 }

// MeasuredSize returns Size, or nil if there were no readings to measure.
func (e Event) MeasuredSize() *float64 {
	if e.Kind == Silent {
		return nil
	}
	return intake.Optional(e.Size)
}

// raise opens an event for a finding, or brings its size up to date.
func (m *Monitor) raise(node string, f finding, step int64) {
	if i := m.findOpen(node, f.Kind); i >= 0 {
		m.open[i].Size = f.size()
		return
	}
	e := Event{Node: node, Column: m.config.Column, Kind: f.Kind, Start: m.timeOf(f.Since), Raised: m.timeOf(step), Size: f.size()}
	m.open, m.events = append(m.open, e), append(m.events, e)
	m.amend(e)
}

// end closes an event, if it is open. The step is the first after the trouble.
func (m *Monitor) end(node string, kind Kind, step int64) {
	if i := m.findOpen(node, kind); i >= 0 {
		e := m.open[i]
		e.End = max(m.timeOf(step), e.Raised, 1)
		m.open, m.events = slices.Delete(m.open, i, i+1), append(m.events, e)
		m.amend(e)
	}
}

func (m *Monitor) findOpen(node string, kind Kind) int {
	return slices.IndexFunc(m.open, func(e Event) bool { return e.Node == node && e.Kind == kind })
}
