package autokernel

import (
	"cmp"
	"math"
	"slices"
)

const (
	// voteGate is how many deviations a vote can be from the median.
	voteGate = 4
	// maxPrecision is how many times this node's precision a vote can claim, so
	// that no claim of low noise, true or not, takes over the mean.
	maxPrecision = 4
	// madToDeviation is for a median absolute deviation of normal numbers.
	madToDeviation = 1.48
)

// A vote is one curve's prediction.
type vote struct {
	curve *curve
	value float64
	trust float64 // 1 among the curve's samples, and less the further from them

	off float64 // from the median
}

// votes are those at one point. The methods need at least one.
type votes []vote

// middle sorts the votes by a key and returns the median by trust. Of two, it
// returns the one whose key is nearer to the anchor.
func (vs votes) middle(key func(vote) float64, anchor float64) vote {
	slices.SortFunc(vs, func(v, w vote) int { return cmp.Compare(key(v), key(w)) })
	var above, below float64
	for _, v := range vs {
		above += v.trust
	}
	for i, v := range vs[:len(vs)-1] {
		above, below = above-v.trust, below+v.trust
		const tie = 1.1 // the halves of an even number of votes, trusted about alike
		if below > tie*above || tie*below > above && math.Abs(key(v)-anchor) <= math.Abs(key(vs[i+1])-anchor) {
			return v
		}
	}
	return vs[len(vs)-1]
}

func (vs votes) median(anchor float64) vote {
	return vs.middle(func(v vote) float64 { return v.value }, anchor)
}

// average averages the votes that are near the median, each by its precision. It
// measures them by the noise of a typical curve, which it returns: own, this node's,
// or the median one if that is nil.
func (vs votes) average(own *curve, anchor float64) (mean float64, typical *curve) {
	median := vs.median(anchor)
	typical = cmp.Or(own, median.curve)
	noise := typical.noise
	variance, heaviest := noise, math.Inf(1)
	if own == nil {
		// No link test has filtered the votes, so they get less weight, and less room:
		// twice the deviation of a fit, not that of its samples.
		variance *= min(1, 4*float64(len(median.curve.terms))/median.curve.count)
		heaviest = maxPrecision * median.curve.count
	}
	for i := range vs {
		vs[i].off = vs[i].value - median.value
	}
	// Where all curves are unsure, they are all far apart.
	scatter := madToDeviation * math.Abs(vs.middle(func(v vote) float64 { return math.Abs(v.off) }, 0).off)
	gate := voteGate * max(math.Sqrt(variance), scatter)
	var sum, weights float64
	for _, v := range vs {
		if math.Abs(v.off) <= gate {
			weight := v.trust * min(v.curve.count*min(noise/v.curve.noise, maxPrecision), heaviest)
			sum, weights = sum+weight*v.off, weights+weight
		}
	}
	if weights == 0 { // they have underflowed
		return median.value, typical
	}
	return median.value + sum/weights, typical
}
