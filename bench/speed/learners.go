package speed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/learn/autokernel"
	"kindred/learn/kernel"
	"kindred/learn/linear"
	"kindred/sim/scenario"
)

// So many turns, of about a millisecond each, have a median that nothing else moves.
const learnerTurns = 301

// timeLearners times single updates beside the bare arithmetic, and the longest calls.
func timeLearners(_ context.Context, l *lab) error {
	return cmp.Or(timeLMS(l, 8), timeLMS(l, 64), timeInsertion(l, 2), timeInsertion(l, 8),
		timeLongestCall(l, auto.Algorithm, 8), timeLongestCall(l, auto.Algorithm, 32),
		timeLongestCall(l, autokernel.Algorithm, 8), timeLongestCall(l, autokernel.Algorithm, 32),
		timeBulkRound(l, kernel.FBQDKLMS), timeBulkRound(l, kernel.QDKLMS), timeBulkRound(l, kernel.DKLMS))
}

// timeBulkRound times a round in which every neighbour sends a full batch of samples, as
// in a bulk load, and the dictionary is large.
func timeBulkRound(l *lab, a learn.Algorithm) error {
	const features, neighbours, labels, rounds = 8, 8, 20_000, 9
	learner, err := rangedModel(a, features, 6).New()
	if err != nil {
		return err
	}
	err = adapt(learner, drawRows(features, labels))
	learner.SetNeighbours(scenario.Isolated(neighbours).Names)
	batch := &learn.Message{Verdict: learn.Same, Samples: newReadings(features).appendRows(nil, 0, learn.MaxBatch)}
	var took []time.Duration
	for range rounds {
		learner.Share(make([]learn.Message, neighbours))
		start := time.Now()
		err = cmp.Or(err, learner.Combine(slices.Repeat([]*learn.Message{batch}, neighbours)))
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	l.Add(report.Row{
		Figure:   fmt.Sprintf("%s, %d centres, full batches from 8 neighbours: a round, ms", a.Name, learner.Report().Centres),
		Measured: 1e3 * took[rounds/2].Seconds(), Target: report.AtMost(10),
	})
	return err
}

// timeLongestCall finds the call into a learner that would keep its node from answering
// for longest. The same calls are made in each turn, and each counts at its quickest,
// since the longest of so many would otherwise be one that the system interrupted.
func timeLongestCall(l *lab, a learn.Algorithm, features int) error {
	const turns = 3
	var quickest []time.Duration
	var wholeLabel time.Duration
	for turn := range turns {
		calls, label, err := timeCalls(a, features)
		if err != nil {
			return err
		}
		if turn == 0 {
			quickest, wholeLabel = calls, label
		}
		for i, took := range calls {
			quickest[i] = min(quickest[i], took)
		}
		wholeLabel = min(wholeLabel, label)
	}
	l.Add(report.Row{
		Figure:   fmt.Sprintf("%s, %d features, 16 neighbours: longest call, ms", a.Name, features),
		Baseline: report.Baseline("all calls for the dearest label", 1e3*wholeLabel.Seconds()),
		Measured: 1e3 * slices.Max(quickest).Seconds(), Target: report.AtMost(10),
	})
	return nil
}

// timeCalls teaches a learner a law with more detail than it can hold, and then another.
// Its neighbours send its own messages back. It returns how long each call took, and
// the most that one label took in all.
func timeCalls(a learn.Algorithm, features int) (calls []time.Duration, label time.Duration, err error) {
	const neighbours, labels, changeAt, perRound = 16, 5500, 5300, 20
	learner, err := rangedModel(a, features, 6).New()
	if err != nil {
		return nil, 0, err
	}
	timed := func(call func()) {
		start := time.Now()
		call()
		calls = append(calls, time.Since(start))
	}
	learner.SetNeighbours(scenario.Isolated(neighbours).Names)
	out, in := make([]learn.Message, neighbours), make([]*learn.Message, neighbours)
	for i, row := range drawRows(features, labels) {
		x, start := row[1:], time.Now()
		y := math.Sin(floats.Sum(x[:4])+float64(i/changeAt)) + x[4]*x[5]
		if stepper, ok := learner.(learn.Stepper); ok {
			timed(func() { stepper.Queue(x, y) })
			for more := true; more; {
				timed(func() { more = stepper.Step() })
			}
		} else {
			timed(func() { err = cmp.Or(err, learner.Adapt(x, y)) })
		}
		if label = max(label, time.Since(start)); i%perRound == 0 {
			timed(func() { learner.Share(out) })
			for j := range in {
				in[j] = new(out[j].Clone())
			}
			timed(func() { err = cmp.Or(err, learner.Combine(in)) })
			timed(func() { learner.Predict(x) })
		}
	}
	timed(func() { learner.Report() })
	timed(func() { learn.Save(learner) })
	return calls, label, err
}

func rangedModel(a learn.Algorithm, features int, limit float64) learn.Model {
	shape := scenario.Scenario{Features: features, Intercept: true, Ranges: slices.Repeat([]learn.Range{{Min: -limit, Max: limit}}, features)}
	return shape.Model(a, nil)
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
	learner, err := rangedModel(kernel.FBQDKLMS, features, 2).New()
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
