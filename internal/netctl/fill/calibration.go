package fill

import (
	"cmp"
	"math"
	"slices"

	"kindred/engine"
	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
	"kindred/monitor"
)

// laterLabels is how many labels after a row, at the least, its second estimate
// waits for. They are enough for a model by themselves, and leave little time to drift.
const laterLabels = 100

// suspect is the flag of a step that has no sound label, and a feature that is flawed or
// has an alarm. It has an estimate only if the feature may be real.
const suspect monitor.Kind = "suspect"

var empty = Cell{Value: math.NaN(), Low: math.NaN(), High: math.NaN(), Source: monitor.Estimated}

// A calibration is one model's estimates for one node's rows.
//
// In hindsight each row is estimated again, by the model as it stood some labels
// later, and the two are averaged. So a gap in the labels is bridged from both ends,
// and the first rows get a model that has learned something.
type calibration struct {
	model *engine.Model
	rows  []row // in order of time

	revised learn.Time // rows up to this time have had their second estimate
	mark    learn.Time // the next to get it are those up to this time
	marked  uint64     // the model's count of samples then
}

// A row is an estimate, and the label that came with it. Unknown numbers are NaN.
type row struct {
	time             learn.Time
	value, low, high float64
	label            float64
	sound            bool        // the label is
	flaw             screen.Flaw // of the features; one that is worse than a spike leaves no estimate
	flawed           float64     // the reading that has it
	stoodIn          bool        // a feature was a monitor's estimate, which history does not hold
}

func rowOf(e engine.Estimate) row {
	r := row{e.Time, e.Value, e.Low, e.High, e.Label, e.LabelFlaw == screen.Sound && !math.IsNaN(e.Label), e.FeatureFlaw, e.FlawedValue, e.StoodIn != nil}
	if e.Uninformed || r.flaw > screen.Spike {
		r.value, r.low, r.high = math.NaN(), math.NaN(), math.NaN()
	}
	return r
}

// add takes in an estimate. One for a row that has had one replaces it.
func (c *calibration) add(e engine.Estimate) {
	if i, found := c.find(e.Time); found {
		c.rows[i] = rowOf(e)
	} else {
		c.rows = slices.Insert(c.rows, i, rowOf(e))
	}
}

func (c *calibration) find(t learn.Time) (int, bool) {
	return slices.BinarySearchFunc(c.rows, t, func(r row, t learn.Time) int { return cmp.Compare(r.time, t) })
}

// lookBack revises the rows up to the mark, once enough labels have followed it.
func (c *calibration) lookBack() {
	if samples := c.model.Counts().Samples; samples >= c.marked+laterLabels && len(c.rows) > 0 {
		c.revise(c.mark)
		c.mark, c.marked = c.rows[len(c.rows)-1].time, samples
	}
}

// conclude revises the rows that some label has followed, and those that came before
// the node had a model from anyone.
func (c *calibration) conclude() {
	until, _ := c.model.LastLabel()
	if i := slices.IndexFunc(c.rows, func(r row) bool { return !math.IsNaN(r.value) }); i > 0 {
		until = max(until, c.rows[i-1].time)
	} else if i < 0 {
		until = learn.Latest
	}
	c.revise(until)
}

// revise gives a second estimate to the rows up to a time that have had none.
func (c *calibration) revise(until learn.Time) {
	// Lags, holds and the judgement of stuck sensors need some rows to go by.
	const leadIn = 64
	from := learn.Earliest
	if i, _ := c.find(c.revised); i > leadIn {
		from = c.rows[i-leadIn].time
	}
	for e := range c.model.Recall(from) {
		if e.Time > until {
			break
		}
		if i, found := c.find(e.Time); found && e.Time > c.revised && c.rows[i].flaw <= screen.Spike {
			c.rows[i].blend(rowOf(e), c.model.Spec())
		}
	}
	c.revised = max(c.revised, until)
}

