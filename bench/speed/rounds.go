package speed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kindred/bench/report"
	"kindred/client"
	"kindred/internal/netctl/fleet"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	ringSize = 8
	// A turn takes about a quarter of a second.
	roundsPerTurn = 500
	roundTurns    = 31
)

// timeRounds compares nodes in lockstep with processes that only swap messages.
func timeRounds(ctx context.Context, l *lab) error {
	for _, c := range []struct {
		algorithm   string
		rate, bytes float64
	}{{"kong", 0.8, 200}, {"auto", 0.7, 6000}} {
		nodes, err := l.startRing(ctx, l.nodes, append(modelFlags(features), "--lockstep", "--algorithm="+c.algorithm)...)
		if err != nil {
			return err
		}
		status, err := client.Status(ctx, nodes.first.control)
		if err != nil {
			return err
		}
		size := float64(status.GetCounters().GetBytesSent()) / float64(status.GetCounters().GetMessagesSent())
		echoes, err := l.startRing(ctx, l.echoes, fmt.Sprint("--bytes=", int(size)))
		if err != nil {
			return err
		}
		seconds, err := race(roundTurns, nodes.turn, echoes.turn)
		if err != nil {
			return err
		}
		l.Add(
			report.Row{Figure: c.algorithm + ": lockstep rounds/s", Baseline: report.Baseline("bare echo", roundsPerTurn/seconds[1]), Measured: roundsPerTurn / seconds[0]},
			report.Row{Figure: c.algorithm + ": that rate ÷ the echo's", Measured: seconds[1] / seconds[0], Target: report.AtLeast(c.rate)},
			report.Row{Figure: c.algorithm + ": bytes a message", Measured: size, Target: report.AtMost(c.bytes)},
		)
		l.clear()
	}
	return nil
}

// A ring is processes in lockstep, each with the two before and the two after
// it for neighbours. All are of one kind, so every link has to be served.
type ring struct {
	first    station
	streams  []controlv1.ControlService_LockstepClient
	requests [][]*controlv1.LockstepRequest // for each turn to come, and each process
}

// startRing returns a ring that has had one turn, to open its streams.
func (l *lab) startRing(ctx context.Context, f *fleet.Fleet, flags ...string) (*ring, error) {
	r, addresses := &ring{}, make(map[string]string)
	name := func(i int) string { return fmt.Sprint("n", (i+ringSize)%ringSize) }
	for i := range ringSize {
		s, err := l.start(ctx, f, name(i), flags...)
		if err != nil {
			return nil, err
		}
		stream, err := s.control.Lockstep(ctx)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			r.first = s
		}
		addresses[s.Name], r.streams = s.Listen, append(r.streams, stream)
	}
	for i, stream := range r.streams {
		plan := &controlv1.Plan{Addresses: addresses, Explicit: true, Neighbours: []string{name(i - 2), name(i - 1), name(i + 1), name(i + 2)}}
		if err := stream.Send(&controlv1.LockstepRequest{Plan: plan}); err != nil {
			return nil, err
		}
	}
	sensor, oneEach := newReadings(features), slices.Repeat([]uint32{1}, roundsPerTurn)
	r.requests = make([][]*controlv1.LockstepRequest, roundTurns+1)
	for turn := range r.requests {
		times := make([]int64, roundsPerTurn)
		for round := range times {
			times[round] = int64(time.Duration(1+turn*roundsPerTurn+round) * time.Second)
		}
		for range ringSize {
			request := &controlv1.LockstepRequest{Values: sensor.appendRows(nil, 0, roundsPerTurn), RowsPerRound: oneEach, Times: times, RoundTimes: times}
			r.requests[turn] = append(r.requests[turn], request)
		}
	}
	return r, r.turn()
}

func (r *ring) turn() error {
	for i, stream := range r.streams {
		if err := stream.Send(r.requests[0][i]); err != nil {
			return err
		}
	}
	r.requests = r.requests[1:]
	for _, stream := range r.streams {
		if _, err := stream.Recv(); err != nil {
			return err
		}
	}
	return nil
}
