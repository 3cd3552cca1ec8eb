package intake

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"kindred/intake/screen"
	"kindred/learn"
)

// Unless its sensor sets a hold, a reading stands in for a newer one until a few
// of the sensor's usual gaps have passed.
const (
	holdGaps = 3 // so one or two lost messages do no harm
	// gapMemory is how much of the longest recent gap outlasts each reading.
	gapMemory = 0.99
	minHold   = 10 * time.Second // rides out a reconnect
	maxHold   = 3 * time.Hour    // battery sensors report hourly at worst
	firstHold = 15 * time.Minute // while no gap is known
)

// A LongestGap is that between a sensor's recent readings, or 0 while none is known.
type LongestGap time.Duration

// Add takes in the time from one reading to the next.
func (g *LongestGap) Add(gap time.Duration) {
	*g = max(LongestGap(min(gap, maxHold)), LongestGap(gapMemory*float64(*g)), 1)
}

// Hold returns for how long after a reading the next is not yet overdue.
func (g LongestGap) Hold() time.Duration {
	if g == 0 {
		return firstHold
	}
	return min(max(holdGaps*time.Duration(g), minHold), maxHold)
}

// pairingMask selects the four latest labelled rows in column.paired.
const pairingMask = 0b1111

// A cell is one reading, judged. The value of a missing one is 0.
type cell struct {
	value float64
	flaw  screen.Flaw
}

var missing = cell{flaw: screen.Missing}

func (c *cell) persist(s *learn.State) {
	s.Float(&c.value)
	c.flaw.Persist(s)
}

// A column is one raw input and its recent past.
type column struct {
	*columnSpec
	screen screen.Column
	total  Counter
	totals spacing // of a counter's readings, also those that gave no increase

	cell         // the latest reading
	fresh   bool // it belongs to the open row
	times   spacing
	longest LongestGap
	// paired has a bit for each recent labelled row. For a feature, it is set if the
	// row had a reading of its own. For the target, it is set if the row had none.
	paired uint8

	past   []cell // a ring as long as the column's greatest lag
	oldest int
}

func newColumn(spec *columnSpec) column {
	return column{columnSpec: spec, screen: *screen.NewColumn(spec.limits), cell: missing, past: slices.Repeat([]cell{missing}, spec.lags)}
}

// increase turns a counter's total into what one row adds to it. That is NaN after
// lost readings, whose share cannot be told from this one's.
func (c *column) increase(t learn.Time, total float64) float64 {
	increase := c.total.Increase(total)
	if c.totals.skips(t) {
		increase = math.NaN()
	}
	c.totals.add(t)
	return increase
}

// add puts a reading into the open row.
func (c *column) add(t learn.Time, v float64) {
	if c.times.count > 0 {
		c.longest.Add(distance(t, c.times.last))
	}
	c.cell, c.fresh = cell{v, c.screen.Add(v)}, true
	c.times.add(t)
}

func (c *column) age(t learn.Time) time.Duration { return distance(t, c.times.last) }

// hold returns for how long a sensor's reading stands in for a newer one.
func (c *column) hold() time.Duration {
	if c.Hold > 0 {
		return c.Hold
	}
	return c.longest.Hold()
}

// holds reports whether the latest reading serves a row of time t, which is step
// after the row before. A sensor's serves until its hold ends. A table's serves
// only until the next is due, as hourly weather does beside rows of minutes, so
// that an empty cell in a table of whole rows stays missing.
func (c *column) holds(t learn.Time, step time.Duration) bool {
	if c.sensed {
		return c.age(t) <= c.hold()
	}
	// The slack allows for times that are not exact.
	const slackShare = 10
	due := c.times.shortest()
	return c.age(t)+min(step/2, due/slackShare) < due
}

// lost reports whether a labelled row with no reading of this feature should have
// had one, because all but one of the latest did.
func (c *column) lost() bool {
	return c.Hold == 0 && bits.OnesCount8(c.paired) >= bits.OnesCount8(pairingMask)-1
}

func (c *column) notePairing(bit bool) {
	c.paired = c.paired << 1 & pairingMask
	if bit {
		c.paired |= 1
	}
}

// push makes a row's cell the latest of the past.
func (c *column) push(latest cell) {
	if len(c.past) > 0 {
		c.past[c.oldest] = latest
		c.oldest = (c.oldest + 1) % len(c.past)
	}
}

// before returns the cell that was pushed lag rows ago.
func (c *column) before(lag int) cell {
	return c.past[(c.oldest+len(c.past)-lag)%len(c.past)]
}

func (c *column) persist(s *learn.State) {
	c.screen.Persist(s)
	if c.scale == learn.Counter {
		c.total.Persist(s)
		c.totals.persist(s)
	}
	c.cell.persist(s)
	s.Bool(&c.fresh)
	c.times.persist(s)
	persistDuration(s, (*time.Duration)(&c.longest))
	persistSmall(s, &c.paired, pairingMask)
	s.Int(&c.oldest, max(len(c.past)-1, 0))
	for i := range c.past {
		c.past[i].persist(s)
	}
}
