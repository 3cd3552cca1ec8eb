package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc"

	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// batchRows keeps a call short even on a slow board.
const batchRows = 1024

// A Reading is what a node's sensors said at one time.
type Reading struct {
	// Time is zero for the present. A reading with the time of a stored one
	// replaces that one's values, column by column.
	Time   time.Time
	Values map[string]float64
}

// Feed gives the node readings, and returns when they are stored and learned
// from. After an error it is safe to send those that have a time again.
func (n *Node) Feed(ctx context.Context, readings ...Reading) error {
	for len(readings) > 0 {
		// The rows of one call all have a time, or none has.
		size := 1
		for size < min(len(readings), batchRows) && readings[size].Time.IsZero() == readings[0].Time.IsZero() {
			size++
		}
		reply, err := n.Inject(ctx, &controlv1.InjectRequest{Rows: rowsOf(readings[:size]), Sync: size == len(readings)})
		switch {
		case err != nil:
			return err
		case reply.GetRefused() > 0:
			return fmt.Errorf("the node at %s has no room for a column of %d of the readings, and stored their other columns", n.Addr, reply.GetRefused())
		case reply.GetFault() != "":
			return fmt.Errorf("the node at %s says: %s", n.Addr, reply.GetFault())
		}
		readings = readings[size:]
	}
	return nil
}

// PredictAt returns a prediction from each of the node's models whose features
// are among the values. It teaches nothing.
func (n *Node) PredictAt(ctx context.Context, values map[string]float64) ([]*controlv1.Prediction, error) {
	reply, err := n.Predict(ctx, &controlv1.PredictRequest{Rows: rowsOf([]Reading{{Values: values}}), Explain: true})
	return reply.GetPredictions(), err
}

func rowsOf(readings []Reading) *controlv1.Rows {
	names := make(map[string]float64)
	for _, r := range readings {
		maps.Copy(names, r.Values)
	}
	rows := &controlv1.Rows{Columns: slices.Sorted(maps.Keys(names))}
	for _, r := range readings {
		for _, name := range rows.Columns {
			v, ok := r.Values[name]
			if !ok {
				v = math.NaN()
			}
			rows.Values = append(rows.Values, v)
		}
		if !r.Time.IsZero() {
			rows.Times = append(rows.Times, int64(learn.TimeOf(r.Time)))
		}
	}
	return rows
}

// Span is the time from since up to, and not including, until. A zero time leaves that end open.
func Span(since, until time.Time) *controlv1.Span {
	end := func(t time.Time) *int64 {
		if t.IsZero() {
			return nil
		}
		return new(int64(learn.TimeOf(t)))
	}
	return &controlv1.Span{Since: end(since), Until: end(until)}
}

// Readings yields the node's stored readings of a span, the earliest first. A nil
// span is all of time. An error ends the sequence.
func (n *Node) Readings(ctx context.Context, span *controlv1.Span) iter.Seq2[Reading, error] {
	return func(yield func(Reading, error) bool) {
		for reply, err := range receive(ctx, n, n.History, &controlv1.HistoryRequest{Span: span}) {
			rows := reply.GetRows()
			width := len(rows.GetColumns())
			if err == nil && len(rows.GetValues()) != width*len(rows.GetTimes()) {
				err = fmt.Errorf("the node at %s sent rows of the wrong size", n.Addr)
			}
			if err != nil {
				yield(Reading{}, err)
				return
			}
			for i, t := range rows.GetTimes() {
				r := Reading{learn.Time(t).UTC(), make(map[string]float64, width)}
				for j, v := range rows.Values[i*width:][:width] {
					if !math.IsNaN(v) {
						r.Values[rows.Columns[j]] = v
					}
				}
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}

// Follow yields the node's estimates and events as it makes them, after those that
// it remembers if recent is set. An error, such as the node's stopping, ends the sequence.
func (n *Node) Follow(ctx context.Context, recent bool) iter.Seq2[*controlv1.WatchResponse, error] {
	return receive(ctx, n, n.Watch, &controlv1.WatchRequest{Recent: recent})
}

// receive yields the replies of a streaming call.
func receive[Request, Reply any](ctx context.Context, n *Node,
	call func(context.Context, *Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Reply], error), request *Request,
) iter.Seq2[*Reply, error] {
	return func(yield func(*Reply, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stream, err := call(ctx, request)
		for err == nil {
			var reply *Reply
			if reply, err = stream.Recv(); errors.Is(err, io.EOF) || (err == nil && !yield(reply, nil)) {
				return
			}
			err = n.Explain(ctx, err)
		}
		yield(nil, err)
	}
}
