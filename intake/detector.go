package intake

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"kindred/intake/screen"
	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// blockFreedom is how many more labels than weights a block has. An outlier
	// spoils all three fits of its block alike, and so costs only that block.
	blockFreedom = 8
	// switchDeviance is the lead, in twice the log likelihood, that changes the
	// finding: odds of 20,000 to 1, which leaves room for errors that come in runs.
	switchDeviance = 20
	// maxDeviance bounds a lead, so that a change of reference can be followed.
	maxDeviance = 10 * switchDeviance
	// exactShare of the labels' variance is rounding, and no evidence.
	exactShare = 1e-9
)

// A detector finds out what labels stand for, where they come at a regular period
// that is longer than the rows'. It fits blocks of labels by least squares in three
// ways: to the features of their moments, and to the means over the periods that
// they start and that they end. The likelihoods of the fits decide.
type detector struct {
	given Period // by the user
	found Period

	labels spacing
	sum    []float64 // of the rows since the last label
	rows   float64

	// pending holds the last label's features under each stamp, and then its value.
	// That of Start is known only at the next label.
	pending [End + 1][]float64
	ready   bool // it has those of Instant and End

	blocks   [End + 1]moments.Moments
	deviance [End + 1]float64 // behind the best
}

func newDetector(spec *Spec) detector {
	features := len(spec.features)
	d := detector{given: spec.period, found: spec.Period(), sum: make([]float64, features)}
	for stamp := range d.blocks {
		d.pending[stamp], d.blocks[stamp] = make([]float64, features+1), moments.New(features+1)
	}
	return d
}

func (d *detector) row(x []float64) {
	d.rows++
	floats.Add(d.sum, x)
}

// label takes a label and the row of its moment. rows says how often they come.
func (d *detector) label(l label, r Row, rows *Joiner) {
	gap := distance(l.time, d.labels.last)
	d.labels.add(l.time)
	if d.holdsToGiven() && d.given.Stamp == Instant && d.labels.several(d.given.Length) {
		d.found = Period{} // such means would overlap, so the user has meant only the monitors' step
	}
	var length time.Duration
	if d.holdsToGiven() {
		length = d.given.Length
	}
	regular := d.rows >= 2
	if regular {
		length = cmp.Or(length, d.labels.usual())
		regular = validPeriod(length) && near(gap, length) && d.labels.regular(length) && enough(d.rows, length, rows.step())
	}
	if regular {
		floats.Scale(1/d.rows, d.sum)
		if d.ready {
			copy(d.pending[Start], d.sum)
			d.observe(length)
		}
		copy(d.pending[End], d.sum)
	}
	if d.ready = regular && r.Flaw == screen.Sound; d.ready {
		copy(d.pending[Instant], r.X)
		for _, row := range d.pending {
			row[len(row)-1] = l.value
		}
	}
	d.rows = 0
	clear(d.sum)
}

// holdsToGiven reports whether labels are taken for means over a length that the user gave.
func (d *detector) holdsToGiven() bool { return d.given.Length > 0 && d.found.Length == d.given.Length }

// observe adds the pending label to the blocks.
func (d *detector) observe(length time.Duration) {
	if d.given.Stamp != Instant {
		d.find(Period{length, d.given.Stamp})
		return
	}
	for stamp, block := range d.blocks {
		block.Add(d.pending[stamp], 1)
	}
	width := len(d.sum) + 1
	if d.blocks[Instant].Count() < float64(width+blockFreedom) {
		return
	}
	solver, model := moments.NewSolver(width, true), make([]float64, width)
	floor := exactShare*d.blocks[Instant].Variance(width-1) + math.SmallestNonzeroFloat64
	var deviance [End + 1]float64
	sound := true
	for stamp, block := range d.blocks {
		sound = solver.Fit(model, block, 0) && sound
		deviance[stamp] = d.deviance[stamp] + blockFreedom*math.Log(max(block.MeanSquare(model), floor))
		block.Reset()
	}
	if sound && Present(floats.Sum(deviance[:])) {
		d.decide(deviance, length)
	}
}

func (d *detector) decide(deviance [End + 1]float64, length time.Duration) {
	if d.holdsToGiven() {
		deviance[Instant] = math.Inf(1) // the user says that labels are means
	}
	least := slices.Min(deviance[:])
	for stamp := range deviance {
		d.deviance[stamp] = min(deviance[stamp]-least, maxDeviance)
	}
	stamp := d.found.Stamp
	if d.deviance[stamp] > switchDeviance {
		stamp = Stamp(floats.MinIdx(deviance[:]))
	}
	d.find(Period{length, stamp})
}

// find records a finding, unless it differs from the last only by jitter or by a
// longer period, as lost labels would give.
func (d *detector) find(p Period) {
	switch {
	case p.Stamp == Instant:
		d.found = Period{}
	case p.Stamp != d.found.Stamp || p.Length < d.found.Length && !near(p.Length, d.found.Length):
		d.found = p
	}
}

func (d *detector) persist(s *learn.State) {
	persistDuration(s, &d.found.Length)
	persistSmall(s, &d.found.Stamp, End)
	d.labels.persist(s)
	s.Floats(d.sum)
	s.Float(&d.rows)
	s.Bool(&d.ready)
	for stamp := range d.blocks {
		s.Floats(d.pending[stamp])
		s.Floats(d.blocks[stamp].Numbers())
	}
	s.Floats(d.deviance[:])
}
