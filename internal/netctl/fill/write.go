package fill

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"kindred/intake"
	"kindred/internal/netctl/offline"
	"kindred/internal/netctl/output"
	"kindred/internal/table"
	"kindred/learn"
	"kindred/monitor"
)

// header returns the table's. An input column whose name is taken gains ".input".
func (f *Fleet) header() []string {
	own := []string{"time", "node"}
	for _, c := range f.columns {
		own = append(own, c+".value", c+".low", c+".high", c+".source", c+".flag")
	}
	raw := slices.Clone(f.rec.Columns)
	for i := range raw {
		for slices.Contains(own, raw[i]) || slices.Contains(raw[:i], raw[i]) {
			raw[i] += ".input"
		}
	}
	return slices.Insert(own, 2, raw...)
}

// writeTable writes the rows in order of time, and then of node.
func (f *Fleet) writeTable(ctx context.Context, out *table.Writer) error {
	bar := output.NewProgress(f.config.Progress, "writing", int64(f.grid.steps))
	defer bar.Close()
	out.Text(f.header()...)
	err := out.EndRow()
	next := make([]int, len(f.Nodes)) // each node's first reading that is not yet written
	for step := 0; step < f.grid.steps && err == nil; step++ {
		start := offline.TimeText(f.grid.time(step))
		for i, n := range f.Nodes {
			if step < n.first {
				continue
			}
			from := next[i]
			for next[i] < n.Len() && n.Times[next[i]] < f.grid.time(step+1) {
				next[i]++
			}
			out.Text(start, n.Name)
			for column := range f.rec.Columns {
				f.writeRaw(out, n, column, from, next[i])
			}
			for _, cells := range n.Cells {
				c := cells[step-n.first]
				out.Number(c.Value, c.Low, c.High)
				out.Text(string(c.Source), string(c.Flag))
			}
			err = cmp.Or(err, out.EndRow())
		}
		bar.Add(1)
		err = cmp.Or(err, ctx.Err())
	}
	return cmp.Or(err, out.Flush())
}

// writeRaw writes an input column's cell for some readings: the mean of their
// numbers, or else the last cell that is not empty.
func (f *Fleet) writeRaw(out *table.Writer, n *Node, column, from, to int) {
	var numbers []float64
	var last string
	for i := from; i < to; i++ {
		if v := n.Value(column, i); to-from > 1 && intake.Present(v) {
			numbers = append(numbers, v)
		}
		last = cmp.Or(n.Cell(column, i), last)
	}
	switch scale := f.config.Settings.Scales[f.rec.Columns[column]]; {
	case len(numbers) < 2 || scale == learn.Counter || slices.Min(numbers) == slices.Max(numbers):
		out.Text(last)
	case scale == learn.Angle:
		const radians = math.Pi / 180
		floats.Scale(radians, numbers)
		out.Number(math.Mod(stat.CircularMean(numbers, nil)/radians+360, 360))
	default:
		out.Number(stat.Mean(numbers, nil))
	}
}

func (f *Fleet) writeEvents(out *table.Writer) error {
	var events []monitor.Event
	for _, n := range f.Nodes {
		events = append(events, n.Events...)
	}
	out.Text("node", "column", "kind", "start", "raised", "end", "size")
	err := out.EndRow()
	for _, e := range offline.Events(events) {
		out.Text(e.Node, e.Column, string(e.Kind), e.Start, e.Raised, e.End)
		out.Number(intake.OrNaN(e.Size))
		err = cmp.Or(err, out.EndRow())
	}
	return cmp.Or(err, out.Flush())
}
