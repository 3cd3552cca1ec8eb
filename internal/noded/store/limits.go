package store

import (
	"math/bits"
	"slices"
	"time"
	"unicode/utf8"

	"kindred/intake"
)

const (
	// DefaultLimit is five years of ten columns a minute, and fits beside an
	// operating system on the smallest SD card.
	DefaultLimit = 256 << 20
	// MemoryLimit bounds the readings that are only in memory, because there is
	// no data folder or because its disk has failed.
	MemoryLimit = 16 << 20
	// MinLimit leaves room for enough blocks to choose from.
	MinLimit = 1 << 20
	// MaxLimit keeps the file within what bbolt can map: 768 MiB on a 32-bit system.
	MaxLimit = 768 << 20 << (bits.UintSize - 32)

	// MaxColumns is how many columns are stored beside those that are needed.
	MaxColumns = 256
	// MaxColumnBytes is the length of the longest name of such a column.
	MaxColumnBytes = 256

	// Of the limit, one part in standInShare is for stand-ins.
	standInShare = 8
	// Receipts take up to one part in receiptShare from the readings, which is enough for
	// one with each row of four columns.
	receiptShare = 4
	// The latest part in recentShare is pruned last, since its labels may yet come.
	recentShare = 8
	// Pruning frees one part in pruneShare more than it must, so that it is rare. More
	// would cost memory, since bbolt reads the pages of the blocks that it deletes.
	pruneShare = 256
	// labelReach is how far from a label the rows lie that it may need: those of a
	// daily mean, and their lags.
	labelReach = 25 * time.Hour
)

// A columnLimit keeps a source that makes up names from filling the memory.
type columnLimit struct {
	admitted map[string]bool
	needed   int // how many of those do not count

	given, kept []string // the last reading's columns, and those of them that are stored
	values      []float64
	refused     string // the last name that was
}

func newColumnLimit(needed []string) columnLimit {
	c := columnLimit{admitted: make(map[string]bool)}
	for _, name := range needed {
		c.admitted[name] = utf8.ValidString(name) // or else no message could hold it
	}
	c.needed = len(c.admitted)
	return c
}

// admit returns r without the columns that are over the limit, and reports
// whether there were none. The result is valid until the next call.
func (c *columnLimit) admit(r intake.Reading) (_ intake.Reading, whole bool) {
	if !sameNames(r.Columns, c.given) {
		c.kept = slices.DeleteFunc(slices.Clone(r.Columns), c.refuses)
	}
	if c.given = r.Columns; len(c.kept) == len(r.Columns) {
		r.Columns = c.kept // the same slice for batch after batch, which is quick to compare
		return r, true
	}
	c.values = c.values[:0]
	for i, name := range r.Columns {
		if c.admitted[name] {
			c.values = append(c.values, r.Values[i])
		}
	}
	return intake.Reading{Time: r.Time, Columns: c.kept, Values: c.values}, false
}

func (c *columnLimit) refuses(name string) bool {
	switch {
	case c.admitted[name]:
		return false
	case len(c.admitted)-c.needed < MaxColumns && len(name) <= MaxColumnBytes && utf8.ValidString(name):
		c.admitted[name] = true
		return false
	}
	c.refused = name
	return true
}

// surplus chooses the blocks to remove so that the candidates, which are in
// order of time, fit in limit. First go those that no label needs, and within
// each kind the oldest.
func surplus(candidates []*block, limit int64, targets []string) map[*block]bool {
	total, needed := bytesOf(candidates), nearLabels(candidates, targets)
	for i, recent := len(candidates)-1, int64(0); i >= 0 && recent < limit/recentShare; i-- {
		needed[i], recent = true, recent+int64(candidates[i].bytes)
	}
	gone := make(map[*block]bool)
	for _, kind := range [...]bool{false, true} {
		for i, b := range candidates {
			if needed[i] == kind && total > limit-limit/pruneShare {
				gone[b], total = true, total-int64(b.bytes)
			}
		}
	}
	return gone
}

// nearLabels marks the blocks that have a label, are next to one that has, or
// are within labelReach of it.
func nearLabels(blocks []*block, targets []string) []bool {
	near := make([]bool, len(blocks))
	for _, step := range [...]int{1, -1} {
		labelled := -1 // the last such block in this direction
		for i := min(step, 0) * (1 - len(blocks)); 0 <= i && i < len(blocks); i += step {
			b := blocks[i]
			if slices.ContainsFunc(targets, func(name string) bool { return slices.Contains(b.columns, name) }) {
				labelled = i
			}
			if labelled >= 0 {
				gap := max(b.first.Sub(blocks[labelled].last), blocks[labelled].first.Sub(b.last))
				near[i] = near[i] || gap <= labelReach || i == labelled+step
			}
		}
	}
	return near
}

// prune brings the series within so many bytes, and returns how many readings went.
func (s *Series) prune(limit int64, targets []string) uint64 {
	if s.bytes <= limit {
		return 0
	}
	s.flushAll()
	return s.remove(surplus(s.blocks, limit, targets))
}

// shed bounds the readings that wait for a failed disk. Those that go are lost.
func (s *Series) shed(targets []string) {
	var waiting []*block
	newest := s.store.db.newestStored()
	for _, b := range s.blocks {
		if b.id > newest {
			waiting = append(waiting, b)
		}
	}
	if bytesOf(waiting) > MemoryLimit {
		s.flushAll()
		s.remove(surplus(waiting, MemoryLimit, targets))
	}
}

func bytesOf(blocks []*block) (total int64) {
	for _, b := range blocks {
		total += int64(b.bytes)
	}
	return total
}
