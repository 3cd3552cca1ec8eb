package accuracy

import (
	"context"

	"kindred/bench/report"
	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/sim"
	"kindred/sim/scenario"
)

const seed = 1

// A lab is one run of a suite.
type lab struct {
	ctx context.Context
	report.Options
	table  *report.Table
	shared string // the folder of the real fleets' readings
}

// A failure ends a suite, as Fatal ends a test. No experiment can go on after an error,
// so check panics with one, and measure returns it.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (l *lab) measure(parts []part) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			panic(p)
		}
	}()
	for _, p := range parts {
		p.run(l)
	}
	return nil
}

// untargeted is the target of a figure that is only published.
var untargeted report.Target

// add adds a figure that has no baseline.
func (l *lab) add(figure string, measured float64, target report.Target) {
	l.table.Add(report.Row{Figure: figure, Measured: measured, Target: target})
}

// compare adds a figure beside that of a baseline.
func (l *lab) compare(figure string, measured float64, target report.Target, baseline string, value float64) {
	l.table.Add(report.Row{Figure: figure, Measured: measured, Target: target, Baseline: report.Baseline(baseline, value)})
}

// fewRuns returns the runs for a slow experiment whose target has a wide margin.
func (l *lab) fewRuns() int { return (l.Runs + 9) / 10 }

// run returns each contender's mean loss over so many runs of a scenario.
func (l *lab) run(s scenario.Scenario, runs int, contenders ...scenario.Contender) (losses []scenario.Curve) {
	for _, r := range must(s.Run(l.ctx, scenario.Options{Runs: runs, Seed: seed}, contenders...)) {
		losses = append(losses, r.Loss)
	}
	return losses
}

// exchange ends a round, or the suite if that has been interrupted.
func (l *lab) exchange(network *sim.Network) {
	check(network.Exchange())
	check(l.ctx.Err())
}

// newNetwork returns nodes that fit an intercept. The members among them form the default overlay.
func newNetwork(a learn.Algorithm, names, members []string, features int, ranges ...learn.Range) *sim.Network {
	model := scenario.Scenario{Features: features, Intercept: true, Ranges: ranges}.Model(a, nil)
	return must(sim.NewNetwork(sim.Config{Model: model, Names: names, Fleet: overlay.Default(members), Serial: true}))
}
