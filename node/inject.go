package node

import (
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
	statev1 "kindred/proto/kindred/state/v1"
)

// Inject stores a batch of rows and learns from them.
func (n *Node) Inject(ctx context.Context, request *controlv1.InjectRequest) (*controlv1.InjectResponse, error) {
	if len(request.GetSource()) > maxSourceBytes {
		return nil, status.Errorf(codes.InvalidArgument, "the source's name is over the limit of %d bytes", maxSourceBytes)
	}
	rows, err := newBatch(request.GetRows())
	if err != nil {
		return nil, err
	}
	job := &injection{request: request, rows: rows, response: &controlv1.InjectResponse{}}
	for begun := false; err == nil && (!begun || job.taken < rows.count); begun = true {
		err = n.journaled(ctx, func() error { return n.inject(job) })
	}
	if err == nil && request.GetSync() {
		err = n.settle(ctx, func() { n.reportInjection(job) })
	}
	if err != nil {
		return nil, err
	}
	job.response.Saved = request.GetSync() && n.config.DataDir != ""
	return job.response, nil
}

// An injection is a call of Inject that is under way.
type injection struct {
	request  *controlv1.InjectRequest
	response *controlv1.InjectResponse
	rows     batch
	taken    int
	before   engine.Counts
}

// inject takes the next rows. Those that a mark counts must be stored in one piece
// with it. Others stop when the store is full, since each row of a reference may
// change another block of history.
func (n *Node) inject(job *injection) error {
	request, response := job.request, job.response
	source, first := request.GetSource(), request.GetFirstRow()
	if have := n.store.Mark(source).GetProgress().GetRows(); source != "" && first != 0 && first != have {
		return status.Errorf(codes.Aborted, "the node has %d rows of that source, not %d: resume from there", have, first)
	}
	switch a := &n.arrivals; {
	case job.taken > 0:
	case a.backlog != nil:
		job.before = *a.backlog
	default:
		job.before, a.fault = n.firstCounts(), nil
	}
	// Rows with times may come from a long table, and then need joining.
	untimed := job.rows.times == nil
	origin := engine.Origin{Live: !request.GetHistory(), Whole: untimed, Unstamped: untimed}
	counts := [...]*uint64{intake.Unchanged: &response.Unchanged, intake.Added: &response.Added, intake.Extended: &response.Extended, intake.Revised: &response.Revised}
	refused := n.store.Status().Refused
	for full := false; !full && job.taken < job.rows.count; job.taken++ {
		r, change := job.rows.reading(job.taken), intake.Unchanged
		if untimed || !request.GetDated() || !n.store.Received(r, n.engine.Misdated(r.Time)) {
			change = n.take(job.taken, r, origin)
		}
		*counts[change]++
		full = source == "" && n.store.Full()
	}
	response.Refused += n.store.Status().Refused - refused
	if source != "" {
		progress := &controlv1.Progress{Rows: first + uint64(job.rows.count), Digest: request.GetDigest(), Finished: request.GetFinished()}
		n.store.SetMark(&statev1.Source{Name: source, Progress: progress})
	}
	if n.drain(); job.taken == job.rows.count && !request.GetSync() {
		n.reportInjection(job)
	}
	return nil
}

func (n *Node) firstCounts() engine.Counts {
	if len(n.models) == 0 {
		return engine.Counts{}
	}
	return n.models[0].Counts()
}

func (n *Node) reportInjection(job *injection) {
	response, before, after, a := job.response, job.before, n.firstCounts(), &n.arrivals
	growth := func(after, before uint64) uint64 { return after - min(after, before) }
	response.Counters = &controlv1.Counters{
		Samples:    growth(after.Samples, before.Samples),
		Unlabelled: growth(after.Unlabelled, before.Unlabelled),
		Incomplete: growth(after.Incomplete, before.Incomplete),
		OutOfRange: growth(after.OutOfRange, before.OutOfRange),
		Stuck:      growth(after.Stuck, before.Stuck),
		Paused:     growth(after.Paused, before.Paused),
	}
	response.Models = lists.Map(n.models, modelStatus)
	if a.fault != nil {
		response.Fault = a.fault.Error()
	}
	a.fault, a.backlog = nil, nil
	if _, open := n.engine.Deadline(); open || n.engine.Busy() {
		a.backlog = &after
	}
}

// Progress says how much of a source the node has taken in.
func (n *Node) Progress(ctx context.Context, request *controlv1.ProgressRequest) (*controlv1.ProgressResponse, error) {
	return ask(ctx, n, func() (*controlv1.ProgressResponse, error) {
		return &controlv1.ProgressResponse{Progress: n.store.Mark(request.GetSource()).GetProgress()}, nil
	})
}

// A batch reads a client's rows.
type batch struct {
	count   int
	columns []string
	values  []float64
	times   []int64 // nil if the rows have none
}

func newBatch(rows *controlv1.Rows) (batch, error) {
	b := batch{columns: rows.GetColumns(), values: rows.GetValues()}
	if len(b.values) == 0 {
		return batch{}, nil
	}
	names := slices.Sorted(slices.Values(b.columns))
	for i, name := range names {
		if name == "" || i > 0 && name == names[i-1] {
			return b, status.Errorf(codes.InvalidArgument, "column %q is nameless or repeated", name)
		}
	}
	if len(names) == 0 || len(b.values)%len(names) != 0 {
		return b, status.Errorf(codes.InvalidArgument, "%d values do not make whole rows of %d columns", len(b.values), len(names))
	}
	b.count = len(b.values) / len(names)
	if times := rows.GetTimes(); len(times) == b.count {
		b.times = times
	} else if len(times) > 0 {
		return b, status.Errorf(codes.InvalidArgument, "there are %d times for %d rows", len(times), b.count)
	}
	return b, nil
}

func (b batch) reading(i int) intake.Reading {
	r := intake.Reading{Columns: b.columns, Values: b.values[i*len(b.columns):][:len(b.columns)]}
	if b.times != nil {
		r.Time = learn.Time(b.times[i])
	}
	return r
}
