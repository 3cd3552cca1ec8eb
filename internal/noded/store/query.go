package store

import (
	"maps"
	"slices"

	"kindred/intake"
	"kindred/learn"
)

// First returns the time of the earliest reading, or [learn.Latest].
func (s *Series) First() learn.Time {
	if len(s.blocks) == 0 {
		return learn.Latest
	}
	return s.blocks[0].first
}

// Count returns how many readings there are from since up to, but not at, until.
func (s *Series) Count(since, until learn.Time) (count uint64) {
	for _, b := range slices.Clone(s.blocks[s.find(since):]) {
		switch {
		case b.first >= until:
			return count
		case since <= b.first && b.last < until:
			count += uint64(b.count)
		case s.load(b):
			first, _ := b.rows.find(since)
			end, _ := b.rows.find(until)
			count += uint64(max(0, end-first))
		}
	}
	return count
}

// Columns returns the names of the columns that have a value, in order.
func (s *Series) Columns() []string { return slices.Sorted(maps.Keys(s.lastBlocks())) }

// LastValues returns each column's latest value, as a reading of its own, in the
// order of Columns.
func (s *Series) LastValues() (last []intake.Reading) {
	blocks := s.lastBlocks()
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		b := blocks[name]
		for i := b.count - 1; i >= 0 && s.load(b); i-- {
			r := b.rows.at(i)
			if j := slices.Index(r.Columns, name); j >= 0 && intake.Present(r.Values[j]) {
				last = append(last, intake.Reading{Time: r.Time, Columns: []string{name}, Values: []float64{r.Values[j]}})
				break
			}
		}
	}
	return last
}

// lastBlocks returns, by column, the last block that has a value of it.
func (s *Series) lastBlocks() map[string]*block {
	s.flushAll()
	last := make(map[string]*block)
	for i, b := range s.blocks {
		if i+1 == len(s.blocks) || !sameNames(b.columns, s.blocks[i+1].columns) { // which is rare
			for _, name := range b.columns {
				last[name] = b
			}
		}
	}
	return last
}
