package autokernel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"kindred/learn"
)

const (
	// budget is the most terms in a curve.
	budget = 128
	// Targets within maxReading and variances over minNoise keep every square,
	// and every ratio of squares, finite.
	maxReading = 1e60
	minNoise   = 1e-100

	// overshoot is how far a curve can go past the targets seen, as a share of
	// their span. Between its samples a sum of polynomials can swing widely.
	overshoot = 0.25
	// reach is how far a curve is followed past its samples, as a share of their span.
	reach = 0.2
	// halfTrust is how far past them, in the same measure, its vote counts for half.
	halfTrust = 0.1
)

// A curve is a fitted function, with what others need to know to trust it.
type curve struct {
	frames []frame // for each feature
	terms  []term
	coefs  []float64

	count float64 // the samples behind it
	noise float64 // the variance of their residuals
	// marginRatio is the width of its interval over the line's, for nodes that have
	// too few labels to measure that.
	marginRatio float64

	// low and high bound the scaled features of those samples, then the target.
	low, high []float64
}

func newCurve(features int) curve {
	return curve{
		frames: slices.Repeat([]frame{wholeRange}, features),
		low:    make([]float64, features+1), high: make([]float64, features+1), marginRatio: 1,
	}
}

func (c *curve) fitted() bool { return len(c.terms) > 0 }

// sum adds up the terms, given the factors in the curve's frames.
func (c *curve) sum(factors []float64) (sum float64) {
	for i := range c.terms {
		sum += c.coefs[i] * c.terms[i].value(factors)
	}
	return sum
}

// value is the sum at a point, held near the targets seen.
func (c *curve) value(at *point) float64 {
	low, high := c.low[len(c.frames)], c.high[len(c.frames)]
	slack := (high - low) * overshoot
	return clamp(c.sum(at.in(c.frames)), low-slack, high+slack)
}

// slack is the reach in one feature, and the gap that so few samples would leave.
func (c *curve) slack(feature int) float64 {
	return (c.high[feature] - c.low[feature]) * (reach + 2/c.count)
}

// nearest returns the value of a feature closest to v at which the curve holds.
func (c *curve) nearest(feature int, v float64) float64 {
	slack, f := c.slack(feature), c.frames[feature]
	return clamp(clamp(v, c.low[feature]-slack, c.high[feature]+slack), f.centre-f.radius, f.centre+f.radius)
}

func (c *curve) covers(u []float64) bool {
	for feature, v := range u {
		if c.nearest(feature, v) != v {
			return false
		}
	}
	return true
}

// trust is 1 among the curve's samples, and falls with the distance from them.
func (c *curve) trust(u []float64) float64 {
	var beyond float64
	for feature, v := range u {
		beyond += max(c.low[feature]-v, v-c.high[feature], 0) / (halfTrust*(c.high[feature]-c.low[feature]) + minRadius)
	}
	return 1 / (1 + beyond*beyond)
}

func (c *curve) extend(u []float64, y float64) {
	for i := range c.low {
		v := y
		if i < len(u) {
			v = u[i]
		}
		c.low[i], c.high[i] = min(c.low[i], v), max(c.high[i], v)
	}
}

// centre moves a point to the middle of the curve's samples.
func (c *curve) centre(at *point) {
	for i := range at.u {
		at.u[i] = (c.low[i] + c.high[i]) / 2
	}
	at.moveTo(at.u)
}

// setMarginRatio sets the ratio, given the line's margin if it has one.
func (c *curve) setMarginRatio(margin float64) {
	const deviations = 2.2 // 1.96, and a tenth more for the curve's own error
	if margin > 0 {
		c.marginRatio = min(deviations*math.Sqrt(c.noise)/margin, 1)
	}
}

// unused returns the features that are in no term.
func (c *curve) unused() (features []int) {
	for feature := range c.frames {
		if !slices.ContainsFunc(c.terms, func(t term) bool { return t.uses(feature) }) {
			features = append(features, feature)
		}
	}
	return features
}

func (c *curve) forget() { c.terms, c.coefs = c.terms[:0], c.coefs[:0] }

func (c *curve) set(to *curve) {
	c.terms, c.coefs = refill(c.terms, to.terms, budget), refill(c.coefs, to.coefs, budget)
	c.frames, c.low, c.high = refill(c.frames, to.frames, 0), refill(c.low, to.low, 0), refill(c.high, to.high, 0)
	c.count, c.noise, c.marginRatio = to.count, to.noise, to.marginRatio
}

// A curve travels as its size, count and noise, then its coefficients, the codes
// of its terms, its bounds and its frames.
const curveHeader = 3

func packedLength(size, features int) int { return curveHeader + 2*size + 2*(features+1) + 2*features }

func (c *curve) appendTo(numbers []float64) []float64 {
	numbers = append(append(numbers, float64(len(c.terms)), c.count, c.noise), c.coefs...)
	for _, t := range c.terms {
		numbers = append(numbers, t.code())
	}
	numbers = append(append(numbers, c.low...), c.high...)
	for _, f := range c.frames {
		numbers = append(numbers, f.centre, f.radius)
	}
	return numbers
}

// splitCurve separates a curve from the numbers that follow it.
func splitCurve(numbers []float64, features int) (packed, rest []float64, err error) {
	if len(numbers) == 0 || !(0 <= numbers[0] && numbers[0] <= budget) {
		return nil, nil, fmt.Errorf("its curve does not have 0 to %d terms", budget)
	}
	length := packedLength(int(numbers[0]), features)
	if len(numbers) < length {
		return nil, nil, errors.New("its curve ends early")
	}
	return numbers[:length], numbers[length:], nil
}

// unpack sets the curve from what splitCurve returned. If no fit could have made
// that, it reports false and leaves the curve with no terms.
func (c *curve) unpack(packed []float64) (ok bool) {
	next := func(n int) (part []float64) {
		part, packed = packed[:n], packed[n:]
		return part
	}
	header := next(curveHeader)
	size := int(header[0])
	c.count, c.noise = min(header[1], maxCount), header[2]
	const maxNoise = 100 * maxReading * maxReading
	ok = size == 0 || c.count >= 1 && minNoise <= c.noise && c.noise <= maxNoise
	c.terms, c.coefs = zeros(c.terms, size), append(c.coefs[:0], next(size)...)
	for i, code := range next(size) {
		t, known := decode(code, len(c.frames))
		c.terms[i], ok = t, ok && known
	}
	copy(c.low, next(len(c.low)))
	copy(c.high, next(len(c.high)))
	for i, low := range c.low {
		ok = ok && -maxReading <= low && low <= c.high[i] && c.high[i] <= maxReading
	}
	for i := range c.frames {
		f := next(2)
		c.frames[i] = frame{f[0], f[1]}
		ok = ok && c.frames[i].possible()
	}
	if !ok {
		c.forget()
	}
	return ok
}

func (c *curve) persist(s *learn.State) {
	size := len(c.terms)
	s.Int(&size, budget)
	packed := c.appendTo(nil)
	if s.Restoring() {
		packed = make([]float64, packedLength(size, len(c.frames)))
		packed[0] = float64(size)
	}
	s.Floats(packed[1:])
	if s.Restoring() && !c.unpack(packed) {
		s.Fail(errors.New("it holds an impossible curve"))
	}
}
