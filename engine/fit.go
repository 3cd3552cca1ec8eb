package engine

import (
	"cmp"
	"slices"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

// A fit is the learning pass: a learner, and all that stands between it and the
// history, as of some reading.
type fit struct {
	model   *Model
	period  intake.Period
	sampler *intake.Sampler
	screen  *screen.Screen
	learner learn.Learner

	cursor      learn.Time // of the last reading that the sampler has had
	lastLearned learn.Time // of the last sample that the learner has had
	recent      recent
	counts      Counts
	queued      bool // the learner is a [learn.Stepper] that may have work left

	// before is the learner from before a change of law that the screen has on trial.
	before *SavedFit

	// last is the latest prediction since the learner had a sample. The estimate pass
	// has usually made the one that the next sample is scored by.
	last struct {
		time learn.Time
		x    []float64
		learn.Prediction
	}
}

func (f *fit) setTime(t learn.Time) {
	if timed, ok := f.learner.(learn.Timed); ok {
		timed.SetTime(t)
	}
}

// behind reports whether the history has labels after time t, or one waits for rows.
func (f *fit) behind(t learn.Time) bool { return t < f.model.lastLabel || f.sampler.Waiting() }

// advance takes a step through the history, and reports whether it has come to the
// end of the labels or of the readings.
func (f *fit) advance() (done bool) {
	e, readings, rows := f.model.engine, 0, f.counts.Rows()
	for r := range e.exclusions.Unlearned.outside(e.history, f.cursor) {
		if !f.read(r) {
			break
		}
		if f.step() {
			return false
		}
		if readings++; readings == stepReadings || f.counts.Rows() >= rows+stepSamples {
			return !f.behind(f.cursor)
		}
	}
	return true
}

// read takes the next reading and reports true, unless no label needs it.
func (f *fit) read(r intake.Reading) bool {
	if f.sampler.Reach(r.Time); !f.behind(r.Time - 1) {
		return false
	}
	f.cursor = r.Time
	f.sampler.Add(r)
	return true
}

// horizon returns the time up to which a change in the history outdates the fit.
func (f *fit) horizon() learn.Time { return max(f.cursor, f.sampler.Horizon()) }

// sampled takes a sample from the sampler, and passes it to the screen. For as long as
// that holds it back, it counts as usable.
func (f *fit) sampled(s screen.Sample) {
	switch {
	case f.model.inBase(s.Time):
	case s.Flaw == screen.Missing:
		f.counts.Incomplete++
	default:
		f.counts.Samples++
		revised := f.screen.Add(s, f.judged)
		if !f.screen.OnTrial() {
			f.before = nil
		}
		if revised {
			f.revise()
		}
	}
}

// judged takes a sample from the screen, with its verdict.
func (f *fit) judged(s screen.Sample) {
	if f.screen.OnTrial() && f.before == nil {
		f.before = new(f.saveLearner())
		f.before.Screen = f.screen.SaveTrial()
	}
	f.counts.Samples--
	f.record(s)
}

// record counts a sample and, if it is sound, scores and learns it.
func (f *fit) record(s screen.Sample) {
	paused := f.count(s, 1)
	if s.Flaw != screen.Sound {
		return
	}
	t := max(s.Time, f.lastLearned)
	if t != f.last.time || !slices.Equal(s.X, f.last.x) {
		f.predict(t, s.X)
	}
	if f.recent.add(s.Y, f.last.Prediction); !paused {
		f.adapt(t, s.X, s.Y)
	}
}

// count adds a sample to the counts, or with a step of -1 takes it out.
func (f *fit) count(s screen.Sample, step int) (paused bool) {
	usable := &f.counts.Samples
	if paused = f.model.engine.exclusions.Paused.contain(s.Time); paused {
		usable = &f.counts.Paused
	}
	*f.counts.of(s.Flaw, usable) += uint64(step)
	if s.Flaw == screen.Spike {
		f.counts.Spikes += uint64(step)
	}
	return paused
}

// revise takes the learner back to before the samples on which the screen has changed
// its verdict: the first ones, or those of a burst.
func (f *fit) revise() {
	_ = f.setLearner(cmp.Or(f.before, f.model.base)) // either has been read or saved in this run
	f.before = nil
	if f == f.model.fit {
		f.learner.SetNeighbours(f.model.Neighbours())
	}
	f.screen.Revise(func(s screen.Sample, was screen.Flaw) {
		f.count(screen.Sample{Time: s.Time, Flaw: was}, -1)
		f.record(s)
	})
}

func (f *fit) predict(t learn.Time, x []float64) learn.Prediction {
	f.setTime(t)
	f.last.time, f.last.x, f.last.Prediction = t, append(f.last.x[:0], x...), f.learner.Predict(x)
	return f.last.Prediction
}

func (f *fit) adapt(t learn.Time, x []float64, y float64) {
	f.lastLearned, f.last.x = t, f.last.x[:0]
	f.setTime(t)
	if stepper, ok := f.learner.(learn.Stepper); ok {
		stepper.Queue(x, y)
		f.queued = true
	} else {
		f.noteFault(f.learner.Adapt(x, y))
	}
	f.model.noteChange(f.learner, t)
}

// step does some of the work that the learner has left, and reports whether there was any.
func (f *fit) step() bool {
	if f.queued = f.queued && f.learner.(learn.Stepper).Step(); f.queued {
		f.model.noteChange(f.learner, f.lastLearned)
	}
	return f.queued
}
