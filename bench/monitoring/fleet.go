package monitoring

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"kindred/bench/report"
	"kindred/discovery/overlay"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/fill"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/internal/settings"
	"kindred/internal/table"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/monitor"
)

// A fleet is hourly readings, of which the first column is monitored.
type fleet struct {
	start   learn.Time
	columns []string
	nodes   [][][]float64 // by node, column and step; NaN for no reading
}

func (f fleet) steps() int { return len(f.nodes[0][0]) }

func (f fleet) time(step int) learn.Time { return f.start.Add(time.Duration(step) * time.Hour) }

func (f fleet) step(t learn.Time) int { return int(t.Sub(f.start) / time.Hour) }

func name(node int) string { return fmt.Sprintf("n%02d", node) }

// changed returns a copy in which change has been applied to each monitored value.
func (f fleet) changed(change func(node, step int, v float64) float64) fleet {
	f.nodes = slices.Clone(f.nodes)
	for k := range f.nodes {
		values := slices.Clone(f.nodes[k][0])
		for step, v := range values {
			values[step] = change(k, step, v)
		}
		f.nodes[k] = append([][]float64{values}, f.nodes[k][1:]...)
	}
	return f
}

// A source is some files under data/ in the shared folder.
type source struct {
	pattern string
	options table.Options
}

var (
	// Météo-France's RADOME stations in Brittany, hourly in January 2014, as
	// gathered by Girault (EUSIPCO 2015). Licence Ouverte.
	molene     = source{"molene/RADOMEH_*.txt", table.Options{NodeColumn: "numer_sta", TimeColumns: []string{"date"}, Missing: []string{"mq"}}}
	moleneGust = source{pattern: "tasks/molene-gust.csv"}
	// Song Chen, Beijing Multi-Site Air Quality, doi:10.24432/C5RK5G. CC BY 4.0.
	beijing = source{pattern: "tasks/beijing-pm25.csv"}
)

// load reads some columns. It leaves out nodes with under half of the best one's readings.
func (s source) load(ctx context.Context, columns ...string) (fleet, error) {
	shared, err := report.Shared()
	if err != nil {
		return fleet{}, err
	}
	pattern := filepath.Join(shared, "data", s.pattern)
	paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
	if len(paths) == 0 {
		return fleet{}, fmt.Errorf("no file matches %s: check KINDRED_SHARED", pattern)
	}
	recording, err := input.Read(ctx, input.Request{Paths: paths, Options: s.options, Features: columns})
	if err != nil {
		return fleet{}, err
	}
	f, last := fleet{start: learn.Latest, columns: columns}, learn.Earliest
	for _, node := range recording.Nodes {
		for i := range node.Times {
			if recording.Clock != input.Dated {
				node.Times[i] *= learn.Time(time.Hour / time.Second) // the numbers count hours
			}
			f.start, last = min(f.start, node.Times[i]), max(last, node.Times[i])
		}
	}
	most := 0
	for _, node := range recording.Nodes {
		values := make([][]float64, len(columns))
		for c := range values {
			values[c] = slices.Repeat([]float64{math.NaN()}, f.step(last)+1)
			for i, t := range node.Times {
				values[c][f.step(t)] = node.Value(c, i)
			}
		}
		f.nodes, most = append(f.nodes, values), max(most, count(values[0]))
	}
	f.nodes = slices.DeleteFunc(f.nodes, func(values [][]float64) bool { return 2*count(values[0]) <= most })
	return f, nil
}

func count(values []float64) (n int) {
	for _, v := range values {
		if intake.Present(v) {
			n++
		}
	}
	return n
}

// A trial says how a fleet is run.
type trial struct {
	model     bool // each node also has a model of the monitored column from the others
	hindsight bool
	graph     *overlay.Fleet // nil for the default
}

// run fills the fleet's first column.
func (f fleet) run(ctx context.Context, t trial) ([]*fill.Node, error) {
	s := settings.Settings{Monitor: f.columns[:1]}
	if t.model {
		s.Target, s.Features, s.Algorithm, s.Intercept = f.columns[0], f.columns[1:], auto.Algorithm.Name, true
	}
	parsed, err := s.Parse()
	if err != nil {
		return nil, err
	}
	rec, times := new(input.Recording), make([]learn.Time, f.steps())
	for step := range times {
		times[step] = f.time(step)
	}
	for k, values := range f.nodes {
		rec.Nodes = append(rec.Nodes, &input.Series{Name: name(k), Columns: f.columns, Times: times, Values: values, Whole: true})
	}
	filled, err := fill.Play(ctx, fill.Config{Job: offline.Job{Settings: parsed}, Causal: !t.hindsight}, rec, t.graph)
	if err != nil {
		return nil, err
	}
	return filled.Nodes, nil
}

// alarms returns each node's events but for silences, in the order in which they were raised.
func (f fleet) alarms(ctx context.Context) ([][]monitor.Event, error) {
	nodes, err := f.run(ctx, trial{})
	return lists.Map(nodes, func(n *fill.Node) []monitor.Event {
		return lists.Filter(n.Events, func(e monitor.Event) bool { return e.Kind != monitor.Silent })
	}), err
}
