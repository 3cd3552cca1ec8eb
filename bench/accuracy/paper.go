package accuracy

import (
	"math"

	"kindred/bench/report"
	"kindred/learn/auto"
	"kindred/learn/linear"
	"kindred/sim/scenario"
)

const (
	// steadyRounds is the end of a phase over which its MSD is averaged.
	steadyRounds = 100
	// convergedAt is the MSD, in dB, that times a start or a recovery.
	convergedAt = -30
)

// paperRows compares auto with kong on the scenarios of Kong et al. (2018).
func paperRows(l *lab) {
	type phase struct {
		name   string
		margin float64 // how many dB under kong the MSD should be
		rounds float64 // within which it should converge; 0 for no target
	}
	for _, c := range []struct {
		scenario scenario.Scenario
		phases   []phase
	}{
		{scenario.Change(), []phase{{"base", 8, 35}, {"after the change", 8, 60}}},
		{scenario.Taps(4), []phase{{"4 features", 8, 0}}},
		{scenario.Taps(8), []phase{{"8 features", 8, 0}}},
		{scenario.Noisy(), []phase{{"noise × 4", 8, 0}}},
		{scenario.Gap(0), []phase{{"c_diff = 0", 7, 0}}},
		{scenario.Gap(1), []phase{{"c_diff = 1", 7, 0}}},
		{scenario.Gap(2), []phase{{"c_diff = 2", 7, 0}}},
		// No estimator can be 2 dB under kong here. A Kalman filter that knew the clusters and
		// saw all their labels at once would reach -36.8 dB, which is about 1.2 dB under.
		{scenario.Drift(), []phase{{"drift", -1, 0}}},
	} {
		losses := l.run(c.scenario, l.Runs, scenario.Contender{Algorithm: auto.Algorithm}, scenario.Contender{Algorithm: linear.Kong})
		for i, p := range c.phases {
			start, end := i*scenario.PhaseRounds, (i+1)*scenario.PhaseRounds
			ours, kong := losses[0][start:end], losses[1][start:end]
			l.compare("MSD, dB: "+p.name, ours.Floor(steadyRounds), report.AtMost(kong.Floor(steadyRounds)-p.margin), "kong", kong.Floor(steadyRounds))
			if p.rounds > 0 {
				l.compare("Rounds to −30 dB: "+p.name, roundsTo(ours, convergedAt, 1), report.AtMost(p.rounds), "kong", roundsTo(kong, convergedAt, 1))
			}
		}
	}
}

// roundsTo is [scenario.Curve.Reaches], with infinity for never.
func roundsTo(loss scenario.Curve, goal float64, window int) float64 {
	if rounds, ok := loss.Reaches(goal, window); ok {
		return float64(rounds)
	}
	return math.Inf(1)
}
