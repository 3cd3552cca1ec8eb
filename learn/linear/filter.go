// Package linear holds the published linear algorithms: the clustering rule of
// Kong, Ahn, Kim and Song ("Robust Distributed Clustering Algorithm Over
// Multitask Networks", IEEE Access, 2018), the diffusion LMS that it builds on,
// and the rules that it is compared with. Equation numbers are that paper's.
//
// A node sees d = u·w° + noise. φ is its stand-alone estimate of w°, ψ the
// estimate adapted to its latest samples, and w the one combined with its
// neighbours'. All of them take the features as given, with no scaling.
package linear

import (
	"fmt"

	"kindred/learn"
)

const (
	// stableGain is the largest μ‖u‖² at which an LMS step does not leave a
	// larger error on its own sample than it found.
	stableGain = 2
	// maxErrorRatio is how many times the largest recent target such an enlarged
	// error may be. A stable filter's rare overshoot stays under it, and an
	// error that doubles passes it in three samples.
	maxErrorRatio = 4
	// maxRatio is how many times larger than this node's data can explain a
	// neighbour's estimate may be. It leaves room for fleets in mixed units.
	maxRatio = 100
	// peakDecay lets a spike fade from the scale in some thousands of samples.
	peakDecay = 0.999
	// maxSquare bounds every square, so that products of a few stay finite.
	maxSquare = 1e60
)

var stepParam = learn.Param{Name: "mu", Doc: "step size μ", Default: "0.03", Min: 1e-30, Max: 1e6}

// A filter makes LMS steps, and knows enough about the scale of the data to
// tell when they diverge.
type filter struct {
	mu         float64
	peakTarget float64 // the largest recent d²
	peakPower  float64 // the largest recent ‖u‖²
}

// step adds share·μu(d − u·v) to v, equation (5), unless v would diverge.
func (f *filter) step(v, x []float64, y, share float64) error {
	estimate, power := dotAndPower(v, x)
	f.peakTarget = decayPeak(f.peakTarget, y*y)
	f.peakPower = decayPeak(f.peakPower, power)

	mu, e := share*f.mu, y-estimate
	left := e * (1 - mu*power)
	unstable := mu*power > stableGain && left*left > maxErrorRatio*maxErrorRatio*f.peakTarget
	if unstable || !(e*e+y*y+power <= maxSquare) {
		return f.restart(power)
	}
	addScaled(v, x, mu*e)
	return nil
}

func decayPeak(peak, latest float64) float64 {
	if peak *= peakDecay; peak > latest {
		return peak
	}
	return latest
}

// restart forgets the scale and explains the divergence.
func (f *filter) restart(power float64) error {
	f.peakTarget, f.peakPower = 0, 0
	remedy := "rescale the columns"
	if f.mu*power > stableGain && power <= maxSquare {
		// A tenth of the gain that fits one sample leaves room for larger ones.
		remedy = fmt.Sprintf("try mu=%.1g", 0.1/power)
	}
	return learn.BadSetting("set", "%w and starts again: the step size mu=%g is too large for readings of this size; %s, or use the algorithm auto",
		learn.ErrDiverged, f.mu, remedy)
}

// maxNorm2 returns the largest ‖v‖² that a neighbour's estimate can sensibly have.
func (f *filter) maxNorm2() float64 {
	if f.peakTarget == 0 || f.peakPower == 0 {
		return maxSquare
	}
	return min(maxRatio*maxRatio*f.peakTarget/f.peakPower, maxSquare)
}

func (f *filter) persist(s *learn.State) { s.Size(&f.peakTarget, &f.peakPower) }

// persistVector saves or restores a vector that is small enough to send.
func persistVector(s *learn.State, v []float64) {
	if s.Floats(v); norm2(v) > learn.MaxMagnitude {
		s.Fail(fmt.Errorf("it holds the diverged values %g", v))
	}
}

// newVector returns zero weights for a model.
func newVector(c learn.Config) []float64 {
	if c.Intercept {
		return make([]float64, c.Features+1)
	}
	return make([]float64, c.Features)
}
