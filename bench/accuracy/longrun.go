package accuracy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"kindred/bench/report"
	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/learn/autokernel"
	"kindred/sim"
	"kindred/sim/scenario"
)

// timerRows runs the two-cluster task as live nodes would, with exchanges that
// do not keep step with the samples and a fifth of the messages lost.
func timerRows(ctx context.Context, o report.Options, t *report.Table) error {
	s, runs := scenario.TwoClusters(1).Scenario, fewer(o.Runs)
	for _, p := range []struct {
		name               string
		samples, exchanges int
	}{{"100 samples an exchange", 100, 1}, {"5 exchanges a sample", 1, 5}} {
		var mean float64
		for run := range runs {
			squared, err := errorOnTimer(ctx, s, run, p.samples, p.exchanges)
			if err != nil {
				return err
			}
			mean += squared / float64(runs)
		}
		t.Add(report.Row{
			Figure:   "Error, dB: " + p.name + ", 20% lost",
			Measured: scenario.Decibels(mean), Target: report.AtMost(twoClustersGoal),
		})
	}
	return nil
}

// errorOnTimer returns the final squared error when every so many samples are
// followed by so many exchanges.
func errorOnTimer(ctx context.Context, s scenario.Scenario, run, samples, exchanges int) (mean float64, err error) {
	rng := rand.New(rand.NewPCG(seed, uint64(run)))
	config := sim.Config{
		Model: s.Model(autokernel.Algorithm, nil), Names: s.Graph.Names,
		Channel: func(int, int, *learn.Message) bool { return rng.IntN(5) > 0 },
	}
	if config.Fleet, err = overlay.FromEdges(s.Graph.Names, s.Graph.Edges); err != nil {
		return 0, err
	}
	network, err := sim.NewNetwork(config)
	if err != nil {
		return 0, err
	}
	for round, readings := range s.Samples(seed, run) {
		for node, r := range readings {
			if round >= s.Rounds-finalRounds {
				e := r.Clean - network.Learner(node).Predict(r.X).Value
				mean += e * e / float64(finalRounds*len(readings))
			}
			if err := network.Learner(node).Adapt(r.X, r.Y); err != nil {
				return 0, err
			}
		}
		for i := 0; i < exchanges && (round+1)%samples == 0; i++ {
			if err := network.Exchange(); err != nil {
				return 0, err
			}
		}
	}
	return mean, ctx.Err()
}

// longRunRow gives a lone node weeks of readings at one a second, in which the
// features move with the time of day. Then the labels stop, and it must predict
// the next two days with less error than the labels' own noise.
func longRunRow(ctx context.Context, o report.Options, t *report.Table) error {
	const day, noise = 86_400, 0.1
	labelled := 24 * day
	if o.Quick {
		labelled = 4 * day
	}
	law := func(x []float64) float64 { return 3*math.Sin(x[0]/6) + math.Exp((x[1]-60)/25) }
	l, err := scenario.Scenario{Features: 2, Intercept: true, Ranges: between(-40, 85, 0, 100)}.Model(autokernel.Algorithm, nil).New()
	if err != nil {
		return err
	}
	rng, x := rand.New(rand.NewPCG(seed, 0)), make([]float64, 2)
	var squared float64
	for second := range labelled + 2*day {
		l.(learn.Timed).SetTime(learn.Time(second) * learn.Time(time.Second))
		phase := 2 * math.Pi * float64(second) / day
		x[0] = 15 + 10*math.Sin(phase) + 0.1*rng.NormFloat64()
		x[1] = 60 - 15*math.Sin(phase) + 15*math.Sin(phase/math.Phi) + 0.3*rng.NormFloat64()
		if second >= labelled {
			e := law(x) - l.Predict(x).Value
			squared += e * e / (2 * day)
		} else if err := cmp.Or(l.Adapt(x, law(x)+noise*rng.NormFloat64()), ctx.Err()); err != nil {
			return err
		}
	}
	t.Add(report.Row{
		Figure:   fmt.Sprintf("Error, dB: two days unlabelled after %d at 1 Hz", labelled/day),
		Measured: scenario.Decibels(squared), Target: report.AtMost(scenario.Decibels(noise * noise)),
	})
	return nil
}
