package accuracy

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"kindred/bench/report"
	"kindred/learn"
)

// A filter is a textbook rule by which one node learns its weights w from standardised
// columns. It shares no code with the estimator that it is a baseline for.
type filter func(w, u []float64, d float64, round int)

// bestAlone returns the RMSE of the best, in hindsight, of ten ways for every node to
// learn alone: normalised LMS with four steps, and least squares with six memories.
// The columns are standardised as in another timeline of the same fleet.
func (t timeline) bestAlone(standard timeline) float64 {
	means, deviations := standard.scales()
	best := math.Inf(1)
	for _, step := range []float64{0.03, 0.1, 0.3, 1} {
		best = min(best, t.aloneRMSE(means, deviations, func() filter { return normalisedLMS(step) }))
	}
	for _, memory := range []float64{1, 0.999, 0.99, 0.97, 0.9, 0.7} {
		best = min(best, t.aloneRMSE(means, deviations, func() filter { return leastSquares(len(means), memory) }))
	}
	return best
}

func (t timeline) aloneRMSE(means, deviations []float64, create func() filter) float64 {
	filters, weights := make([]filter, len(t.nodes)), make([][]float64, len(t.nodes))
	for node := range filters {
		filters[node], weights[node] = create(), make([]float64, len(means))
	}
	target := len(means) - 1
	u := append(make([]float64, target), 1)
	var s score
	for round := range t.rounds {
		for r := range t.readings(round) {
			for j, v := range r.x {
				u[j] = (v - means[j]) / deviations[j]
			}
			if t.scored(round, r) {
				s.add(r.truth, learn.Point(means[target]+deviations[target]*floats.Dot(u, weights[r.node])))
			}
			if !math.IsNaN(r.label) {
				filters[r.node](weights[r.node], u, (r.label-means[target])/deviations[target], round)
			}
		}
	}
	return s.rmse()
}

// scales returns the whole fleet's mean and deviation of each feature, and then
// of the target, during the warm-up.
func (t timeline) scales() (means, deviations []float64) {
	columns := make([][]float64, t.features()+1)
	for round := range t.warmUp() {
		for r := range t.readings(round) {
			for j, v := range r.x {
				columns[j] = append(columns[j], v)
			}
			columns[len(r.x)] = append(columns[len(r.x)], r.truth)
		}
	}
	for _, column := range columns {
		mean, deviation := stat.MeanStdDev(column, nil)
		means, deviations = append(means, mean), append(deviations, cmp.Or(deviation, 1))
	}
	return means, deviations
}

func normalisedLMS(step float64) filter {
	return func(w, u []float64, d float64, _ int) {
		floats.AddScaled(w, step*(d-floats.Dot(u, w))/floats.Dot(u, u), u)
	}
}

// leastSquares forgets by a factor in each round, and has a fixed ridge.
func leastSquares(size int, memory float64) filter {
	const ridge = 0.1
	gram, ridged, cross := mat.NewSymDense(size, nil), mat.NewSymDense(size, nil), mat.NewVecDense(size, nil)
	var factor mat.Cholesky
	var last int // the round of the last label
	return func(w, u []float64, d float64, round int) {
		fade, row := math.Pow(memory, float64(round-last)), mat.NewVecDense(size, u)
		last = round
		gram.ScaleSym(fade, gram)
		gram.SymRankOne(gram, 1, row)
		cross.ScaleVec(fade, cross)
		cross.AddScaledVec(cross, d, row)
		ridged.CopySym(gram)
		for i := range u {
			ridged.SetSym(i, i, gram.At(i, i)+ridge)
		}
		if factor.Factorize(ridged) {
			_ = factor.SolveVecTo(mat.NewVecDense(size, w), cross) // it only warns of a poor condition
		}
	}
}

// compareAlone holds a score to a goal or, if that is 0, to within 5% of the best way
// to learn alone, of which auto is one.
func (l *lab) compareAlone(t timeline, s score, goal float64) {
	alone := min(t.bestAlone(t), s.aloneRMSE())
	l.compare("RMSE: "+t.name, s.rmse(), report.AtMost(cmp.Or(goal, 1.05*alone)), "best alone", alone)
}
