package screen

import "math"

// Evidence that a run is stuck is a CUSUM (Page 1954) of squared errors, in
// variances of the noise. Each counts for at most maxEvidence, less drift. Samples
// are held back once it has passed drift, and the run is stuck at the threshold.
const maxEvidence, drift, threshold = 9, 2, 30

// A cusum tests whether one run of equal values is stuck.
type cusum struct {
	// origin is where the other side of the model was when the run began: the label
	// for a feature's run, and the prediction for the target's.
	origin   float64
	abrupt   bool // it began with an outlier
	holding  bool
	evidence float64
}

// runsOf returns the runs of a feature, or after them the target.
func (s *Screen) runsOf(column int) *runs {
	if column == len(s.features) {
		return &s.target.runs
	}
	return &s.features[column]
}

// testRuns adds a sample to the evidence against each run that it lengthens. It
// reports whether any such run is odd, is reason to hold samples back, or is proved stuck.
func (s *Screen) testRuns(sample Sample, miss float64) (odd, holding, proved bool) {
	prediction := s.line.predict(sample.X)
	for i := range s.cusums {
		run, value, other, isTarget := s.runsOf(i), sample.Y, prediction, i == len(sample.X)
		if !isTarget {
			value, other = sample.X[i], sample.Y
		}
		d := &s.cusums[i]
		if !run.repeats(value) {
			*d = cusum{origin: other, abrupt: sample.Flaw == Spike}
			continue
		}
		if !run.quantity() || !d.abrupt && !run.record() {
			continue
		}
		run.spike = run.spike || d.abrupt && sample.Flaw == Spike
		// The line may not fit a curved law, so the target's own past counts too.
		odd, d.holding = odd || run.length >= ties, d.holding || isTarget && run.overdue()
		if noise := s.line.noise(); noise > 0 && (isTarget || s.line.matters(i)) {
			// At night the prediction rests too, however wrong the line may be there.
			z := min(miss, math.Abs(other-d.origin)) / noise
			d.evidence = max(d.evidence+min(z*z, maxEvidence)-drift, 0)
			d.holding = d.holding || d.evidence > drift
			run.provedStuck = run.provedStuck || d.evidence >= threshold
		}
		holding, proved = holding || d.holding, proved || run.provedStuck
	}
	return odd, holding, proved
}
