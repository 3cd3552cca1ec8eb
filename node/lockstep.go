package node

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// lostAfter is how long the rounds of one request may take. It allows for hundreds of
// processes that open their streams on one busy machine.
const lostAfter = time.Minute

var errLost = errors.New("a round took too long")

// A replay is the state of a node in lockstep.
type replay struct {
	planned bool
	origin  engine.Origin
}

// Lockstep runs the rounds of a replay. Each waits for every neighbour's frame
// of that round, so the numbers are those of the simulator.
func (n *Node) Lockstep(stream controlv1.ControlService_LockstepServer) error {
	if !n.config.Lockstep {
		return status.Error(codes.FailedPrecondition, "the node runs live rounds: start it with --lockstep")
	}
	ctx := stream.Context()
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		response, err := ask(ctx, n, func() (*controlv1.LockstepResponse, error) {
			if request.GetPlan() != nil {
				if err := n.plan(request.GetPlan()); err != nil {
					return nil, err
				}
			}
			return n.play(ctx, request)
		})
		if err == nil && len(request.GetRowsPerRound()) > 0 {
			err = stream.Send(response)
		}
		if err != nil {
			return err
		}
	}
}

func (n *Node) plan(plan *controlv1.Plan) error {
	if n.replay.planned {
		return status.Error(codes.FailedPrecondition, "the node has had its replay: start a new one")
	}
	names := slices.Collect(maps.Keys(plan.GetAddresses()))
	var fleet *overlay.Fleet
	if plan.GetExplicit() {
		edges := make([]overlay.Edge, len(plan.GetNeighbours()))
		for i, name := range plan.GetNeighbours() {
			edges[i] = overlay.Edge{A: n.config.Name, B: name}
		}
		var err error
		if fleet, err = overlay.FromEdges(names, edges); err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
	} else {
		fleet = overlay.Default(names)
	}
	n.addresses = plan.GetAddresses()
	n.replay = replay{planned: true, origin: engine.Origin{Whole: !plan.GetPartial()}}
	n.engine.SetFleet(fleet)
	n.advance() // as in the simulator, the first rows already have neighbours
	return nil
}

func (n *Node) play(ctx context.Context, request *controlv1.LockstepRequest) (*controlv1.LockstepResponse, error) {
	var count uint64
	rounds := request.GetRowsPerRound()
	for _, rows := range rounds {
		count += uint64(rows)
	}
	rows, err := newBatch(&controlv1.Rows{Columns: n.columns, Values: request.GetValues(), Times: request.GetTimes()})
	times := request.GetRoundTimes()
	if err != nil || !n.replay.planned || count != uint64(rows.count) || len(rows.times) != rows.count || len(times) != len(rounds) {
		return nil, status.Errorf(codes.InvalidArgument, "send a plan first, and then a time for each round, and a time and %d values for each row", len(n.columns))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lostAfter, errLost)
	defer cancel()
	response, next := &controlv1.LockstepResponse{}, 0
	for i, count := range rounds {
		round, now, last := &controlv1.Round{}, bounded(learn.Time(times[i])), request.GetLast() && i == len(rounds)-1
		n.engine.Tick(now)
		for range count {
			r := rows.reading(next)
			r.Time, next = bounded(r.Time), next+1
			n.engine.Take(r, n.replay.origin)
			n.record(round)
		}
		if last {
			n.engine.Flush()
			n.record(round)
		}
		if err := n.exchange(ctx); err != nil {
			return nil, err
		}
		if last {
			n.engine.Settle(now)
		}
		n.record(round)
		for _, m := range n.models {
			round.Models = append(round.Models, &controlv1.RoundModel{Weights: slices.Clone(m.Learner().Weights()), Linked: m.AppendLinked(nil)})
		}
		response.Rounds = append(response.Rounds, round)
	}
	return response, nil
}

// record has the engine learn all that it can, and adds what it says to a round.
func (n *Node) record(round *controlv1.Round) {
	for n.engine.Work() {
	}
	for _, estimate := range n.engine.Estimates() {
		round.Predictions = append(round.Predictions, n.rowPrediction(estimate))
	}
	for _, standIn := range n.engine.StandIns() {
		round.Predictions = append(round.Predictions, n.standIn(standIn))
	}
	for _, event := range n.engine.Events() {
		round.Events = append(round.Events, n.event(event))
	}
}

// exchange ends one round in lockstep.
func (n *Node) exchange(ctx context.Context) error {
	n.advance()
	n.send(n.engine.Share())
	for _, name := range n.engine.Neighbours() {
		if err := n.await(ctx, name); err != nil {
			return err
		}
	}
	n.engine.Combine()
	if fault := n.engine.Fault(); fault != nil {
		return status.Error(codes.Aborted, fault.Error())
	}
	return nil
}

// await gives the engine a neighbour's frame for the current round.
func (n *Node) await(ctx context.Context, name string) error {
	for round, frames := n.engine.Traffic().Rounds, n.mesh.From(name); ; {
		select {
		case d := <-frames:
			if d.Frame.Round != round {
				continue // a repeat
			}
			if n.engine.Receive(d.From, &d.Frame); n.engine.Traffic().Refused > 0 {
				return status.Errorf(codes.Aborted, "%q sent an unusable message", name)
			}
			return nil
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), errLost) {
				return status.Errorf(codes.Unavailable, "lost the neighbour %q in round %d (%s)", name, round, n.whySilent(name))
			}
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}
