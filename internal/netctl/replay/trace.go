package replay

import (
	"math"
	"slices"
	"strings"

	"kindred/internal/lists"
	"kindred/internal/netctl/offline"
	"kindred/internal/table"
)

// A trace writes a row for each estimate that has a value.
type trace struct {
	*offline.Draft
	out *table.Writer
	rec *recording

	columns []string   // name the models, and then the monitored columns
	weights []string   // of all the models
	own     [][]string // by model, the names of its weights
}

func newTrace(rec *recording) (*trace, error) {
	file, err := offline.NewDraft(rec.Trace)
	if err != nil {
		return nil, err
	}
	t := &trace{Draft: file, out: table.NewWriter(file), rec: rec}
	for _, m := range rec.models {
		t.columns, t.own = append(t.columns, m.Target()), append(t.own, m.Description().WeightNames()[:len(m.Learner().Weights())])
	}
	for _, name := range rec.settings.Monitor {
		t.columns = append(t.columns, "monitor:"+name)
	}
	t.weights = lists.Distinct(slices.Concat(t.own...))

	if t.out.Text("time", "node"); len(t.columns) > 1 {
		t.out.Text("model")
	}
	t.out.Text("target", "prediction", "linked")
	for _, name := range t.weights {
		t.out.Text("w." + name)
	}
	t.out.Text("low", "high")
	_ = t.out.EndRow() // Flush repeats any error
	return t, nil
}

// write adds the estimates of the last round to t, which may be nil.
func (t *trace) write(drivers []*driver) error {
	if t == nil {
		return nil
	}
	for _, d := range drivers {
		for _, e := range d.untraced {
			t.writeRow(d, e)
		}
		d.untraced = d.untraced[:0]
	}
	return t.out.Flush()
}

func (t *trace) writeRow(d *driver, e estimate) {
	var now state
	var own []string
	if m := e.column; m < len(t.own) {
		now, own, e.reading = d.states[m], t.own[m], d.truths[m].label(e.time, t.rec.window(d.node))
	}
	if row := d.rowAt(e.time); d.Times[row] == e.time {
		t.out.Text(d.TimeText(row), d.Name)
	} else {
		t.out.Text(offline.TimeText(e.time), d.Name)
	}
	if len(t.columns) > 1 {
		t.out.Text(t.columns[e.column])
	}
	t.out.Number(e.reading, e.value)
	t.out.Text(strings.Join(now.linked, "|"))
	for _, name := range t.weights {
		if i := slices.Index(own, name); i >= 0 {
			t.out.Number(now.weights[i])
		} else {
			t.out.Number(math.NaN())
		}
	}
	t.out.Number(e.low, e.high)
	_ = t.out.EndRow() // Flush repeats any error
}
