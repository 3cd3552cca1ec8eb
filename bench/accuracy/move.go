package accuracy

import (
	"math"
	"slices"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/learn/moments"
)

// A move is a fleet whose boxes are co-located with a reference and then taken away:
// each node's labels stop after its first few hundred, and its later rows are scored.
type move struct {
	task
	labels int     // that a box gets, in the earliest of the moves
	goal   float64 // for its RMSE over that of least squares, with anchors
}

const (
	// moveTimes is how many times of the move a figure is the mean of. Each is a
	// seventh later than the first.
	moveTimes = 3
	// Every anchorEvery-th node is an anchor, if there are any: it keeps its labels.
	anchorEvery = 3
	// unanchoredGoal is for a fleet in which no label is left anywhere.
	unanchoredGoal = 1.05
	gases          = "no2_na,ox_na,no_na,temp,rh"
)

var (
	// Low-cost PM2.5 units beside references. Considine et al., Environmental Pollution 268, 2021. MIT.
	denver = source{name: "Denver", pattern: "tasks/denver-pm25.csv"}
	// Ten AirSensEUR boxes at one site, from the Joint Research Centre. EUPL 1.2.
	ispra = source{name: "Ispra", pattern: "tasks/ispra-gases.csv"}
	// Three boxes at one site, from the US EPA's sensortoolkit. MIT.
	epa = source{name: "EPA", pattern: "tasks/epa-hourly.csv"}

	realMoves = []move{
		{gustTask, 168, 0.85},
		{task{source: beijing, target: "pm25", features: beijingFeatures}, 336, 0.70},
		{task{source: denver, target: "reference", features: "pm25,temp_f,rh"}, 336, 0.80},
		{task{source: ispra, target: "no2_ref", features: gases}, 432, 0.80},
		{task{source: ispra, target: "o3_ref", features: gases}, 432, 0.62},
		{task{source: epa, target: "pm_ref", features: "pm,rh,temp"}, 300, 0.80},
	}
)

// moved returns t as it would be if all but the anchors lost their labels after so many.
// The rows with no label are scored.
func (t timeline) moved(labels int, anchors bool) timeline {
	seen := make([]int, len(t.nodes))
	t.rounds, t.only = slices.Clone(t.rounds), func(_ int, r reading) bool { return math.IsNaN(r.label) }
	for round, readings := range t.rounds {
		t.rounds[round] = slices.Clone(readings)
		for i, r := range readings {
			if seen[r.node]++; seen[r.node] > labels && (!anchors || r.node%anchorEvery != 0) {
				t.rounds[round][i].label = math.NaN()
			}
		}
	}
	return t
}

// leastSquaresRMSE scores the rows with no label by the better, in hindsight, of least
// squares for each node and for all together, on every label that the fleet gets.
func (t timeline) leastSquaresRMSE() float64 {
	width, pooled := t.features()+1, len(t.nodes)
	labels, models := make([]moments.Moments, pooled+1), make([][]float64, pooled+1)
	for i := range labels {
		labels[i], models[i] = moments.New(width), make([]float64, width)
	}
	all := slices.Concat(t.rounds...)
	for _, r := range all {
		if row := append(slices.Clip(r.x), r.label); !math.IsNaN(r.label) {
			labels[r.node].Add(row, 1)
			labels[pooled].Add(row, 1)
		}
	}
	for i, m := range labels {
		moments.NewSolver(width, true).Fit(models[i], m, 0)
	}
	var s score
	for _, r := range all {
		if math.IsNaN(r.label) {
			s.add(r.truth, learn.Prediction{Value: moments.Apply(models[pooled], r.x), Alone: moments.Apply(models[r.node], r.x)})
		}
	}
	return min(s.rmse(), s.aloneRMSE())
}

// addRows holds auto to the move's goals, with anchors and with none.
func (m move) addRows(l *lab, whole timeline) {
	for _, c := range []struct {
		name           string
		anchors        bool
		goal, coverage float64
	}{{"anchors", true, m.goal, 88}, {"no anchors", false, unanchoredGoal, 80}} {
		var rmse, plain, coverage float64
		for later := range moveTimes {
			readings := whole.moved(m.labels+later*m.labels/7, c.anchors)
			s, _ := l.score(readings, auto.Algorithm)
			rmse, plain, coverage = rmse+s.rmse(), plain+readings.leastSquaresRMSE(), coverage+s.coverage()
		}
		l.compare("Moved, RMSE over least squares: "+whole.name+", "+c.name, rmse/plain, report.AtMost(c.goal), "least squares", plain/moveTimes)
		l.add("  coverage, %", coverage/moveTimes, report.Between(c.coverage, 99))
	}
}

// moveRows runs the real moves, and compares the pace of replay with that of daemons,
// which have many exchanges to a label.
func moveRows(l *lab) {
	for _, m := range realMoves {
		whole := l.load(m.task)
		if m.addRows(l, whole); l.Quick && len(whole.rounds) > 2000 {
			continue
		}
		readings := whole.moved(m.labels, true)
		replayed, _ := l.score(readings, auto.Algorithm)
		readings.exchanges = 10
		live, _ := l.score(readings, auto.Algorithm)
		l.add("  RMSE at 10 exchanges to a row, over that at 1", live.rmse()/replayed.rmse(), report.Between(0.95, 1.05))
	}
}
