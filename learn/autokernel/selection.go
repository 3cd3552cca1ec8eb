package autokernel

import (
	"math"
	"slices"
)

const (
	// minRidge, as a share of a term's energy, keeps the table well conditioned.
	minRidge = 1e-9
	// simplerRidge, in the same measure, leaves a term free to replace any other.
	simplerRidge = 1e-6
	// ridgeSlack is by what factor a ridge can be off its best and be left alone.
	ridgeSlack = 1.5
	// penaltyShare is the share of its penalty that a term must make up for. A lone
	// node would do best with more. But a term let in by chance is averaged away
	// among neighbours, and one that they all leave out is not.
	penaltyShare = 0.35
	// termsPerSample leaves a young fit enough residuals to know its noise.
	termsPerSample = 0.4
	// resolution is the least noise, as a share of the target's variance, that
	// the table's rounding leaves any meaning in.
	resolution = 1e-12
)

type candidate struct {
	term    term
	ridge   float64
	active  bool
	simpler bool    // a simpler form of an active term
	energy  float64 // its weighted sum of squares
	penalty float64
}

// A selection picks terms from a pool, and a prior variance for each, by the
// marginal likelihood: the sequential method of Tipping and Faul (2003).
type selection struct {
	pool []candidate
	// table holds the cross products of the pool and then the target, with ridges
	// added to the active terms and those swept.
	table  symmetric
	column []float64 // scratch
	size   int       // how many terms are active

	floor float64 // of the noise
}

func newSelection() selection {
	return selection{
		pool: make([]candidate, 0, maxPool), table: make(symmetric, triangle(maxPool+1)), column: make([]float64, maxPool+1),
	}
}

func (s *selection) add(newcomer candidate) {
	if !slices.ContainsFunc(s.pool, func(c candidate) bool { return c.term == newcomer.term }) {
		s.pool = append(s.pool, newcomer)
	}
}

// leftOut returns, for the model without term i, the term's energy that the
// others do not explain and its product with their residuals: s and q.
func (s *selection) leftOut(i int) (sparsity, quality float64) {
	diagonal, product := *s.table.at(i, i), *s.table.at(len(s.pool), i)
	if !s.pool[i].active {
		return diagonal, product
	}
	return -1/diagonal - s.pool[i].ridge, -product / diagonal
}

// merit returns twice the log odds that term i gains the model at its best
// ridge, and that ridge.
func (s *selection) merit(i int, noise float64) (merit, ridge float64) {
	c := &s.pool[i]
	sparsity, quality := s.leftOut(i)
	strength := quality * quality / (sparsity * noise)
	if !(sparsity > minRidge*c.energy && strength > 1) {
		return -1 - c.penalty, 0
	}
	return strength - 1 - math.Log(strength) - c.penalty, max(sparsity/(strength-1), minRidge*c.energy)
}

func (s *selection) activate(i int, ridge float64) {
	*s.table.at(i, i) += ridge
	s.table.sweep(i, s.column)
	s.pool[i].active, s.pool[i].ridge = true, ridge
	s.size++
}

func (s *selection) deactivate(i int) {
	s.table.sweep(i, s.column)
	*s.table.at(i, i) -= s.pool[i].ridge
	s.pool[i].active = false
	s.size--
}

// limit returns the most terms that the fit may have.
func (f *fit) limit() int { return min(budget, int(f.count*termsPerSample)+1) }

// start sweeps the terms that the fit already has, in the table of plain cross products.
func (r *refit) start() {
	target := len(r.pool)
	r.column, r.size = r.column[:target+1], 0
	r.floor = max(*r.table.at(target, target)*resolution/r.count, minNoise)
	feature := math.Log(float64(len(r.frames)))
	for i := range r.pool {
		c := &r.pool[i]
		c.energy, c.penalty = *r.table.at(i, i), penaltyShare*c.term.penalty(feature)
	}
	for i := range r.pool {
		c := &r.pool[i]
		if c.active = c.active && c.energy > 0; c.active {
			r.activate(i, max(c.ridge, minRidge*c.energy))
		}
	}
	r.measure()
}

// simplify lets the simpler forms in all together, and then trims. One at a time they
// would add nothing to the complex terms that stand in for them, which fit the
// samples as well and swing widely where those are few.
func (r *refit) simplify() {
	for i, c := range r.pool {
		if c.simpler && c.energy > 0 {
			r.activate(i, simplerRidge*c.energy)
		}
	}
	r.trim()
	r.measure()
}

// grow adds terms, the best first. Past the limit, each replaces the worst.
func (r *refit) grow() {
	for range len(r.pool) {
		best, merit, ridge := r.bestOrWorst(false, r.noise)
		if merit <= 0 {
			return
		}
		if r.activate(best, ridge); r.size > r.limit() {
			worst, _, _ := r.bestOrWorst(true, r.noise)
			if r.deactivate(worst); worst == best {
				return
			}
		}
		r.measure()
	}
}

// trim removes the terms that others have made needless.
func (r *refit) trim() {
	for r.size > 1 {
		worst, merit, _ := r.bestOrWorst(true, r.noise)
		if merit > 0 && r.size <= r.limit() {
			return
		}
		r.deactivate(worst)
	}
}

// tune trims, and gives each term that is left its best ridge.
func (r *refit) tune() {
	r.trim()
	for i := 1; i < len(r.pool); i++ {
		c := &r.pool[i]
		if !c.active {
			continue
		}
		if merit, ridge := r.merit(i, r.noise); merit > 0 && (ridge > ridgeSlack*c.ridge || c.ridge > ridgeSlack*ridge) {
			r.deactivate(i)
			r.activate(i, ridge)
		}
	}
	r.measure()
}

// bestOrWorst returns the active term of least merit, or the inactive one of most.
// The constant, which comes first, always stays.
func (s *selection) bestOrWorst(active bool, noise float64) (index int, merit, ridge float64) {
	for i := 1; i < len(s.pool); i++ {
		if s.pool[i].active != active {
			continue
		}
		if m, r := s.merit(i, noise); index == 0 || (m < merit) == active {
			index, merit, ridge = i, m, r
		}
	}
	return index, merit, ridge
}

// measure sets the fit's noise and freedom from the table.
func (r *refit) measure() {
	target := len(r.pool)
	residual := *r.table.at(target, target)
	r.freedom = 0
	for i, c := range r.pool {
		if c.active {
			coef := *r.table.at(target, i)
			residual -= c.ridge * coef * coef
			r.freedom += 1 + c.ridge**r.table.at(i, i)
		}
	}
	// A term that was picked for fitting well takes up about twice the noise of
	// one that was given.
	r.noise = max(residual/max(r.count-2*r.freedom, 1), r.floor)
}

// export gives the fit the active terms.
func (r *refit) export() {
	r.terms, r.coefs, r.ridges, r.inverse = r.terms[:0], r.coefs[:0], r.ridges[:0], r.inverse[:0]
	for i, c := range r.pool {
		if !c.active {
			continue
		}
		r.terms, r.ridges = append(r.terms, c.term), append(r.ridges, c.ridge)
		r.coefs = append(r.coefs, *r.table.at(len(r.pool), i))
		for j, v := range r.table.row(i) {
			if r.pool[j].active {
				r.inverse = append(r.inverse, -v)
			}
		}
	}
	r.coefs[0] += r.median
}
