package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/fleet"
	"kindred/internal/settings"
	"kindred/learn"
	"kindred/monitor"
	controlv1 "kindred/proto/kindred/control/v1"
	"kindred/transport"
)

const (
	// MaxProcesses is the most nodes that are run as processes. They then hold
	// some gigabytes of memory, and this process about 1,000 open files.
	MaxProcesses = 256
	// exitWithin is how long after its stream a dying process is seen to end.
	exitWithin = 2 * time.Second
)

// processes is the network that runs each node as a daemon in lockstep.
//
// In a round it waits for all the daemons at once. One that dies breaks its own
// stream at once, and one that freezes fails gRPC's keepalive well before its
// neighbours tire of waiting, so the first error is that of the node at fault.
type processes struct {
	run     *run
	daemons []*daemon
	running context.Context // its cause is the first failure
	fail    context.CancelCauseFunc
}

type daemon struct {
	*driver
	process *fleet.Node
	conn    *grpc.ClientConn
	control controlv1.ControlServiceClient
	stream  controlv1.ControlService_LockstepClient
	plan    *controlv1.Plan // until it has been sent
}

func (p *processes) start(ctx context.Context) error {
	p.running, p.fail = context.WithCancelCause(ctx)
	if n := len(p.run.drivers); n > MaxProcesses {
		return fmt.Errorf("%d nodes are over the limit of %d for --processes: leave it out, which gives the same numbers", n, MaxProcesses)
	}
	config, err := writeConfig(p.run.settings)
	defer os.Remove(config)
	if err != nil {
		return err
	}
	p.daemons = lists.Map(p.run.drivers, func(d *driver) *daemon { return &daemon{driver: d} })
	if err := eachOf(ctx, len(p.daemons), func(i int) error { return p.launch(p.daemons[i], config) }); err != nil {
		return err
	}
	addresses, graph := make(map[string]string), p.run.rec.graph
	for _, d := range p.daemons {
		addresses[d.Name] = d.process.Listen
		if d.plan = (&controlv1.Plan{Addresses: addresses, Explicit: graph.Explicit, Partial: !d.Whole}); graph.Explicit {
			d.plan.Neighbours = graph.Fixed(d.Name)
		}
	}
	return nil
}

// writeConfig returns the path of a temporary config file.
func writeConfig(parsed settings.Parsed) (string, error) {
	text, err := parsed.YAML()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "kindred-*.yaml")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	return file.Name(), errors.Join(err, file.Close())
}

func (p *processes) launch(d *daemon, config string) (err error) {
	if d.process, err = p.run.processes.Start(p.running, d.Name, "--config="+config, "--lockstep"); err != nil {
		return err
	}
	if d.conn, err = transport.Dial(d.process.Listen, nil); err != nil {
		return err
	}
	d.control = controlv1.NewControlServiceClient(d.conn)
	d.stream, err = d.control.Lockstep(p.running)
	return p.blame(d, err)
}

func (p *processes) stop() {
	p.fail(nil)
	p.run.processes.Kill()
	for _, d := range p.daemons {
		if d.conn != nil {
			d.conn.Close()
		}
	}
}

// blame explains the error of a call to a daemon, which may be nil.
func (p *processes) blame(d *daemon, err error) error {
	s := status.Convert(err)
	switch s.Code() {
	case codes.OK:
		return nil
	case codes.Aborted:
		return fault{fmt.Errorf("node %s: %s", d.Name, s.Message())}
	}
	const remedy = "run the replay again, or without --processes"
	select {
	case <-p.running.Done():
		return context.Cause(p.running)
	case <-d.process.Done():
		if err := d.process.Err(); err != nil {
			return fmt.Errorf("%w: %s", err, remedy)
		}
		return fmt.Errorf("node %s was told to stop: %s", d.Name, remedy)
	case <-time.After(exitWithin):
		return fmt.Errorf("node %s stopped answering (%s): %s", d.Name, s.Message(), remedy)
	}
}

