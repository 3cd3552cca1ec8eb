package intake

import (
	"iter"
	"maps"
	"slices"
	"sort"

	"kindred/learn"
)

// A Memory is a [History] that keeps everything in memory, for a replay. It holds no
// pointer for each reading, so the garbage collector has little to look at. The zero
// Memory is empty.
type Memory struct {
	entries []entry // in order of time
	values  []float64
	layouts [][]string
}

// An entry is a reading, with its place in a Memory's values and layouts.
type entry struct {
	time          learn.Time
	start, layout uint32
}

// Put implements [History].
func (m *Memory) Put(r Reading) (change Change) {
	i := m.after(r.Time - 1)
	if i == len(m.entries) || m.entries[i].time != r.Time {
		m.entries = slices.Insert(m.entries, i, m.store(r))
		return Added
	}
	stored := m.reading(m.entries[i])
	if r, change = Merge(stored, r); len(r.Values) > len(stored.Values) {
		m.entries[i] = m.store(r)
	}
	return change
}

func (m *Memory) store(r Reading) entry {
	layout := slices.IndexFunc(m.layouts, func(columns []string) bool { return identical(columns, r.Columns) || slices.Equal(columns, r.Columns) })
	if layout < 0 {
		layout, m.layouts = len(m.layouts), append(m.layouts, r.Columns)
	}
	e := entry{r.Time, uint32(len(m.values)), uint32(layout)}
	m.values = append(m.values, r.Values...)
	return e
}

func (m *Memory) reading(e entry) Reading {
	columns := m.layouts[e.layout]
	return Reading{e.time, columns, m.values[e.start:][:len(columns)]}
}

// After implements [History].
func (m *Memory) After(t learn.Time) iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		for _, e := range m.entries[m.after(t):] {
			if !yield(m.reading(e)) {
				return
			}
		}
	}
}

// after returns the index of the first reading that is later than t.
func (m *Memory) after(t learn.Time) int {
	if t >= m.Latest() {
		return len(m.entries)
	}
	return sort.Search(len(m.entries), func(i int) bool { return m.entries[i].time > t })
}

// Latest implements [History].
func (m *Memory) Latest() learn.Time {
	if len(m.entries) == 0 {
		return learn.Earliest
	}
	return m.entries[len(m.entries)-1].time
}

// Columns implements [History].
func (m *Memory) Columns() []string {
	names := make(map[string]bool)
	for r := range m.After(learn.Earliest) {
		for i, v := range r.Values {
			if Present(v) {
				names[r.Columns[i]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
