package fill

import (
	"cmp"
	"context"
	"slices"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/internal/netctl/output"
	"kindred/learn"
	"kindred/monitor"
	"kindred/sim"
)

// A Fleet is the simulated nodes, and all that they have said.
type Fleet struct {
	Nodes []*Node // in the order of the recording

	config  Config
	rec     *input.Recording
	grid    grid
	columns []string // the targets, and then the other monitored columns
}

// A Node is one node's readings, and what has been made of them.
type Node struct {
	*input.Series
	Cells  [][]Cell // by filled column, and by step from the node's first
	Events []monitor.Event

	engine *engine.Engine
	first  int // step
	taken  int // readings
	values []float64
	// calibrations are by model. There is none for a target that is monitored, since a
	// monitor takes the node's model into account.
	calibrations []*calibration
}

// A Cell is what the table says of one column of one node in one step.
type Cell struct {
	Value, Low, High float64
	Source           monitor.Source
	Flag             monitor.Kind
}

// Play gives a recording to a fleet with a graph, which is nil for the default overlay.
// It uses none of the config's files.
func Play(ctx context.Context, c Config, rec *input.Recording, graph *overlay.Fleet) (*Fleet, error) {
	grid, errGrid := newGrid(c.Job, rec.Nodes)
	settings, err := offline.WithRanges(c.Settings, rec.Nodes)
	if err := cmp.Or(errGrid, err); err != nil {
		return nil, err
	}
	each := settings.Engine()
	each.Step, each.Hindsight = grid.step, !c.Causal
	network, err := sim.NewNetwork(sim.Config{Engine: each, Names: namesOf(rec), Fleet: graph})
	if err != nil {
		return nil, err
	}
	f := &Fleet{config: c, rec: rec, grid: grid}
	f.columns = lists.Distinct(slices.Concat(settings.Columns[:len(settings.Models)], settings.Monitor))
	for i, series := range rec.Nodes {
		f.Nodes = append(f.Nodes, f.newNode(series, network.Engine(i)))
	}
	return f, cmp.Or(f.play(ctx, network), ctx.Err())
}

func namesOf(rec *input.Recording) []string {
	return lists.Map(rec.Nodes, func(n *input.Series) string { return n.Name })
}

func (f *Fleet) newNode(series *input.Series, e *engine.Engine) *Node {
	n := &Node{Series: series, engine: e, first: f.grid.index(series.Times[0])}
	for range f.columns {
		n.Cells = append(n.Cells, slices.Repeat([]Cell{empty}, f.grid.steps-n.first))
	}
	n.calibrations = lists.Map(e.Models(), func(m *engine.Model) *calibration {
		if slices.Contains(f.config.Settings.Monitor, m.Target()) {
			return nil
		}
		return &calibration{model: m, revised: learn.Earliest, mark: learn.Earliest}
	})
	return n
}

// rounds returns the last step of each round. Models learn from each other round by
// round, and causal estimates may know nothing later, so those have a round for every
// step. Monitors in hindsight need that only until they have found their companions.
func (f *Fleet) rounds() (lasts []int) {
	const (
		// A search takes searchRounds for each node, and never under leastSearch.
		searchRounds, leastSearch = 6, 256
		// The others hear of a node's doubts a round late, so that is no longer than the
		// quickest alarm on a small fault.
		mostSteps = 8
	)
	search := max(searchRounds*len(f.Nodes), leastSearch)
	for step := 0; step < f.grid.steps; step++ {
		if !f.config.Causal && len(f.config.Settings.Models) == 0 {
			step = min(step+min(step/search, mostSteps-1), f.grid.steps-1)
		}
		lasts = append(lasts, step)
	}
	return lasts
}

// play gives the nodes their readings, round by round.
func (f *Fleet) play(ctx context.Context, network *sim.Network) error {
	lasts := f.rounds()
	bar := output.NewProgress(f.config.Progress, "filling", int64(len(lasts)))
	defer bar.Close()
	err := network.Play(sim.Script{
		Rounds: len(lasts),
		Time:   func(round int) learn.Time { return f.grid.time(lasts[round]) },
		Feed: func(i, round int) error {
			if f.feed(f.Nodes[i], lasts[round]); i > 0 {
				return nil
			}
			bar.Add(1)
			return ctx.Err()
		},
		Watch: func(i, round int) {
			if n := f.Nodes[i]; lasts[round] >= n.first {
				n.engine.Settle(f.grid.time(lasts[round]))
				f.drain(n)
			}
		},
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return network.Each(func(i int) error {
		f.conclude(f.Nodes[i])
		return nil
	})
}

// feed gives a node its readings up to the end of a step, with only the columns that it reads.
func (f *Fleet) feed(n *Node, step int) {
	columns := f.config.Settings.Columns // the first of the recording's
	for ; n.taken < n.Len() && n.Times[n.taken] < f.grid.time(step+1); n.taken++ {
		n.values = n.values[:0]
		for c := range columns {
			n.values = append(n.values, n.Value(c, n.taken))
		}
		n.engine.Take(intake.Reading{Time: n.Times[n.taken], Columns: columns, Values: n.values}, engine.Origin{Whole: n.Whole})
		offline.CatchUp(n.engine)
	}
	if step == f.grid.steps-1 {
		n.engine.Flush()
		offline.CatchUp(n.engine)
	}
}

// drain takes in what a node has given since it was last called.
func (f *Fleet) drain(n *Node) {
	for _, e := range n.engine.StandIns() {
		n.Cells[slices.Index(f.columns, e.Column)][f.grid.index(e.Time)-n.first] = Cell{e.Value, e.Low, e.High, e.Source, e.Flag}
	}
	for _, e := range n.engine.Estimates() {
		if c := n.calibrations[slices.Index(n.engine.Models(), e.Model)]; c != nil {
			c.add(e)
		}
	}
	n.Events = append(n.Events, n.engine.Events()...)
	for _, c := range n.calibrations {
		if c != nil && !f.config.Causal {
			c.lookBack()
		}
	}
}

// conclude completes a node's cells after the last step.
func (f *Fleet) conclude(n *Node) {
	n.engine.Conclude()
	f.drain(n)
	n.Events = offline.Latest(n.Events)
	for column, c := range n.calibrations {
		if c == nil {
			continue
		}
		if !f.config.Causal {
			c.conclude()
		}
		var monitored [][]Cell
		for _, name := range c.model.Columns()[1:] {
			if slices.Contains(f.config.Settings.Monitor, name) {
				monitored = append(monitored, n.Cells[slices.Index(f.columns, name)])
			}
		}
		c.fill(n.Cells[column], monitored, f.grid, n.first, f.config.Causal)
		for _, e := range n.Events {
			if e.Column == f.columns[column] {
				f.flag(n.Cells[column], n.first, e)
			}
		}
	}
}

// flag marks the cells in which an event is open: from when it was raised or, in
// hindsight, from when it began.
func (f *Fleet) flag(cells []Cell, first int, e monitor.Event) {
	from, to := f.grid.index(e.Raised), f.grid.steps
	if !f.config.Causal {
		from = f.grid.index(e.Start)
	}
	if !e.Open() {
		to = max(f.grid.index(e.End), f.grid.index(e.Raised)+1)
	}
	for step := max(from, first); step < min(to, f.grid.steps); step++ {
		cells[step-first].Flag = cmp.Or(cells[step-first].Flag, e.Kind)
	}
}
