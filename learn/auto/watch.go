package auto

import (
	"math"

	"kindred/learn"
)

const (
	// Errors are clipped at errorClip deviations, so that no single one counts for
	// much. A run lasts while the sum of their squares, less cusumDrift each, is positive
	// (Page 1954). It is held under maxCusum, so that a few ordinary errors end it.
	errorClip, cusumDrift, maxCusum = 3, 2, 12
	// minRun is more labels than a glitch has.
	minRun = 6
	// changeDeviations is strict, since a false change costs a node its past.
	changeDeviations = 5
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
	w.end()
	return true
}

func (w *Watch) end() { w.run, w.cusum = 0, 0 }

func (w *Watch) testable(weights float64) bool { return float64(w.run) >= max(weights+2, minRun) }

// proven reports whether two laws are needed, given how much squared error that saves
// in units of the noise.
func proven(weights, saved, inflation float64) bool {
	return saved > threshold(weights, changeDeviations, math.Inf(1))*inflation*inflation
}

// Persist passes the watch through s.
func (w *Watch) Persist(s *learn.State) {
	s.Int(&w.run, math.MaxInt32-1)
	s.Size(&w.size.value, &w.size.count, &w.cusum, &w.noise, &w.inflation, &w.lagged.count, &w.squared.value, &w.squared.count)
	s.Number(&w.last, &w.lagged.value)
}
