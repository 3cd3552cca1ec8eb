package screen

import (
	"slices"

	"kindred/learn"
)

// A long burst of wrong labels looks like a change of law until it ends. So a change
// is on trial for as long as its review lasts, and the line from before it is kept.

// OnTrial reports whether the screen has passed a change that it may yet take back.
// The caller keeps its learner as it was before the first sample of a trial.
func (s *Screen) OnTrial() bool { return s.onTrial }

// SaveTrial returns the state of a trial, which is no part of [Screen.Persist].
func (s *Screen) SaveTrial() []byte { return learn.Save(&s.former) }

// ResumeTrial restores that state.
func (s *Screen) ResumeTrial(saved []byte) error {
	s.onTrial = true
	return learn.Restore(&s.former, saved)
}

// burstEnded reports whether the change on trial was only a burst: the latest labels
// obey the former law again, and the features do not explain those that did not.
func (s *Screen) burstEnded() bool {
	l := &s.former
	if !s.onTrial || len(s.held) < 2*changeRun {
		return false
	}
	misses := func(e *entry) bool { return e.repeated || l.miss(e.X, e.Y) > conflict*l.noise() }
	explained := func(e *entry) bool { return l.rejects(e.Sample) && l.distance(e.X) > unusual }
	if slices.ContainsFunc(s.held[len(s.held)-changeRun:], misses) || slices.ContainsFunc(s.held, explained) {
		return false
	}
	// A law that differs only for some features would fit them all.
	s.line.fit(s.held, func(*entry) bool { return true })
	return s.line.rows.MeanSquare(s.line.model) > conflict*conflict*l.noise()*l.noise()
}

// takeBack returns to the former line, and judges the samples since by that.
func (s *Screen) takeBack() {
	s.line.set(&s.former)
	for _, e := range s.held {
		if e.Flaw = Sound; s.line.rejects(e.Sample) {
			e.Flaw = Spike
		}
	}
	s.review.open, s.held, s.outliers = false, s.held[:0], 0
}
