// Package accuracy measures how well the default estimators learn.
package accuracy

import (
	"context"
	"math"
	"slices"

	"kindred/bench/report"
)

// Auto holds the default estimator to its targets, with one setting throughout.
var Auto = report.Suite{
	Name:    "auto",
	Summary: "Accuracy of the default estimator on simulated and real fleets",
	Parts:   partNames(),
	Run:     measureAuto,
}

// A measurer adds some figures to a table.
type measurer = func(context.Context, report.Options, *report.Table) error

// Those that need real fleets' readings come first, so that a lack of them is soon told.
var autoParts = []struct {
	name       string
	real, slow bool
	rows       []measurer
}{
	{"move", true, false, []measurer{moveRows}},
	{"real", true, true, []measurer{realRows}},
	{"paper", false, false, []measurer{paperRows}},
	{"awkward", false, false, []measurer{awkwardRows}},
	{"readings", false, false, []measurer{unitsRow, degenerateRows, enduranceRow, spikeRows}},
	{"networks", false, false, []measurer{liveRows, kinRows, faultRows}},
	{"parts", true, true, []measurer{partRows}},
}

func partNames() (names []string) {
	for _, part := range autoParts {
		names = append(names, part.name)
	}
	return names
}

func measureAuto(ctx context.Context, o report.Options, t *report.Table) error {
	_, noData := report.Shared()
	for _, part := range autoParts {
		switch asked := slices.Contains(o.Parts, part.name); {
		case !asked && (len(o.Parts) > 0 || o.Quick && part.slow):
		case part.real && noData != nil && o.Quick && !asked:
			t.Add(report.Row{Figure: "Left out, as KINDRED_SHARED is not set: " + part.name, Measured: math.NaN()})
		default:
			for _, rows := range part.rows {
				if err := rows(ctx, o, t); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// fewer returns the runs for a slow experiment whose target has a wide margin.
func fewer(runs int) int { return (runs + 9) / 10 }
