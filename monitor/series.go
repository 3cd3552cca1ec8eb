package monitor

import (
	"math"
	"slices"
)

// A mark says why a reading teaches nothing.
type mark uint8

const (
	doubted   mark = 1 << iota // an alarm was open or near
	unlearned                  // the user said so
)

// maxKept is the most steps in a series. Old ones go in batches, so that the rest are seldom moved.
const maxKept = Window + Window/8

// A series holds one value for each of the latest steps, at least [Window] of them.
type series struct {
	First  int64     // the step of Values[0]
	Values []float64 // NaN where there is none
	Marks  []mark
}

// end returns the step after the last that the series holds.
func (s *series) end() int64 { return s.First + int64(len(s.Values)) }

// at returns the value of a step, or NaN, and its marks.
func (s *series) at(step int64) (float64, mark) {
	if step < s.First || step >= s.end() {
		return math.NaN(), 0
	}
	return s.Values[step-s.First], s.Marks[step-s.First]
}

// trusted returns the value of a step if it has no mark, or else NaN.
func (s *series) trusted(step int64) float64 {
	if v, m := s.at(step); m == 0 {
		return v
	}
	return math.NaN()
}

// set stores a step's value, unless the step is too old to keep.
func (s *series) set(step int64, v float64, m mark) {
	switch {
	case len(s.Values) == 0 || step >= s.end()+Window:
		s.First, s.Values, s.Marks = step, s.Values[:0], s.Marks[:0]
	case step < s.end()-Window:
		return
	case step < s.First:
		gap := int(s.First - step)
		s.Values = slices.Insert(s.Values, 0, slices.Repeat([]float64{math.NaN()}, gap)...)
		s.First, s.Marks = step, slices.Insert(s.Marks, 0, make([]mark, gap)...)
	}
	for s.end() <= step {
		if len(s.Values) >= maxKept {
			const old = maxKept - Window
			s.First, s.Values, s.Marks = s.First+old, slices.Delete(s.Values, 0, old), slices.Delete(s.Marks, 0, old)
		}
		s.Values, s.Marks = append(s.Values, math.NaN()), append(s.Marks, 0)
	}
	s.Values[step-s.First], s.Marks[step-s.First] = v, m
}

// paste stores the values of a message.
func (s *series) paste(first int64, values []float64, doubts []bool) {
	if len(s.Values) == 0 {
		s.First, s.Values, s.Marks = first, slices.Grow(s.Values, maxKept), slices.Grow(s.Marks, maxKept)
	}
	if first != s.end() || len(s.Values)+len(values) > maxKept {
		for i, v := range values {
			s.set(first+int64(i), v, when(len(doubts) > 0 && doubts[i], doubted))
		}
		return
	}
	s.Values, s.Marks = append(s.Values, values...), append(s.Marks, make([]mark, len(values))...)
	for i, doubt := range doubts {
		s.Marks[len(s.Marks)-len(doubts)+i] = when(doubt, doubted)
	}
}

// count returns how many trusted values the window up to a step has, and the step
// of the first.
func (s *series) count(through int64) (n int, first int64) {
	first = through
	for step := min(through, s.end()-1); step >= max(s.First, through-Window+1); step-- {
		if present(s.trusted(step)) {
			n, first = n+1, step
		}
	}
	return n, first
}

func present(v float64) bool { return !math.IsNaN(v) }

// logLength is how many changes back a journal can tell what has changed. A
// neighbour that has missed more is sent everything.
const logLength = 128

// A journal is a series that numbers its changes, so that only they need travel.
type journal struct {
	series
	revision uint64
	base     uint64           // the revision at which the log begins
	log      [logLength]int64 // the step of each recent change
}

func (j *journal) set(step int64, v float64, m mark) {
	if old, was := j.at(step); was == m && (old == v || !present(old) && !present(v)) {
		return
	}
	j.series.set(step, v, m)
	j.revision++
	j.log[j.revision%logLength] = step
}

// mark sets or clears a mark on the steps from one to another, both included.
func (j *journal) mark(from, through int64, m mark, on bool) {
	for step := max(from, j.First); step <= min(through, j.end()-1); step++ {
		v, marks := j.at(step)
		if marks &^= m; on {
			marks |= m
		}
		j.set(step, v, marks)
	}
}

// replace makes s the whole content. The new revision is far from any that a
// neighbour can hold, even one from after the state was saved.
func (j *journal) replace(s series) {
	j.series, j.revision = s, j.revision+1<<32
	j.base = j.revision
}

// reaches reports whether the log has all the changes after a revision.
func (j *journal) reaches(since uint64) bool {
	return j.base <= since && since <= j.revision && j.revision-since <= logLength
}

// write puts into a message the changes after its revision Since, or all values if that is 0.
func (j *journal) write(m *Message) {
	from := j.First
	if m.Revision = j.revision; m.Since > 0 {
		from = j.end()
		for r := m.Since + 1; r <= j.revision; r++ {
			from = min(from, j.log[r%logLength])
		}
	}
	if from = max(from, j.First, j.end()-Window); from >= j.end() {
		return
	}
	m.First, m.Values = from, slices.Clone(j.Values[from-j.First:])
	if marks := j.Marks[from-j.First:]; slices.Max(marks) != 0 {
		for _, mark := range marks {
			m.Doubted = append(m.Doubted, mark != 0)
		}
	}
}
