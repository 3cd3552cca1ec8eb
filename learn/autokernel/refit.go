package autokernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// blockRows is how many samples a step of a pass takes: enough for long dot products,
// and few enough to stay in a small cache.
const blockRows = 64

// A refit chooses a fit's terms anew and fits them to the window, in two passes. The
// first looks for terms that would explain the present curve's residuals. The second
// gathers the cross products from which to choose among the old and the new.
//
// It works on a copy of the fit, in short steps, between which the window must not change.
type refit struct {
	fit
	search
	selection

	window *window
	stage  int  // an index into stages
	row    int  // the age of the next sample in a pass
	again  bool // the frames have changed, so the terms are to be chosen once more
	median float64

	factors []float64 // of one sample
	columns []float64 // blockRows values for each term of the pool, then the target
	targets []float64
	roots   []float64 // the square root of each sample's weight, by age
}

// stages are the steps of a refit. One that leaves a pass unfinished is repeated.
var stages = [...]func(*refit){
	(*refit).measureTargets,
	(*refit).planSearch, (*refit).weigh, (*refit).fillPool, (*refit).gather,
	(*refit).start, (*refit).simplify,
	(*refit).grow, (*refit).tune,
	(*refit).grow, (*refit).tune, // tuned ridges can make other terms worth having
	(*refit).export,
}

// idleRefits is a free list. Refits are rare and take several times a learner's own
// memory, so the learners of a process share it. A sync.Pool would be emptied by the
// garbage collector between one refit and the next.
var idleRefits = make(chan *refit, 64)

func beginRefit(f *fit, w *window) (r *refit) {
	select {
	case r = <-idleRefits:
	default:
		r = &refit{
			selection: newSelection(), columns: make([]float64, (maxPool+1)*blockRows),
			targets: make([]float64, maxRows), roots: make([]float64, maxRows),
		}
	}
	r.set(f)
	r.reserve(len(f.frames))
	r.window, r.factors = w, zeros(r.factors, countFactors(len(f.frames)))
	r.factors[0] = 1
	return r
}

// release gives back a refit whose last step has been taken.
func (r *refit) release() {
	r.window = nil
	select {
	case idleRefits <- r:
	default:
	}
}

// step reports whether the fit is ready. One more step would begin to refit that.
func (r *refit) step() (done bool) {
	if stages[r.stage](r); r.row > 0 {
		return false
	}
	if r.stage = (r.stage + 1) % len(stages); r.stage == 0 && r.again {
		r.stage++ // the targets need no new measure
	}
	return r.stage == 0
}

// span is how many of the window's samples are the fit's.
func (r *refit) span() int { return min(r.seen, r.window.size()) }

// nextBlock returns the ages of the next samples in a pass.
func (r *refit) nextBlock() (first, rows int) {
	first, rows = r.row, min(blockRows, r.span()-r.row)
	r.row = (first + rows) % r.span()
	return first, rows
}

// sample returns the sample of an age, and the factors there.
func (r *refit) sample(age int) (u []float64, y float64, factors []float64) {
	u, y = r.window.at(age)
	for feature, f := range r.frames {
		evaluate(r.factors, feature, f.place(u[feature]))
	}
	return u, y, r.factors
}

// measureTargets sets the targets' median and spread, and starts a new fit as a constant.
// Targets at the median are left out of the spread, or one that is mostly zero would have none.
func (r *refit) measureTargets() {
	ys := r.targets[:r.span()]
	for age := range ys {
		_, ys[age] = r.window.at(age)
	}
	slices.Sort(ys)
	r.median = ys[len(ys)/2]
	for i, y := range ys {
		ys[i] = math.Abs(y - r.median)
	}
	ys = slices.DeleteFunc(ys, func(distance float64) bool { return distance == 0 })
	slices.Sort(ys)
	if r.spread = 0; len(ys) > 0 {
		r.spread = ys[(len(ys)-1)/2]
	}
	if !r.fitted() {
		r.terms, r.coefs, r.ridges = append(r.terms, term{}), append(r.coefs, r.median), append(r.ridges[:0], 0)
		r.inverse, r.noise = append(r.inverse[:0], 1), max(r.spread*r.spread, minNoise)
		r.reframe()
	}
}

// reframe fits the frames to the features, and reports whether any changed.
func (r *refit) reframe() (changed bool) {
	for feature, old := range r.frames {
		low, high := 1.0, -1.0
		for age := range r.span() {
			u, _ := r.window.at(age)
			low, high = min(low, u[feature]), max(high, u[feature])
		}
		r.frames[feature] = old.follow(low, high, r.span())
		changed = changed || r.frames[feature] != old
	}
	return changed
}

// planSearch plans the search, and clears the count and the bounds for weigh to set.
func (r *refit) planSearch() {
	r.turn, r.count = (r.turn+1)%maxTurn, 0
	r.plan(&r.fit)
	for i := range r.low {
		r.low[i], r.high[i] = math.Inf(1), math.Inf(-1)
	}
}

// weigh weighs a block of samples by their residuals, and shows them to the search.
func (r *refit) weigh() {
	first, rows := r.nextBlock()
	for age := first; age < first+rows; age++ {
		u, y, factors := r.sample(age)
		err := y - r.sum(factors)
		weight := r.weight(err, 0)
		root := math.Sqrt(weight)
		r.roots[age] = root
		r.observe(factors, root, root*err)
		if r.count += weight; weight >= minWeight {
			r.extend(u, y)
		}
	}
}

// fillPool settles the frames, and the terms from which to choose.
func (r *refit) fillPool() {
	// Outliers were judged in the old frames, where the curve made sense. In new
	// ones its terms are only a first guess, which more refits soon mend.
	if r.again = r.reframe(); r.again {
		r.gap = r.seen / 16
	}
	r.pool = r.pool[:0]
	for i, t := range r.terms {
		r.pool = append(r.pool, candidate{term: t, ridge: r.ridges[i], active: true})
	}
	r.propose(&r.fit, &r.selection)
	r.table = zeros(r.table, triangle(len(r.pool)+1))
}

// gather adds a block's weighted cross products of the pool's terms and the target to the table.
func (r *refit) gather() {
	n := len(r.pool)
	first, rows := r.nextBlock()
	for row := range rows {
		_, y, factors := r.sample(first + row)
		root := r.roots[first+row]
		for i := range r.pool {
			r.columns[i*blockRows+row] = root * r.pool[i].term.value(factors)
		}
		r.columns[n*blockRows+row] = root * (y - r.median)
	}
	for i := range n + 1 {
		sums, column := r.table.row(i), r.columns[i*blockRows:][:rows]
		for j := range sums {
			sums[j] += floats.Dot(column, r.columns[j*blockRows:][:rows])
		}
	}
}
