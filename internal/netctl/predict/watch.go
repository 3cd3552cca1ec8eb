package predict

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// retryEvery is how often a node that has gone is looked for.
const retryEvery = time.Second

// A Watch follows the predictions that a node makes as it takes rows in.
type Watch struct {
	Recent bool // begin with those that the node remembers
	Emit   func([]report.Prediction) error
	Notes  io.Writer // is told of gaps and events
}

// Follow runs until ctx ends or Emit fails. The node must be up at first, but
// may then restart.
func (w Watch) Follow(ctx context.Context, node *client.Node) error {
	self, err := client.Status(ctx, node)
	for err == nil {
		began := time.Now()
		err = w.stream(ctx, node, self)
		if failure, ok := errors.AsType[*client.Error](err); ok && failure.Kind != client.Refused {
			fmt.Fprint(w.Notes, output.Line("lost node %s; waiting for it to return", self.GetNode()))
			self, err = awaitReturn(ctx, node)
			// If it has restarted since, nothing that it remembers has been seen.
			w.Recent = self.GetUptimeSeconds() < time.Since(began).Seconds()
		}
	}
	return err
}

func (w Watch) stream(ctx context.Context, node *client.Node, self *controlv1.StatusResponse) error {
	for reply, err := range node.Follow(ctx, w.Recent) {
		if err != nil {
			return err
		}
		for _, e := range reply.GetEvents() {
			fmt.Fprint(w.Notes, output.Line("%v", report.NewEvent(e)))
		}
		if missed := reply.GetMissed(); missed > 0 {
			fmt.Fprint(w.Notes, output.Line("missed %s: they came faster than they were read", output.Count(missed, "prediction")))
		}
		predictions := lists.Map(reply.GetPredictions(), func(p *controlv1.Prediction) report.Prediction { return report.NewPrediction(self, p) })
		if err := w.Emit(predictions); err != nil {
			return err
		}
	}
	return &client.Error{Kind: client.Unreachable, Cause: "the node ended the stream"}
}

func awaitReturn(ctx context.Context, node *client.Node) (*controlv1.StatusResponse, error) {
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
		if self, err := client.Status(ctx, node); err == nil {
			return self, nil
		}
	}
}
