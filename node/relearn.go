package node

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/internal/noded/store"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// startPatience is how long a start waits for relearning: long enough for years
	// of hourly labels on a Pi, and too short for a supervisor to give up.
	startPatience = 20 * time.Second
	// workSlice is how long the actor works on a backlog before it looks for calls.
	workSlice = time.Millisecond
	// progressInterval is the time between the log's lines about a relearning.
	progressInterval = 5 * time.Second
)

// relearning is what the actor knows of the engine's backlog.
type relearning struct {
	began    time.Time // zero if there is no backlog
	reported time.Time // when the log last had its progress; zero if it has not
	waiting  []func()  // to run when there is none
}

// work does a slice of the engine's backlog.
func (n *Node) work() {
	r, now := &n.relearning, time.Now()
	if r.began.IsZero() {
		r.began = now
	}
	for more := true; more; {
		more = n.engine.Work() && time.Since(now) < workSlice
	}
	if n.engine.Busy() && now.Sub(r.began) > progressInterval && now.Sub(r.reported) > progressInterval {
		r.reported = now
		n.log.Info("relearning from history", zap.String("done", fmt.Sprintf("%.0f%%", 100*n.progress().GetDone())))
	}
}

func (n *Node) relearnAtStart(ctx context.Context) {
	n.setClock()
	n.relearning.began = time.Now()
	for n.engine.Busy() && ctx.Err() == nil && time.Since(n.relearning.began) < startPatience {
		n.work()
	}
	n.noteSettled()
}

// noteSettled ends the wait for a backlog, if it is gone.
func (n *Node) noteSettled() {
	r := n.relearning
	if n.engine.Busy() {
		return
	}
	n.relearning = relearning{}
	if !r.reported.IsZero() {
		n.log.Info("the models are up to date with history", zap.Duration("took", time.Since(r.began).Round(time.Millisecond)))
	}
	for _, then := range r.waiting {
		then()
	}
}

// progress says how far the backlog has come, over all models, or is nil.
func (n *Node) progress() *controlv1.Relearning {
	if !n.engine.Busy() {
		return nil
	}
	history := n.store.Readings()
	first, last := history.First(), history.Latest()
	p := &controlv1.Relearning{Reached: int64(learn.Latest)}
	for _, m := range n.models {
		reached, busy := m.Relearning()
		if reached = max(reached, first); !busy || reached >= last {
			reached = last
		}
		p.Reached = min(p.Reached, int64(reached))
		p.Done += float64(max(reached-first, 0)) / float64(max(last-first, 1)) / float64(len(n.models))
	}
	return p
}

// settle waits until the models have learned all of history, runs then on the
// actor, and saves the state. A failure of the disk has the code DataLoss.
func (n *Node) settle(ctx context.Context, then func()) error {
	saving := make(chan *store.Write, 1)
	err := n.tell(ctx, func() {
		n.engine.Flush()
		n.relearning.waiting = append(n.relearning.waiting, func() { then(); saving <- n.save() })
	})
	if err != nil {
		return err
	}
	select {
	case write := <-saving:
		if err := write.Wait(); err != nil {
			return status.Errorf(codes.DataLoss, "it has taken effect, but is not on disk: %v", err)
		}
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	case <-n.stop:
		return errStopping
	}
}
