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
	modal                // it has a column's commonest value, which may be a code
	leverage             // its label and a feature are both unusual: a good leverage point
	spike
)

// reviewWindow gives every sample in the window a new verdict.
func (s *Screen) reviewWindow() {
	samples := s.held.samples()
	for i := range samples {
		samples[i].role = inlier
	}
	resolution := s.markByColumns()
	noise, fitted := s.fitTrimmed()
	noise = max(noise, resolution)
	for i := range samples {
		e := &samples[i]
		if s.codes.has(e.Y) {
			e.role = spike
		}
		saturated := e.Y == s.review.modes[len(e.X)] && s.miss(e.X, e.Y) == 0
		if fitted && !saturated && s.line.wild(e.X, s.line.miss(e.X, e.Y), noise) {
			e.role = spike
			if _, confirmed := s.line.leverage(e.X, e.Y, noise); confirmed {
				e.role = leverage
			}
		}
	}
	s.markLeverage()
	for i := range samples {
		e := &samples[i]
		if e.Flaw = Sound; e.role == spike {
			e.Flaw = Spike
		}
	}
	s.markModes()
}

// markByColumns finds the spikes in each column, and its commonest value. It returns
// the least step between labels, since an error of a few steps is never wild.
func (s *Screen) markByColumns() (resolution float64) {
	samples := s.held.samples()
	for column := range s.line.model {
		values := s.held.scratch[:len(samples)]
		for i := range samples {
			values[i] = samples[i].value(column)
		}
		slices.Sort(values)
		mode := commonest(values)
		values = slices.Compact(values)
		if len(values) < minQuantity {
			mode = math.NaN()
		}
		s.review.modes[column] = mode
		usual := bulk(values)
		for i := range samples {
			if e, v := &samples[i], samples[i].value(column); usual.excludes(v, 0) {
				e.role = spike
			} else if v == mode {
				e.role = max(e.role, modal)
			}
		}
		resolution = maxReading
		for i := 1; i < len(values); i++ {
			resolution = min(resolution, values[i]-values[i-1])
		}
	}
	return resolution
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

// markLeverage clears the spikes whose label and a feature are both outside the others' span.
func (s *Screen) markLeverage() {
	samples := s.held.samples()
	outside := func(e *entry, column int) bool {
		others := noSpan
		for i := range samples {
			if samples[i].role < leverage {
				others.include(samples[i].value(column))
			}
		}
		return others.excludes(e.value(column), 1)
	}
	for i := range samples {
		if e := &samples[i]; e.role == spike && outside(e, len(e.X)) {
			for column, v := range e.X {
				if v != e.Y && outside(e, column) {
					e.role = leverage
				}
			}
		}
	}
}

// markModes rejects every sample with a column's commonest value if a third of them
// were rejected: as stuck if they are one long run, and otherwise as a code.
func (s *Screen) markModes() {
	samples := s.held.samples()
	for column, mode := range s.review.modes {
		var count, rejected, last, gaps int
		for i := range samples {
			if samples[i].value(column) != mode {
				continue
			}
			if count++; count > 1 && i != last+1 {
				gaps++
			}
			if last = i; samples[i].role == spike {
				rejected++
			}
		}
		flaw := Spike
		if gaps == 0 && count >= runSamples {
			flaw = Stuck
		}
		for i := range samples {
			if e := &samples[i]; e.value(column) == mode && 3*rejected >= count {
				e.Flaw = max(e.Flaw, flaw)
			}
		}
	}
}

// fitTrimmed fits the line to the inliers that it suits best, if there are enough,
// and returns the deviation of the noise, widened for how few they are. It starts from
// those with the most usual features, since a far one draws the line to itself.
func (s *Screen) fitTrimmed() (noise float64, ok bool) {
	isInlier := func(e *entry) bool { return e.role == inlier }
	s.fit(isInlier)
	kept, _ := s.trim(func(e *entry) float64 { return s.line.distance(e.X) })
	spare := float64(len(kept) - len(s.line.model))
	if spare < minSpare {
		return 0, false
	}
	for step, moved := 0, true; step < trimSteps && moved; step++ {
		s.fit(isInlier)
		kept, moved = s.trim(func(e *entry) float64 { return s.line.miss(e.X, e.Y) })
	}
	noise = floats.Norm(kept, 2) / math.Sqrt(spare) / trimmedNoise * (1 + 2*minSpare/spare)
	return max(noise, s.line.noise()), true
}

// trim keeps as inliers the three quarters with the least score. It returns their
// scores, and whether they are others than before.
func (s *Screen) trim(score func(*entry) float64) (scores []float64, moved bool) {
	samples, scores := s.held.samples(), s.held.scratch[:0]
	for i := range samples {
		if e := &samples[i]; e.role <= trimmed {
			e.score = score(e)
			scores = append(scores, e.score)
		}
	}
	slices.Sort(scores)
	scores = scores[:len(scores)-len(scores)/4]
	for i := range samples {
		if e, was := &samples[i], samples[i].role; was <= trimmed {
			if e.role = inlier; e.score > scores[len(scores)-1] {
				e.role = trimmed
			}
			moved = moved || e.role != was
		}
	}
	return scores, moved
}

func (s *Screen) fit(use func(*entry) bool) {
	s.line.rows.Reset()
	for i := range s.held.count {
		if e := &s.held.entries[i]; use(e) {
			s.line.include(e.X, e.Y)
		}
	}
	s.line.solve()
}
