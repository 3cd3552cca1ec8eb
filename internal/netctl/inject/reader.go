package inject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"kindred/intake"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/route"
	"kindred/internal/table"
)

// previewRows show the order of nearly any file, in a few milliseconds.
const previewRows = 4096

// A reader parses tables, and gives their rows to a batcher.
type reader struct {
	*batcher
	needs   needs         // of the addressed node, for which the tables are read
	request input.Request // with no paths
}

func newReader(job Job, directory *route.Directory) *reader {
	n := needsOf(directory.Home.Self)
	request := input.Request{Options: job.Table, Home: directory.Home.Self.GetNode(), Targets: n.targets, Features: append(slices.Concat(n.features...), n.monitored...)}
	return &reader{batcher: newBatcher(job, directory, len(request.Want().Columns)), needs: n, request: request}
}

// read emits every row. The files with dates are read together, in the place of the
// first. Each other table is read by itself.
func (r *reader) read(ctx context.Context, emit func(batch) error) error {
	members, err := r.directory.Home.Members(ctx)
	if err != nil {
		return err
	}
	for _, m := range members {
		r.request.Members = append(r.request.Members, m.GetName())
	}
	var dated []string
	var steps []func() error
	for _, path := range r.Paths {
		switch clock, ordered := r.preview(path); {
		case clock == input.Untimed || ordered:
			steps = append(steps, func() error { return r.readInOrder(ctx, path) })
		case clock == input.Numbered && len(r.Table.Join) == 0:
			steps = append(steps, func() error { return r.readSorted(ctx, newSource(path, clock), path) })
		default:
			if dated = append(dated, path); len(dated) == 1 {
				steps = append(steps, func() error { return r.readSorted(ctx, newSource(nameAll(dated), clock), dated...) })
			}
		}
	}
	r.emit = emit
	for _, step := range steps {
		// The rows before a bad line are sent too.
		if err := cmp.Or(step(), r.flush()); err != nil {
			return err
		}
	}
	return nil
}

func nameAll(paths []string) string {
	if len(paths) > 3 {
		return fmt.Sprintf("%s and %d other files", paths[0], len(paths)-1)
	}
	return strings.Join(paths, ", ")
}

// want asks of a table for whatever it has of the node's columns.
func (r *reader) want() table.Want {
	want := r.request.Want()
	want.Optional, want.OneOfSeveral = want.Columns, false
	return want
}

// preview returns how a file tells the time, and whether it is the only one and begins
// with dates in order. A stream cannot be looked at or sorted, and so counts as untimed.
// Faults are left for the reading proper.
func (r *reader) preview(path string) (clock input.Clock, ordered bool) {
	if table.File(path, nil).Stream {
		return input.Untimed, false
	}
	t, err := input.Open(path, nil, table.Want{Columns: r.want().Columns, Optional: r.want().Columns, OneOfSeveral: true}, r.Table)
	if err != nil {
		return input.Untimed, false
	}
	defer t.Close()
	clock, order := input.ClockOf(t, &table.Row{Time: table.Time{Date: true}}), make(order)
	ordered = len(r.Paths) == 1 && len(r.Table.Join) == 0 && keepsHistory(r.directory.Home.Self)
	for i := 0; i == 0 || ordered && i < previewRows; i++ {
		row, err := t.Next()
		if err != nil {
			break
		}
		clock = input.ClockOf(t, row)
		ordered = ordered && clock == input.Dated && !t.IsLong() && order.holds(row)
	}
	return clock, ordered
}

// An order is the latest time of each node's rows.
type order map[string]table.Time

// holds reports whether a row is no earlier than its node's last.
func (o order) holds(row *table.Row) bool {
	last, begun := o[row.Node]
	o[row.Node] = row.Time
	return !begun || row.Time.Compare(last) >= 0
}

// readInOrder takes a table's rows as they come, so that the nodes learn while it
// is read. If a file turns out not to be in order of time, the rest of it is sorted.
func (r *reader) readInOrder(ctx context.Context, path string) error {
	want, stream := r.want(), table.File(path, nil).Stream
	want.TimeOptional = stream && len(r.Table.TimeColumns) == 0
	t, err := input.Open(path, r.Stdin, want, r.Table)
	if err != nil {
		return err
	}
	defer t.Close()
	timer, err := input.NewTimer(t, r.Table)
	if err != nil {
		return err
	}
	if err := r.checkColumns(t); err != nil && t.Settled() {
		return err
	}
	s, order := newSource(t.Name(), input.Untimed), make(order)
	s.stream, t.Waiting = stream, func() { _ = r.flush() } // it fails only once the run is over
	for {
		row, err := t.Next()
		if errors.Is(err, io.EOF) {
			return cmp.Or(r.checkColumns(t), s.checkComplete())
		} else if err != nil {
			return err
		}
		if len(s.feeds) == 0 && t.TimeFault() != nil {
			r.note(fmt.Sprintf("Each row takes the time of its arrival, for want of its own: %v.", t.TimeFault()))
		}
		if len(s.feeds) == 0 && t.ZoneNote() != "" {
			r.note(t.ZoneNote())
		}
		s.clock, s.sortable = input.ClockOf(t, row), !stream && t.HasTime()
		if s.sortable && !order.holds(row) {
			return r.readSorted(ctx, s, path)
		}
		if err := r.take(ctx, s, row.Node, intake.Reading{Time: timer.Time(row), Columns: row.Columns, Values: row.Values}, row.Line); err != nil {
			return err
		}
	}
}

func (r *reader) checkColumns(t *table.Reader) error {
	if absent := r.lacking(t.Has, t.HasTime()); len(absent) > 0 {
		return t.Absent(absent...)
	}
	return nil
}

// readSorted reads files whole, and takes all their nodes' readings in order of time.
func (r *reader) readSorted(ctx context.Context, s *source, paths ...string) error {
	request := r.request
	request.Paths, request.Require = paths, func(has func(string) bool) []string { return r.lacking(has, s.clock == input.Dated) }
	rec, err := input.Read(ctx, request)
	if err != nil && len(s.feeds) == 0 {
		return fmt.Errorf("%w; the input needs sorting by time, so none of it was sent", err)
	} else if err != nil {
		return err
	}
	for _, note := range rec.Notes {
		r.note(note)
	}
	s.clock, s.sortable = rec.Clock, false
	var reading intake.Reading
	for series, i := range rec.InOrder() {
		reading = series.Reading(i, reading.Values)
		if err := r.take(ctx, s, series.Name, reading, 0); err != nil {
			return err
		}
	}
	return s.checkComplete()
}

func (job Job) note(sentence string) { fmt.Fprint(job.Progress, output.Line("%s", sentence)) }
