package screen

import (
	"math"
	"math/bits"
	"slices"

	"kindred/learn/moments"
)

const (
	// Of a long run, the review keeps this many samples, then the 8th, the 16th and so on.
	runSamples = 4
	// Earlier samples are taken back if they miss the new line by this many deviations.
	conflict = 3
)

// A review judges the samples in the window by each other, until it is full.
type review struct {
	open   bool
	closed uint64 // how many reviews have ended
	// earlier is the samples from before the second review. If a feature was constant
	// in them, it may have been warming up.
	earlier moments.Moments
	revised window // for Revise

	modes, scratch []float64 // for reviewWindow
}

// Revise gives the samples that a new learner is to start from, with the verdict on
// each and the one that it had. Call it at once after an Add that returned true.
func (s *Screen) Revise(emit func(sample Sample, was Flaw)) {
	for _, e := range s.review.revised {
		was := e.reported
		e.report(func(sample Sample) { emit(sample, was) })
	}
	s.onTrial = false
}

// reopen starts a review with whatever is in the window.
func (s *Screen) reopen() {
	s.review.open, s.outliers = true, 0
	s.review.earlier.Set(s.line.rows)
}

// change passes on the held samples as the first of a new law.
func (s *Screen) change(emit func(Sample)) {
	s.onTrial = true
	s.former.set(&s.line)
	s.reopen()
	s.reviewWindow()
	for _, e := range s.held {
		e.report(emit)
	}
	if s.full() {
		s.closeReview()
	}
}

func (s *Screen) addToReview(sample Sample, emit func(Sample)) (revised bool) {
	capacity := windowSize(len(s.features)) + changeRun
	repeated, run := s.target.runs.repeats(sample.Y), s.frozenFor(sample.X)
	sample.Flaw = max(sample.Flaw, s.target.Judge(sample.Y))
	for i, v := range sample.X {
		// A feature that starts to vary may have been warming up, so those samples must be a minority.
		if r := &s.features[i]; r.levels == 1 && v != r.value {
			s.held.keepLast(capacity / 4)
		}
	}
	s.follow(sample)
	if sample.Flaw == Stuck || sample.Flaw == Spike && s.review.closed > 0 && len(s.held) < changeRun {
		emit(sample)
		return false
	}
	newest := s.held.push(sample, repeated)
	s.review.revised = append(s.review.revised[:0], s.held...)
	s.reviewWindow()
	if repeated {
		run = s.target.runs.length
		s.target.runs.provedStuck = s.target.runs.provedStuck || newest.Flaw == Stuck
	}
	if newest.report(emit); s.burstEnded() {
		s.takeBack()
		return true
	}
	// Only in the first review can the caller undo what it was told.
	first := s.review.closed == 0
	revised = first && slices.ContainsFunc(s.held, func(e *entry) bool { return e.Flaw != e.reported })
	switch doubtful := s.countNewest(newest); {
	case s.lawChanged(): // a new review starts from the latest samples
		s.review.closed++
		s.onTrial = false
		s.held.keepLast(changeRun)
		s.reopen()
		s.reviewWindow()
		return first
	case run > runSamples && bits.OnesCount64(run) > 1 && !revised:
		s.held = s.held[:len(s.held)-1]
	case s.full() && (!doubtful || len(s.held) == capacity):
		return s.closeReview() || revised
	}
	return revised
}

// countNewest counts a rejected sample towards a change of law, unless it has a value
// that repeats or recurs, as a dead sensor's does. It reports whether it has counted.
func (s *Screen) countNewest(e *entry) bool {
	if e.Flaw == Sound {
		s.outliers = decay(s.outliers, outlierDecay)
		return false
	}
	for column, v := range e.values {
		run := s.runsOf(column)
		if run.length > ties && run.quantity() && run.record() || s.held.recurs(column, v) {
			return false
		}
	}
	s.outliers++
	return true
}

// closeReview starts the line from the window's sound samples. It reports whether
// all before them must be taken back, because a feature was warming up.
func (s *Screen) closeReview() (revised bool) {
	s.line.fit(s.held, func(e *entry) bool { return e.Flaw == Sound })
	var fourth float64
	for _, e := range s.held {
		if e.Flaw == Sound {
			fourth += math.Pow(s.line.miss(e.X, e.Y), 4)
		} else if e.repeated {
			s.codes.add(e.Y)
		}
	}
	// A fit's own errors are smaller than those to come: Akaike's (1970) final prediction error.
	n, weights := s.line.rows.Count(), float64(len(s.line.model))
	growth := (n + weights) / max(n-weights, 1)
	fourth *= growth * growth / max(n, 1)

	if earlier := s.review.earlier; s.review.closed == 1 {
		for i := range s.features {
			revised = revised || earlier.Variance(i) == 0 && s.line.rows.Variance(i) > 0
		}
		revised = revised && earlier.MeanSquare(s.line.model) > conflict*conflict*math.Sqrt(fourth/3)
	}
	// A few samples do not show how heavy the tails are, so what was known of them is kept.
	if revised {
		s.line.fourth = 0
	}
	s.line.fourth = max(s.line.fourth, fourth)
	s.review.open, s.held, s.outliers, s.onTrial = false, s.held[:0], 0, false
	s.review.closed++
	return revised
}
