package store

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"kindred/intake"
	"kindred/learn"
	statev1 "kindred/proto/kindred/state/v1"
)

const (
	// blockBytes is when a block is full. Larger ones cost more to write again at
	// each commit, and smaller ones more memory for their summaries.
	blockBytes = 16 << 10
	// cachedBlocks is how many are kept decoded: the tail, and the places that the
	// models and a query have reached.
	cachedBlocks = 8
	// maxNameLists bounds the lists of column names that are remembered.
	maxNameLists = 1024
)

// A block is the readings of a stretch of time, and the unit that is read,
// written and pruned. Only its summary is always in memory.
type block struct {
	id           uint64 // its key in the database
	first, last  learn.Time
	count, bytes int
	columns      []string // those with a value, as of the last flush

	rows   *rows // nil unless it is in the cache
	edited bool  // since the last flush
}

func (b *block) takes(t learn.Time) bool { return b.bytes < blockBytes || b.first <= t && t <= b.last }

// A kind says what a series holds. It is stored with each block.
type kind uint32

const (
	readingKind kind = iota
	standInKind
	receiptKind
	kinds
)

// A Series is an [intake.History] within a [Store].
type Series struct {
	store *Store
	kind  kind

	blocks []*block // in order of time; they do not overlap
	cache  []*block // the most recently used is last
	count  uint64
	bytes  int64

	columns columnLimit
	names   map[string][]string // see intern
	changes rows                // since the last journal record
}

// Put implements [intake.History].
func (s *Series) Put(r intake.Reading) intake.Change {
	r, whole := s.columns.admit(r)
	if !whole && s.kind == readingKind {
		s.store.ledger.Refused++
	}
	if !whole && len(r.Columns) == 0 {
		return intake.Unchanged
	}
	b := s.blockFor(r)
	change := b.rows.put(r)
	switch change {
	case intake.Unchanged:
		return change
	case intake.Added:
		b.first, b.last = min(b.first, r.Time), max(b.last, r.Time)
		s.resize(b, b.count+1, b.bytes+rowBytes(r))
	case intake.Extended:
		s.resize(b, b.count, b.bytes+rowBytes(r))
	}
	if b.edited = true; b.bytes >= 2*blockBytes && b.count > 1 {
		s.split(b)
	}
	if s.changes.add(r); s.kind == readingKind {
		s.store.account(r.Time, change)
	}
	return change
}

// After implements [intake.History].
func (s *Series) After(t learn.Time) iter.Seq[intake.Reading] {
	return func(yield func(intake.Reading) bool) {
		for after := t; len(s.blocks) > 0 && after < s.Latest(); {
			b := s.blocks[s.find(after+1)]
			if !s.load(b) {
				continue
			}
			rows := b.rows
			for i, _ := rows.find(after + 1); i < rows.len(); i++ {
				if !yield(rows.at(i)) {
					return
				}
			}
			after = b.last
		}
	}
}

// Latest implements [intake.History].
func (s *Series) Latest() learn.Time {
	if len(s.blocks) == 0 {
		return learn.Earliest
	}
	return s.blocks[len(s.blocks)-1].last
}

// find returns the index of the first block that ends at or after t.
func (s *Series) find(t learn.Time) int {
	switch n := len(s.blocks); {
	case t > s.Latest() || n == 0:
		return n
	case t >= s.blocks[n-1].first:
		return n - 1
	}
	return sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].last >= t })
}

// blockFor returns the decoded block in which a reading belongs: the one that spans its
// time, or else the nearest if that has room, or else a new one.
func (s *Series) blockFor(r intake.Reading) *block {
	for {
		next := s.find(r.Time)
		nearest := next
		if next == len(s.blocks) || next > 0 && r.Time-s.blocks[next-1].last < s.blocks[next].first-r.Time {
			nearest--
		}
		if nearest < 0 || !s.blocks[nearest].takes(r.Time) {
			b := &block{id: s.store.newID(), first: r.Time, last: r.Time, rows: newRows(blockBytes, r)}
			s.blocks, nearest = slices.Insert(s.blocks, next, b), next
		}
		if b := s.blocks[nearest]; s.load(b) {
			return b
		}
	}
}

