package monitor

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The estimate of the moments is drawn towards one in which all the stations
	// are alike, by as much as this many rows (after Ledoit and Wolf, 2004). Without
	// it, 17 stations need months of hourly readings to be told apart.
	alikeRows = 40
	// Before any row, each value follows its last with this correlation.
	priorCorrelation = 0.9
	// priorFade is after how many rows that belief is worth a quarter of one.
	priorFade = 16
	// leastMoment keeps rounding from making the moments singular.
	leastMoment = 1e-12
)

// An autoregression is the law z(t) = A z(t-1) + c + noise of a vector of scaled
// values, with a full covariance of the noise. It is learned by online EM (Cappé,
// 2011) from the moments of w = [1, z(t-1), z(t)].
//
// The vector's last value is the subject's. The stations, which are the subject
// and its companions, come after the other inputs.
type autoregression struct {
	Size, Stations int
	Moments        triangle // the sum of wwᵀ
	Rows           float64  // in that sum

	// These are matrices K, row after row, for [belief.condition]. That of the dynamic law
	// gives z(t) from z(t-1). That of the static one gives z(t) by itself.
	dynamic, static []float64

	// like names, for each cell of the moments, one that stands for all like it, and
	// likeCount says for how many.
	like, likeCount []int16
	work, inverse   triangle // scratch
}

func newAutoregression(size, stations int) autoregression {
	return autoregression{Size: size, Stations: stations, Moments: make(triangle, triangleSize(1+2*size))}
}

func (a *autoregression) width() int { return 1 + 2*a.Size }

// priorRows returns what the first belief is worth. It keeps the moments from being
// singular, and fades so as not to blur stations that agree to a thousandth.
func (a *autoregression) priorRows() float64 { return 1/square(1+a.Rows/priorFade) + 1e-9*a.Rows }

// learn adds the expected wwᵀ under a belief.
func (a *autoregression) learn(b *belief, weight float64) {
	if len(b.mean) < a.width() {
		return // it is the first, and has no z(t-1)
	}
	a.Moments.addOuter(weight, b.mean)
	a.Rows++
	a.inverse = b.covariance(a.inverse)
	for j := b.fixed; j < len(b.unknown); j++ {
		row := a.Moments.row(b.unknown[j])
		for i := j; i < len(b.unknown); i++ {
			row[b.unknown[i]] += a.inverse.row(i)[j]
		}
	}
}

// forget keeps only a share of what has been learned.
func (a *autoregression) forget(keep float64) {
	floats.Scale(keep, a.Moments)
	a.Rows *= keep
}

// fit works out the laws from the moments, in O(Size³).
func (a *autoregression) fit() {
	d, n := a.Size, a.width()
	share := alikeRows / (a.Rows + 1)
	moments, rows := a.shrunk(share), a.Rows*(1+share)+a.priorRows()

	current := append(make(triangle, 0, triangleSize(1+d)), moments[0]) // the moments of [1, z(t)]
	for i := 1 + d; i < n; i++ {
		current = append(append(current, moments.at(i, 0)), moments.row(i)[1+d:]...)
	}
	current.eliminate(0, 1+d, leastMoment)
	a.inverse = current.invert(a.inverse, 0, 1+d)
	a.static = unfold(a.static, a.inverse, 1+d, rows)

	// The density of z(t) given z(t-1) is that of both over that of z(t-1), whose
	// precision is a Schur complement.
	moments.eliminate(0, n, leastMoment)
	a.inverse = moments.invert(a.inverse, 0, n)
	a.work = append(a.work[:0], a.inverse...)
	a.work.eliminate(1+d, n, leastMoment)
	floats.Sub(a.inverse[:triangleSize(1+d)], a.work[:triangleSize(1+d)])
	a.dynamic = unfold(a.dynamic, a.inverse, n, rows)
}

// unfold returns factor·T row after row, in the memory of square.
func unfold(square []float64, t triangle, n int, factor float64) []float64 {
	square = slices.Grow(square[:0], n*n)[:n*n]
	for i := range n {
		for j, v := range t.row(i) {
			square[i*n+j], square[j*n+i] = factor*v, factor*v
		}
	}
	return square
}

// shrunk returns the moments with the priors, of which the first is a share of
// their mean over all orders of the stations.
func (a *autoregression) shrunk(share float64) triangle {
	if a.like == nil {
		a.findLikeCells()
	}
	sums := zeros(a.inverse, len(a.Moments))
	for cell, v := range a.Moments {
		sums[a.like[cell]] += v
	}
	a.inverse, a.work = sums, append(a.work[:0], a.Moments...)
	for cell, like := range a.like {
		a.work[cell] += share * sums[like] / float64(a.likeCount[like])
	}
	prior := a.priorRows()
	for i := range a.width() {
		a.work.row(i)[i] += prior
		if i > a.Size {
			a.work.row(i)[i-a.Size] += prior * priorCorrelation
		}
	}
	return a.work
}

// findLikeCells groups the cells of the moments that swapping stations turns into each other.
func (a *autoregression) findLikeCells() {
	// station returns the number of the station at a place in w, or -1.
	station := func(at int) int { return max((at-1)%a.Size-(a.Size-a.Stations), -1) }
	a.likeCount = make([]int16, len(a.Moments))
	for i := range a.width() {
		for j := range i + 1 {
			p, q := station(i), station(j)
			row, column := i-max(p, 0), j-max(q, 0)
			if p >= 0 && q >= 0 && p != q {
				row++
			}
			like := triangleSize(row) + column
			a.like, a.likeCount[like] = append(a.like, int16(like)), a.likeCount[like]+1
		}
	}
}

// advance sets b to the belief that follows another, or to the first if that is empty.
// The step's noise is the usual one over weight.
func (a *autoregression) advance(b, before *belief, z []float64, weight float64) {
	if len(before.mean) == 0 {
		b.condition(a.static, 1, before, z)
	} else {
		b.condition(a.dynamic, weight, before, z)
	}
}

// regress returns the subject's value by the static law, from the others' in a belief.
func (a *autoregression) regress(b *belief) float64 {
	d := a.Size
	row := a.static[d*(1+d):]
	return -(row[0] + dot(row[1:d], b.mean[len(b.mean)-d:])) / row[d]
}
