package node

import (
	"cmp"
	"context"
	"math"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/noded/series"
	"kindred/internal/noded/store"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// valuesPerResponse keeps a response of History within 128 KiB, and its reading to
// under a millisecond of the actor's time.
const valuesPerResponse = 15_000

// History streams the stored readings, the earliest first.
func (n *Node) History(request *controlv1.HistoryRequest, stream controlv1.ControlService_HistoryServer) error {
	ctx, history := stream.Context(), n.store.Readings()
	span, err := spanOf(request.GetSpan())
	if err != nil {
		return err
	}
	var columns []string
	if err := n.query(ctx, func() { columns, span.Until = history.Columns(), min(span.Until, history.Latest()) }); err != nil {
		return err
	}
	picker := intake.NewPicker(columns)
	for more := true; more; {
		rows := &controlv1.Rows{Columns: columns, Values: make([]float64, 0, valuesPerResponse)}
		err := n.query(ctx, func() {
			more = false
			for r := range history.After(span.Since - 1) {
				if more = len(rows.Values)+len(rows.Times) >= valuesPerResponse; more || r.Time > span.Until {
					break
				}
				rows.Times, rows.Values = append(rows.Times, int64(r.Time)), append(rows.Values, picker.Pick(r)...)
				span.Since = r.Time + 1
			}
		})
		if err == nil {
			err = stream.Send(&controlv1.HistoryResponse{Rows: rows})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Series sums up a stretch of history in equal buckets, for a chart.
func (n *Node) Series(ctx context.Context, request *controlv1.SeriesRequest) (*controlv1.SeriesResponse, error) {
	query, err := series.NewQuery(request, n.config.Name)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	for more := true; more; {
		if err := n.query(ctx, func() { more = query.Step(n.store.Readings(), n.store.StandIns(), n.models) }); err != nil {
			return nil, err
		}
	}
	return query.Response(), nil
}

// Unlearn makes a stretch of history teach nothing, or teach again.
func (n *Node) Unlearn(ctx context.Context, request *controlv1.UnlearnRequest) (*controlv1.UnlearnResponse, error) {
	span, err := spanOf(request.GetSpan())
	if err != nil {
		return nil, err
	}
	response := &controlv1.UnlearnResponse{Node: n.config.Name}
	err = n.journaled(ctx, func() error {
		if request.GetUndo() {
			n.engine.Relearn(span)
		} else {
			n.engine.Unlearn(span)
		}
		response.Readings, response.Unlearned = n.store.Readings().Count(span.Since, span.Until+1), n.unlearned()
		n.saves.due = true // relearning may take long
		return nil
	})
	if err == nil {
		err = n.settle(ctx, func() {})
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}

// Pause stops or resumes learning. The setting outlives a restart.
func (n *Node) Pause(ctx context.Context, request *controlv1.PauseRequest) (*controlv1.PauseResponse, error) {
	write, err := ask(ctx, n, func() (*store.Write, error) {
		n.engine.Pause(request.GetPaused())
		return n.save(), nil
	})
	if err != nil {
		return nil, err
	}
	_ = write.Wait() // a failure shows among the problems, and the pause holds
	return &controlv1.PauseResponse{Node: n.config.Name}, nil
}

// spanOf returns a client's span as the engine has it, with its end included.
func spanOf(s *controlv1.Span) (engine.Span, error) {
	s = cmp.Or(s, &controlv1.Span{})
	since, until := *cmp.Or(s.Since, new(int64(math.MinInt64))), *cmp.Or(s.Until, new(int64(math.MaxInt64)))
	if until <= since {
		return engine.Span{}, status.Error(codes.InvalidArgument, "the span does not end after its start")
	}
	return engine.Span{Since: bounded(learn.Time(since)), Until: bounded(learn.Time(until - 1))}, nil
}

func (n *Node) unlearned() (spans []*controlv1.Span) {
	for _, s := range n.engine.Unlearned() {
		span := &controlv1.Span{Until: new(int64(s.Until) + 1)}
		if s.Since > bounded(learn.Earliest) {
			span.Since = new(int64(s.Since))
		}
		spans = append(spans, span)
	}
	return spans
}

func (n *Node) historyStatus() *controlv1.HistoryStatus {
	history, kept := n.store.Readings(), n.store.Status()
	s := &controlv1.HistoryStatus{
		Columns: history.Columns(), Readings: kept.Readings, Bytes: uint64(kept.Bytes), LimitBytes: uint64(kept.Limit), Folder: n.config.DataDir,
	}
	if kept.Readings > 0 {
		s.First, s.Last = new(int64(history.First())), new(int64(history.Latest()))
	}
	return s
}
