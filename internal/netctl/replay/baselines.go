package replay

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"kindred/learn/moments"
)

// A baseline is a plain way to predict a label, for a model to be set beside.
// Before its first label it says 0, as learners do.
type baseline interface {
	learn(x []float64, y float64)
	predict(x []float64) float64
}

// baseline returns the predictor of model m that gives each node a baseline of its own.
func (r *recording) baseline(m int, create func(labelsStop bool) baseline) predictor {
	return func(i int, labelsStop bool) []prediction {
		n, t, b := r.nodes[i], r.nodes[i].truths[m], create(labelsStop)
		if b == nil {
			return nil
		}
		predictions, next := make([]prediction, len(t.samples)), 0
		for k, s := range t.samples {
			for ; next < k && r.cameBefore(n, t.samples[next], s); next++ {
				if n.gives(m, t.samples[next].row, labelsStop) {
					b.learn(t.features(next), t.samples[next].y)
				}
			}
			predictions[k] = prediction{t.spec.Near(b.predict(t.features(k)), s.y), math.NaN()}
		}
		return predictions
	}
}

// scoreBaselines adds their results to the summary of model m.
func (x *experiment) scoreBaselines(s *ModelSummary, m int) {
	features := x.models[m].Description().Features
	s.LeastSquares = x.score(m, "least squares", x.baseline(m, func(bool) baseline { return newLeastSquares(len(features)) }))
	s.LastLabel = x.score(m, "last label", x.baseline(m, func(labelsStop bool) baseline {
		if labelsStop {
			return nil
		}
		return new(lastLabel)
	}))
	pooled := x.pool(m)
	s.Pooled = x.score(m, "least squares, pooled", x.baseline(m, func(labelsStop bool) baseline {
		if !labelsStop || len(x.nodes) == 1 {
			return nil
		}
		return formula(pooled.predict)
	}))
	if raw := x.rawFeature(m); raw >= 0 {
		asItIs := formula(func(x []float64) float64 { return x[raw] })
		s.RawFeature = features[raw]
		s.Raw = new(x.score(m, s.RawFeature+" as it is", x.baseline(m, func(bool) baseline { return asItIs })))
	}
}

// A formula is a baseline that learns nothing.
type formula func(x []float64) float64

func (formula) learn([]float64, float64)      {}
func (f formula) predict(x []float64) float64 { return f(x) }

// lastLabel repeats the last label that it got.
type lastLabel struct{ y float64 }

func (l *lastLabel) learn(_ []float64, y float64) { l.y = y }
func (l *lastLabel) predict([]float64) float64    { return l.y }

// leastSquares is ordinary least squares with an intercept, on every label so far.
type leastSquares struct {
	moments    moments.Moments
	solver     *moments.Solver
	row, model []float64
	fitted     float64 // how many labels the model is of
}

const (
	// refitGrowth is by how much the labels must grow for a new fit. It makes the
	// fits' cost logarithmic, and a hundredth more labels hardly moves a line.
	refitGrowth = 1.01
	// slightRidge only settles features that are copies of each other.
	slightRidge = 1e-9
)

func newLeastSquares(features int) *leastSquares {
	return &leastSquares{moments: moments.New(features + 1), solver: moments.NewSolver(features+1, true), model: make([]float64, features+1)}
}

func (l *leastSquares) learn(x []float64, y float64) {
	l.row = append(append(l.row[:0], x...), y)
	l.moments.Add(l.row, 1)
}

func (l *leastSquares) predict(x []float64) float64 {
	if count := l.moments.Count(); count > refitGrowth*l.fitted {
		l.solver.Fit(l.model, l.moments, slightRidge) // if it fails, the last fit stands
		l.fitted = count
	}
	return moments.Apply(l.model, x)
}

// pool returns one fit to all the nodes' labels before they stop.
func (r *recording) pool(m int) *leastSquares {
	fit := newLeastSquares(len(r.models[m].Description().Features))
	for _, n := range r.nodes {
		for k, s := range n.truths[m].samples {
			if s.row < n.cuts[m] && n.gives(m, s.row, false) {
				fit.learn(n.truths[m].features(k), s.y)
			}
		}
	}
	return fit
}

// Unless the user names it, the raw sensor is the feature named after the target, as
// pm is after pm_ref, if its level is not far off. Failing that, it is the one that
// follows the target best, and has about its level and its spread.
const (
	leastCorrelation = 0.7
	greatestRatio    = 2.5 // cheap dust sensors read up to about twice too high
)

// roleWords are the parts of a column's name that tell a reference from a sensor.
var roleWords = regexp.MustCompile(`(?i)(^|[ _.-])(ref|reference|true|raw|sensor)($|[ _.-])`)

// rawFeature returns the index of model m's raw sensor among its features, or -1.
func (r *recording) rawFeature(m int) int {
	description, columns := r.models[m].Description(), r.models[m].Columns()
	if len(r.Raw) > 0 {
		return slices.IndexFunc(description.Features, func(name string) bool { return slices.Contains(r.Raw, name) })
	}
	best, bestCorrelation := -1, leastCorrelation
	for f, name := range description.Features {
		if !slices.Contains(columns, name) {
			continue
		}
		pair := moments.New(2)
		for _, n := range r.nodes {
			for j, s := range n.truths[m].samples {
				pair.Add([]float64{n.truths[m].features(j)[f], s.y}, 1)
			}
		}
		level, spread := math.Sqrt(pair.Product(0, 0)/pair.Product(1, 1)), math.Sqrt(pair.Variance(0)/pair.Variance(1))
		correlation := (pair.Product(1, 0) - pair.Mean(0)*pair.Mean(1)) / math.Sqrt(pair.Variance(0)*pair.Variance(1))
		switch {
		case !(max(level, 1/level) <= greatestRatio*greatestRatio):
		case strings.EqualFold(roleWords.ReplaceAllString(name, ""), roleWords.ReplaceAllString(description.Target, "")):
			return f
		case correlation > bestCorrelation && max(level, 1/level, spread, 1/spread) <= greatestRatio:
			best, bestCorrelation = f, correlation
		}
	}
	return best
}