// blend averages in a later estimate, each weighted by the inverse square of its
// interval's width. The two share the row's noise, so the interval is averaged too.
func (r *row) blend(later row, spec *intake.Spec) {
	weight := 0.5
	switch width, laterWidth := r.high-r.low, later.high-later.low; {
	case math.IsNaN(later.value) || r.stoodIn || later.flaw > r.flaw:
		return
	case math.IsNaN(r.value) || math.IsNaN(width) && !math.IsNaN(laterWidth):
		r.value, r.low, r.high = later.value, later.low, later.high
		return
	case width+laterWidth > 0:
		weight = width * width / (width*width + laterWidth*laterWidth)
	}
	r.mix(later, weight, spec)
}

// mix moves r's estimate some of the way to another's.
func (r *row) mix(other row, weight float64, spec *intake.Spec) {
	value := spec.Limit(r.value + weight*(spec.Near(other.value, r.value)-r.value))
	r.low = value - (1-weight)*(r.value-r.low) - weight*(other.value-other.low)
	r.high = value + (1-weight)*(r.high-r.value) + weight*(other.high-other.value)
	r.value = value
}

// credible reports whether row i's features may be real. A rare event, such as smoke,
// lasts and varies. A spike comes alone, and an error code only repeats.
func (c *calibration) credible(i int, causal bool) bool {
	differs := func(j int) bool {
		return 0 <= j && j < len(c.rows) && math.Abs(c.rows[j].flawed-c.rows[i].flawed) > 0 // false for NaN
	}
	return c.rows[i].flaw == screen.Sound || differs(i-1) || !causal && differs(i+1)
}

// fill sets the cells of the steps from first on: to the mean of each step's sound
// labels, or else of its estimates. monitored holds the cells of the features that are
// monitored, which in hindsight know of a fault from its start.
func (c *calibration) fill(cells []Cell, monitored [][]Cell, g grid, first int, causal bool) {
	spec, period := c.model.Spec(), c.model.Period()
	estimates, labels, doubted := make([]mean, len(cells)), make([]mean, len(cells)), make([]bool, len(cells))
	for i, r := range c.rows {
		step := g.index(r.time) - first
		alarmed, stuck := alarmsIn(monitored, step)
		if c.credible(i, causal) && (r.stoodIn || !stuck) {
			estimates[step].add(r, spec)
		}
		doubted[step] = doubted[step] || r.flaw != screen.Sound || alarmed && !r.stoodIn
		switch {
		case math.IsNaN(r.label) || period.Stamp != intake.Instant && period.Length > g.step:
			continue // the mean over a longer time is no reading of this step
		case period.Stamp == intake.End:
			step = g.index(r.time-1) - first
		}
		if step >= 0 && r.sound {
			labels[step].add(row{value: r.label}, spec)
		} else if step >= 0 {
			cells[step].Source = monitor.Replaced
		}
	}
	for step := range cells {
		cell, e, label := &cells[step], estimates[step], labels[step]
		if e.count > 0 && (e.flaw == screen.Sound || label.count == 0) {
			cell.Value, cell.Low, cell.High = e.value, e.low, e.high
		}
		alarmed, _ := alarmsIn(monitored, step)
		switch {
		case label.count > 0:
			cell.Value, cell.Source = label.value, monitor.Measured
		case doubted[step] && (e.count == 0 || e.flaw != screen.Sound || alarmed):
			cell.Flag = suspect
		}
	}
}

// alarmsIn reports whether any of the columns has an event about its readings in a
// step, and whether one is stuck.
func alarmsIn(columns [][]Cell, step int) (alarmed, stuck bool) {
	for _, cells := range columns {
		flag := cells[step].Flag
		alarmed, stuck = alarmed || flag != "" && flag != monitor.Silent, stuck || flag == monitor.Stuck
	}
	return alarmed, stuck
}

// A mean is that of some rows' estimates. Suspect ones count only if there are no others.
type mean struct {
	row
	count float64
}

func (m *mean) add(r row, spec *intake.Spec) {
	switch {
	case math.IsNaN(r.value):
	case m.count == 0 || r.flaw < m.flaw:
		*m = mean{r, 1}
	case r.flaw == m.flaw:
		m.count++
		m.mix(r, 1/m.count, spec)
	}
}
