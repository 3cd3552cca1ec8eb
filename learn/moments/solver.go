package moments

const (
	// minRidge keeps duplicate columns solvable: it is far above the rounding
	// error of a covariance, and far below anything that a sensor resolves.
	minRidge = 1e-10
	// resolution is the variance, relative to the squared mean, below which a
	// column is constant but for rounding.
	resolution = 1e-26
	// minVariance does the same for a column around zero, and bounds the slopes.
	minVariance = 1e-60
	// slack is how far below zero rounding may take a pivot, relative to the
	// column's variance, in moments that real rows gave.
	slack = 1e-4
)

// A Solver fits models to moments of one width, without allocating.
type Solver struct {
	intercept bool
	factor    []float64 // L below the diagonal and 1/D on it, by rows
	line      []float64 // the row of L·D being computed
}

// NewSolver returns a solver whose models have an intercept, or have it at zero.
func NewSolver(width int, intercept bool) *Solver {
	return &Solver{intercept, make([]float64, width*(width+1)/2), make([]float64, width)}
}

// Fit sets model to the least-squares fit to m, by an LDLᵀ factorisation. Each
// input's variance is raised by the fraction ridge, which shrinks its slope in a
// way that does not depend on its unit. A constant input gets no slope.
//
// Fit returns false, and leaves model alone, if no rows could have given m.
func (s *Solver) Fit(model []float64, m Moments, ridge float64) (ok bool) {
	if !s.factorise(m, max(ridge, minRidge), s.intercept) {
		return false
	}
	inputs := m.width - 1
	end := len(s.factor) - m.width
	copy(model[:inputs], s.factor[end:])
	intercept := m.Mean(inputs)
	for i := inputs - 1; i >= 0; i-- {
		end -= i + 1
		slope := model[i]
		for j, l := range s.factor[end : end+i] {
			model[j] -= l * slope
		}
		intercept -= slope * m.Mean(i)
	}
	model[inputs] = 0
	if s.intercept {
		model[inputs] = intercept
	}
	return true
}

// Leverage returns the variance at x of the last fit, which was to m, in units of
// the noise over the count: the squared Mahalanobis distance of x from m's inputs,
// and 1 for the intercept.
func (s *Solver) Leverage(m Moments, x []float64) (leverage float64) {
	if s.intercept {
		leverage = 1
	}
	factor := s.factor
	for i, z := range x {
		if s.intercept {
			z -= m.Mean(i)
		}
		for j, l := range factor[:i] {
			z -= l * s.line[j]
		}
		s.line[i] = z
		leverage += z * z * factor[i]
		factor = factor[i+1:]
	}
	return leverage
}

// Sound reports whether real rows could have given m: that is, whether the count
// is not negative and the covariances are positive semi-definite.
func (s *Solver) Sound(m Moments) bool { return s.factorise(m, minRidge, true) }

func (s *Solver) factorise(m Moments, ridge float64, centred bool) bool {
	means, cov := m.parts()
	start := 0
	for i, mean := range means {
		line, row, products := s.line[:i+1], s.factor[start:][:i+1], cov[start:][:i+1]
		offset := mean // turns covariances into mean products
		if centred {
			offset = 0
		}
		variance := products[i] + offset*mean
		pivot := variance * (1 + ridge)
		above := s.factor
		for j := range i {
			sum := products[j] + offset*means[j]
			for k, l := range above[:j] {
				sum -= l * line[k]
			}
			line[j], row[j] = sum, sum*above[j]
			pivot -= sum * row[j]
			above = above[j+1:]
		}
		tiny := resolution*mean*mean + minVariance
		switch {
		case !(pivot >= -slack*variance-tiny):
			return false
		case pivot > tiny && pivot > variance*minRidge/2:
			row[i] = 1 / pivot
		default:
			row[i] = 0
		}
		start += i + 1
	}
	return m.Count() >= 0
}
