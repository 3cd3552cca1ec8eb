package speed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/kernel"
	"kindred/learn/linear"
)

var learnerParts = []part{{name: "learners", run: timeLearners}}

// So many turns, of about a millisecond each, have a median that nothing else moves.
const learnerTurns = 301

// timeLearners times single updates beside the bare arithmetic.
func timeLearners(_ context.Context, l *lab) error {
	return cmp.Or(timeLMS(l, 8), timeLMS(l, 64), timeInsertion(l, 2), timeInsertion(l, 8))
}

func timeLMS(l *lab, features int) error {
	const distinct, passes, step = 64, 256, 0.003 // rows that stay in the cache, and a stable step
	model := learn.Model{Algorithm: linear.LMS, Target: "y", Features: featureNames(features), Settings: map[string]string{"mu": fmt.Sprint(step)}}
	learner, err := model.New()
	if err != nil {
		return err
	}
	rows, w := slices.Repeat(drawRows(features, distinct), passes), make([]float64, features)
	seconds, err := race(learnerTurns,
		func() error { return adapt(learner, rows) },
		func() error {
			for _, row := range rows {
				plainLMS(w, row[1:], row[0], step)
			}
			return nil
		})
	if err != nil {
		return err
	}
	perRow := 1e9 / float64(len(rows))
	l.Add(
		report.Row{Figure: fmt.Sprintf("lms, %d features: ns an update", features), Baseline: report.Baseline("two loops", seconds[1]*perRow), Measured: seconds[0] * perRow},
		report.Row{Figure: fmt.Sprintf("lms, %d features: that rate ÷ the loops'", features), Measured: seconds[1] / seconds[0], Target: report.AtLeast(0.7)},
	)
	return nil
}

//go:noinline
func plainLMS(w, x []float64, y, step float64) {
	for i := range w {
		y -= w[i] * x[i]
	}
	y *= step
	for i := range w {
		w[i] += y * x[i]
	}
}

// timeInsertion times a sample's error and its insertion in a full dictionary.
func timeInsertion(l *lab, features int) error {
	const centres, perTurn = 200, 256
	model := learn.Model{Algorithm: kernel.FBQDKLMS, Target: "y", Features: featureNames(features), Ranges: map[string]learn.Range{}}
	for _, name := range model.Features {
		model.Ranges[name] = learn.Range{Min: -2, Max: 2}
	}
	learner, err := model.New()
	if err != nil {
		return err
	}
	rows := drawRows(features, (learnerTurns+16)*perTurn)
	next := func(count int) (some [][]float64) {
		some, rows = rows[:count], rows[count:]
		return some
	}
	filling := next(16 * perTurn)
	if err := adapt(learner, filling); err != nil {
		return err
	}
	if have := learner.Report().Centres; have != centres {
		return fmt.Errorf("the dictionary has %d centres, not %d", have, centres)
	}
	seconds, err := race(learnerTurns,
		func() error { return adapt(learner, next(perTurn)) },
		func() error {
			for _, row := range filling[centres:][:perTurn] {
				kernelSum(filling[:centres], row)
			}
			return nil
		})
	if err != nil {
		return err
	}
	name := fmt.Sprintf("fbqdklms, %d features: ", features)
	l.Add(
		report.Row{Figure: name + "µs a sample", Baseline: report.Baseline("200 kernels", seconds[1]*1e6/perTurn), Measured: seconds[0] * 1e6 / perTurn},
		report.Row{Figure: name + "that time ÷ the kernels'", Measured: seconds[0] / seconds[1], Target: report.AtMost(2.5)},
	)
	return nil
}

//go:noinline
func kernelSum(centres [][]float64, row []float64) (sum float64) {
	x := row[1:]
	for _, centre := range centres {
		var distance float64
		for i, c := range centre[1:][:len(x)] {
			distance += (c - x[i]) * (c - x[i])
		}
		sum += math.Exp(-distance)
	}
	return sum
}

func drawRows(features, count int) [][]float64 {
	return slices.Collect(slices.Chunk(newReadings(features).appendRows(nil, 0, count), features+1))
}

func adapt(learner learn.Learner, rows [][]float64) error {
	for _, row := range rows {
		if err := learner.Adapt(row[1:], row[0]); err != nil {
			return err
		}
	}
	return nil
}
