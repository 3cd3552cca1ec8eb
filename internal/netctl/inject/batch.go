package inject

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"kindred/intake"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/route"
	"kindred/internal/table"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// partValues, with their times, fit gRPC's buffer of 256 KiB. That makes the cost
	// of a call small, and asks little memory of a board.
	partValues = 28_000
	// batchRows bounds memory when the rows are spread over many nodes.
	batchRows = 1 << 16
	// pacedBatches a second keep a rate evenly, and leave time for a call over Wi-Fi.
	pacedBatches = 20
	// maxAhead is how far a node lets a date be ahead of its clock.
	maxAhead = 24 * time.Hour
)

// A batch is a run of one source's rows.
type batch struct {
	parts  []*part
	rows   int // with those that were passed over
	source string
	line   int // of the last row that is sent, or 0 if the rows were sorted
}

// A part is one feed's rows in a batch.
type part struct {
	feed    *feed
	request *controlv1.InjectRequest
	end     mark
}

// A batcher makes batches of the rows that the nodes lack.
type batcher struct {
	Job
	directory  *route.Directory
	asked      int           // how many of a row's columns the addressed node reads
	latestDate learn.Time    // the latest date that can be right
	pace       *rate.Limiter // nil for none
	size       int           // rows in a batch
	emit       func(batch) error

	filling batch
	// alike counts the feeds so far with each first row, to tell them apart.
	alike map[firstRow]int
}

type firstRow struct {
	node   *route.Known
	digest uint64
}

func newBatcher(job Job, directory *route.Directory, asked int) *batcher {
	b := &batcher{Job: job, directory: directory, asked: asked, latestDate: learn.TimeOf(time.Now().Add(maxAhead)), size: batchRows, alike: make(map[firstRow]int)}
	if job.Rate > 0 {
		b.size = int(min(1+job.Rate/pacedBatches, batchRows))
		b.pace = rate.NewLimiter(rate.Limit(job.Rate), b.size)
	}
	return b
}

// take adds a row to the batch, unless its node has it or is left out.
func (b *batcher) take(ctx context.Context, s *source, node string, r intake.Reading, line int) (err error) {
	f, open := s.feeds[node]
	if !open {
		if f, err = b.open(ctx, s, node, r); err != nil {
			return &table.Error{File: s.name, Line: line, Err: err}
		}
		s.feeds[node] = f
	}
	if f == nil {
		return nil
	}
	if s.sortable {
		f.taken = append(f.taken, r.Time)
	} else if _, done := slices.BinarySearch(f.taken, r.Time); done {
		return nil
	}
	if ahead := r.Time > b.latestDate; f.dated && (ahead || !r.Time.Dated()) && !f.noted[ahead] {
		f.noted[ahead] = true
		b.note(fmt.Sprintf("%s has dates that cannot be right, such as %s. Node %s takes those rows as its next ones.",
			s.name, r.Time.UTC().Format(time.DateTime), f.node.Self.GetNode()))
	}
	b.filling.rows++
	has, err := f.count(r, b.asked)
	if err != nil || f.skipping {
		return err
	}
	if b.pace != nil && !has {
		if err := b.pace.Wait(ctx); err != nil {
			return err
		}
	}
	b.filling.source, b.filling.line = s.name, line
	if p := b.add(f, f.layout.arrange(r), has); len(p.request.Rows.Values) >= partValues || b.filling.rows >= b.size {
		return b.flush()
	}
	return nil
}

// add puts the row that f has just counted into its part. If the node has that row, the
// part only repeats the mark, so that it is closed at the end.
func (b *batcher) add(f *feed, r intake.Reading, has bool) *part {
	p := f.part
	if p == nil || len(p.request.Rows.Columns) < len(r.Columns) {
		rows := &controlv1.Rows{Columns: r.Columns, Values: make([]float64, 0, f.lastSize)}
		// A live sensor with a wrong clock can repeat a date and its values, so a stream has no receipts.
		receipts := f.dated && !f.source.stream && !b.FromStart
		p = &part{feed: f, request: &controlv1.InjectRequest{Rows: rows, History: f.history, Dated: receipts, Source: f.markName, FirstRow: f.read.rows - 1}}
		f.part, b.filling.parts = p, append(b.filling.parts, p)
	}
	p.end, p.request.Digest = f.read, f.read.digest
	if rows := p.request.Rows; has {
		p.request.FirstRow = f.read.rows
	} else if rows.Values = append(rows.Values, r.Values...); f.timed {
		rows.Times = append(rows.Times, int64(r.Time))
	}
	return p
}

// flush waits until the sender has taken the batch, and so goes at the nodes' pace.
func (b *batcher) flush() error {
	full := b.filling
	b.filling = batch{}
	for _, p := range full.parts {
		p.feed.part, p.feed.lastSize = nil, len(p.request.Rows.Values)
	}
	return b.emit(full)
}

// open begins a feed at its first reading. It returns nil if the node is left out.
func (b *batcher) open(ctx context.Context, s *source, name string, first intake.Reading) (*feed, error) {
	node, err := b.directory.Pick(ctx, name, b.Only)
	if node == nil {
		return nil, err
	}
	f := &feed{source: s, node: node, layout: layout{node: node.Self}, history: !s.stream && b.pace == nil, noted: make(map[bool]bool)}
	if f.history && node.Self.GetPaused() {
		return nil, fmt.Errorf("node %s is paused, and would learn nothing: run netctl resume first", node.Self.GetNode())
	}
	// Rows of the present that have no date take the time of their arrival.
	f.timed = keepsHistory(node.Self) && (s.clock == input.Dated || f.history)
	if f.dated = f.timed && s.clock == input.Dated; f.dated {
		return f, nil
	}
	row := firstRow{node, mark{}.after(first, b.asked).digest}
	b.alike[row]++
	f.markName = fmt.Sprintf("inject/%016x/%d", row.digest, b.alike[row])
	reply, err := node.Progress(ctx, &controlv1.ProgressRequest{Source: f.markName})
	if err != nil {
		return nil, err
	}
	return f, f.begin(reply.GetProgress(), b.Job)
}
