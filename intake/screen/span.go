package screen

import (
	"slices"

	"kindred/learn"
)

// A span is the least and the greatest of some values.
type span struct{ lo, hi float64 }

// noSpan is the span of no values.
var noSpan = span{maxReading, -maxReading}

func (s *span) include(v float64) {
	if !s.holds(v) {
		*s = span{min(s.lo, v), max(s.hi, v)}
	}
}

func (s span) holds(v float64) bool { return s.lo <= v && v <= s.hi }

func (s span) width() float64 { return s.hi - s.lo }

// excludes reports whether v lies more than so many widths outside the span.
func (s span) excludes(v, widths float64) bool {
	room := widths * s.width()
	return v < s.lo-room || v > s.hi+room
}

// margin is how many widths outside the span of n values a spike lies. Two widths
// are 15 deviations from the mean of a few hundred normal values, and more where
// tails are heavy. A few values can be close together by chance, so they get more.
func margin(n float64) float64 { return 2 + 2000/(n*n*n) }

// spanWithoutSpikes returns the span of some distinct values, less the spikes. It
// starts from the narrowest majority (the "shorth" of Andrews et al. 1972), and
// takes in the next value on either side for as long as that is no spike. It
// sorts the values.
func spanWithoutSpikes(values []float64) span {
	slices.Sort(values)
	size := min(max(len(values)/2+1, 3), len(values))
	lo := 0
	for i := range len(values) - size + 1 {
		if values[i+size-1]-values[i] < values[lo+size-1]-values[lo] {
			lo = i
		}
	}
	for hi := lo + size - 1; ; {
		s, widths := span{values[lo], values[hi]}, margin(float64(hi-lo+1))
		switch {
		case lo > 0 && !s.excludes(values[lo-1], widths):
			lo--
		case hi+1 < len(values) && !s.excludes(values[hi+1], widths):
			hi++
		default:
			return s
		}
	}
}

func tooLarge(v float64) bool { return !(-maxReading <= v && v <= maxReading) }

// decay multiplies a count of outliers. A small one becomes 0, since subnormal
// numbers are slow.
func decay(count, factor float64) float64 {
	if count *= factor; count < 1e-3 {
		return 0
	}
	return count
}

// lastValues holds the last few different values that it was given.
type lastValues struct {
	values [changeRun]float64
	count  int
}

func (r *lastValues) has(v float64) bool { return slices.Contains(r.values[:r.count], v) }

// add moves v to the front.
func (r *lastValues) add(v float64) {
	i := slices.Index(r.values[:r.count], v)
	if i < 0 {
		r.count = min(r.count+1, len(r.values))
		i = r.count - 1
	}
	copy(r.values[1:], r.values[:i])
	r.values[0] = v
}

func (r *lastValues) persist(s *learn.State) {
	s.Int(&r.count, len(r.values))
	s.Floats(r.values[:r.count])
}
