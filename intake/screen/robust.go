package screen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// A line is fitted once it has this many samples more than weights.
	minSpare = 6
	// Least trimmed squares (Rousseeuw 1984) fits it to the best three quarters, in
	// this many steps. Of normal errors, those have 0.607 of the deviation of all.
	trimSteps, trimmedNoise = 3, 0.607
)

// A role is the part that a sample plays in a review.
type role uint8

const (
	inlier   role = iota // it may shape the line
	trimmed              // it fits too badly to do so
	modal                // it has a column's commonest value, which may be an error code
	leverage             // its label and a feature are both unusual: a good leverage point
	spike
)

// reviewWindow gives every sample in the window a new verdict, by a robust fit to all.
func (s *Screen) reviewWindow() {
	for _, e := range s.held {
		e.role, e.Flaw = inlier, Sound
	}
	modes, values := s.review.modes, s.review.scratch
	for column := range modes {
		modes[column], values = s.held.markColumn(column, values)
	}
	// The last column's values are the labels. An error of a few of their steps is no outlier.
	resolution := maxReading
	for i := 1; i < len(values); i++ {
		resolution = min(resolution, values[i]-values[i-1])
	}
	noise, fitted := s.fitTrimmed(values)
	noise = max(noise, resolution)
	for _, e := range s.held {
		if s.codes.has(e.Y) {
			e.role = spike
		}
		saturated := e.Y == modes[len(e.X)] && s.miss(e.X, e.Y) == 0
		if fitted && !saturated && s.line.outlier(e.X, s.line.miss(e.X, e.Y), noise) {
			e.role = spike
			if _, confirmed := s.line.leverage(e.X, e.Y, noise); confirmed {
				e.role = leverage
			}
		}
	}
	for _, e := range s.held {
		if e.role == spike && s.held.hasLeverage(e) {
			e.role = leverage
		} else if e.role == spike {
			e.Flaw = Spike
		}
	}
	for column, mode := range modes {
		s.held.rejectMode(column, mode)
	}
}

// markColumn marks the samples that have a spike in a column, or its commonest value. It
// returns that value or NaN, and the distinct values in order, for which it reuses scratch.
func (w window) markColumn(column int, scratch []float64) (mode float64, values []float64) {
	values = scratch[:0]
	for _, e := range w {
		values = append(values, e.values[column])
	}
	slices.Sort(values)
	mode = commonest(values)
	if values = slices.Compact(values); len(values) < minQuantity {
		mode = math.NaN()
	}
	usual := spanWithoutSpikes(values)
	for _, e := range w {
		if v := e.values[column]; !usual.holds(v) {
			e.role = spike
		} else if v == mode {
			e.role = max(e.role, modal)
		}
	}
	return mode, values
}

// commonest returns the value that sorted values repeat most, or NaN if none repeats.
func commonest(values []float64) float64 {
	mode, repeats := math.NaN(), 1
	for i := 1; i < len(values); i++ {
		if values[i] == values[i-repeats] {
			mode, repeats = values[i], repeats+1
		}
	}
	return mode
}

// hasLeverage reports whether a sample's label and a feature are both far outside the
// span of the usual samples, and are not the same error code.
func (w window) hasLeverage(e *entry) bool {
	outside := func(column int) bool {
		usual := noSpan
		for _, other := range w {
			if other.role < leverage {
				usual.include(other.values[column])
			}
		}
		return usual.excludes(e.values[column], 1)
	}
	for column, v := range e.X {
		if v != e.Y && outside(column) {
			return outside(len(e.X))
		}
	}
	return false
}

// rejectMode rejects every sample with a column's commonest value if a third of them
// are spikes: as stuck if they are one long run, and otherwise as an error code.
func (w window) rejectMode(column int, mode float64) {
	var count, spikes, runs int
	for i, e := range w {
		if e.values[column] != mode {
			continue
		}
		if count++; i == 0 || w[i-1].values[column] != mode {
			runs++
		}
		if e.role == spike {
			spikes++
		}
	}
	flaw := Spike
	if runs == 1 && count >= runSamples {
		flaw = Stuck
	}
	for _, e := range w {
		if e.values[column] == mode && 3*spikes >= count {
			e.Flaw = max(e.Flaw, flaw)
		}
	}
}

// fitTrimmed fits the line to the inliers that it suits best, if there are enough,
// and returns the deviation of the noise, widened for how few they are. It starts from
// those with the most usual features, since a far one draws the line to itself.
func (s *Screen) fitTrimmed(scratch []float64) (noise float64, ok bool) {
	isInlier := func(e *entry) bool { return e.role == inlier }
	s.line.fit(s.held, isInlier)
	kept, _ := s.held.trim(scratch, func(e *entry) float64 { return s.line.distance(e.X) })
	spare := float64(len(kept) - len(s.line.model))
	if spare < minSpare {
		return 0, false
	}
	for step, moved := 0, true; step < trimSteps && moved; step++ {
		s.line.fit(s.held, isInlier)
		kept, moved = s.held.trim(scratch, func(e *entry) float64 { return s.line.miss(e.X, e.Y) })
	}
	noise = floats.Norm(kept, 2) / math.Sqrt(spare) / trimmedNoise * (1 + 2*minSpare/spare)
	return max(noise, s.line.noise()), true
}

// trim keeps as inliers the three quarters with the least score. It returns their
// scores, for which it reuses scratch, and whether they are others than before.
func (w window) trim(scratch []float64, score func(*entry) float64) (scores []float64, moved bool) {
	scores = scratch[:0]
	for _, e := range w {
		if e.role <= trimmed {
			e.score = score(e)
			scores = append(scores, e.score)
		}
	}
	slices.Sort(scores)
	scores = scores[:len(scores)-len(scores)/4]
	for _, e := range w {
		if was := e.role; was <= trimmed {
			if e.role = inlier; e.score > scores[len(scores)-1] {
				e.role = trimmed
			}
			moved = moved || e.role != was
		}
	}
	return scores, moved
}
