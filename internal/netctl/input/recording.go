package input

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"kindred/intake"
	"kindred/learn"
)

// A Clock is how tables tell the time.
type Clock uint8

// The clocks.
const (
	Untimed  Clock = iota // each node's rows are numbered 1 s, 2 s and so on
	Numbered              // plain numbers, which give an order and a spacing
	Dated
)

// String describes tables that have the clock.
func (c Clock) String() string {
	return [...]string{"no time column", "plain numbers for times", "dates for times"}[c]
}

// A Recording is the readings of a fleet.
type Recording struct {
	// Columns are those asked for, in the order of [Request.Want], and then the
	// others as the files have them. The node and time columns are not among them.
	Columns []string
	Nodes   []*Series // in name order
	Clock   Clock
	// Notes are sentences for the user, on how the files were understood.
	Notes []string
}

// InOrder yields every reading in order of time, as its node and its index there.
func (r *Recording) InOrder() iter.Seq2[*Series, int] {
	type entry struct {
		time      learn.Time
		node, row int32
	}
	var entries []entry
	for node, s := range r.Nodes {
		for row, t := range s.Times {
			entries = append(entries, entry{t, int32(node), int32(row)})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.node, b.node)) })
	return func(yield func(*Series, int) bool) {
		for _, e := range entries {
			if !yield(r.Nodes[e.node], int(e.row)) {
				return
			}
		}
	}
}

// A Series is one node's readings.
type Series struct {
	Name    string
	Columns []string     // the recording's
	Times   []learn.Time // strictly increasing
	// Values has a slice for each column, as long as Times, with NaN for no
	// reading. It is nil if the node has no number in that column.
	Values [][]float64
	// Whole says that each reading is a whole row of a table. Otherwise they come
	// from a long table or from several kinds of file, and need joining by time.
	Whole bool

	text     [][]string // like Values, for the cells that a number does not reproduce
	spelling []string   // of each time, or nil
}

// Len returns the number of readings.
func (s *Series) Len() int { return len(s.Times) }

// Value returns a column's value in reading i, or NaN.
func (s *Series) Value(column, i int) float64 {
	if s.Values[column] == nil {
		return math.NaN()
	}
	return s.Values[column][i]
}

// Reading returns reading i. It reuses the memory of values, which may be nil.
func (s *Series) Reading(i int, values []float64) intake.Reading {
	values = values[:0]
	for column := range s.Values {
		values = append(values, s.Value(column, i))
	}
	return intake.Reading{Time: s.Times[i], Columns: s.Columns, Values: values}
}

// All yields the readings in order of time. Each is valid until the next.
func (s *Series) All() iter.Seq[intake.Reading] {
	return func(yield func(intake.Reading) bool) {
		var r intake.Reading
		for i := range s.Times {
			if r = s.Reading(i, r.Values); !yield(r) {
				return
			}
		}
	}
}

// Cell returns a column's cell in reading i, for writing back: a number in full,
// text if [Request.Text] was set, or "".
func (s *Series) Cell(column, i int) string {
	if s.text != nil && s.text[column] != nil && s.text[column][i] != "" {
		return s.text[column][i]
	}
	if v := s.Value(column, i); intake.Present(v) {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

// TimeText returns the time of reading i as its file spells it, if
// [Request.TimeText] was set. Otherwise it is ISO 8601, or a number of seconds.
func (s *Series) TimeText(i int) string {
	if s.spelling != nil {
		return s.spelling[i]
	}
	return timeText(s.Times[i])
}

func timeText(t learn.Time) string {
	if t.Dated() {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return strconv.FormatFloat(t.Sub(0).Seconds(), 'f', -1, 64)
}