// load decodes a block into the cache. One that cannot be read is removed.
func (s *Series) load(b *block) bool {
	if n := len(s.cache); n > 0 && s.cache[n-1] == b {
		return true
	}
	if b.rows == nil {
		err := s.store.db.get(key{blocksBucket, b.id}, func(data []byte) (err error) {
			b.rows, _, err = decodeBlock(data)
			return err
		})
		if err != nil {
			s.lose(b, err)
			return false
		}
		for _, l := range b.rows.layouts {
			l.Columns = s.intern(l.Columns)
		}
	}
	s.cache = append(slices.DeleteFunc(s.cache, func(other *block) bool { return other == b }), b)
	if oldest := s.cache[0]; len(s.cache) > cachedBlocks {
		s.flush(oldest)
		oldest.rows, s.cache = nil, slices.Delete(s.cache, 0, 1)
	}
	return true
}

// intern gives equal lists of names one slice. That saves memory, and lets the
// receivers of readings cache what they work out from a list.
func (s *Series) intern(names []string) []string {
	key := strings.Join(names, "\xff") // which is in no valid name
	if known, ok := s.names[key]; ok && len(known) == len(names) {
		return known
	}
	if s.names == nil || len(s.names) == maxNameLists {
		s.names = make(map[string][]string)
	}
	s.names[key] = names
	return names
}

// flush gives the database an edited block, and brings its summary up to date.
func (s *Series) flush(b *block) {
	if b.edited {
		b.edited = false
		summary := b.rows.summary(s.store.db.put(key{blocksBucket, b.id}, b.rows.message(s.kind)), s.kind)
		s.store.db.put(key{summariesBucket, b.id}, summary)
		s.describe(b, summary)
	}
}

func (s *Series) flushAll() {
	for _, b := range s.cache { // the others were flushed when they left it
		s.flush(b)
	}
}

func (s *Series) describe(b *block, summary *statev1.Summary) {
	b.first, b.last, b.columns = learn.Time(summary.GetFirst()), learn.Time(summary.GetLast()), s.intern(summary.GetColumns())
	s.resize(b, int(summary.GetReadings()), int(summary.GetBytes()))
}

func (s *Series) resize(b *block, count, bytes int) {
	s.count, s.bytes = s.count+uint64(count-b.count), s.bytes+int64(bytes-b.bytes)
	b.count, b.bytes = count, bytes
}

// split moves the readings of the later half of a block's time to a new block.
func (s *Series) split(b *block) {
	middle, _ := b.rows.find(b.last - (b.last-b.first)/2)
	later := &block{id: s.store.newID(), rows: b.rows.slice(middle, b.count), edited: true}
	s.blocks, b.rows = slices.Insert(s.blocks, s.find(b.last)+1, later), b.rows.slice(0, middle)
	s.flush(b)
	s.flush(later)
	s.load(later)
}

// remove takes blocks out of the series, and returns how many readings they had.
func (s *Series) remove(gone map[*block]bool) uint64 {
	before := s.count
	for b := range gone {
		s.resize(b, 0, 0)
		s.store.db.deleteBlock(b.id)
	}
	isGone := func(b *block) bool { return gone[b] }
	s.blocks, s.cache = slices.DeleteFunc(s.blocks, isGone), slices.DeleteFunc(s.cache, isGone)
	return before - s.count
}

// lose gives up a block that cannot be read.
func (s *Series) lose(b *block, err error) {
	s.remove(map[*block]bool{b: true})
	s.store.disk.noteDamage(s.store.db.path, fmt.Errorf("the readings from %v cannot be read: %w", b.first.UTC(), err))
}
