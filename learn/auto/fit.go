package auto

import (
	"math"
	"slices"

	"kindred/learn/moments"
)

const (
	// maxReading is the largest magnitude that is ever learned. It is under the
	// fill values of float32 formats, and keeps every product finite.
	maxReading = 1e30
	maxSquare  = 4 * maxReading * maxReading
	// With minFreedom labels more than weights, a node has some idea of its noise.
	// Under youngFreedom it has too few to judge its neighbours. With settledFreedom, its own fit
	// is worth comparing with those of other periods.
	minFreedom, youngFreedom, settledFreedom = 3, 6, 20
	// assumedNoise is the least share of the target that a few labels are taken to leave
	// unexplained, and also to explain.
	assumedNoise = 0.03
)

// A fitter turns moments into models. It keeps nothing between calls.
type fitter struct {
	Tuning
	*moments.Solver
	intercept bool
	width     int     // of a row, and of a model
	weights   float64 // how many of a model's numbers are fitted

	scratch, design moments.Moments
	trial           []float64 // a scratch model
}

func newFitter(features int, intercept bool, t Tuning) *fitter {
	f := &fitter{Tuning: t, intercept: intercept, width: features + 1, weights: float64(features)}
	if intercept {
		f.weights++
	}
	f.Solver, f.scratch, f.design, f.trial = f.newSolver(), f.newMoments(), f.newMoments(), f.newModel()
	return f
}

func (f *fitter) newModel() []float64         { return make([]float64, f.width) }
func (f *fitter) newMoments() moments.Moments { return moments.New(f.width) }
func (f *fitter) newSolver() *moments.Solver  { return moments.NewSolver(f.width, f.intercept) }

// freedom returns the residual degrees of freedom of a fit to so many labels.
func (f *fitter) freedom(labels float64) float64 { return max(labels-f.weights, 0) }

// power returns the mean square of the target that a model has to explain.
func (f *fitter) power(m moments.Moments) float64 {
	target := f.width - 1
	if f.intercept {
		return m.Variance(target)
	}
	return m.Product(target, target)
}

// rounding returns the least noise that can be told from rounding errors in m.
func (f *fitter) rounding(m moments.Moments) float64 {
	mean := m.Mean(f.width - 1)
	return 1e-12*f.power(m) + 1e-24*mean*mean + 1e-200
}

// regress fits a model by least squares to moments that stand for so many labels, and
// returns the variance of the noise about it. If any model would fit them exactly, the
// noise is unknown, and a little is assumed.
func (f *fitter) regress(s *moments.Solver, model []float64, m moments.Moments, labels float64) (noise float64) {
	if !s.Fit(model, m, 0) {
		clear(model)
	}
	noise = assumedNoise * f.power(m)
	if freedom := f.freedom(labels); freedom >= 1 {
		noise = m.MeanSquare(model) * labels / freedom
	}
	return max(noise, f.rounding(m))
}

// ridge shrinks the slopes that regress has found as far as the noise calls for, by
// equation (2).
func (f *fitter) ridge(s *moments.Solver, model []float64, m moments.Moments, noise, labels float64) {
	const negligible = 0.01
	chance := noise * f.weights / max(labels, 1) // what the fit would explain of noise alone
	if ridge := chance / max(f.power(m)-noise-chance, assumedNoise*noise); ridge > negligible {
		s.Fit(model, m, ridge)
	}
}

// twoPoints reports whether m is of several features at only two points. Those give no
// usable slopes: each would be the inverse of one random difference, which has no mean.
// A pool's count cannot tell, since it is an average over the nodes.
func twoPoints(m moments.Moments) bool {
	const rounding = 1e-6
	target, varying := m.Width()-1, 0
	for i := range target {
		if c := m.Covariance(target, i); c*c < (1-rounding)*m.Variance(i)*m.Variance(target) {
			return false
		} else if c != 0 {
			varying++
		}
	}
	return varying > 1
}

// shrink sets term to the fit to m's residuals under base, as if so many more rows
// had shown no residual: equations (3) and (5). Those rows are spread as f.design is,
// with its covariances multiplied by the stiffness.
func (f *fitter) shrink(term []float64, m moments.Moments, base []float64, rows, stiffness float64) {
	if clear(term); m.Count() == 0 {
		return
	}
	f.scratch.Set(m)
	f.scratch.Subtract(base)
	f.scratch.MergeWidened(f.design, rows, stiffness)
	f.Fit(term, f.scratch, 0)
}

// threshold returns the value that a difference between two fits, in units of
// the noise, exceeds by chance as rarely as a normal variable exceeds so many
// deviations: the χ² quantile of Wilson and Hilferty (1931), widened for a noise
// that is known only to so many degrees of freedom.
func threshold(weights, deviations, freedom float64) float64 {
	v := 2 / (9 * weights)
	root := 1 - v + deviations*math.Sqrt(v)
	return weights * root * root * root * (1 + 6/freedom)
}

// credible reports whether readings of a possible size could have given m.
func (f *fitter) credible(m moments.Moments) bool { return bounded(m) && f.Sound(m) }

// possible reports whether no value is larger than limit.
func possible(values []float64, limit float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= limit) })
}

func bounded(m moments.Moments) bool {
	for i := range m.Width() {
		if !(math.Abs(m.Mean(i)) <= 2*maxReading && m.Variance(i) <= maxSquare) {
			return false
		}
	}
	return m.Count() >= 0
}

// temper shrinks an estimate that has so many degrees of freedom towards a second
// opinion, which counts as much as a variance that is good to a half.
func temper(estimate, freedom, opinion float64) float64 {
	const doubt = 8
	return (freedom*estimate + doubt*opinion) / (freedom + doubt)
}

// An average is a plain mean at first, and an exponential one once it has seen
// as many values as its memory.
type average struct{ value, count float64 }

func (a *average) add(v, memory float64) {
	a.count = min(a.count+1, memory)
	a.value += (v - a.value) / a.count
}
