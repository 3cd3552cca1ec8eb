package auto

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// Errors are clipped at errorClip deviations, so that no single one counts for
	// much. A run lasts while the sum of their squares, less cusumDrift each, is positive
	// (Page 1954). It is held under maxCusum, so that a few ordinary errors end it.
	errorClip, cusumDrift, maxCusum = 3, 2, 12
	// minRun is more labels than a glitch has.
	minRun = 6
	// changeDeviations is strict, since a false change costs a node its past. A law that
	// rests on only establishedLabels for each weight takes twice the proof to leave.
	changeDeviations, establishedLabels = 5, 50
)

// A Watch follows a model's errors, in which a change of law shows as a run of large
// ones. The zero Watch has seen none.
type Watch struct {
	run   int     // how many labels the current run has
	size  average // of their squared errors
	cusum float64
	// The noise and the inflation before the run, which a change would itself raise.
	noise, inflation float64

	last            float64 // the last error, in deviations
	lagged, squared average // of the product of two errors in a row, and of the square of one
}

// Observe takes the error on a label that the model has not seen, and the variance
// of the noise, which is 0 if unknown. It returns how many labels the current run has,
// this one included, or 0 if there is no run.
func (w *Watch) Observe(err, noise float64) (run int) {
	square := min(err*err, maxSquare)
	// Errors that heavy tails could give are no part of a change whose errors dwarf them.
	if w.cusum == 0 || w.size.value < 100*w.noise && square > errorClip*errorClip*w.size.value {
		w.run, w.size, w.cusum, w.noise, w.inflation = 0, average{}, 0, noise, w.Inflation()
	}
	if w.noise == 0 {
		return 0
	}
	z := min(max(err/math.Sqrt(w.noise), -errorClip), errorClip)
	w.lagged.add(z*w.last, averagedLabels)
	w.squared.add(z*z, averagedLabels)
	w.size.add(square, averagedLabels)
	w.last, w.cusum = z, min(max(w.cusum+z*z-cusumDrift, 0), maxCusum)
	if w.run = min(w.run+1, math.MaxInt32-1); w.cusum == 0 {
		w.run = 0
	}
	return w.run
}

// Run returns how many labels the current run has.
func (w *Watch) Run() int { return w.run }

// Inflation returns how many labels are worth one independent label. Errors in
// real readings come in runs, and would otherwise fail every test.
func (w *Watch) Inflation() float64 {
	const doubt = 10 // uncorrelated labels that are assumed to have come first
	rho := min(max(w.lagged.value*w.lagged.count/(w.squared.value*w.squared.count+doubt), 0), 1)
	return min((1+rho)/(1-rho), maxInflation)
}

// Changed reports whether the run proves a change of law, by equation (8), and if so
// ends it. A fit to the run with so many weights has the given noise, and lowers the
// squared error by gain for each of the run's labels.
func (w *Watch) Changed(weights, gain, noise float64) bool {
	if !w.testable(weights) || !proven(weights, float64(w.run)*gain/max(noise, w.noise), w.inflation) {
		return false
	}
	w.run, w.cusum = 0, 0
	return true
}

func (w *Watch) testable(weights float64) bool { return float64(w.run) >= max(weights+2, minRun) }

// proven reports whether two laws are needed, given how much squared error that saves
// in units of the noise.
func proven(weights, saved, inflation float64) bool {
	return saved > threshold(weights, changeDeviations, math.Inf(1))*inflation*inflation
}

// Persist passes the watch through s.
func (w *Watch) Persist(s *learn.State) {
	s.Int(&w.run, math.MaxInt32-1)
	persistSizes(s, &w.size.value, &w.size.count, &w.cusum, &w.noise, &w.inflation, &w.lagged.count, &w.squared.value, &w.squared.count)
	persistNumbers(s, &w.last, &w.lagged.value)
}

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

// observe adds a label that φ has not seen to the run, or else to the record.
func (o *own) observe(row []float64, at learn.Time) {
	noise := 0.0
	if o.has(minFreedom) {
		noise = o.noise
	}
	length := o.watch.Observe(row[o.width-1]-moments.Apply(o.base, row[:o.width-1]), noise)
	if length == 1 {
		o.endRun(false)
	}
	if o.run.to = seconds(at); o.run.labels.Count() == 0 {
		o.began, o.run.from = at, o.run.to
	}
	if o.run.labels.Add(row, 1); length == 0 {
		o.endRun(false)
	}
}

// endRun moves the run into the record.
func (o *own) endRun(changed bool) {
	if o.run.labels.Count() > 0 {
		o.record.add(o.run, changed)
		o.run.labels.Reset()
	}
}

// squares returns the least sum of squared errors over m, and the noise that it implies.
func (f *fitter) squares(m moments.Moments) (sum, noise float64) {
	noise = f.regress(f.Solver, f.trial, m, m.Count())
	return noise * f.freedom(m.Count()), noise
}

// established returns how far so many labels make a law from which to have changed.
func (f *fitter) established(labels float64) float64 {
	return labels / (labels + establishedLabels*f.weights)
}

// adoptRun drops the labels before the run if the law has changed, and reports that.
func (o *own) adoptRun() bool {
	if !o.watch.testable(o.weights) || o.Without == Changes {
		return false
	}
	run := o.run.labels
	squares, noise := o.squares(run)
	gain := run.MeanSquare(o.base) - squares/run.Count()
	if !o.watch.Changed(o.weights, gain*o.established(o.lasting.Count()-run.Count()), noise) {
		return false
	}
	c := &o.change
	o.record.sum(c.before)
	o.Fit(o.trial, c.before, 0)
	bias, _ := run.Residual(o.trial)
	size := math.Sqrt(run.MeanSquare(o.trial))
	c.at, c.size, c.since = o.began, math.Copysign(min(size, maxReading), bias), o.record.period().from
	c.after.Reset()
	c.doubtful = run.Count()
	o.lasting.Set(run)
	o.endRun(true)
	return true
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

// retract takes the labels from before the latest change back, if those since have
// shown that it was only an episode.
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
		o.record.reopen(c.since)
		o.record.sum(o.lasting)
		c.before.Reset()
		c.doubtful = 0
	}
}

func (c *change) persist(s *learn.State, f *fitter) {
	s.Time(&c.at)
	persistNumbers(s, &c.size, &c.since)
	persistMoments(s, f.Solver, c.before, c.after)
	persistSizes(s, &c.doubtful)
}
