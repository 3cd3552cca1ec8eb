package intake

import (
	"math"
	"slices"

	"kindred/learn"
)

// A Joiner gathers readings into rows. A row opens with a reading, and closes when
// it has every column, when one of them comes again, or when the window has passed.
// Features that it lacks are then filled from recent readings. The target never is.
type Joiner struct {
	// StandIn, if not nil, may give an estimate and its margin in place of a feature's
	// reading v, which is NaN unless it is sound. Columns are numbered as in the spec.
	StandIn func(column int, t learn.Time, v float64) (value, margin float64, ok bool)

	spec    *Spec
	picker  *Picker
	columns []column // the target first

	open           bool
	opened, latest learn.Time // of the open row's first and last readings
	previous       learn.Time // of the row before
	opener         int        // the first column of the open row
	usualOpener    int        // the column that opens most rows of several readings
	lead           int        // by how many recent rows

	cells []cell    // scratch, by column
	x     []float64 // scratch
}

// NewJoiner returns a joiner that has seen nothing.
func NewJoiner(spec *Spec) *Joiner {
	j := &Joiner{spec: spec, picker: NewPicker(spec.Columns()), x: make([]float64, len(spec.features))}
	j.columns, j.cells = make([]column, len(spec.columns)), make([]cell, len(spec.columns))
	for i := range spec.columns {
		j.columns[i] = newColumn(&spec.columns[i])
	}
	return j
}

// Add takes in the next reading, and emits the rows that it closes. It does not allocate.
func (j *Joiner) Add(r Reading, emit func(Row)) { j.add(r.Time, j.pick(r), emit) }

// pick returns the model's values in the next reading.
func (j *Joiner) pick(r Reading) []float64 {
	values := j.picker.Pick(r)
	for i := range j.columns {
		if c := &j.columns[i]; c.scale == learn.Counter && Present(values[i]) {
			values[i] = c.increase(r.Time, values[i])
		}
	}
	return values
}

func (j *Joiner) add(t learn.Time, values []float64, emit func(Row)) {
	first := slices.IndexFunc(values, Present)
	if j.spec.Late() && !slices.ContainsFunc(values[1:], Present) {
		first = -1 // a late label is the sampler's business
	}
	if j.open && (j.beginsNext(values, first) || j.expired(t)) {
		j.Flush(emit)
	}
	if first < 0 && (j.open || !j.due(t)) {
		return // the reading is for other models
	}
	if !j.open {
		j.open, j.opened, j.opener = true, t, max(first, 0)
	}
	j.latest = t
	whole := true
	for i, v := range values {
		c := &j.columns[i]
		if !math.IsNaN(v) {
			c.add(t, v)
		}
		whole = whole && (c.fresh || i == 0 && j.spec.Late())
	}
	if whole || first < 0 {
		j.Flush(emit)
	}
}

// Open reports whether a row waits for more readings.
func (j *Joiner) Open() bool { return j.open }

// Flush closes the open row, if there is one.
func (j *Joiner) Flush(emit func(Row)) {
	if !j.open {
		return
	}
	target := &j.columns[0]
	labelled, fresh, unpaired := target.fresh, false, false
	j.cells[0] = missing
	if labelled {
		j.cells[0] = target.cell
	}
	for i := 1; i < len(j.columns); i++ {
		c := &j.columns[i]
		j.cells[i], fresh = c.cell, fresh || c.fresh
		if j.lacks(c) {
			j.cells[i] = missing
		}
		if labelled {
			unpaired = unpaired || !c.fresh && c.sensed && c.lost()
			c.notePairing(c.fresh)
		}
	}
	standIns := j.standIn()
	row := j.derive(j.latest)
	row.fresh, row.unpaired, row.StandIns = fresh, unpaired, standIns
	if labelled {
		target.notePairing(!fresh)
	} else if target.sensed && target.paired != 0 && target.age(j.latest) <= target.hold() {
		row.Recent = target.value
	}
	// A label between a table's rows is no row for lags to count.
	counts := fresh || target.sensed || len(j.columns) == 1 || j.due(j.latest)
	for i := range j.columns {
		if j.columns[i].fresh = false; counts {
			j.columns[i].push(j.cells[i])
		}
	}
	j.noteOpener()
	j.open, j.previous = false, j.latest
	emit(row)
}

// lacks reports whether a feature has no reading that serves the open row.
func (j *Joiner) lacks(c *column) bool {
	return !c.fresh && !c.holds(j.latest, distance(j.latest, j.previous))
}

// Persist implements [learn.Persister].
func (j *Joiner) Persist(s *learn.State) {
	for i := range j.columns {
		j.columns[i].persist(s)
	}
	s.Bool(&j.open)
	s.Time(&j.opened)
	s.Time(&j.latest)
	s.Time(&j.previous)
	s.Int(&j.opener, len(j.columns)-1)
	s.Int(&j.usualOpener, len(j.columns)-1)
	s.Int(&j.lead, 2*leadRows)
}
