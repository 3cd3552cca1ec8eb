package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/learn/moments"
	"kindred/sim/scenario"
)

// A fault corrupts a message.
type fault struct {
	name    string
	corrupt func(m *learn.Message, rng *rand.Rand)
}

// at gives some nodes of a scenario the fault.
func (f fault) at(s scenario.Scenario, faulty ...int) scenario.Scenario {
	s.Channel = func(rng *rand.Rand) func(from, to int, m *learn.Message) bool {
		return func(from, _ int, m *learn.Message) bool {
			if slices.Contains(faulty, from) {
				m.Verdict = learn.Same
				f.corrupt(m, rng)
			}
			return true
		}
	}
	return s
}

// rowWidth is that of the base scenario: two features and the target.
const rowWidth = 3

// pools returns the sets of moments that ψ consists of.
func pools(m *learn.Message) (sets []moments.Moments) {
	for numbers := range slices.Chunk(m.Psi, moments.Len(rowWidth)) {
		sets = append(sets, moments.View(rowWidth, numbers))
	}
	return sets
}

// shiftPsi makes ψ tell of other weights, in statistics that are quite possible.
func shiftPsi(m *learn.Message, by float64) {
	for _, pool := range pools(m) {
		pool.Subtract([]float64{by, -by, 0})
	}
}

func inflate(m *learn.Message) {
	for _, pool := range pools(m) {
		pool.Scale(1e9)
	}
	m.Phi[0] *= 1e9
	m.Stats[0] *= 1e9
}

var faults = []fault{
	{"NaN", func(m *learn.Message, _ *rand.Rand) { m.Psi[1] = math.NaN() }},
	{"wrong lengths", func(m *learn.Message, _ *rand.Rand) { m.Psi = m.Psi[1:] }},
	{"huge values", func(m *learn.Message, _ *rand.Rand) {
		for _, part := range [][]float64{m.Phi, m.Psi, m.Stats} {
			for i := range part {
				part[i] *= 1e100
			}
		}
	}},
	{"inflated counts", func(m *learn.Message, _ *rand.Rand) { inflate(m) }},
	{"impossible matrices", func(m *learn.Message, _ *rand.Rand) {
		for _, pool := range pools(m) {
			pool.Numbers()[moments.Len(rowWidth)-2] = 50 // a covariance, far over both variances
		}
	}},
	{"sound φ, wild ψ", func(m *learn.Message, _ *rand.Rand) { shiftPsi(m, 100) }},
	{"sound φ, ψ wild at times", func(m *learn.Message, rng *rand.Rand) {
		if rng.IntN(10) == 0 {
			shiftPsi(m, 3)
		}
	}},
	{"sound φ, ψ slightly off and inflated", func(m *learn.Message, _ *rand.Rand) {
		shiftPsi(m, 0.02)
		inflate(m)
	}},
	{"one random number", func(m *learn.Message, rng *rand.Rand) {
		part := [][]float64{m.Phi, m.Psi, m.Stats}[rng.IntN(3)]
		part[rng.IntN(len(part))] = 1000 * rng.NormFloat64()
	}},
}

// besideAll returns nodes of which every other node has one for a neighbour.
func besideAll(g scenario.Graph) (nodes []int) {
	fleet, exposed := must(g.Fleet()), make(map[string]bool)
	for node, name := range g.Names {
		if !exposed[name] {
			nodes = append(nodes, node)
			for _, other := range fleet.Fixed(name) {
				exposed[other] = true
			}
		}
	}
	return nodes
}

func faultRows(l *lab) {
	s := scenario.Base()
	alone := l.run(s, l.fewRuns(), scenario.Contender{Algorithm: auto.Algorithm, Links: scenario.NoLinks})[0].Floor(steadyRounds)
	for _, f := range faults {
		loss := l.run(f.at(s, besideAll(s.Graph)...), l.fewRuns(), scenario.Contender{Algorithm: auto.Algorithm})[0]
		l.compare("MSD, dB: faulty peers, "+f.name, loss.Floor(steadyRounds), report.AtMost(alone+1), "alone", alone)
	}
}
