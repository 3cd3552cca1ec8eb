package screen

import (
	"math"
	"slices"

	"kindred/learn"
)

// Unless the user sets a limit, a run of equal readings is stuck only if the
// column's own past makes it wildly improbable.
const (
	// A column must have changed this often, and taken this many values, before
	// its past alone can say so.
	minChanges, minLevels = 100, 16
	// A column with fewer values than this is a class, a switch or a mode.
	minQuantity = 6
	// A stuck run is this many times the longest so far, and at least minRun long.
	// Were run lengths geometric, the chance would be minChanges^-runFactor; the
	// margin is for real ones, whose tail is much heavier.
	runFactor, minRun = 8, 32
	// A value that makes up this share of the readings is where the column rests,
	// as rain, sunlight and flow do at zero.
	restShare = 0.2
	// A run was reached gradually, as dusk or an inverter's limit is, if the step
	// into it was under this share of its distance from the column's mean.
	gradualShare = 0.04
)

// runs follows the runs of equal readings in one column.
type runs struct {
	limit int // the length from which a run is stuck; 0 for never, or Automatic

	value       float64
	length      uint64
	gradual     bool // the current run was reached gradually
	spike       bool // its value is a spike, so it says nothing about genuine runs
	provedStuck bool // labels have shown that the current run is stuck

	count, longest uint64  // of the finished runs
	readings       uint64  // in those runs
	mean           float64 // of their values

	rest               float64 // the value of the longest genuine run
	restLength, rested uint64  // that run's length, and the readings of that value since

	levels int // how many of seen are set
	seen   [minLevels]float64
}

func (r *runs) repeats(v float64) bool { return v == r.value && r.length > 0 }

// stuck reports whether v, as the next reading, would be stuck.
func (r *runs) stuck(v float64) bool {
	if !r.repeats(v) || r.limit == 0 {
		return false
	}
	if r.limit != Automatic {
		return r.length+1 >= uint64(r.limit)
	}
	return r.provedStuck || r.improbable(r.length+1)
}

func (r *runs) improbable(length uint64) bool { return length >= r.bar() && r.judgeable() }

func (r *runs) judgeable() bool {
	return r.count >= minChanges && r.levels == minLevels && !r.resting()
}

func (r *runs) bar() uint64 { return max(minRun, runFactor*r.longest) }

// resting reports whether the column may rightly stay at its value for ever.
func (r *runs) resting() bool {
	return r.value == 0 && r.gradual || r.value == r.rest && float64(r.rested) > restShare*float64(r.readings)
}

// quantity reports whether the column measures something, and is to be judged automatically.
func (r *runs) quantity() bool { return r.levels >= minQuantity && r.limit == Automatic }

// record reports whether one more reading would make the current run the longest.
func (r *runs) record() bool { return r.length >= r.longest && !r.resting() }

// overdue reports whether one more reading would make the current run over twice the
// longest, in a column whose past says enough.
func (r *runs) overdue() bool { return r.length >= 2*r.longest && r.judgeable() }

func (r *runs) add(v float64) {
	if r.repeats(v) {
		r.length++
		return
	}
	if r.length > 0 {
		r.finish()
	}
	r.gradual = math.Abs(v-r.value) < gradualShare*math.Abs(v-r.mean)
	r.value, r.length, r.spike, r.provedStuck = v, 1, false, false
	if r.levels < minLevels && !slices.Contains(r.seen[:r.levels], v) {
		r.seen[r.levels] = v
		r.levels++
	}
}

func (r *runs) finish() {
	switch {
	case r.spike || r.provedStuck:
		return
	case r.improbable(r.length) && !r.gradual:
		// It may have been a genuine plateau, so it raises the bar; but only by one
		// step, lest a long outage hide the next.
		r.longest = 2 * r.bar() / runFactor
		return
	case r.count > 0: // the first run may be a sensor warming up
		r.longest = max(r.longest, r.length)
	}
	if r.value != r.rest && r.length > r.restLength {
		r.rest, r.rested = r.value, 0
	}
	if r.value == r.rest {
		r.restLength, r.rested = max(r.restLength, r.length), r.rested+r.length
	}
	r.count++
	r.readings += r.length
	r.mean += (r.value - r.mean) / float64(min(r.count, blockSize))
}

func (r *runs) persist(s *learn.State) {
	s.Float(&r.value, &r.mean, &r.rest)
	for _, n := range [...]*uint64{&r.length, &r.count, &r.longest, &r.readings, &r.restLength, &r.rested} {
		s.Uint(n)
	}
	s.Bool(&r.gradual)
	s.Bool(&r.spike)
	s.Bool(&r.provedStuck)
	s.Int(&r.levels, minLevels)
	s.Floats(r.seen[:r.levels])
}
