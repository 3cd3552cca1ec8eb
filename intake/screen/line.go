package screen

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// gate is how many deviations of the noise make a label an outlier.
	gate = 7
	// The true law may be curved, so a label may also miss by this share of how far
	// the features have moved the prediction from its mean.
	curvature = 0.25
	// The noise is taken to be at least this share of the labels' deviation, so
	// that exact data have a gate too.
	minNoise = 0.01
	// A feature is unusual this many deviations from its mean.
	unusual = 5
	// Its label confirms it if that moved from 1/4 to 4 times as far as predicted.
	agreement = 4
	// The line remembers this many samples, and is solved again after so many.
	memory, solveEvery = 256, 16
)

// A line is a least-squares fit to recent sound samples, by which the next is judged.
type line struct {
	rows  moments.Moments
	model []float64
	// fourth is the mean fourth power of the errors. A deviation taken from it is
	// the usual one for normal noise, and larger for heavy tails.
	fourth   float64
	unsolved int // samples since the model was solved

	solver *moments.Solver
	row    []float64 // scratch
}

func newLine(features int) line {
	width := features + 1
	return line{rows: moments.New(width), model: make([]float64, width), solver: moments.NewSolver(width, true), row: make([]float64, width)}
}

func (l *line) set(other *line) {
	l.rows.Set(other.rows)
	copy(l.model, other.model)
	l.fourth, l.unsolved = other.fourth, other.unsolved
}

func (l *line) predict(x []float64) float64 { return moments.Apply(l.model, x) }

// miss returns a sample's error, kept small enough to compute with.
func (l *line) miss(x []float64, y float64) float64 { return min(math.Abs(y-l.predict(x)), maxReading) }

func (l *line) deviation(column int) float64 { return math.Sqrt(l.rows.Variance(column)) }

// noise returns the deviation of the errors. A normal variable has E r⁴ = 3σ⁴.
func (l *line) noise() float64 {
	return max(math.Sqrt(math.Sqrt(l.fourth/3)), minNoise*l.deviation(len(l.model)-1))
}

// farthest returns the most unusual feature's value, and how many deviations from its mean that is.
func (l *line) farthest(x []float64) (value, distance float64) {
	for i, v := range x {
		if deviation := l.deviation(i); deviation > 0 && math.Abs(v-l.rows.Mean(i)) > distance*deviation {
			value, distance = v, math.Abs(v-l.rows.Mean(i))/deviation
		}
	}
	return value, distance
}

func (l *line) distance(x []float64) float64 {
	_, distance := l.farthest(x)
	return distance
}

// blamesFeatures reports whether an outlier is more likely a feature's fault than the
// label's: the feature is the less usual of the two, and is not common.
func (l *line) blamesFeatures(x []float64, y float64) bool {
	const common = 2.5 // deviations
	distance, label := l.distance(x), len(x)
	return distance > common && distance*l.deviation(label) > math.Abs(y-l.rows.Mean(label))
}

// matters reports whether a feature usually moves the label by more than noise does.
func (l *line) matters(feature int) bool {
	return math.Abs(l.model[feature])*l.deviation(feature) > l.noise()
}

// outlier reports whether an error at x is too large for noise of the given deviation.
func (l *line) outlier(x []float64, miss, noise float64) bool {
	if miss -= gate * noise; miss <= 0 {
		return false
	}
	for i, v := range x {
		miss -= curvature * math.Abs(l.model[i]*(v-l.rows.Mean(i)))
	}
	return miss > 0
}

func (l *line) rejects(s Sample) bool { return l.outlier(s.X, l.miss(s.X, s.Y), l.noise()) }

// leverage reports whether some features are unusual, and if so whether the label
// confirms them: it is unusual too, by about as much as they predict. An error code in
// one sensor leaves the other where it was, or gives it the same code.
func (l *line) leverage(x []float64, y, noise float64) (rare, confirmed bool) {
	var predicted, usual, slack float64
	observed, copied := y-l.model[len(x)], false
	for i, v := range x {
		step, deviation := v-l.rows.Mean(i), l.deviation(i)
		if math.Abs(step) <= unusual*deviation {
			observed -= l.model[i] * v
			continue
		}
		rare, copied = true, copied || v == y
		observed -= l.model[i] * l.rows.Mean(i)
		predicted += l.model[i] * step
		usual += math.Abs(l.model[i]) * deviation
		slack += noise * math.Abs(step) / deviation // a slope is known to about noise/deviation
	}
	near, far := predicted/agreement, predicted*agreement
	agrees := !(observed < min(near, far)-slack || observed > max(near, far)+slack)
	return rare, rare && !copied && agrees && math.Abs(observed) > unusual*math.Hypot(noise, usual)
}

// startsToVary reports whether x is the first to move a feature that was constant.
func (l *line) startsToVary(x []float64) bool {
	for i, v := range x {
		if l.rows.Variance(i) == 0 && v != l.rows.Mean(i) {
			return true
		}
	}
	return false
}

// fit fits the line anew, to some of a window's samples.
func (l *line) fit(w window, use func(*entry) bool) {
	l.rows.Reset()
	for _, e := range w {
		if use(e) {
			l.rows.Add(e.values, 1)
		}
	}
	l.solve()
}

func (l *line) solve() {
	l.solver.Fit(l.model, l.rows, 0)
	l.unsolved = 0
}

// learn takes in a sound sample. An outlier that its label confirms says nothing about
// the noise, and much about the slopes.
func (l *line) learn(x []float64, y float64) {
	miss := l.miss(x, y)
	outlier := l.outlier(x, miss, l.noise())
	l.row[copy(l.row, x)] = y
	l.rows.Add(l.row, 1)
	l.rows.Cap(memory)
	if !outlier {
		l.fourth += (miss*miss*miss*miss - l.fourth) / l.rows.Count()
	}
	if l.unsolved++; outlier || l.unsolved == solveEvery {
		l.solve()
	}
}

// Persist implements [learn.Persister].
func (l *line) Persist(s *learn.State) {
	s.Floats(l.rows.Numbers())
	s.Floats(l.model)
	s.Float(&l.fourth)
	s.Int(&l.unsolved, solveEvery-1)
}
