package autokernel

import (
	"cmp"
	"math"
	"slices"
)

const (
	// searchTerms is about how many terms a refit scores, beyond each feature's own.
	searchTerms = 5000
	// firstAtoms is how many of a feature's lowest degrees are tried when it
	// joins a term. Later refits can trade that atom for any other.
	firstAtoms = 3
	// A family's best terms are much alike, so it gets only perFamily places.
	perFamily = 3
	// A refit chooses among the curve's terms, those that the search found, and
	// forms of the curve's terms with a higher degree or a lower one.
	maxFound, maxHigher, maxSimpler = 64, 48, 32
	maxPool                         = budget + maxFound + maxHigher + maxSimpler
	// turnStride is how far down the curve's terms each refit begins, where only
	// about that many get a turn.
	turnStride = 29

	// negligible is the value under which the search takes a kernel or a parent for zero.
	negligible = 0.003
	// minEnergy is the least sum of squares of a term that is proposed. One with
	// less is far larger elsewhere than at any sample.
	minEnergy = 0.1
)

// A family is some terms: a parent times each of a feature's first atoms.
type family struct {
	parent  term
	feature int
	atoms   int
}

// sums are those of a term's products with the residuals, and with itself.
type sums struct{ product, energy float64 }

// A scoredTerm is a term and how much it is likely to explain.
type scoredTerm struct {
	term  term
	score float64
}

func byScore(a, b scoredTerm) int { return cmp.Compare(b.score, a.score) }

// A search looks for new terms among the relatives of a curve's own, as the
// forward pass of Friedman's multivariate adaptive regression splines does. It
// scores each by how much of the residuals it would explain by itself.
type search struct {
	families []family
	sums     []sums // for each term of each family
	live     []liveAtoms
	ranked   []scoredTerm
}

func (s *search) reserve(features int) {
	// The last parent to be planned can go past the limit.
	terms := searchTerms + (features+maxOrder)*(atomsPerFeature+features)
	s.families, s.sums, s.ranked = reserve(s.families, terms/firstAtoms), reserve(s.sums, terms), reserve(s.ranked, terms)
	s.live = zeros(s.live, features)
}

// plan chooses the families, beginning with the relatives of the strongest terms.
func (s *search) plan(f *fit) {
	s.families, s.ranked = s.families[:0], s.ranked[:0]
	size := 0
	add := func(fam family) {
		if !slices.Contains(s.families, fam) {
			s.families, size = append(s.families, fam), size+fam.atoms
		}
	}
	for feature := range f.frames {
		add(family{term{}, feature, atomsPerFeature})
		for other := range feature { // two features can matter only together
			add(family{term{newFactor(other, 0)}, feature, 1})
		}
	}
	for i, t := range f.terms {
		s.ranked = append(s.ranked, scoredTerm{t, f.coefs[i] * f.coefs[i] / *f.inverse.at(i, i)})
	}
	slices.SortFunc(s.ranked, byScore)
	limit := size + searchTerms
	for i := 0; i < len(s.ranked) && size < limit; i++ {
		// The strongest alternate with the rest, who take turns.
		t := s.ranked[i/2].term
		if i%2 == 1 {
			t = s.ranked[(i/2+f.turn*turnStride)%len(s.ranked)].term
		}
		for k, factor := range t[:t.order()] {
			add(family{t.without(k), factor.feature(), atomsPerFeature})
		}
		for feature := range f.frames {
			if order := t.order(); 0 < order && order < maxOrder && !t.uses(feature) {
				add(family{t, feature, firstAtoms})
			}
		}
	}
	s.sums = zeros(s.sums, size)
}

// observe takes in a sample: its factors, the root of its weight, and its
// residual times that root.
func (s *search) observe(factors []float64, root, residual float64) {
	for feature := range s.live {
		s.live[feature].set(factors[newFactor(feature, 0):])
	}
	rest := s.sums
	for i := range s.families {
		fam := &s.families[i]
		if parent := root * fam.parent.value(factors); math.Abs(parent) > negligible {
			live := &s.live[fam.feature]
			for k, atom := range live.atoms[:min(live.count, fam.atoms)] {
				v, t := parent*live.values[k], &rest[atom]
				t.product += v * residual
				t.energy += v * v
			}
		}
		rest = rest[fam.atoms:]
	}
}

// liveAtoms are the atoms of one feature that matter at one sample: every
// polynomial, and the few kernels nearby.
type liveAtoms struct {
	count  int
	atoms  [atomsPerFeature]uint8
	values [atomsPerFeature]float64
}

func (l *liveAtoms) set(atoms []float64) {
	l.count = 0
	for a, v := range atoms[:atomsPerFeature] {
		if a < maxDegree || v > negligible {
			l.atoms[l.count], l.values[l.count] = uint8(a), v
			l.count++
		}
	}
}

// propose adds new terms to a pool that holds the curve's own.
func (s *search) propose(f *fit, to *selection) {
	proposeSimpler(f, to)
	proposeHigher(f, to)
	s.rank()
	limit := len(to.pool) + maxFound
	for _, l := range s.ranked {
		if len(to.pool) < limit {
			to.add(candidate{term: l.term})
		}
	}
}

// proposeSimpler adds simpler forms of the curve's terms, which take turns: each
// with one factor left out, or lowered to the first or second degree.
func proposeSimpler(own *fit, to *selection) {
	limit := len(to.pool) + min(maxSimpler, int(own.count/8))
	for i := range own.terms {
		t := own.terms[(i+own.turn*turnStride)%len(own.terms)]
		for k, f := range t[:t.order()] {
			parent := t.without(k)
			forms := [...]term{parent, parent.times(newFactor(f.feature(), 0)), parent.times(newFactor(f.feature(), 1))}
			for _, form := range forms[:min(1+f.atom(), len(forms))] {
				if len(to.pool) < limit {
					to.add(candidate{term: form, simpler: true})
				}
			}
		}
	}
}

// proposeHigher adds the next two degrees of the pool's polynomials. Where
// features are correlated, such a term can be much like the curve's own and still
// add what they lack, which its score would hide.
func proposeHigher(own *fit, to *selection) {
	limit := len(to.pool) + maxHigher
	for _, t := range own.terms {
		for k, f := range t[:t.order()] {
			for step := 1; step <= 2 && f.atom()+step < maxDegree && len(to.pool) < limit; step++ {
				to.add(candidate{term: t.without(k).times(f + factor(step))})
			}
		}
	}
}

// rank sorts the best terms of each family by what they explain for their penalty.
func (s *search) rank() {
	const featurePenalty, leastPenalty = 1.4, 2 // as if among four features
	s.ranked = s.ranked[:0]
	rest := s.sums
	for _, fam := range s.families {
		first := len(s.ranked)
		for atom, sum := range rest[:fam.atoms] {
			if sum.energy > minEnergy {
				t := fam.parent.times(newFactor(fam.feature, atom))
				explained := sum.product * sum.product / sum.energy
				s.ranked = append(s.ranked, scoredTerm{t, explained / (leastPenalty + t.penalty(featurePenalty))})
			}
		}
		rest = rest[fam.atoms:]
		slices.SortFunc(s.ranked[first:], byScore)
		s.ranked = s.ranked[:min(len(s.ranked), first+perFamily)]
	}
	slices.SortFunc(s.ranked, byScore)
}
