package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/sim/scenario"
)

const (
	weatherNodes = 6
	weatherNoise = 0.3
	// accurate is the most error, in deviations of the noise, of a fleet that has
	// learned its model.
	accurate = 1.05
)

// drawWeather sets x to a temperature in °C, a pressure in hPa and a humidity in
// %, and returns a target that depends on them.
func drawWeather(x []float64, rng *rand.Rand) float64 {
	x[0], x[1], x[2] = 15+8*rng.NormFloat64(), 1013+9*rng.NormFloat64(), 60+15*rng.NormFloat64()
	return 0.4*x[0] - 0.1*x[1] + 0.05*x[2] + 110 + weatherNoise*rng.NormFloat64()
}

// weather returns a small fleet's readings, the same each time but for edit.
func weather(rounds int, edit func(round int, r *reading)) timeline {
	t := simulate(scenario.Scenario{
		Graph: scenario.Overlay(weatherNodes), Rounds: rounds, Features: 3,
		Source: func(rng *rand.Rand, _ int) scenario.Generator {
			return func(_, _ int, s *scenario.Sample) { s.Y = drawWeather(s.X, rng) }
		},
	})
	for round, readings := range t.rounds {
		for i := range readings {
			edit(round, &readings[i])
		}
	}
	return t
}

func readingRows(l *lab) {
	unitsRow(l)
	for _, c := range poorReadings {
		if !l.Quick || c.rounds < week {
			c.addRow(l)
		}
	}
	spikeRows(l)
}

// unitsRow changes °C to K, hPa to Pa, and offsets the third feature by a Unix time.
func unitsRow(l *lab) {
	var predictions [2][]float64
	plain := weather(1000, func(int, *reading) {})
	converted := weather(1000, func(_ int, r *reading) { r.x = []float64{r.x[0] + 273.15, 100 * r.x[1], 60*r.x[2] + 1.8e9} })
	for i, readings := range []timeline{plain, converted} {
		l.play(readings, auto.Algorithm, func(round int, r reading, p learn.Prediction) {
			if readings.scored(round, r) {
				predictions[i] = append(predictions[i], p.Value)
			}
		})
	}
	_, deviations := plain.scales()
	change := floats.Distance(predictions[0], predictions[1], math.Inf(1)) / deviations[plain.features()]
	l.add("Other units: most change, in millionths of the deviation", 1e6*change, report.AtMost(1))
}

// A poorReading is a run of weather whose columns or labels are poor. It has too many
// rows for a timeline, and its last scoredRounds are scored.
type poorReading struct {
	name     string
	rounds   int
	limit    float64 // for the RMSE over the noise
	useless  bool    // there are also a constant and a duplicate feature
	labelled func(round, node int) bool
	batch    int // the rounds to an exchange, if more than one
}

const hour, week, scoredRounds = 3600, 7 * 24 * 3600, 1000

var poorReadings = []poorReading{
	{name: "a constant and a duplicate feature", rounds: 2 * scoredRounds, limit: accurate, useless: true,
		labelled: func(int, int) bool { return true }},
	{name: "one label in 3,600 rows, for 10 hours", rounds: 10 * hour, limit: 1.2, // sixty labels leave four weights less sure
		labelled: func(round, node int) bool { return (round+node*hour/weatherNodes)%hour == 0 }},
	{name: "after a week with no label", rounds: week + 2*scoredRounds, limit: accurate,
		labelled: func(round, _ int) bool { return round < scoredRounds }},
	{name: "after 10 million samples", rounds: 10_000_000, limit: accurate, batch: 10_000,
		labelled: func(_, node int) bool { return node == 0 }},
}

func (c poorReading) addRow(l *lab) {
	names, x := scenario.Isolated(weatherNodes).Names, make([]float64, 5)
	features := x[:3]
	if c.useless {
		features = x
	}
	network, rng := newNetwork(auto.Algorithm, names, names, len(features)), rand.New(rand.NewPCG(seed, 0))
	var s score
	for round := range c.rounds {
		for node := range names {
			labelled, scored := c.labelled(round, node), round >= c.rounds-scoredRounds
			if !labelled && !scored {
				continue
			}
			y := drawWeather(x, rng)
			if x[3], x[4] = 21.5, x[1]; scored {
				s.add(y, network.Learner(node).Predict(features))
			}
			if labelled {
				check(network.Learner(node).Adapt(features, y))
			}
		}
		if round%max(c.batch, 1) == 0 {
			l.exchange(network)
		}
	}
	l.add("RMSE over the noise: "+c.name, s.rmse()/weatherNoise, report.AtMost(c.limit))
}

// spikeRows corrupts one row in 100, and then changes the model for real.
func spikeRows(l *lab) {
	const change, settling, rounds = 2000, 60, 3000
	rng := rand.New(rand.NewPCG(seed, 1))
	codes := []float64{999.9, -9999, 1e300}
	spoiled := func(r reading) bool {
		return slices.ContainsFunc(codes, func(code float64) bool { return r.label == code || slices.Contains(r.x, code) })
	}
	var spikes float64
	readings := weather(rounds, func(round int, r *reading) {
		if round >= change {
			r.truth += 2 * r.x[0]
			r.label = r.truth
		}
		if rng.IntN(100) == 0 {
			// The pressure is spared, since 999.9 hPa is an ordinary reading.
			*[]*float64{&r.label, &r.x[0], &r.x[2]}[rng.IntN(3)] = codes[rng.IntN(len(codes))]
			if round < change {
				spikes++
			}
		}
	})
	network := newNetwork(auto.Algorithm, readings.nodes, readings.nodes, readings.features())
	var after score
	var counted, jitter, jolt float64
	for round, rows := range readings.rounds {
		for _, r := range rows {
			if c := network.Engine(r.node).Models()[0].Counts(); round == change {
				counted += float64(c.Spikes + c.OutOfRange + c.Incomplete) // the largest code is no reading at all
			}
			before := slices.Clone(network.Learner(r.node).Weights())
			p := must(scenario.Feed(network, true, r.node, round, r.x, r.label))
			if round >= change+settling && !spoiled(r) {
				after.add(r.truth, p)
			}
			switch step := floats.Distance(before, network.Learner(r.node).Weights(), math.Inf(1)); {
			case round < readings.warmUp() || round >= change:
			case spoiled(r):
				jolt = max(jolt, step)
			default:
				jitter += step / float64(weatherNodes*(change-readings.warmUp()))
			}
		}
		l.exchange(network)
	}
	l.compare("Spikes: counted", counted, report.Between(spikes, spikes), "sent", spikes)
	l.compare("Spikes: largest move of a weight", jolt, report.AtMost(jitter), "usual move", jitter)
	l.add("RMSE over the noise: spikes, from 60 rows after a change", after.rmse()/weatherNoise, report.AtMost(accurate))
}
