package monitor

import (
	"math"
	"time"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

const (
	// maxValue bounds a reading, so that sums of cubes stay finite.
	maxValue = 1e90
	// maxBacklog is how many steps of a bulk load may wait for the neighbours'.
	maxBacklog = Window / 2
	// oldChange is how many steps back a change of readings makes it worth learning again.
	oldChange = Window / 8
)

// readings are a node's own, laid on the grid of steps.
type readings struct {
	own journal
	// flawed holds a reading of each step that had only unusable ones, with a mark if it was stuck.
	flawed series
	screen *screen.Column
	picker *intake.Picker
	meter  meter
	bin    bin
	last   learn.Time // of the latest reading
	spacer spacer
	pace   pace

	// live is set if the latest reading was of the present. It came lag after its
	// step began.
	live bool
	lag  time.Duration

	// The history has changed from outdated[0] to outdated[1], if those are in order.
	outdated [2]learn.Time

	inputs     []series
	inputBins  []bin
	prediction Prediction // the latest
}

func newReadings(c Config) readings {
	r := readings{
		screen: screen.NewColumn(c.Limits), picker: intake.NewPicker([]string{c.Column}),
		last: learn.Earliest, outdated: [2]learn.Time{learn.Latest, learn.Earliest}, prediction: Prediction{Time: learn.Earliest},
		bin: bin{Step: idle.through}, pace: idle,
	}
	if c.Inputs > 0 {
		r.inputs, r.inputBins = make([]series, c.Inputs), make([]bin, c.Inputs)
	}
	return r
}

// A bin averages the values of one step.
type bin struct {
	Step        int64
	Count, Mean float64
}

// add takes in a value, or NaN, and returns the step's mean, or NaN.
func (b *bin) add(step int64, v float64) float64 {
	if step != b.Step {
		*b = bin{Step: step}
	}
	if present(v) {
		b.Count++
		b.Mean += (v - b.Mean) / b.Count
	}
	if b.Count == 0 {
		return math.NaN()
	}
	return b.Mean
}

// Take notes a reading that has changed the history. live says that its source
// holds it to be of the present.
func (m *Monitor) Take(r intake.Reading, live bool) {
	v := m.picker.Pick(r)[0]
	switch {
	case !present(v):
		return
	case r.Time <= m.last:
		m.outdated = [2]learn.Time{min(m.outdated[0], r.Time), max(m.outdated[1], r.Time)}
		return
	}
	if m.last != learn.Earliest {
		m.spacer.add(r.Time.Sub(m.last))
	}
	if m.step == 0 {
		m.last = r.Time
		m.agreeOnStep()
		return
	}

	step := m.place(r.Time)
	if m.start(step); step > m.closed+maxBacklog {
		m.closeThrough(min(m.bin.Step, step-maxBacklog))
		if step > m.closed+maxBacklog {
			m.closed = step - 1 // too long a gap to fill
		}
	}
	if m.config.Interval > 0 && step <= m.closed && step > m.bin.Step {
		m.closed = max(step-1, m.closed-maxBacklog) // it was given up too soon
	}
	before := m.pace.through
	if m.put(step, r.Time, m.measure(&m.meter, r.Time, v)); m.pace.through > before {
		age := m.now.Sub(r.Time).Abs()
		m.live = m.config.Interval > 0 && (live && age < day || age < 2*m.step+lateRounds*m.config.Interval)
		m.lag = m.now.Sub(m.timeOf(m.pace.through))
	}
}

// A meter follows a counter.
type meter struct {
	total intake.Counter
	at    learn.Time
}

// measure returns a reading as it is or, of a counter, its increase to a step. That
// is NaN for the first, and after a reset.
func (m *Monitor) measure(c *meter, t learn.Time, v float64) float64 {
	if m.config.Scale != learn.Counter || m.step == 0 {
		return v
	}
	gap := t.Sub(c.at)
	c.at = t
	return c.total.Increase(v) * float64(m.step) / float64(max(gap, minGap))
}

// place returns the step of a new reading. A live board's timer may fire close to
// the steps' bounds, and its jitter must not leave some steps empty.
func (m *Monitor) place(t learn.Time) int64 {
	next, slack := m.bin.Step+1, m.step/8
	switch {
	case m.config.Interval == 0:
	case (t.Sub(m.last)-m.step).Abs() < 2*slack && m.timeOf(next).Sub(t) < slack && t.Sub(m.timeOf(next+1)) < slack:
		return next
	case !m.dense():
		t = t.Add(slack / 8) // it is meant for the step that is about to begin
	}
	return max(m.stepAt(t), m.bin.Step)
}

// dense reports whether a step usually has several readings.
func (m *Monitor) dense() bool { return m.spacer.spacing > 0 && 4*m.spacer.spacing < 3*m.step }

// put lays the newest reading in its step.
func (m *Monitor) put(step int64, t learn.Time, v float64) {
	m.store(&m.bin, step, t, v)
	m.screen.Add(v)
	if m.last = t; m.dense() {
		step-- // more readings will come
	}
	m.pace.advance(step, m.elapsed)
}

// store adds a reading to its step. A spike is kept, under doubt, if the step has
// nothing better: the companions may bear it out.
func (m *Monitor) store(b *bin, step int64, t learn.Time, v float64) {
	flaw := m.screen.Judge(v)
	switch {
	case math.Abs(v) > maxValue:
		flaw = screen.OutOfRange
	case m.angle() && flaw == screen.Spike:
		flaw = screen.Sound // 1° is far from 359° only as a number
	}
	sound := v
	if flaw != screen.Sound {
		sound = math.NaN()
	} else if m.angle() && b.Step == step && b.Count > 0 {
		sound = b.Mean + turnBetween(b.Mean, v)
	}
	_, marks := m.own.at(step)
	if step > m.closed {
		// The neighbours may use the reading before this node has judged it.
		marks = when(m.alarm.suspects(), doubted)
	}
	mean := b.add(step, sound)
	if !present(mean) {
		m.flawed.set(step, v, when(flaw == screen.Stuck, doubted))
		if flaw == screen.Spike && step > m.closed {
			mean, marks = v, doubted
		}
	} else if step < m.flawed.end() {
		m.flawed.set(step, math.NaN(), 0)
	}
	m.own.set(step, mean, marks|when(m.config.Unlearned != nil && m.config.Unlearned(t), unlearned))
}

func when(condition bool, m mark) mark {
	if condition {
		return m
	}
	return 0
}

// start makes a step the first, unless there has been one.
func (m *Monitor) start(step int64) {
	if !m.started {
		m.started, m.closed = true, step-1
	}
}

// history calls visit with the column's readings after a time, until it returns false.
func (m *Monitor) history(after learn.Time, visit func(t learn.Time, v float64) bool) {
	var c meter
	for r := range m.config.History.After(after) {
		if v := m.picker.Pick(r)[0]; present(v) {
			if v = m.measure(&c, r.Time, v); present(v) && !visit(r.Time, v) {
				return
			}
		}
	}
}

// reread takes in the readings that came out of order, if they are in the window.
func (m *Monitor) reread() {
	since, until := m.outdated[0], m.outdated[1]
	if m.outdated = [2]learn.Time{learn.Latest, learn.Earliest}; !m.started || since > until {
		return
	}
	first, last := max(m.stepAt(since), m.own.end()-Window), m.stepAt(until)
	if first > last {
		return
	}
	var b bin
	m.history(m.timeOf(first)-1, func(t learn.Time, v float64) bool {
		if m.stepAt(t) > last || t > m.last {
			return false
		}
		if m.store(&b, m.stepAt(t), t, v); b.Step == m.bin.Step {
			m.bin = b
		}
		return true
	})
	m.stale = m.stale || m.closed-first > oldChange || m.tracker == nil || m.tracker.Basis < oldChange
}

// clear forgets all that is laid on the grid of steps.
func (m *Monitor) clear() {
	for len(m.open) > 0 {
		m.end(m.open[0].Node, m.open[0].Kind, m.closed+1)
	}
	m.own.replace(series{})
	m.stale, m.successor = m.stale || m.successor != nil, nil
	clear(m.inputs)
	fresh := newReadings(m.config)
	m.flawed, m.bin, m.pace, m.last, m.live = fresh.flawed, fresh.bin, fresh.pace, fresh.last, false
	m.started, m.quiet, m.over, m.alarm, m.silence = false, math.MinInt64, idle, alarm{}, finding{}
	for _, p := range m.peers {
		p.Series, p.have, p.scored, p.pace, p.Tracker = series{}, 0, false, idle, nil
	}
}

// setStep lays the latest of the history on a new grid.
func (m *Monitor) setStep(step time.Duration) {
	live := m.live
	m.clear()
	m.step, m.tracker, m.screen = step, nil, screen.NewColumn(m.config.Limits)
	m.history(max(m.config.History.Latest().Add(-Window*step), learn.Earliest), func(t learn.Time, v float64) bool {
		m.put(m.place(t), t, v)
		return true
	})
	if m.last != learn.Earliest {
		m.start(m.pace.through + 1)
		m.live, m.lag = live, m.now.Sub(m.timeOf(m.pace.through))
	}
}

// A Prediction is what the node's own model of the column made of one row.
type Prediction struct {
	Time learn.Time
	// Value, Low and High serve for as long as the column has had no reading.
	Value, Low, High float64
	// Inputs are what helps to predict the column, first as a prediction, then as features.
	Inputs []float64
}

// Predicted gives the monitor one more input.
func (m *Monitor) Predicted(p Prediction) {
	if m.prediction, m.prediction.Inputs = p, nil; m.step == 0 || m.inputs == nil {
		return
	}
	step := m.stepAt(p.Time)
	if p.Time.Sub(m.last).Abs() < m.step/8 {
		step = m.bin.Step
	}
	for i, v := range p.Inputs {
		if math.Abs(v) <= maxValue {
			m.inputs[i].set(step, m.inputBins[i].add(step, v), 0)
		}
	}
}
