package intake

import (
	"math"
	"slices"
	"time"

	"kindred/intake/screen"
	"kindred/learn"
)

const (
	// minWindow is about the jitter of messages through a broker.
	minWindow = 20 * time.Millisecond
	// orderStep is a few times the jitter on a busy board. Among readings that come
	// faster, times say little, and rows go by the order of the columns.
	orderStep = 200 * time.Millisecond
	// leadRows is how many more rows than the others a column must open to be
	// taken for the first of each.
	leadRows = 4
)

// A Row is the readings of one moment, as a model sees them.
type Row struct {
	Time learn.Time
	X    []float64   // the features; nil if one is missing, and valid until the next row
	Y    float64     // the label, not yet screened, or NaN
	Flaw screen.Flaw // the worst among the features

	// Recent is Y or, for a target that reports on a timer of its own, its last
	// reading until the next is overdue.
	Recent float64

	// StandIns are the columns for which an estimate stands in.
	StandIns []StandIn

	fresh    bool // some feature is a new reading
	unpaired bool // a message was lost, so a held feature does not belong with Y
}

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
	leader, led    int        // the column that opens most rows of several readings, and by how many recent ones

	cells   []cell    // scratch, by column
	x       []float64 // scratch
	margins []margin  // scratch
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

// noteOpener keeps track of the column that comes first when a row is in pieces.
func (j *Joiner) noteOpener() {
	switch {
	case j.latest == j.opened:
	case j.opener == j.leader:
		j.led = min(j.led+1, 2*leadRows)
	case j.led > 0:
		j.led--
	default:
		j.leader, j.led = j.opener, 1
	}
}

// beginsNext reports whether some values cannot belong to the open row.
func (j *Joiner) beginsNext(values []float64, first int) bool {
	for i, v := range values {
		if j.columns[i].fresh && Present(v) {
			return true
		}
	}
	return first == j.leader && j.byOrder()
}

// byOrder reports whether readings come so fast, and in so steady an order, that
// this says more than their times do.
func (j *Joiner) byOrder() bool { return j.led >= leadRows && j.step() < orderStep && !j.resumed() }

// resumed reports whether the open row is the first after a pause in the readings. Their
// pace and order then say nothing of it: a broker sends retained messages in any order.
func (j *Joiner) resumed() bool {
	const pauseSteps = 8
	return distance(j.opened, j.previous) > max(pauseSteps*j.step(), 2*minWindow)
}

// due reports whether a table should have had features at time t, so that a
// reading with none is a row all the same, and lags count it.
func (j *Joiner) due(t learn.Time) bool {
	c := &j.columns[len(j.columns)-1]
	return !c.sensed && c.age(t) >= c.times.shortest()
}

// step returns the usual time between readings of the fastest feature, or 0.
func (j *Joiner) step() (step time.Duration) {
	for i := 1; i < len(j.columns); i++ {
		if gap := j.columns[i].times.usual(); gap > 0 && (step == 0 || gap < step) {
			step = gap
		}
	}
	return step
}

// deadline returns the last time at which a reading can join the open row. Waiting
// for more than half a step would pair this row with the next one's readings. If one
// column is known to come first, the half is shifted in favour of the usual order, so
// that two readings which are evenly spaced are not paired now one way, now the other.
func (j *Joiner) deadline() learn.Time {
	window := j.spec.timing.Window
	if step := j.step(); step > 0 && !j.byOrder() && !j.resumed() {
		share := step / 2
		if j.led > 0 && j.opener == j.leader {
			share += step / 4
		} else if j.led > 0 {
			share -= step / 4
		}
		window = min(window, max(share, minWindow))
	}
	if j.early() {
		window = max(window, j.step()/4)
	}
	return j.opened.Add(window)
}

// early reports whether the open row has a table's label, and lacks a feature whose
// last reading is too old to serve. The next may be only moments away, since two
// loggers' clocks are seldom in step.
func (j *Joiner) early() bool {
	if target := &j.columns[0]; !target.fresh || target.sensed {
		return false
	}
	for i := 1; i < len(j.columns); i++ {
		if c := &j.columns[i]; !c.fresh && !c.holds(j.latest, distance(j.latest, j.previous)) {
			return true
		}
	}
	return false
}

func (j *Joiner) expired(t learn.Time) bool {
	return j.opened.Sub(t) > j.spec.timing.Window || t > j.deadline()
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
		if !c.fresh && !c.holds(j.latest, distance(j.latest, j.previous)) {
			j.cells[i] = missing
		}
		if labelled {
			unpaired = unpaired || !c.fresh && c.sensed && c.lost()
			c.notePairing(c.fresh)
		}
	}
	standIns := j.replace()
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

// Peek returns the row that r would make by itself, and changes nothing. It takes a
// counter's value for its increase.
func (j *Joiner) Peek(r Reading) Row {
	for i, v := range j.picker.Pick(r) {
		if j.cells[i] = missing; Present(v) {
			j.cells[i] = cell{v, j.columns[i].screen.Judge(v)}
		}
	}
	return j.derive(r.Time)
}

// Cell returns a column's part in the last row, by its place in [Spec.Columns].
func (j *Joiner) Cell(column int) (float64, screen.Flaw) {
	return j.cells[column].value, j.cells[column].flaw
}

// derive makes a row from j.cells and the past.
func (j *Joiner) derive(t learn.Time) Row {
	flaw := screen.Sound
	for i := range j.spec.features {
		f := &j.spec.features[i]
		value := 1.0
		for _, term := range f.terms {
			c := j.cells[term.column]
			if term.lag > 0 {
				c = j.columns[term.column].before(term.lag)
			}
			if term.wave != plain {
				c.value = term.wave.of(c.value)
			}
			value, flaw = value*c.value, max(flaw, c.flaw)
		}
		switch {
		case f.valid.Min <= value && value <= f.valid.Max:
		case math.Abs(value) <= learn.MaxMagnitude:
			flaw = max(flaw, screen.OutOfRange)
		default:
			flaw = screen.Missing // no prediction from it would be finite
		}
		j.x[i] = value
	}
	row := Row{Time: t, X: j.x, Y: math.NaN(), Flaw: flaw}
	if row.Flaw == screen.Missing {
		row.X = nil
	}
	if j.cells[0].flaw != screen.Missing {
		row.Y = j.cells[0].value
	}
	row.Recent = row.Y
	return row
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
	s.Int(&j.leader, len(j.columns)-1)
	s.Int(&j.led, 2*leadRows)
}
