package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"kindred/learn"
)

// A Contender is an algorithm as it is entered in a scenario.
type Contender struct {
	Algorithm learn.Algorithm
	Settings  map[string]string
	Links     Links
}

// Options says how to run a scenario.
type Options struct {
	Runs int
	Seed uint64
	// Inspect fills in all of each Result, and takes longer.
	Inspect bool
	// Done, if not nil, is called after each contender's run, from any goroutine.
	Done func()
}

// A Result is how one contender did: means over the nodes and the runs.
type Result struct {
	// Loss is the squared distance from the true weights after each round, the
	// network MSD of Kong et al.'s equation (22). Where there are no true
	// weights, or the learner has none, it is the squared difference between the
	// clean target and the prediction made before learning.
	Loss Curve

	// The rest are for each node, and need [Options.Inspect].
	Centres     Curve // the size of the dictionary
	Sent        Curve // numbers sent to all neighbours, not counting link flags
	Links       Curve // mutual links
	WrongLinks  Curve // links to another cluster
	MissedLinks Curve // neighbours of the same cluster that are not linked
}

func newResult(rounds int, inspect bool) Result {
	var r Result
	for i, c := range r.curves() {
		if i == 0 || inspect {
			*c = make(Curve, rounds)
		}
	}
	return r
}

func (r *Result) curves() []*Curve {
	return []*Curve{&r.Loss, &r.Centres, &r.Sent, &r.Links, &r.WrongLinks, &r.MissedLinks}
}

func (r *Result) add(weight float64, other Result) {
	theirs := other.curves()
	for i, c := range r.curves() {
		floats.AddScaled(*c, weight, *theirs[i])
	}
}

// Run returns each contender's result. In each run they all see the same data.
// It uses every core, and gives the same numbers on any number of them. It stops
// at the first error from a learner.
func (s Scenario) Run(ctx context.Context, o Options, contenders ...Contender) ([]Result, error) {
	if o.Runs < 1 || s.Rounds < 1 || len(s.Graph.Names) == 0 {
		return nil, errors.New("an experiment needs at least one run, one round and one node")
	}
	means := make([]Result, len(contenders))
	for i := range means {
		means[i] = newResult(s.Rounds, o.Inspect)
	}
	group, ctx := errgroup.WithContext(ctx)
	// A core whose run must wait its turn to be added can begin another.
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	// Floating-point sums depend on their order, so each run is added only after
	// the one before it.
	turn := make(chan struct{})
	close(turn)
	for run := 0; run < o.Runs && ctx.Err() == nil; run++ {
		mine, next := turn, make(chan struct{})
		turn = next
		group.Go(func() error {
			defer close(next)
			results, err := s.runOnce(ctx, o, run, contenders)
			<-mine
			for i, r := range results {
				means[i].add(1/float64(o.Runs)/float64(len(s.Graph.Names)), r)
			}
			return err
		})
	}
	stopped := context.Cause(ctx) // Wait cancels ctx in any case
	if err := cmp.Or(group.Wait(), stopped); err != nil {
		return nil, err
	}
	return means, nil
}

// runOnce returns each contender's sums over the nodes.
func (s Scenario) runOnce(ctx context.Context, o Options, run int, contenders []Contender) ([]Result, error) {
	data, results := s.Data(o.Seed, run), make([]Result, len(contenders))
	for i, c := range contenders {
		t := trial{scenario: s, contender: c, inspect: o.Inspect, Result: newResult(s.Rounds, o.Inspect)}
		if err := t.play(ctx, data, stream(o.Seed, run, channelStream)); err != nil {
			return nil, fmt.Errorf("%s on %s: %w", c.Algorithm.Name, s.Name, err)
		}
		results[i] = t.Result
		if o.Done != nil {
			o.Done()
		}
	}
	return results, nil
}