func (p *processes) play(end learn.Time, last bool) error {
	var calls sync.WaitGroup
	for _, d := range p.daemons {
		calls.Go(func() {
			if err := p.playOne(d, end, last); err != nil {
				p.fail(err)
			}
		})
	}
	calls.Wait()
	return context.Cause(p.running)
}

func (p *processes) playOne(d *daemon, end learn.Time, last bool) error {
	request := &controlv1.LockstepRequest{Plan: d.plan, RoundTimes: []int64{int64(end + p.run.rec.offset)}, Last: last}
	for r := range d.readings(end) {
		request.Times, request.Values = append(request.Times, int64(r.Time)), append(request.Values, r.Values...)
	}
	request.RowsPerRound, d.plan = []uint32{uint32(len(request.Times))}, nil
	if err := d.stream.Send(request); err != nil && !errors.Is(err, io.EOF) { // Recv has the cause of an EOF
		return p.blame(d, err)
	}
	response, err := d.stream.Recv()
	for _, round := range response.GetRounds() {
		d.unpack(round)
	}
	return p.blame(d, err)
}

func (d *daemon) unpack(round *controlv1.Round) {
	s := d.run.settings
	for _, given := range round.GetPredictions() {
		column := slices.IndexFunc(s.Models, func(m learn.Model) bool { return m.Target == given.GetColumn() })
		if given.GetMonitored() {
			column = len(s.Models) + slices.Index(s.Monitor, given.GetColumn())
		}
		if given.GetNode() == given.GetSpeaker() {
			d.addEstimate(estimate{
				column: column, low: intake.OrNaN(given.Low), high: intake.OrNaN(given.High), reading: intake.OrNaN(given.Target),
				timed: timed{learn.Time(given.GetTime()), prediction{intake.OrNaN(given.Value), intake.OrNaN(given.Margin)}, given.GetSuspect()},
			})
		}
	}
	for _, e := range round.GetEvents() {
		d.addEvent(monitor.Event{
			Node: e.GetNode(), Column: e.GetColumn(), Kind: monitor.Kind(e.GetKind()), Size: e.GetSize(),
			Start: learn.Time(e.GetStart()), Raised: learn.Time(e.GetRaised()), End: learn.Time(e.GetEnd()),
		})
	}
	d.states = lists.Map(round.GetModels(), func(m *controlv1.RoundModel) state { return state{m.GetWeights(), m.GetLinked()} })
}

func (p *processes) standings(i int) (standings []Standing, _ error) {
	d := p.daemons[i]
	estimates, errEstimate := d.control.Estimate(p.running, &controlv1.EstimateRequest{})
	state, errStatus := d.control.Status(p.running, &controlv1.StatusRequest{})
	if err := cmp.Or(errEstimate, errStatus); err != nil {
		return nil, p.blame(d, err)
	}
	for m, e := range estimates.GetModels() {
		weights := make(map[string]float64)
		for _, w := range e.GetWeights() {
			weights[w.GetName()] = w.GetValue()
		}
		standings = append(standings, Standing{
			Linked: e.GetLinked(), Follows: e.GetFollows(), Weights: weights, Centres: int(e.GetCentres()),
			Unlike: e.GetUnlike(), Discounted: state.GetModels()[m].GetCounters().GetSpikes(),
		})
	}
	return standings, nil
}

func (p *processes) predict(i, m int, values []float64) ([]float64, error) {
	request := &controlv1.PredictRequest{Target: p.run.settings.Models[m].Target, Rows: &controlv1.Rows{Columns: p.run.rec.columns, Values: values}}
	response, err := p.daemons[i].control.Predict(p.running, request)
	return lists.Map(response.GetPredictions(), func(p *controlv1.Prediction) float64 { return intake.OrNaN(p.Value) }), p.blame(p.daemons[i], err)
}
