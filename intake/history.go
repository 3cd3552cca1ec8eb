package intake

import (
	"iter"
	"math"
	"slices"

	"kindred/learn"
)

// A Reading is what a node's sensors said at one time.
type Reading struct {
	// Time is also the reading's identity in a [History]. Of the rows of one file
	// that share a stamp, each is a nanosecond after the one before.
	Time learn.Time
	// Columns names the values. The slice is never changed once it is in a
	// reading, so reuse it: receivers cache what they work out from it.
	Columns []string
	// Values holds NaN, or an infinity, where there was no reading.
	Values []float64
}

// Present reports whether v is a reading, and not the mark of a missing one.
func Present(v float64) bool { return -math.MaxFloat64 <= v && v <= math.MaxFloat64 }

// A Change is what a reading did to a [History].
type Change uint8

// The changes.
const (
	Unchanged Change = iota // the history had all of it
	Added                   // the history had no reading of that time
	Extended                // it added columns to the reading of that time
	Revised                 // it replaced a value
)

// A History is a node's readings, in order of time. It does not fail: one that
// is kept on a disk reports its troubles by itself.
type History interface {
	// Put stores a reading. If one has the same time, the values that are present
	// replace that one's, column by column. It does not keep r.Values.
	Put(r Reading) Change
	// After yields the readings later than t, the earliest first. Each is valid
	// until the next. Put is not called meanwhile. It must be quick for recent times.
	After(t learn.Time) iter.Seq[Reading]
	// Latest returns the time of the last reading, or [learn.Earliest].
	Latest() learn.Time
	// Columns returns the names of the columns that have a value, in order.
	Columns() []string
}

// Merge returns a stored reading with the present values of r in it. It may
// change stored.Values in place.
func Merge(stored, r Reading) (Reading, Change) {
	change := Unchanged
	for i, v := range r.Values {
		if !Present(v) {
			continue
		}
		at := i
		if i >= len(stored.Columns) || stored.Columns[i] != r.Columns[i] {
			at = slices.Index(stored.Columns, r.Columns[i])
		}
		switch {
		case at < 0:
			stored.Columns, stored.Values = append(slices.Clip(stored.Columns), r.Columns[i]), append(slices.Clip(stored.Values), v)
			change = max(change, Extended)
		case !Present(stored.Values[at]):
			stored.Values[at], change = v, max(change, Extended)
		case stored.Values[at] != v:
			stored.Values[at], change = v, Revised
		}
	}
	return stored, change
}
