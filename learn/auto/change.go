package auto

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// A law that rests on only establishedLabels for each weight takes twice the proof to
	// leave. One that ends within so many labels in all was a glitch.
	establishedLabels = 50
	// wildError is the mean squared error, in units of the noise, of a run that must not
	// reach the lasting weights unless it proves a new law: 20 deviations, which is past
	// the tails of real readings.
	wildError = 400
	// After maxWithheld labels such a run is taken to be how things are now.
	maxWithheld = 5 * minRun
)

// A change is the latest change of law.
type change struct {
	at   learn.Time // when it began
	size float64
	// The labels of the law before it, and when they began, in case it proves false.
	before moments.Moments
	since  float64
	// The run that proved it may have begun a label or two early, so it is dropped once
	// there are enough labels after it. doubtful is its length, and then 0.
	after    moments.Moments
	doubtful float64
}

// observe adds a label that φ has not seen to the run, or else to the record. Two ordinary
// labels end a withheld run, which was then a glitch, and is dropped.
func (o *own) observe(row []float64, at learn.Time) (dropped bool) {
	noise := 0.0
	if o.has(minFreedom) {
		noise = o.noise
	}
	err := row[o.width-1] - moments.Apply(o.base, row[:o.width-1])
	if o.withheld && err*err < errorClip*errorClip*noise && math.Abs(o.watch.last) < errorClip {
		o.watch.end()
	}
	length := o.watch.Observe(err, noise)
	if dropped = o.withheld && length <= 1; dropped {
		o.run.labels.Reset()
	}
	if length == 1 {
		o.endRun(false)
	}
	if o.run.to = seconds(at); o.run.labels.Count() == 0 {
		o.began, o.run.from = at, o.run.to
	}
	if o.run.labels.Add(row, 1); length == 0 {
		o.endRun(false)
	}
	return dropped
}

// withhold takes a run out of the lasting labels while no one law could have given both.
// The trends go on following it.
func (o *own) withhold() {
	run, limit := o.run.labels, wildError*o.watch.noise
	switch n := run.Count(); {
	case o.withheld && n >= maxWithheld:
		o.lasting.Merge(run, n)
		o.withheld = false
	case !o.withheld && minRun <= n && n < maxWithheld && o.watch.size.value > limit && o.has(n+settledFreedom):
		o.record.sum(o.scratch)
		without, _ := o.squares(o.scratch)
		o.scratch.Merge(run, n)
		if with, _ := o.squares(o.scratch); with-without > n*limit {
			o.record.sum(o.lasting)
			o.withheld = true
		}
	}
}

// endRun moves the run into the record.
func (o *own) endRun(changed bool) {
	if o.run.labels.Count() > 0 {
		o.record.add(o.run, changed)
		o.run.labels.Reset()
	}
	o.withheld = false
}

// squares returns the least sum of squared errors over m, and the noise that it implies.
// It leaves the fit in f.trial.
func (f *fitter) squares(m moments.Moments) (sum, noise float64) {
	noise = f.regress(f.Solver, f.trial, m, m.Count())
	return noise * f.freedom(m.Count()), noise
}

// established returns how far so many labels make a law from which to have changed.
func (f *fitter) established(labels float64) float64 {
	return labels / (labels + establishedLabels*f.weights)
}

// adoptRun makes the run the present law if it proves a change, and reports that.
func (o *own) adoptRun() bool {
	if !o.watch.testable(o.weights) || o.Without == Changes {
		return false
	}
	c, run, earlier := &o.change, o.run.labels, o.lasting.Count()
	squares, noise := o.squares(run)
	if !o.withheld {
		earlier -= run.Count()
	} else if noise > o.watch.noise*max(o.NoiseRatio, o.CloseGap*o.power(run)/o.power(o.lasting)) {
		return false // its labels do not agree with each other either, even as in another unit
	}
	gain := run.MeanSquare(o.base) - squares/run.Count()
	back := earlier < establishedLabels && o.fitsFormerLaw(run)
	if !back && !o.watch.Changed(o.weights, gain*o.established(earlier), noise) {
		return false
	}
	o.record.sum(o.scratch)
	o.Fit(o.trial, o.scratch, 0)
	bias, _ := run.Residual(o.trial)
	c.at, c.size = o.began, math.Copysign(min(math.Sqrt(run.MeanSquare(o.trial)), maxReading), bias)
	if back {
		o.watch.end()
		o.record.dropPresent()
		o.endRun(false)
		o.restoreFormerLaw()
		return true
	}
	c.before.Set(o.scratch)
	c.after.Reset()
	c.since, c.doubtful = o.record.period().from, run.Count()
	o.lasting.Set(run)
	o.endRun(true)
	return true
}

// fitsFormerLaw reports whether labels are ordinary under the law before the latest
// change, and far from it under the present one.
func (o *own) fitsFormerLaw(labels moments.Moments) bool {
	if o.freedom(o.change.before.Count()) < settledFreedom {
		return false
	}
	_, noise := o.squares(o.change.before)
	return labels.MeanSquare(o.trial) < o.CloseGap*noise && o.watch.size.value > o.NoiseRatio*noise
}

// restoreFormerLaw takes back the labels from before the latest change.
func (o *own) restoreFormerLaw() {
	o.record.reopen(o.change.since)
	o.record.sum(o.lasting)
	o.change.before.Reset()
	o.change.doubtful = 0
}

// confirm notes a label under the law that began with the latest change.
func (o *own) confirm(row []float64) {
	const enough = 3 // times the run
	c := &o.change
	if c.doubtful == 0 {
		return
	}
	if c.after.Add(row, 1); c.after.Count() >= enough*c.doubtful && o.run.labels.Count() == 0 {
		o.lasting.Set(c.after)
		c.doubtful = 0
	}
}

// retract undoes the latest change if one law fits the labels on both sides of it after all.
func (o *own) retract() {
	c := &o.change
	if c.before.Count() == 0 || int64(o.lasting.Count())%settledFreedom != 0 || o.run.labels.Count() > 0 {
		return
	}
	before, noiseBefore := o.squares(c.before)
	after, noise := o.squares(o.lasting)
	o.scratch.Set(o.lasting)
	o.scratch.Merge(c.before, c.before.Count())
	together, _ := o.squares(o.scratch)
	if !proven(o.weights, o.established(c.before.Count())*(together-before-after)/max(noise, noiseBefore), o.watch.Inflation()) {
		o.restoreFormerLaw()
	}
}

func (c *change) persist(s *learn.State) {
	s.Time(&c.at)
	s.Number(&c.size, &c.since)
	c.before.Persist(s)
	c.after.Persist(s)
	s.Size(&c.doubtful)
}
