package monitoring

import (
	"context"
	"math"
	"time"

	"kindred/bench/report"
	"kindred/intake"
	"kindred/internal/table"
)

const seed = 1

// withOutages hides about a tenth of the readings, in outages of 48 steps that
// begin after two weeks, or a quarter of the data if that is less.
func (f fleet) withOutages() fleet {
	const length, share, learning = 48, 0.1, 336
	rng, first := newDraws(seed), min(f.steps()/4, learning)
	hidden := map[[2]int]bool{}
	for k := range f.nodes {
		for range max(1, int(math.Round(share*float64(f.steps()-first)/length))) {
			start := first + rng.below(f.steps()-length-first)
			for step := start; step < start+length; step++ {
				hidden[[2]int{k, step}] = true
			}
		}
	}
	return f.changed(func(k, step int, v float64) float64 {
		if hidden[[2]int{k, step}] {
			return math.NaN()
		}
		return v
	})
}

// A score is over the readings that the truth has and a trial was not given.
type score struct{ rmse, mae, coverage float64 }

func (f fleet) score(ctx context.Context, truth fleet, t trial) (s score, err error) {
	nodes, err := f.run(ctx, t)
	if err != nil {
		return s, err
	}
	n := 0.0
	for k, node := range nodes {
		for step, e := range node.Cells[0] {
			if want := truth.nodes[k][0][step]; intake.Present(want) && !intake.Present(f.nodes[k][0][step]) {
				n, s.rmse, s.mae = n+1, s.rmse+(e.Value-want)*(e.Value-want), s.mae+math.Abs(e.Value-want)
				if e.Low <= want && want <= e.High {
					s.coverage++
				}
			}
		}
	}
	return score{math.Sqrt(s.rmse / n), s.mae / n, 100 * s.coverage / n}, nil
}

func coverageRow(name string, s score) report.Row {
	return report.Row{Figure: name + ": coverage, %", Measured: s.coverage, Target: report.Between(90, 99)}
}

// outageRows scores stand-ins as they happen. A dead sensor leaves the node's other
// readings and its model, and a dead board leaves nothing.
func outageRows(ctx context.Context, t *report.Table) error {
	for _, task := range []struct {
		name string
		source
		columns       []string
		sensor, board float64 // the goals
	}{
		{"Molène temperature", molene, []string{"t", "u", "ff"}, 0.68, 0.70},
		{"Molène gust", moleneGust, []string{"gust", "wind"}, 1.48, 1.80},
		{"Beijing PM2.5", beijing, []string{"pm25", "pm10", "so2", "no2", "co", "o3", "temp", "dewp", "wspm"}, 15, 20.5},
		{"Beijing ozone", beijing, []string{"o3", "no2", "temp", "dewp", "wspm"}, 15, 15.5},
	} {
		truth, err := task.load(ctx, task.columns...)
		if err != nil {
			return err
		}
		given := truth.withOutages()
		for _, dead := range []struct {
			what string
			goal float64
		}{{"sensor", task.sensor}, {"board", task.board}} {
			s, err := given.score(ctx, truth, trial{model: dead.what == "sensor"})
			if err != nil {
				return err
			}
			name := task.name + ", dead " + dead.what
			t.Add(report.Row{Figure: name + ": RMSE", Measured: s.rmse, Target: report.AtMost(dead.goal)}, coverageRow(name, s))
		}
	}
	return nil
}

// aqi36Rows follows the published protocol for the PM2.5 of 36 stations in Beijing (Yi
// and others, IJCAI 2016): it scores the hidden readings of every third month.
func aqi36Rows(ctx context.Context, t *report.Table) error {
	load := func(name string) (fleet, error) {
		return source{"aqi36/pm25_" + name + ".txt", table.Options{Wide: table.PerFile{"pm25"}}}.load(ctx, "pm25")
	}
	ground, err := load("ground")
	if err != nil {
		return err
	}
	given, err := load("missing")
	if err != nil {
		return err
	}
	truth := ground.changed(func(_, step int, v float64) float64 {
		if ground.time(step).UTC().Month()%time.March != 0 {
			return math.NaN()
		}
		return v
	})
	for _, mode := range []struct {
		name, baseline string
		hindsight      bool
		goal           float64
	}{{"AQI-36 as it happens", "VAR 15.64", false, 12}, {"AQI-36 in hindsight", "GRIN 12.08", true, 9.5}} {
		s, err := given.score(ctx, truth, trial{hindsight: mode.hindsight})
		if err != nil {
			return err
		}
		t.Add(report.Row{Figure: mode.name + ": MAE", Baseline: mode.baseline, Measured: s.mae, Target: report.AtMost(mode.goal)}, coverageRow(mode.name, s))
	}
	return nil
}
