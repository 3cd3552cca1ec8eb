package replay

import (
	"cmp"
	"context"
	"slices"

	"kindred/engine"
	"kindred/internal/lists"
	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/output"
	"kindred/internal/settings"
	"kindred/learn"
)

// A run is one pass of the recording through the nodes, and what came of it.
type run struct {
	rec        *recording
	settings   settings.Parsed
	alone      bool // no node has a neighbour
	labelsStop bool
	ends       []learn.Time // of its rounds
	processes  *fleet.Fleet // nil for a simulation
	trace      *trace       // or nil

	stopped   error      // the fault that ended it early, if one did
	drivers   []*driver  // by node
	groupings []Grouping // by model; empty unless they are wanted
}

// A network is some nodes in lockstep, each with its driver.
type network interface {
	start(ctx context.Context) error
	// stop frees whatever start took, even if start failed.
	stop()
	// play plays the round that ends at a time.
	play(end learn.Time, last bool) error
	// After the last round, standings describes each model of node i, and predict
	// gives one model's estimates for some readings, whose values are end to end.
	standings(i int) ([]Standing, error)
	predict(i, model int, values []float64) ([]float64, error)
}

// A fault is a network's error that is the algorithm's doing: it diverged, or
// its dictionary is full.
type fault struct{ error }

// networks makes the drivers, and returns those of each network. Nodes that are alone
// have one each: one after another, they stay in the processor's cache.
func (r *run) networks() [][]*driver {
	r.drivers = lists.Map(r.rec.nodes, func(n *node) *driver {
		return &driver{node: n, run: r, standIns: make([]engine.Tally, len(r.settings.Monitor))}
	})
	if r.alone {
		return slices.Collect(slices.Chunk(r.drivers, 1))
	}
	return [][]*driver{r.drivers}
}

// play plays every round on one of the run's networks.
func (r *run) play(ctx context.Context, drivers []*driver, bar *output.Progress) (err error) {
	var net network = &simulation{run: r, drivers: drivers}
	if r.processes != nil {
		net = &processes{run: r}
	}
	defer net.stop()
	if err := net.start(ctx); err != nil {
		return err
	}
	for _, d := range drivers {
		d.estimates = lists.Map(d.truths, func(t *truth) []timed { return make([]timed, 0, len(t.rows)) })
	}
	for round, end := range r.ends {
		if err := cmp.Or(net.play(end, round == len(r.ends)-1), ctx.Err()); err != nil {
			return err
		}
		if err := r.trace.write(drivers); err != nil {
			return err
		}
		bar.Add(int64(len(drivers)))
	}
	for i, d := range drivers {
		if d.standings, err = net.standings(i); err != nil {
			return err
		}
		for m, t := range d.truths {
			match := max(r.rec.window(d.node), r.settings.Timing.Sensors[r.rec.models[m].Target()].Match)
			d.predictions, d.estimates[m] = append(d.predictions, t.pair(d.estimates[m], match)), nil
		}
	}
	for m := 0; m < len(r.groupings) && err == nil; m++ {
		r.groupings[m], err = r.findGroups(net, m)
	}
	return err
}

// standing returns how model m of node i stood at the end, if the run got there.
func (r *run) standing(i, m int) Standing {
	if r.stopped != nil {
		return Standing{}
	}
	return r.drivers[i].standings[m]
}
