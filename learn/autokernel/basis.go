package autokernel

import (
	"math"
	"slices"
)

// The basis is every product of up to maxOrder atoms, each a function of a
// different feature. Whole numbers name its terms, so peers agree on it whatever
// their processors. A model uses only a few of the terms, so it can have dozens of
// features where a lattice of centres stops at three.
//
// Over its [frame], the atoms of a feature are the Legendre polynomials of
// degree 1 to maxDegree, then rows of ever narrower Gaussian kernels.
const (
	maxDegree       = 10
	atomsPerFeature = maxDegree + 5 + 9 + 17 + 31 + 55

	maxOrder = 4
	// factorBits holds any atom of learn.MaxFeatures features, and maxOrder times
	// as many bits fit a float64 exactly.
	factorBits = 13
)

// rowCentres is how many kernels each row has.
var rowCentres = [...]int{5, 9, 17, 31, 55}

// A factor numbers one atom of one feature. Factor 0 is the constant 1.
type factor uint16

func newFactor(feature, atom int) factor { return factor(1 + feature*atomsPerFeature + atom) }

func (f factor) feature() int { return int(f-1) / atomsPerFeature }
func (f factor) atom() int    { return int(f-1) % atomsPerFeature }

func countFactors(features int) int { return 1 + features*atomsPerFeature }

// A term is a product of factors, the highest first. The zero term is constant.
type term [maxOrder]factor

func (t term) order() int {
	if i := slices.Index(t[:], 0); i >= 0 {
		return i
	}
	return maxOrder
}

func (t term) uses(feature int) bool {
	return slices.ContainsFunc(t[:t.order()], func(f factor) bool { return f.feature() == feature })
}

// times adds a factor to a term that has room for it.
func (t term) times(f factor) term {
	i := maxOrder - 1
	for ; i > 0 && t[i-1] < f; i-- {
		t[i] = t[i-1]
	}
	t[i] = f
	return t
}

// without removes the term's i-th factor.
func (t term) without(i int) term {
	copy(t[i:], t[i+1:])
	t[maxOrder-1] = 0
	return t
}

// value returns the term at the point where the factors were evaluated.
func (t *term) value(factors []float64) float64 {
	return factors[t[0]] * factors[t[1]] * (factors[t[2]] * factors[t[3]])
}

// code returns the whole number that names the term in messages and checkpoints.
func (t term) code() float64 {
	var bits uint64
	for _, f := range t {
		bits = bits<<factorBits | uint64(f)
	}
	return float64(bits)
}

// decode reports false if code names no product of the features' factors.
func decode(code float64, features int) (t term, ok bool) {
	if !(0 <= code && code < 1<<(maxOrder*factorBits)) {
		return t, false
	}
	bits := uint64(code)
	for i := maxOrder - 1; i >= 0; i-- {
		t[i], bits = factor(bits%(1<<factorBits)), bits>>factorBits
		if int(t[i]) >= countFactors(features) || i+1 < maxOrder && t[i] < t[i+1] {
			return term{}, false
		}
	}
	return t, true
}

// evaluate sets a feature's factors to their values at x, from −1 to 1.
func evaluate(factors []float64, feature int, x float64) {
	atoms := factors[newFactor(feature, 0):][:atomsPerFeature]
	legendre((*[maxDegree]float64)(atoms), x)
	atoms = atoms[maxDegree:]
	clear(atoms)
	for _, centres := range rowCentres {
		gaussians(atoms[:centres], x)
		atoms = atoms[centres:]
	}
}

// bonnet holds n/(n+1), for the recursion Pₙ₊₁ = xPₙ + n/(n+1)·(xPₙ − Pₙ₋₁).
var bonnet = [maxDegree]float64{1. / 2, 2. / 3, 3. / 4, 4. / 5, 5. / 6, 6. / 7, 7. / 8, 8. / 9, 9. / 10, 10. / 11}

// legendre sets p to P₁(x), P₂(x) and so on.
func legendre(p *[maxDegree]float64, x float64) {
	before, last := 1.0, x
	for i := range p {
		p[i] = last
		before, last = last, x*last+bonnet[i]*(x*last-before)
	}
}

// gaussians sets k, which is all zeros, to the kernels at x of centres spread
// evenly over [−1, 1], whose σ is their spacing. The ratio of one kernel to the
// next shrinks by e each time, so a row takes only two exponentials.
func gaussians(k []float64, x float64) {
	const reach = 5 // centres either side; the next is under 3·10⁻⁷
	position := (x + 1) / 2 * float64(len(k)-1)
	nearest := int(position + 0.5)
	first, last := max(nearest-reach, 0), min(nearest+reach, len(k)-1)
	offset := position - float64(first)
	value, ratio := math.Exp(-offset*offset/2), math.Exp(offset-0.5)
	k = k[first : last+1]
	for i := range k {
		k[i] = value
		value, ratio = value*ratio, ratio*(1/math.E)
	}
}

// penalties holds twice the log of the odds against each atom, among those of
// its feature: there are few low degrees and many narrow kernels.
var penalties = func() (table [atomsPerFeature]float64) {
	for atom := range table {
		rank := float64(atom + 1)
		if atom >= maxDegree {
			rank = 1.6 * float64(atom-maxDegree+rowCentres[0])
		}
		table[atom] = 2 * math.Log(rank)
	}
	return table
}()

// penalty is the sum of its atoms' penalties and the given one for each feature.
func (t term) penalty(feature float64) (sum float64) {
	for _, f := range t[:t.order()] {
		sum += penalties[f.atom()] + feature
	}
	return sum
}
