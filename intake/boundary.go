package intake

import (
	"time"

	"kindred/learn"
)

// This file decides where one row ends and the next begins.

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

// noteOpener keeps track of the column that comes first when a row is in pieces.
func (j *Joiner) noteOpener() {
	switch {
	case j.latest == j.opened:
	case j.opener == j.usualOpener:
		j.lead = min(j.lead+1, 2*leadRows)
	case j.lead > 0:
		j.lead--
	default:
		j.usualOpener, j.lead = j.opener, 1
	}
}

// beginsNext reports whether some values cannot belong to the open row.
func (j *Joiner) beginsNext(values []float64, first int) bool {
	for i, v := range values {
		if j.columns[i].fresh && Present(v) {
			return true
		}
	}
	return first == j.usualOpener && j.byOrder()
}

// byOrder reports whether readings come so fast, and in so steady an order, that
// this says more than their times do.
func (j *Joiner) byOrder() bool { return j.lead >= leadRows && j.step() < orderStep && !j.resumed() }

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
// A step under the jitter says nothing of when a row ends.
func (j *Joiner) deadline() learn.Time {
	window := j.spec.window
	if step := j.step(); step > minWindow && !j.byOrder() && !j.resumed() {
		share := step / 2
		if j.lead > 0 && j.opener == j.usualOpener {
			share += step / 4
		} else if j.lead > 0 {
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
		if c := &j.columns[i]; j.lacks(c) {
			return true
		}
	}
	return false
}

// expired reports whether a reading of time t is too late for the open row, or too early.
func (j *Joiner) expired(t learn.Time) bool {
	return j.opened.Sub(t) > j.spec.window || t > j.deadline()
}
