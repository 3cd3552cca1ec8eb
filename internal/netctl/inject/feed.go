package inject

import (
	"fmt"
	"math"
	"math/bits"

	"kindred/intake"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/route"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A source is a table, or several that are merged.
type source struct {
	name   string
	clock  input.Clock
	stream bool
	// sortable says that rows are taken as they come, and may yet be read again in order.
	sortable bool
	feeds    map[string]*feed // by node; nil for one that is left out
}

func newSource(name string, clock input.Clock) *source {
	return &source{name: name, clock: clock, feeds: make(map[string]*feed)}
}

// checkComplete refuses a source that has ended without the rows that a node has of it.
func (s *source) checkComplete() error {
	for _, f := range s.feeds {
		if f != nil && f.skipping {
			return f.changed()
		}
	}
	return nil
}

// A mark is a count of rows from the start of a feed, and their digest.
type mark struct{ rows, digest uint64 }

// A feed is the rows of one source for one node.
type feed struct {
	source *source
	node   *route.Known
	// markName names the feed's mark on the node. It comes from the first row and not
	// from the path, so that a mended copy of a file resumes, while new data under
	// an old name does not. It is empty for rows that need no mark.
	markName string
	history  bool // it is a file that is sent at full speed
	timed    bool // its rows carry their times
	dated    bool // those are dates

	// The rest is the reader's until that has ended.
	layout   layout
	taken    []learn.Time  // of the rows that came while the source was sortable
	part     *part         // in the batch that is being filled, or nil
	noted    map[bool]bool // a wrong date has been named, by whether it was ahead
	lastSize int           // of the part before, as a guess at the next one's

	read     mark
	stored   mark // what the node had when the feed began
	skipping bool // the rows up to stored are passed over
	// These are stored.rows, once that many have proved to be the node's.
	skipped, repeated uint64
}

// after returns the mark one row on. It digests numbers and not text, so a file
// that was saved again in another dialect is still the same.
func (m mark) after(r intake.Reading, asked int) mark {
	// An odd multiplier, 2^64 over the golden ratio, and a rotation are both
	// one-to-one, so a change to any one value always changes the digest.
	const multiplier = 0x9e3779b97f4a7c15
	for _, v := range r.Values[:asked] {
		m.digest = bits.RotateLeft64((m.digest^math.Float64bits(v))*multiplier, 29) + 1
	}
	m.rows++
	return m
}

// begin decides what the node's mark means for this feed.
func (f *feed) begin(stored *controlv1.Progress, job Job) error {
	f.stored = mark{stored.GetRows(), stored.GetDigest()}
	unfinished := f.stored.rows > 0 && !stored.GetFinished()
	switch {
	case job.FromStart:
	case job.Resume:
		f.skipping = f.stored.rows > 0
	case unfinished && f.source.stream:
		// A live sensor can repeat a reading, and rows passed over would be gone.
		return fmt.Errorf("it begins like an input that stopped after row %d for node %s: add --resume if it is that input again, or --from-start if its rows are new",
			f.stored.rows, f.node.Self.GetNode())
	default:
		f.skipping = unfinished
	}
	return nil
}

// count counts the next row, and reports whether it is one to pass over.
func (f *feed) count(r intake.Reading, asked int) (has bool, err error) {
	if f.markName == "" {
		f.read.rows++
		return false, nil
	}
	f.read, has = f.read.after(r, asked), f.skipping
	switch {
	case f.read == f.stored && has:
		f.skipped, f.skipping = f.read.rows, false
	case f.read == f.stored:
		f.repeated = f.read.rows
	case f.read.rows == f.stored.rows && has:
		return has, f.changed()
	}
	return has, nil
}

func (f *feed) changed() error {
	return fmt.Errorf("%s begins like the input of which node %s has learned %d rows, but is not the same up to there: to go on from there, undo any change and give the same files in the same order as before; or add --from-start to learn all of it",
		f.source.name, f.node.Self.GetNode(), f.stored.rows)
}
