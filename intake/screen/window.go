package screen

import (
	"slices"

	"kindred/learn"
)

// An entry is a sample that the screen holds, with the verdict on it so far.
type entry struct {
	Sample
	values   []float64 // by column: the features, and then the label
	repeated bool      // its label is that of the sample before
	reported Flaw      // the verdict that the caller has
	// These belong to the review under way.
	role  role
	score float64
}

func (e *entry) report(emit func(Sample)) {
	e.reported = e.Flaw
	emit(e.Sample)
}

// A window is the samples that are held back or under review, in order. It reuses
// the entries beyond its length.
type window []*entry

// push adds a copy of a sample.
func (w *window) push(s Sample, repeated bool) *entry {
	n := len(*w)
	if *w = slices.Grow(*w, 1)[:n+1]; (*w)[n] == nil {
		(*w)[n] = &entry{values: make([]float64, len(s.X)+1)}
	}
	e := (*w)[n]
	e.values[copy(e.values, s.X)] = s.Y
	s.X = e.values[:len(s.X)]
	*e = entry{Sample: s, values: e.values, repeated: repeated}
	return e
}

// windowSize is enough samples to fit a line, and to spare a quarter. A window that is
// full can still take changeRun more, to decide on a change.
func windowSize(features int) int { return 32 + 2*features }

func (s *Screen) full() bool { return len(s.held) >= windowSize(len(s.features)) }

// keepLast drops all but the latest n samples.
func (w *window) keepLast(n int) {
	all, dropped := *w, max(len(*w)-n, 0)
	*w = all[:len(all)-dropped]
	for i := range *w {
		all[i], all[dropped+i] = all[dropped+i], all[i]
	}
}

// recurs reports whether a value in a column is mostly that of rejected samples, and
// of more of them than chance explains.
func (w window) recurs(column int, v float64) bool {
	var rejected, sound int
	for _, e := range w {
		switch {
		case e.values[column] != v:
		case e.Flaw == Sound:
			sound++
		default:
			rejected++
		}
	}
	return rejected > max(ties, sound)
}

func (s *Screen) persistWindow(state *learn.State) {
	count := len(s.held)
	state.Int(&count, windowSize(len(s.features))+changeRun-1)
	for len(s.held) < count {
		s.held.push(Sample{X: make([]float64, len(s.features))}, false)
	}
	for _, e := range s.held {
		state.Time(&e.Time)
		state.Floats(e.values)
		e.Y = e.values[len(e.X)]
		e.Flaw.Persist(state)
		e.reported.Persist(state)
		state.Bool(&e.repeated)
	}
}
