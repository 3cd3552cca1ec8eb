package node

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/noded/store"
	"kindred/learn"
	statev1 "kindred/proto/kindred/state/v1"
)

const (
	// rowsPerCheck is how many rows of a batch are learned between looks at the waiting
	// queries and the round timer: under a millisecond of the slowest algorithm.
	rowsPerCheck = 16
	// maxSourceBytes is room for a host name and the longest path on Linux.
	maxSourceBytes = 4352
)

var errLockstep = status.Error(codes.FailedPrecondition, "the node is in lockstep and takes rows only from its replay")

// arrivals is what the actor remembers from one batch of readings to the next.
type arrivals struct {
	live             bool       // the last reading was of the present
	observed, placed learn.Time // the last time given to Observe, and where that went

	// Inject reports a learner's fault and the growth of the counts also when they
	// come between its calls, from the backlog that it left.
	fault   error
	backlog *engine.Counts // as of the call that left one
}

// Take stores readings and learns from them. It returns when SIGKILL can no longer
// lose them. A disk that fails is no error here, but one of the node's problems.
func (n *Node) Take(ctx context.Context, readings []intake.Reading, origin engine.Origin) error {
	return n.TakeMarked(ctx, readings, origin, "", nil)
}

// TakeMarked is Take for a source that must know, after a crash, which of its
// readings the node has. The mark is stored under key in one piece with them.
func (n *Node) TakeMarked(ctx context.Context, readings []intake.Reading, origin engine.Origin, key string, mark []byte) error {
	for _, r := range readings {
		if len(r.Values) != len(r.Columns) {
			return status.Errorf(codes.InvalidArgument, "a reading has %d values, not one for each of %s", len(r.Values), strings.Join(r.Columns, ", "))
		}
	}
	return n.journaled(ctx, func() error {
		n.arrivals.backlog = nil // the counts are no longer Inject's alone
		for i, r := range readings {
			n.take(i, r, origin)
		}
		if key != "" {
			n.store.SetMark(&statev1.Source{Name: strings.ToValidUTF8(key, "?"), Mark: slices.Clone(mark)})
		}
		return nil
	})
}

// Mark returns the last mark that was stored under key, or nil. One that the first
// release stored is its digest, in eight bytes, big-endian.
func (n *Node) Mark(ctx context.Context, key string) ([]byte, error) {
	return ask(ctx, n, func() ([]byte, error) {
		source := n.store.Mark(strings.ToValidUTF8(key, "?"))
		if released := source.GetProgress(); released != nil {
			return binary.BigEndian.AppendUint64(nil, released.GetDigest()), nil
		}
		return slices.Clone(source.GetMark()), nil
	})
}

// journaled runs f on the actor, and waits until the journal has what it stored.
func (n *Node) journaled(ctx context.Context, f func() error) error {
	if n.config.Lockstep {
		return errLockstep
	}
	write, err := ask(ctx, n, func() (*store.Write, error) {
		err := f()
		n.drain()
		n.markCounts()
		return n.store.Append(), err
	})
	_ = write.Wait() // the store logs and reports a failure
	return err
}

// take gives the engine reading i of a batch.
func (n *Node) take(i int, r intake.Reading, origin engine.Origin) intake.Change {
	r.Time, n.arrivals.live = bounded(r.Time), origin.Live
	change := n.engine.Take(r, origin)
	if i%rowsPerCheck == rowsPerCheck-1 {
		n.workload.step()
		n.drain()
		n.feed.notify()
		n.answer()
		n.catchUp()
	}
	return change
}

// bounded brings a client's time to where sums cannot overflow, and history's
// After can reach it.
func bounded(t learn.Time) learn.Time { return min(max(t, learn.Earliest+1), learn.Latest) }

// Observe takes in one whole record from a sensor, read at the given time. Its values
// are in the order of Columns, with NaN for those that are missing. Successive records
// of one time are all kept; to revise one, use Take.
func (n *Node) Observe(ctx context.Context, at time.Time, record []float64) error {
	if len(record) != len(n.columns) {
		return status.Errorf(codes.InvalidArgument, "a record has %d values, not one for each of %s", len(record), strings.Join(n.columns, ", "))
	}
	return n.journaled(ctx, func() error {
		a := &n.arrivals
		a.backlog = nil
		if t := learn.TimeOf(at); t == a.observed {
			a.placed++
		} else {
			a.observed, a.placed = t, t
		}
		n.take(0, intake.Reading{Time: a.placed, Columns: n.columns, Values: record}, engine.Origin{Live: true, Whole: true, Unstamped: at.IsZero()})
		return nil
	})
}

// Label takes in a reference value that has come late, for the first model. It is
// the target of the record observed nearest to the given time, if one is within the
// window.
func (n *Node) Label(ctx context.Context, at time.Time, target float64, window time.Duration) error {
	if len(n.models) == 0 {
		return status.Error(codes.FailedPrecondition, "the node has no model to take a label")
	}
	columns := n.models[0].Columns()
	return n.journaled(ctx, func() error {
		t := n.nearestRecord(learn.TimeOf(at), window, columns[1:])
		n.take(0, intake.Reading{Time: t, Columns: columns[:1], Values: []float64{target}}, engine.Origin{})
		n.engine.Flush()
		return nil
	})
}

// nearestRecord returns the time of the reading of some feature that is nearest to
// t, or t if none is within the window.
func (n *Node) nearestRecord(t learn.Time, window time.Duration, features []string) learn.Time {
	nearest, picker := t, intake.NewPicker(features)
	for r := range n.store.Readings().After(t.Add(-window) - 1) {
		distance := r.Time.Sub(t)
		if distance > window {
			break
		}
		if slices.ContainsFunc(picker.Pick(r), intake.Present) {
			nearest, window = r.Time, distance.Abs()-1
		}
	}
	return nearest
}
