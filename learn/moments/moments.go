// Package moments keeps the statistics that least squares needs, in a form that
// can be merged, faded and sent to a peer.
//
// They are means and covariances, never raw sums, so a column with a large
// offset, such as a Unix time, loses no precision.
package moments

import (
	"errors"
	"math"

	"kindred/learn"
)

// Moments describe weighted rows of some inputs followed by one output. Copies
// of a Moments share its numbers, as copies of a slice do.
//
// Where a method takes a model, that is one slope for each input and then the
// intercept: as many numbers as a row has.
type Moments struct {
	width int
	// The count, the means, then the lower triangle of the covariances by rows.
	data []float64
}

// Len returns how many numbers describe rows of the given width.
func Len(width int) int { return 1 + width + width*(width+1)/2 }

// New returns the moments of no rows.
func New(width int) Moments { return Moments{width, make([]float64, Len(width))} }

// View returns the moments held in the first Len(width) numbers of data.
func View(width int, data []float64) Moments { return Moments{width, data[:Len(width)]} }

// Numbers returns the memory behind m, for sending and saving.
func (m Moments) Numbers() []float64 { return m.data }

// Persist implements [learn.Persister]. It refuses moments that no rows could have given.
func (m Moments) Persist(s *learn.State) {
	if s.Numbers(m.data); s.Restoring() && !NewSolver(m.width, true).Sound(m) {
		s.Fail(errors.New("its statistics are impossible"))
	}
}

// Width returns the number of columns, with the output.
func (m Moments) Width() int { return m.width }

// Count returns the total weight of the rows.
func (m Moments) Count() float64 { return m.data[0] }

// Mean returns the mean of column i.
func (m Moments) Mean(i int) float64 { return m.data[1+i] }

// Variance returns the variance of column i.
func (m Moments) Variance(i int) float64 { return m.data[1+m.width+i*(i+3)/2] }

// Covariance returns that of columns i and j, where j is not after i.
func (m Moments) Covariance(i, j int) float64 { return m.data[1+m.width+i*(i+1)/2+j] }

func (m Moments) parts() (means, covariances []float64) {
	return m.data[1 : 1+m.width], m.data[1+m.width:]
}

// Reset forgets every row.
func (m Moments) Reset() { clear(m.data) }

// Set makes m equal to other.
func (m Moments) Set(other Moments) { copy(m.data, other.data) }

// Scale multiplies the weight of every row.
func (m Moments) Scale(factor float64) { m.data[0] *= factor }

// Cap fades the rows until they count for at most limit. Done after every
// addition, it forgets nothing until the limit and exponentially from then on.
func (m Moments) Cap(limit float64) { m.data[0] = min(m.data[0], limit) }

// Add takes in one row with a positive weight (West 1979).
func (m Moments) Add(row []float64, weight float64) {
	m.data[0] += weight
	share := weight / m.data[0]
	keep := 1 - share
	means, cov := m.parts()
	row = row[:len(means)]
	for i := range means {
		step := share * (row[i] - means[i])
		line := cov[:i+1]
		row, means := row[:len(line)], means[:len(line)]
		for j := range line {
			line[j] = keep * (line[j] + step*(row[j]-means[j]))
		}
		cov = cov[i+1:]
	}
	for i := range means {
		means[i] += share * (row[i] - means[i])
	}
}

// Merge takes in the rows of other, as if they counted for count in all (Chan,
// Golub and LeVeque 1979).
func (m Moments) Merge(other Moments, count float64) { m.MergeWidened(other, count, 1) }

// MergeWidened merges other as if its covariances were multiplied by a factor.
func (m Moments) MergeWidened(other Moments, count, factor float64) {
	if count <= 0 {
		return
	}
	m.data[0] += count
	share := count / m.data[0]
	keep := 1 - share
	means, cov := m.parts()
	centre, spread := other.parts()
	centre = centre[:len(means)]
	for i := range means {
		step := keep * (centre[i] - means[i])
		line := cov[:i+1]
		theirs, centre, means := spread[:len(line)], centre[:len(line)], means[:len(line)]
		for j := range line {
			// No difference of covariances is taken, whose rounding no real rows could give.
			line[j] = keep*line[j] + share*(factor*theirs[j]+step*(centre[j]-means[j]))
		}
		cov, spread = cov[i+1:], spread[i+1:]
	}
	for i := range means {
		means[i] += share * (centre[i] - means[i])
	}
}

// Subtract replaces the output of every row with its residual under a model.
func (m Moments) Subtract(model []float64) {
	inputs := m.width - 1
	means, cov := m.parts()
	bias, variance := m.Residual(model)
	output := cov[len(cov)-m.width:]
	// The variance is a difference of terms this large. Rounding must not leave it
	// under what the inputs explain, which no real rows could do.
	terms := output[inputs]
	for i := range inputs {
		terms += model[i] * model[i] * cov[i]
		for j, c := range cov[:i] {
			output[i] -= c * model[j]
			output[j] -= c * model[i]
		}
		output[i] -= cov[i] * model[i]
		cov = cov[i+1:]
	}
	means[inputs], output[inputs] = bias, max(variance, 0)+1e-13*terms
}

// ClearOutput sets the output of every row to zero.
func (m Moments) ClearOutput() { m.Clear(m.width - 1) }

// Clear sets column i of every row to zero.
func (m Moments) Clear(i int) {
	means, cov := m.parts()
	means[i] = 0
	clear(cov[i*(i+1)/2:][:i])
	for j := i; j < m.width; j++ {
		cov[j*(j+1)/2+i] = 0
	}
}

// Copy makes column to of every row equal to column from.
func (m Moments) Copy(to, from int) {
	means, cov := m.parts()
	at := func(i, j int) *float64 { return &cov[max(i, j)*(max(i, j)+1)/2+min(i, j)] }
	means[to] = means[from]
	for j := range m.width {
		*at(to, j) = *at(from, j)
	}
	*at(to, to) = *at(from, from)
}

// MeanSquare returns the mean squared residual of the rows under a model.
func (m Moments) MeanSquare(model []float64) float64 {
	bias, variance := m.Residual(model)
	return math.Abs(variance) + bias*bias
}

// Product returns the mean product of columns i and j, where j ≤ i.
func (m Moments) Product(i, j int) float64 { return m.Covariance(i, j) + m.Mean(i)*m.Mean(j) }

// Residual returns the mean and the variance of the rows' residuals under a model.
func (m Moments) Residual(model []float64) (mean, variance float64) {
	inputs := m.width - 1
	means, cov := m.parts()
	output := cov[len(cov)-m.width:]
	mean, variance = means[inputs]-model[inputs], output[inputs]
	for i, slope := range model[:inputs] {
		cross := -output[i]
		for j, c := range cov[:i] {
			cross += c * model[j]
		}
		mean -= slope * means[i]
		variance += slope * (2*cross + slope*cov[i])
		cov = cov[i+1:]
	}
	return mean, variance
}

// Apply returns a model's output for the inputs x.
func Apply(model, x []float64) float64 {
	sum := model[len(x)]
	for i, slope := range model[:len(x)] {
		sum += slope * x[i]
	}
	return sum
}

// Shift moves every row's inputs by the given amounts.
func (m Moments) Shift(by []float64) {
	for i, v := range by[:m.width-1] {
		m.data[1+i] += v
	}
}
