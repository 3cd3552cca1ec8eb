package fill

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"kindred/internal/netctl/output"
	"kindred/monitor"
)

// A Summary says what a fill has written.
type Summary struct {
	Rows        int      `json:"rows"`
	Nodes       int      `json:"nodes"`
	StepSeconds float64  `json:"step_seconds"`
	Columns     []Counts `json:"columns"`
	Events      int      `json:"events"`
	// Notes say in sentences how the files were understood, and what to beware of.
	Notes []string `json:"notes"`
}

// Counts say where a column's values came from. They add up to the rows.
type Counts struct {
	Column    string `json:"column"`
	Readings  int    `json:"readings"`
	Estimates int    `json:"estimates"`
	Replaced  int    `json:"replaced"`
	Empty     int    `json:"empty"` // there was neither a sound reading nor an estimate
}

func (f *Fleet) summarize() *Summary {
	s := &Summary{Nodes: len(f.Nodes), StepSeconds: f.grid.step.Seconds(), Notes: append([]string{}, f.rec.Notes...)}
	for _, c := range f.columns {
		s.Columns = append(s.Columns, Counts{Column: c})
	}
	troubled := make(map[string][]string) // nodes, by cause
	for _, n := range f.Nodes {
		s.Rows, s.Events = s.Rows+f.grid.steps-n.first, s.Events+len(n.Events)
		for column, cells := range n.Cells {
			for _, c := range cells {
				s.Columns[column].count(c)
			}
		}
		for _, p := range n.engine.Problems() {
			if slices.Contains(noteworthy, p.Code) {
				troubled[p.Cause] = append(troubled[p.Cause], n.Name)
			}
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(troubled)) {
		s.Notes = append(s.Notes, fmt.Sprintf("On %s: %s.", output.Some(troubled[cause]), cause))
	}
	return s
}

// noteworthy are the problems that bear on a table, and that are no events.
var noteworthy = []string{"no-companions", "unit-mismatch", "clock-skew"}

func (c *Counts) count(of Cell) {
	switch {
	case math.IsNaN(of.Value):
		c.Empty++
	case of.Source == monitor.Measured:
		c.Readings++
	case of.Source == monitor.Replaced:
		c.Replaced++
	default:
		c.Estimates++
	}
}

// Text lays the summary out for people.
func (s *Summary) Text() string {
	t := output.NewTable("COLUMN", "READINGS", "ESTIMATES", "REPLACED", "EMPTY")
	for _, c := range s.Columns {
		t.Add(c.Column, c.Readings, c.Estimates, c.Replaced, c.Empty)
	}
	text := output.Line("Wrote %s for %s, in steps of %s, and found %s.",
		output.Count(s.Rows, "row"), output.Count(s.Nodes, "node"), output.Duration(output.Seconds(s.StepSeconds)), output.Count(s.Events, "event")) + t.String()
	for _, note := range s.Notes {
		text += output.Line("%s", note)
	}
	return text
}
