package autokernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"kindred/learn"
)

const (
	// firstFit is how many samples a fit waits for.
	firstFit = 8
	// The terms are chosen anew whenever the samples have grown by a quarter,
	// within these limits.
	minRefitGap, maxRefitGap = 4, recentRows / 2
	// maxCount is the most samples behind a curve.
	maxCount = maxRows + maxRefitGap
	maxTurn  = 1 << 16

	// outlier is the squared error, in units of the noise, of five deviations.
	outlier = 25
	// maxLeverage bounds how much of a large error a sample's novelty can excuse.
	maxLeverage = 10
	// minWeight is the weight under which a sample is left out.
	minWeight = 0.01
)

// A fit keeps a curve up to date with the samples of a window. Recursive least
// squares takes in each one, and ever more rarely a refit chooses the terms anew.
type fit struct {
	curve
	ridges  []float64 // for each term, the noise over its coefficient's prior variance
	inverse symmetric // of the terms' cross products plus ridges
	freedom float64   // the effective number of parameters
	spread  float64   // the typical distance of a target from their median

	seen int // samples since it began, up to maxSeen
	gap  int // samples between the last refit and the next
	due  int // samples until the next refit
	turn int // counts refits, to vary the search for terms

	z, gain [budget]float64 // scratch
}

// maxSeen is where nothing about a fit depends on its age any more.
const maxSeen = 4 * maxRefitGap

func newFit(features int) fit { return fit{curve: newCurve(features), due: firstFit} }

// set makes f a copy of another fit, with all the memory that it can come to need.
func (f *fit) set(to *fit) {
	f.curve.set(&to.curve)
	f.ridges, f.inverse = refill(f.ridges, to.ridges, budget), refill(f.inverse, to.inverse, triangle(budget))
	f.freedom, f.spread, f.seen, f.gap, f.due, f.turn = to.freedom, to.spread, to.seen, to.gap, to.due, to.turn
}

// restart forgets all but the frames, so that a refit fits so many latest samples from nothing.
func (f *fit) restart(samples int) {
	f.forget()
	f.seen, f.gap, f.due, f.turn = samples, minRefitGap, minRefitGap, 0
}

// weight is the robust loss. It discounts an error that is both far beyond the noise and large for the
// target. The second condition spares the informative errors of a model that is
// nearly exact elsewhere, as a classifier is.
func (f *fit) weight(err, leverage float64) float64 {
	gate := max(outlier*f.noise*(1+leverage), 2*f.spread*f.spread)
	if err*err <= gate {
		return 1
	}
	ratio := gate / (err * err)
	return ratio * ratio
}

// refitSoon brings the next refit forward, but not so far that refits, whose cost
// grows with the samples, could take over the processor.
func (f *fit) refitSoon() { f.due = min(f.due, 1+f.seen/32) }

// update is one step of weighted recursive least squares. It returns the sample's
// error without the part that its novelty explains, or 0 if it was beyond the fit.
func (f *fit) update(at *point, y float64) float64 {
	for feature, u := range at.u {
		if !f.frames[feature].holds(u) {
			f.refitSoon()
			return 0
		}
	}
	factors := at.in(f.frames)
	z, gain := f.z[:len(f.terms)], f.gain[:len(f.terms)]
	for i := range f.terms {
		z[i] = f.terms[i].value(factors)
	}
	f.inverse.mulVecTo(gain, z)
	err, leverage := y-floats.Dot(f.coefs, z), floats.Dot(gain, z)
	if !(leverage >= 0) { // rounding has corrupted the inverse
		f.refitSoon()
		return 0
	}
	studentised := err / math.Sqrt(1+leverage)
	weight := f.weight(err, min(leverage, maxLeverage))
	if weight < minWeight {
		return studentised
	}
	step := weight / (1 + weight*leverage)
	floats.AddScaled(f.coefs, step*err, gain)
	f.inverse.addOuter(-step, gain)
	f.count += weight
	f.noise = max(f.noise+(step*err*err-weight*f.noise)/f.count, minNoise)
	f.extend(at.u, y)
	return studentised
}

func (f *fit) persist(s *learn.State) {
	f.curve.persist(s)
	if s.Restoring() {
		f.ridges, f.inverse = zeros(f.ridges, len(f.terms)), zeros(f.inverse, triangle(len(f.terms)))
	}
	s.Floats(f.ridges)
	s.Floats(f.inverse)
	s.Float(&f.freedom, &f.spread)
	s.Int(&f.seen, maxSeen)
	s.Int(&f.gap, maxRefitGap)
	s.Int(&f.due, maxRefitGap)
	s.Int(&f.turn, maxTurn)
}
