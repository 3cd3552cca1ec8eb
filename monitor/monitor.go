package monitor

import (
	"cmp"
	"math"
	"time"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

// A Config describes one column of one node.
type Config struct {
	Node, Column string
	Limits       screen.Limits
	// Scale is empty for plain numbers. Of a counter, the increase in a step is monitored.
	Scale learn.Scale
	// Step is the length of a step. If it is zero, the nodes agree on one.
	Step time.Duration
	// Interval is the time between a live node's rounds. Zero means lockstep, in
	// which the driver ends each step with [Monitor.Settle].
	Interval time.Duration
	// Hindsight holds each estimate back until later readings have improved it.
	Hindsight bool
	// Inputs is how many come with each [Prediction].
	Inputs int
	// History holds the node's readings, each before it is given to [Monitor.Take].
	History intake.History
	// Unlearned, if not nil, reports whether the reading of a time should teach nothing.
	Unlearned func(learn.Time) bool
}

// A Monitor watches one column of one node.
//
// In each round, call Share for each neighbour, Receive what has come, and Combine.
type Monitor struct {
	config  Config
	now     learn.Time
	elapsed time.Duration // in whole rounds, so that a node that stalls finds nobody dead
	step    time.Duration // zero while it is unknown

	readings
	neighbourhood
	choice

	started bool  // closed is set
	behind  bool  // see [Monitor.Behind]
	closed  int64 // the last step that has had its estimate
	quiet   int64 // the steps up to this one are from before a restart, and publish nothing
	// over follows the last step that is over. loadAt is when that began to move
	// after standing still, as it does when past readings are loaded.
	over   pace
	loadAt time.Duration

	tracker *tracker // nil until there is a reading
	alarm   alarm
	silence finding
	open    []Event

	latest    Estimate
	pending   []Estimate // for hindsight: those of the steps up to closed
	estimates []Estimate
	events    []Event
}

// New returns a monitor that has seen nothing.
func New(c Config) *Monitor {
	m := &Monitor{config: c, step: c.Step, quiet: math.MinInt64, over: idle}
	m.readings, m.scale = newReadings(c), scale{Unit: 1, Angle: m.angle()}
	m.latest = m.blank(c.Node, 0)
	return m
}

// Column returns the name of the column.
func (m *Monitor) Column() string { return m.config.Column }

// Changes returns a count that grows by about one with each of the node's readings.
func (m *Monitor) Changes() uint64 { return uint64(uint32(m.own.revision)) }

// Tick tells the monitor the time of day.
func (m *Monitor) Tick(now learn.Time) {
	setBack := m.live && m.step > 0 && m.now.Sub(now) > m.step
	if m.now = now; setBack {
		// The steps that are kept lie in the future. The law serves until there are new ones.
		if m.clear(); m.tracker != nil {
			m.tracker.Basis = min(m.tracker.Basis, 2*minRows)
		}
	}
}

// Combine ends a round, and with it every step that is complete.
func (m *Monitor) Combine() {
	m.elapsed, m.shared = m.elapsed+m.config.Interval, m.shared[:0]
	m.agreeOnStep()
	if m.reread(); !m.started {
		return
	}
	if m.config.Interval == 0 {
		m.closeThrough(max(m.bin.Step, m.stepAt(m.now)) - 1)
		m.scoreNewcomers()
		return
	}
	m.chooseDeadBoards()
	m.closeComplete()
	if m.scoreNewcomers(); m.arrived || m.stale || m.void {
		m.review() // the next step may be long in coming
	}
}

// Settle ends every step up to the one that holds t, with the readings that there are.
func (m *Monitor) Settle(t learn.Time) {
	if m.step > 0 {
		m.start(m.stepAt(t))
		m.closeThrough(m.stepAt(t))
	}
}

// Estimates returns those made since it was last called. They are valid until the
// next call to the monitor.
func (m *Monitor) Estimates() []Estimate { return drain(&m.estimates) }

// Events returns those raised or ended since it was last called, likewise.
func (m *Monitor) Events() []Event { return drain(&m.events) }

func drain[T any](queue *[]T) []T {
	all := *queue
	*queue = all[:0]
	return all
}

// StandIn returns the estimate for time t, from what has arrived so far.
func (m *Monitor) StandIn(t learn.Time) (value, margin float64, ok bool) {
	if m.tracker == nil || !m.started {
		return 0, 0, false
	}
	value, low, high := m.latest.Expected, m.latest.Low, m.latest.High
	if step := m.stepAt(t); step > m.closed {
		value, low, high = m.tracker.peek(step)
	} else if step < m.closed {
		return 0, 0, false
	}
	var e Estimate
	m.expect(&e, value, low, high)
	share := 1.0 // of a step, for which one reading stands
	if m.config.Scale == learn.Counter {
		share = float64(cmp.Or(m.spacer.spacing, m.step)) / float64(m.step)
	}
	return share * e.Expected, share * (e.High - e.Low) / 2, present(value)
}

// Awaits reports whether the step of time t needs a stand-in, and has yet to end.
func (m *Monitor) Awaits(t learn.Time) bool {
	if !m.started || m.stepAt(t) <= m.closed {
		return false
	}
	v, _ := m.own.at(m.stepAt(t))
	flawed, _ := m.flawed.at(m.stepAt(t))
	return !present(v) || present(flawed) || m.Stuck(v)
}

// Latest returns the node's last estimate of itself, and the length of its step.
func (m *Monitor) Latest() (Estimate, time.Duration) { return m.latest, m.step }

// Alarmed reports whether an event is open that says that the readings are wrong.
func (m *Monitor) Alarmed() bool { return m.alarm.Found.Kind != "" }

// Stuck reports whether v is the value at which the sensor is stuck.
func (m *Monitor) Stuck(v float64) bool { return m.alarm.Found.Kind == Stuck && v == m.alarm.RunValue }

func (m *Monitor) stepAt(t learn.Time) int64 {
	step := int64(t) / int64(m.step)
	if m.timeOf(step) > t {
		step--
	}
	return step
}

func (m *Monitor) timeOf(step int64) learn.Time { return learn.Time(step * int64(m.step)) }

// steps returns how many steps a duration holds, within bounds.
func (m *Monitor) steps(d time.Duration, least, most int64) int64 {
	return min(max(int64(d/m.step), least), most)
}

func (m *Monitor) angle() bool { return m.config.Scale == learn.Angle }
