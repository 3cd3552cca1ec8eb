// Package accuracy measures how well the default estimators learn.
package accuracy

import (
	"context"
	"math"
	"slices"

	"kindred/bench/report"
)

// Auto holds the default estimator to its targets, with one setting throughout.
var Auto = suite("auto", "Accuracy of the default estimator on simulated and real fleets",
	part{name: "move", run: moveRows, real: true},
	part{name: "real", run: realRows, real: true, slow: true},
	part{name: "paper", run: paperRows},
	part{name: "awkward", run: awkwardRows},
	part{name: "readings", run: readingRows},
	part{name: "networks", run: networkRows},
	part{name: "parts", run: partRows, real: true, slow: true},
)

// Kernel holds the non-linear estimators to their targets. Only the references
// for the sound rule use settings other than the defaults.
var Kernel = suite("kernel", "Accuracy, memory and traffic of the kernel algorithms",
	part{name: "dictionaries", run: dictionaryRows},
	part{name: "clusters", run: clusterRows},
	part{name: "tasks", run: taskRows},
	part{name: "surfaces", run: surfaceRows},
	part{name: "stress", run: stressRows},
	part{name: "pace", run: timerRows},
	part{name: "long", run: longRunRow},
	part{name: "real", run: realKernelRows, real: true, slow: true},
)

// A part is some rows of a suite that can be measured on their own.
type part struct {
	name string
	run  func(*lab)
	real bool // it needs real fleets' readings
	slow bool
}

func suite(name, summary string, parts ...part) report.Suite {
	s := report.Suite{Name: name, Summary: summary}
	for _, p := range parts {
		s.Parts = append(s.Parts, p.name)
	}
	s.Run = func(ctx context.Context, o report.Options, t *report.Table) error {
		shared, noData := report.Shared()
		var chosen []part
		for _, p := range parts {
			switch asked := slices.Contains(o.Parts, p.name); {
			case !asked && (len(o.Parts) > 0 || o.Quick && p.slow):
			case !p.real || noData == nil:
				chosen = append(chosen, p)
			case asked || !o.Quick:
				return noData
			default:
				t.Add(report.Row{Figure: "Left out, as KINDRED_SHARED is not set: " + p.name, Measured: math.NaN()})
			}
		}
		return (&lab{ctx, o, t, shared}).measure(chosen)
	}
	return s
}
