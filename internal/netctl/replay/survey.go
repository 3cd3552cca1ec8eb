package replay

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kindred/engine"
	"kindred/intake"
	"kindred/intake/screen"
	"kindred/internal/netctl/offline"
	"kindred/learn"
)

// A recorder is a learner that keeps its samples and learns nothing.
type recorder struct {
	now     learn.Time
	samples []sample
	x       []float64
}

var recorders = learn.Algorithm{Name: "recorder", New: func(learn.Config) (learn.Learner, error) { return new(recorder), nil }}

func (r *recorder) Adapt(x []float64, y float64) error {
	r.samples, r.x = append(r.samples, sample{time: r.now, y: y}), append(r.x, x...)
	return nil
}

func (r *recorder) SetTime(t learn.Time)             { r.now = t }
func (*recorder) Predict([]float64) learn.Prediction { return learn.Point(0) }
func (*recorder) SetNeighbours([]string)             {}
func (*recorder) Share([]learn.Message)              {}
func (*recorder) Check(*learn.Message) error         { return nil }
func (*recorder) Combine([]*learn.Message) error     { return nil }
func (*recorder) Linked(int) bool                    { return false }
func (*recorder) Weights() []float64                 { return nil }
func (*recorder) Report() learn.Report               { return learn.Report{} }
func (*recorder) Persist(*learn.State)               {}

// survey finds a node's truths, by giving all its readings to an engine of recorders.
// That has only the user's ranges, and not those that were read off the files.
func (r *recording) survey(ctx context.Context, n *node) error {
	if len(r.models) == 0 {
		return nil
	}
	e, err := engine.New(withAlgorithm(r.Settings, recorders).Engine())
	if err != nil {
		return err
	}
	for range r.models {
		n.truths = append(n.truths, &truth{rows: make([]row, 0, n.Len())})
	}
	drain := func() {
		offline.CatchUp(e)
		for _, given := range e.Estimates() {
			t, complete := n.truths[slices.Index(e.Models(), given.Model)], !math.IsNaN(given.Value)
			t.rows = append(t.rows, row{given.Time - r.offset, given.Label, given.FlawedColumn, complete, given.Suspect(), given.LabelFlaw != screen.Sound})
			t.usable = t.usable || complete
		}
	}
	var reading intake.Reading
	for i := 0; i < n.Len() && ctx.Err() == nil; i++ {
		reading = r.reading(n, i, reading.Values)
		e.Take(reading, engine.Origin{Whole: n.Whole})
		drain()
	}
	e.Flush()
	drain()
	for m, model := range e.Models() {
		n.truths[m].collect(n, model, r.offset)
		n.truths[m].blame(n, model.Target())
	}
	return ctx.Err()
}

// collect takes the samples from a model whose learner is a recorder.
func (t *truth) collect(n *node, model *engine.Model, offset learn.Time) {
	learned, c := model.Learner().(*recorder), model.Counts()
	t.samples, t.x, t.period, t.spec = learned.samples, learned.x, model.Period(), model.Spec()
	t.counts = Counts{
		Rows: int(c.Rows()), Labelled: int(c.Samples), MissingTarget: int(c.Unlabelled), MissingFeature: int(c.Incomplete),
		OutOfRange: int(c.OutOfRange), Stuck: int(c.Stuck), Spikes: int(c.Spikes),
	}
	for j := range t.samples {
		s := &t.samples[j]
		s.time -= offset
		stamp := s.time
		switch t.period.Stamp {
		case intake.Start:
			stamp, _ = t.span(*s)
		case intake.End:
			_, stamp = t.span(*s)
		}
		s.row = n.labelAt(model.Target(), stamp)
	}
}

// labelAt returns the row of a node's last label up to a time. A label may come a
// little before the rest of its row.
func (n *node) labelAt(target string, t learn.Time) int {
	row, column := n.rowAt(t), slices.Index(n.Columns, target)
	for row > 0 && !intake.Present(n.Value(column, row)) {
		row--
	}
	return row
}

// blame counts the labels that gave no sample. The fault is the target's, unless
// the features were suspect: then it is that of the last column to look wrong.
func (t *truth) blame(n *node, target string) {
	if len(t.samples) == t.counts.Labelled && t.counts.Stuck+t.counts.OutOfRange == 0 {
		return
	}
	t.rejected = make(map[string]int)
	samples, suspect := t.samples, target
	for _, r := range t.rows {
		if suspect = cmp.Or(r.flawedColumn, suspect); math.IsNaN(r.label) {
			continue
		}
		row := n.labelAt(target, r.time)
		for len(samples) > 0 && samples[0].row < row {
			samples = samples[1:]
		}
		switch {
		case len(samples) > 0 && samples[0].row == row:
		case r.suspect && !r.labelFlawed:
			t.rejected[suspect]++
		case r.labelFlawed || r.complete && t.period.Stamp == intake.Instant: // a mean may only have lacked rows
			t.rejected[target]++
		}
	}
}
