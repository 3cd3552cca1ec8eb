package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/cli"
	"kindred/internal/lists"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/internal/settings"
	"kindred/learn"
)

// A recording is the input of a replay, surveyed and sorted into rounds.
type recording struct {
	Config
	input *input.Recording
	// settings are the chosen ones, and variants those to compare, with the ranges
	// that were read off the files.
	settings settings.Parsed
	variants []settings.Parsed
	models   []*engine.Model // of a node that has had no readings

	// columns are those of the readings that the nodes get, in an engine's order.
	columns []string
	sources []int // the index of each in a node's series
	targets []int // the index of each model's among them
	// offset is added to the times that the nodes get.
	offset learn.Time

	nodes   []*node // in name order
	names   []string
	leftOut []*node // those with no usable row
	graph   offline.Graph
	ends    []learn.Time // the last time of each round
}

// A node is one node's readings, and what each model finds in them.
type node struct {
	*input.Series
	rowTimes []learn.Time
	truths   []*truth // by model
	supply
}

// epoch is a date from which to count times that are plain numbers, if they must
// be identities: a late label finds its row only by its time.
const epoch = learn.Time(10_000 * 24 * time.Hour)

// record reads the files. The first of the settings are the chosen ones.
func record(ctx context.Context, c Config, all []settings.Parsed) (*recording, error) {
	in, err := c.Read(ctx, input.Request{TimeText: c.Trace != ""})
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = offline.WithRanges(all[i], in.Nodes)
	}
	if err != nil {
		return nil, err
	}
	prototype, _ := engine.New(all[0].Engine()) // WithRanges has tried that
	r := &recording{Config: c, input: in, settings: all[0], variants: all[1:], models: prototype.Models(), columns: prototype.Columns()}
	r.sources = lists.Map(r.columns, func(name string) int { return slices.Index(in.Columns, name) })
	r.targets = lists.Map(r.models, func(m *engine.Model) int { return slices.Index(r.columns, m.Target()) })
	first := slices.Min(lists.Map(in.Nodes, func(s *input.Series) learn.Time { return s.Times[0] }))
	if !first.Dated() && (c.Labels.Late > 0 || first < 0) {
		r.offset = epoch - min(first, 0)
	}
	if err := r.addNodes(ctx); err != nil {
		return nil, err
	}
	if err := r.supplyLabels(); err != nil {
		return nil, cli.Misuse(err)
	}
	r.ends = rounds(r.nodes)
	r.graph, err = c.Graph(in.Nodes, r.names)
	return r, err
}

// addNodes surveys the nodes, and leaves out those that have no usable row.
func (r *recording) addNodes(ctx context.Context) error {
	nodes := lists.Map(r.input.Nodes, func(s *input.Series) *node { return &node{Series: s, rowTimes: r.RowTimes(s)} })
	if err := eachOf(ctx, len(nodes), func(i int) error { return r.survey(ctx, nodes[i]) }); err != nil {
		return err
	}
	for _, n := range nodes {
		monitored := slices.ContainsFunc(r.settings.Monitor, func(name string) bool {
			return slices.ContainsFunc(n.Values[slices.Index(n.Columns, name)], intake.Present)
		})
		if monitored || slices.ContainsFunc(n.truths, func(t *truth) bool { return t.usable }) {
			r.nodes, r.names = append(r.nodes, n), append(r.names, n.Name)
		} else {
			r.leftOut = append(r.leftOut, n)
		}
	}
	const lacking = "no row has usable values for all of %s: check the columns' names, --missing and --range"
	for m, model := range r.models {
		if !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.truths[m].counts.Labelled+n.truths[m].counts.Stuck > 0 }) {
			return fmt.Errorf(lacking, strings.Join(model.Columns(), ", "))
		}
	}
	if len(r.nodes) == 0 {
		return fmt.Errorf(lacking, strings.Join(r.columns, ", "))
	}
	return nil
}

// reading returns a node's row as it is given to an engine. It reuses the memory of values.
func (r *recording) reading(n *node, row int, values []float64) intake.Reading {
	values = values[:0]
	for _, source := range r.sources {
		values = append(values, n.Value(source, row))
	}
	return intake.Reading{Time: n.Times[row] + r.offset, Columns: r.columns, Values: values}
}

// window returns how much earlier than the true row a node's may close, if its label
// is withheld.
func (r *recording) window(n *node) time.Duration {
	if n.Whole {
		return 0
	}
	return cmp.Or(r.settings.Timing.Window, intake.DefaultWindow)
}

// index returns the place of a node among those that take part.
func (r *recording) index(name string) int {
	i, _ := slices.BinarySearch(r.names, name)
	return i
}

// rowAt returns the node's last row that is no later than t, or else its first.
func (n *node) rowAt(t learn.Time) int {
	row, _ := slices.BinarySearch(n.Times, t+1)
	return max(row-1, 0)
}
