package accuracy

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/autokernel"
	"kindred/sim/scenario"
)

// longRunRow gives a lone node weeks of readings at one a second, in which the
// features move with the time of day. Then the labels stop, and it must predict
// the next two days with less error than the labels' own noise.
func longRunRow(l *lab) {
	const day, noise = 86_400, 0.1
	labelled := 24 * day
	if l.Quick {
		labelled = 4 * day
	}
	law := func(x []float64) float64 { return 3*math.Sin(x[0]/6) + math.Exp((x[1]-60)/25) }
	learner := must(scenario.Scenario{Features: 2, Intercept: true, Ranges: between(-40, 85, 0, 100)}.Model(autokernel.Algorithm, nil).New())
	rng, x := rand.New(rand.NewPCG(seed, 0)), make([]float64, 2)
	var squared float64
	for second := range labelled + 2*day {
		learner.(learn.Timed).SetTime(learn.Time(second) * learn.Time(time.Second))
		phase := 2 * math.Pi * float64(second) / day
		x[0] = 15 + 10*math.Sin(phase) + 0.1*rng.NormFloat64()
		x[1] = 60 - 15*math.Sin(phase) + 15*math.Sin(phase/math.Phi) + 0.3*rng.NormFloat64()
		if second >= labelled {
			e := law(x) - learner.Predict(x).Value
			squared += e * e / (2 * day)
		} else {
			check(cmp.Or(learner.Adapt(x, law(x)+noise*rng.NormFloat64()), l.ctx.Err()))
		}
	}
	l.add(fmt.Sprintf("Error, dB: two days unlabelled after %d at 1 Hz", labelled/day), scenario.Decibels(squared), report.AtMost(scenario.Decibels(noise*noise)))
}
