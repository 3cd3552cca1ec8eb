package monitoring

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"kindred/bench/report"
	"kindred/discovery/overlay"
	"kindred/learn"
)

func generated(nodes int) fleet {
	f := fleet{start: learn.TimeOf(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)), columns: []string{"y"}}
	for range nodes {
		f.nodes = append(f.nodes, make([][]float64, 1))
	}
	return f
}

// fieldRows scatters nodes over a field that varies in space and time, as a sum of
// random waves (Rahimi and Recht, 2007). Only the baseline is told where they are.
func fieldRows(ctx context.Context, t *report.Table) error {
	const (
		nodes, steps, waves = 200, 1000, 200
		reach               = 0.15 // the field's correlation length, where the area's side is 1
		persistence, noise  = 0.9, 0.1
		given               = 11
	)
	rng, truth := rand.New(rand.NewPCG(seed, 1)), generated(nodes)
	var members []overlay.Member
	for k := range nodes {
		place := &overlay.Position{X: rng.Float64(), Y: rng.Float64()}
		members = append(members, overlay.Member{Name: name(k), Choice: overlay.Choice{Position: place, Nearest: given}})
	}
	for k := range truth.nodes {
		for range steps {
			truth.nodes[k][0] = append(truth.nodes[k][0], noise*rng.NormFloat64())
		}
	}
	heights := make([]float64, steps)
	for range waves {
		kx, ky, phase, height := rng.NormFloat64()/reach, rng.NormFloat64()/reach, 2*math.Pi*rng.Float64(), rng.NormFloat64()
		for step := range heights {
			height = persistence*height + math.Sqrt(1-persistence*persistence)*rng.NormFloat64()
			heights[step] = height * math.Sqrt(2.0/waves)
		}
		for k, m := range members {
			share := math.Cos(kx*m.Position.X + ky*m.Position.Y + phase)
			for step, height := range heights {
				truth.nodes[k][0][step] += share * height
			}
		}
	}

	f := truth.withOutages()
	told, err := f.score(ctx, truth, trial{graph: overlay.NewFleet(members)})
	if err != nil {
		return err
	}
	found, err := f.score(ctx, truth, trial{})
	const figure = "200 nodes with no positions"
	t.Add(report.Row{
		Figure: figure + ": RMSE", Baseline: report.Baseline("11 nearest given", told.rmse), Measured: found.rmse, Target: report.AtMost(1.1 * told.rmse),
	}, coverageRow(figure, found))
	return err
}

// inverterRows has two of 20 solar inverters give nothing for three sunny hours.
// They share a roof, and so are each other's best companion.
func inverterRows(ctx context.Context, t *report.Table) error {
	const nodes, failing, steps, start, length = 20, 2, 24 * 14, 24*12 + 11, 3
	rng, f, clouds := rand.New(rand.NewPCG(seed, 2)), generated(nodes), 0.0
	for step := range steps {
		clouds = 0.8*clouds + 0.6*rng.NormFloat64()
		sun, shade := max(0, -math.Cos(float64(step)*math.Pi/12))/(1+math.Exp(clouds-1)), 0.0
		for k := range f.nodes {
			if k == 0 || k >= failing {
				shade = 0.05 * rng.NormFloat64()
			}
			watts := math.Round(float64(3000+100*k) * sun * (1 + shade + 0.005*rng.NormFloat64()))
			if k < failing && start <= step && step < start+length {
				watts = 0
			}
			f.nodes[k][0] = append(f.nodes[k][0], watts)
		}
	}
	alarms, err := f.alarms(ctx)
	var readings, others float64
	for k, events := range alarms {
		switch {
		case k >= failing:
			others += float64(len(events))
		case len(events) == 0 || f.step(events[0].Raised) < start:
			readings = math.Inf(1)
		default:
			readings = max(readings, float64(f.step(events[0].Raised)-start+1))
		}
	}
	t.Add(report.Row{Figure: "Two of 20 inverters fail: readings until both are raised", Measured: readings, Target: report.AtMost(length)},
		report.Row{Figure: "Two of 20 inverters fail: alarms on the others", Measured: others, Target: report.AtMost(0)})
	return err
}
