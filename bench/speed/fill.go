package speed

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"kindred/bench/report"
)

// imputer fills a wide table with scikit-learn's defaults, from one file to another.
const imputer = `
import sys, numpy
from sklearn.experimental import enable_iterative_imputer
from sklearn.impute import IterativeImputer
readings = numpy.genfromtxt(sys.argv[1], delimiter=",", skip_header=1)[:, 1:]
numpy.savetxt(sys.argv[2], IterativeImputer().fit_transform(readings), delimiter=",")`

// timeFill times netctl fill of AQI-36 beside the imputer of Debian's python3-sklearn.
func timeFill(ctx context.Context, l *lab) error {
	shared, err := report.Shared()
	if err != nil {
		return err
	}
	in := filepath.Join(shared, "data/aqi36/pm25_missing.txt")
	c, err := costs(ctx, 3,
		[]string{"/usr/bin/python3", "-c", imputer, in, l.path("imputed.csv")},
		[]string{l.path("netctl"), "fill", in, "--wide=pm25", "--monitor=pm25", "--out=" + l.path("filled.csv")})
	if err != nil {
		return err
	}
	l.Add(
		report.Row{Figure: "fill of AQI-36: time ÷ IterativeImputer's", Baseline: report.Baseline("seconds", c[0].seconds), Measured: c[1].seconds / c[0].seconds, Target: report.AtMost(0.5)},
		report.Row{Figure: "fill of AQI-36: processor time ÷ IterativeImputer's", Baseline: report.Baseline("seconds", c[0].cpu), Measured: c[1].cpu / c[0].cpu},
	)
	return nil
}

// timeFillGrowth times netctl fill as its input grows, and when its clocks differ.
func timeFillGrowth(ctx context.Context, l *lab) error {
	const nodes, steps = 40, 500 // three weeks of hours
	return l.timeGrowth(ctx, nodes, steps, func(s fleetSize) ([]string, error) {
		in := l.path(fmt.Sprintf("stations-%d-%d-%t.csv", s.nodes, s.steps, s.unaligned))
		return []string{"fill", in, "--monitor=y", "--out=" + l.path("filled.csv")}, os.WriteFile(in, stations(s.nodes, s.steps, s.unaligned), 0o600)
	})
}

// stations returns a table of hourly readings from nodes round a ring, over which waves
// of weather pass. Outages of about ten hours take a tenth of the readings. If the clocks
// are not aligned, each node reads at a moment of the hour that is its own.
func stations(nodes, steps int, unaligned bool) []byte {
	random, text := rand.New(rand.NewPCG(1, 3)), []byte("time,node,y\n")
	var heights [8]float64
	down := make([]bool, nodes)
	for step := range steps {
		for w := range heights {
			heights[w] = 0.95*heights[w] + random.NormFloat64()/float64(1+w)
		}
		for k := range nodes {
			place, y, seconds := float64(k)/float64(nodes), 20+0.3*random.NormFloat64(), 1_700_002_800+3600*step
			for w, height := range heights {
				y += height * math.Cos(float64(w)*(2*math.Pi*place+float64(w)))
			}
			if unaligned {
				seconds += int(3600 * place)
			}
			if chance := random.Float64(); chance < 0.011 || down[k] && chance < 0.1 {
				down[k] = !down[k]
			}
			if !down[k] {
				text = fmt.Appendf(text, "%d,n%d,%.2f\n", seconds, k, y)
			}
		}
	}
	return text
}
