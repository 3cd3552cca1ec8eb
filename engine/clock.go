package engine

import (
	"time"

	"kindred/learn"
)

const (
	// maxAhead is how far a stamp may be ahead of the node's clock. A local time
	// with no zone is up to 14 hours ahead.
	maxAhead = 24 * time.Hour
	// undatedStep is the gap before the first of some readings that have no date.
	// It is the step of a table's row numbers.
	undatedStep = time.Second
	// maxJump bounds a change of the clock that counts as time passing.
	maxJump = 24 * time.Hour
	// wrongTimeMemory is for how long a reading's wrong time is reported.
	wrongTimeMemory = time.Hour
)

// A clock knows the driver's time, and gives each reading its place in history.
type clock struct {
	live    bool // the time is that of day, and not a replay's
	now     learn.Time
	elapsed time.Duration // since the start, whatever was done to the driver's clock

	arrival learn.Time // of the last reading that had no stamp
	undated learn.Time // the last stamp that was no date
	offset  learn.Time // from such stamps to their places

	wrong      learn.Time    // the last stamp that should have been a date
	wrongUntil time.Duration // when it is no longer reported

	unflushed bool // a reading has come since the last flush
	flushAt   learn.Time
}

func (c *clock) set(now learn.Time) {
	if step := now.Sub(c.now); 0 < step && step <= maxJump {
		c.elapsed += step
	}
	if now < c.now {
		c.flushAt = now
	}
	c.now = now
}

// ahead reports whether a time is too far in the future for a live node.
func (c *clock) ahead(t learn.Time) bool { return c.live && c.now.Dated() && t > c.now.Add(maxAhead) }

// Misdated reports whether t cannot be the date of a reading, so that [Engine.Take]
// would find that another place.
func (e *Engine) Misdated(t learn.Time) bool { return !t.Dated() || e.clock.ahead(t) }

// place returns the time under which a reading is stored, given that of the latest.
func (c *clock) place(t learn.Time, o Origin, latest learn.Time) learn.Time {
	if o.Unstamped {
		t = c.stamp()
	}
	future, set := c.ahead(t), c.live && c.now.Dated()
	if t.Dated() && !future {
		return t
	}
	if future || c.live && o.Live {
		c.wrong, c.wrongUntil = t, c.elapsed+wrongTimeMemory
	}
	switch {
	case set && o.Live:
		return c.stamp()
	case latest == learn.Earliest && !future:
		c.undated = t
		return t
	}
	placed := c.follow(t, max(latest, 0), future)
	if set && placed > c.now {
		placed = max(c.now, latest+1) // else live readings would seem late
	}
	return placed
}

// stamp returns the time of arrival, which is that of no other reading.
func (c *clock) stamp() learn.Time {
	if c.arrival++; c.arrival < c.now || c.arrival > c.now.Add(undatedStep) {
		c.arrival = c.now
	}
	return c.arrival
}

// follow places a stamp that is no date after the latest reading, and keeps its
// distance from the last such stamp if that was the latest.
func (c *clock) follow(t, latest learn.Time, future bool) learn.Time {
	previous := c.undated
	c.undated = t
	switch {
	case t == previous && !future:
		return latest + 1
	case t+c.offset <= latest || future != previous.Dated():
		c.offset = latest.Add(undatedStep) - t
	}
	return t + c.offset
}
