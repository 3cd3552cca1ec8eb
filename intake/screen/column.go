package screen

import (
	"math"
	"slices"

	"kindred/learn"
)

const (
	// A column's span is that of its last one or two blocks of this many changes.
	blockSize = 512
	// Its first readings have no past to be judged by, so they are judged together.
	firstReadings = minLevels
	// spikeDecay is what is left of a spike's weight one reading later. Different
	// spikes in one reading of 20 then add up to changeRun, and are taken for real.
	spikeDecay = 1 - 1/(20.0*changeRun)
)

// A Column judges one column's readings by their own past. A spike is far outside
// their span. Spikes that differ and come often widen the span, since they are a new
// level or a rare event. One that only repeats is an error code, and never does.
type Column struct {
	valid learn.Range
	runs  runs

	span, block span   // of the sound readings: the last block with this one, and this one
	changes     uint64 // among them

	spikes     lastValues
	spikeCount float64 // how many spikes have come lately
}

// NewColumn returns a column that has seen nothing.
func NewColumn(l Limits) *Column {
	return &Column{valid: l.Valid, runs: runs{limit: l.Stuck}, span: noSpan, block: noSpan}
}

// Judge says what would be wrong with v as the next reading. It changes nothing.
func (c *Column) Judge(v float64) Flaw {
	switch {
	case !(c.valid.Min <= v && v <= c.valid.Max):
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return Missing
		}
		return OutOfRange
	case c.span.holds(v) && v != c.runs.value:
		return Sound // as most readings are
	case c.runs.stuck(v):
		return Stuck
	case c.spike(v):
		return Spike
	}
	return Sound
}

func (c *Column) spike(v float64) bool {
	switch {
	case c.span.holds(v):
		return false
	case tooLarge(v):
		return true
	case c.span.width() <= 0:
		return !c.young()
	}
	return c.span.excludes(v, margin(float64(c.changes)))
}

func (c *Column) young() bool { return c.runs.readings+c.runs.length < firstReadings }

// Add judges the next reading, and takes it in. One that is missing, out of range or
// too large to compute with neither ends a run nor lengthens it.
func (c *Column) Add(v float64) Flaw {
	flaw := c.Judge(v)
	if flaw > Stuck || tooLarge(v) {
		return flaw
	}
	spike, repeat, young := flaw != Sound && c.spike(v), c.runs.repeats(v), c.young()
	c.runs.add(v)
	c.runs.spike = c.runs.spike || spike && repeat && c.runs.levels >= minQuantity
	c.spikeCount = decay(c.spikeCount, spikeDecay)
	switch {
	case young && !repeat:
		c.changes++
		seen := c.runs.seen
		c.span = spanWithoutSpikes(seen[:c.runs.levels])
		c.block = c.span
	case spike:
		c.countSpike(v)
	case !repeat:
		c.accept(v)
	}
	return flaw
}

func (c *Column) accept(v float64) {
	if c.changes++; c.changes%blockSize == 0 {
		c.span, c.block = c.block, noSpan
	}
	c.span.include(v)
	c.block.include(v)
}

// countSpike counts a spike. A switch has no error codes: its rare value does repeat.
func (c *Column) countSpike(v float64) {
	if !c.spikes.has(v) || c.runs.levels < minQuantity {
		c.spikeCount++
	}
	c.spikes.add(v)
	if c.spikeCount > changeRun-1 {
		spikes := c.spikes.values
		slices.Sort(spikes[:c.spikes.count])
		c.accept(spikes[c.spikes.count/2]) // the median, since a code may be among them
		c.spikeCount = 0
	}
}

// Persist implements [learn.Persister].
func (c *Column) Persist(s *learn.State) {
	c.runs.persist(s)
	s.Float(&c.span.lo, &c.span.hi, &c.block.lo, &c.block.hi)
	s.Uint(&c.changes)
	c.spikes.persist(s)
	s.Float(&c.spikeCount)
}
