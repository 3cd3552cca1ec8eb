package screen

import (
	"slices"

	"kindred/learn"
)

// A window keeps copies of a bounded number of samples, in order.
type window struct {
	entries []entry
	count   int
	scratch []float64 // as long as entries
}

// An entry is a sample with the verdict on it so far.
type entry struct {
	Sample
	repeated bool // its label is that of the sample before
	reported Flaw // the verdict that the caller has
	// These belong to the review under way.
	role  role
	score float64
}

func (e *entry) report(emit func(Sample)) {
	e.reported = e.Flaw
	emit(e.Sample)
}

// value returns a feature, or after them the label.
func (e *entry) value(column int) float64 {
	if column == len(e.X) {
		return e.Y
	}
	return e.X[column]
}

// newWindow makes room for enough samples to fit a line, and to spare a quarter.
// Once full, it can still take enough to decide on a change.
func newWindow(features int) window {
	size := 32 + 2*features + changeRun
	w := window{entries: make([]entry, size), scratch: make([]float64, size)}
	values := make([]float64, size*features)
	for i := range w.entries {
		w.entries[i].X = values[i*features:][:features]
	}
	return w
}

func (w *window) samples() []entry { return w.entries[:w.count] }

func (w *window) full() bool { return w.count >= len(w.entries)-changeRun }

func (w *window) push(sample Sample, repeated bool) *entry {
	e := &w.entries[w.count]
	w.count++
	sample.X = append(e.X[:0], sample.X...)
	*e = entry{Sample: sample, repeated: repeated}
	return e
}

// recurs reports whether a value in a column is mostly that of rejected samples, and
// of more of them than chance explains.
func (w *window) recurs(column int, v float64) bool {
	var rejected, sound int
	for i := range w.count {
		switch e := &w.entries[i]; {
		case e.value(column) != v:
		case e.Flaw == Sound:
			sound++
		default:
			rejected++
		}
	}
	return rejected > max(ties, sound)
}

// keepLast drops all but the latest samples. The others follow them in the entries,
// still in order, until they are overwritten.
func (w *window) keepLast(n int) {
	n = min(n, w.count)
	slices.Reverse(w.samples())
	slices.Reverse(w.entries[:n])
	slices.Reverse(w.entries[n:w.count])
	w.count = n
}

func (w *window) persist(s *learn.State) {
	s.Int(&w.count, len(w.entries)-1)
	for i := range w.count {
		e := &w.entries[i]
		s.Time(&e.Time)
		s.Floats(e.X)
		s.Float(&e.Y)
		e.Flaw.persist(s)
		e.reported.persist(s)
		s.Bool(&e.repeated)
	}
}
