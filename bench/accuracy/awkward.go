package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"kindred/bench/report"
	"kindred/learn/auto"
	"kindred/sim"
	"kindred/sim/scenario"
)

// An awkward fleet is three groups of nodes on the default overlay, with a twist
// that could make cooperating, or least squares itself, a bad idea.
type awkward struct {
	name        string
	unrelated   bool    // every node has a model of its own
	otherUnit   bool    // every second node reports its target × 10
	correlation float64 // between any two features
	wander      float64 // the deviation of a step in each node's offset
	heavyTails  bool    // the noise is Student's t with 3 degrees of freedom
	churn       bool    // each node is away for a quarter of the time
	drift       float64 // the deviation of a step in each node's first slope
	jump        float64 // how far that slope moves, there or back, every 100 rounds
	upheaval    bool    // halfway through, every group gets a new model
	burst       int     // how many labels on end are nonsense, every 200 rounds
	unlabelled  float64 // the share of rows that have no label
}

var awkwardFleets = []awkward{
	{name: "plain groups"},
	{name: "unrelated nodes", unrelated: true},
	{name: "half in another unit", otherUnit: true},
	{name: "correlated features", correlation: 0.98},
	{name: "slowly wandering offsets", wander: 0.02},
	{name: "quickly wandering offsets", wander: 0.3},
	{name: "heavy-tailed noise", heavyTails: true},
	{name: "nodes come and go", churn: true},
	{name: "drifting slopes", drift: 0.03},
	{name: "a slope jumps by 2", jump: 2},
	{name: "a slope jumps by 20", jump: 20},
	{name: "every model changes", upheaval: true},
	{name: "bursts of 2 wild labels", burst: 2},
	{name: "another unit, 10% labelled", otherUnit: true, unlabelled: 0.9},
	{name: "bursts of 4 wild labels", burst: 4},
	{name: "unrelated nodes, 3% labelled", unrelated: true, unlabelled: 0.97},
}

const (
	awkwardNodes    = 24
	awkwardFeatures = 4
	awkwardRounds   = 1000
	awkwardNoise    = 0.3
	burstNoise      = 20 // ten times the target's deviation, so seldom absurd
)

func (a awkward) timeline() timeline {
	t := simulate(scenario.Scenario{
		Name: a.name, Graph: scenario.Overlay(awkwardNodes), Rounds: awkwardRounds, Features: awkwardFeatures, Source: a.source,
	})
	t.screened = true
	if a.jump > 0 { // scored from the tenth label after each jump
		t.only = func(round int, r reading) bool { return round >= t.warmUp() && (round+17*r.node)%100 >= 9 }
	}
	if a.churn {
		t.online = func(round, node int) bool { return (round+37*node)%200 < 150 }
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for round, readings := range t.rounds {
		for i := range readings {
			if (round+13*i)%200 >= 200-a.burst {
				readings[i].label += burstNoise * rng.NormFloat64()
			}
			if rng.Float64() < a.unlabelled {
				readings[i].label = math.NaN()
			}
		}
	}
	return t
}

func (a awkward) source(rng *rand.Rand, nodes int) scenario.Generator {
	groups := 3
	if a.unrelated {
		groups = nodes
	}
	models, offsets := randomModels(rng, groups, awkwardFeatures), make([]float64, nodes)
	slopes, noise := make([]float64, nodes), rng.NormFloat64
	if a.heavyTails {
		noise = distuv.StudentsT{Sigma: 1, Nu: 3, Src: rng}.Rand
	}
	return func(round, node int, s *scenario.Sample) {
		if a.upheaval && round == awkwardRounds/2 && node == 0 {
			models = randomModels(rng, groups, awkwardFeatures)
		}
		common := math.Sqrt(a.correlation) * rng.NormFloat64()
		for j := range s.X {
			s.X[j] = common + math.Sqrt(1-a.correlation)*rng.NormFloat64()
		}
		offsets[node] += a.wander * rng.NormFloat64()
		slopes[node] += a.drift * rng.NormFloat64()
		slope := slopes[node] + a.jump*float64((round+17*node)/100%2)
		s.Y = floats.Dot(models[node%groups], s.X) + slope*s.X[0] + offsets[node] + awkwardNoise*noise()
		if a.otherUnit && node%2 == 1 {
			s.Y *= 10
		}
	}
}

func randomModels(rng *rand.Rand, count, features int) [][]float64 {
	models := make([][]float64, count)
	for i := range models {
		for range features {
			models[i] = append(models[i], rng.NormFloat64())
		}
	}
	return models
}

func awkwardRows(l *lab) {
	for _, a := range awkwardFleets {
		readings := a.timeline()
		s, network := l.score(readings, auto.Algorithm)
		l.compareAlone(readings, s, 0)
		l.add("  coverage, %", s.coverage(), report.Between(92, 98))
		if a.otherUnit {
			l.add("  links between units", linksAcrossUnits(readings.nodes, network), report.AtMost(0))
		}
	}
}

func linksAcrossUnits(names []string, network *sim.Network) (links float64) {
	for node := range names {
		for _, other := range network.Linked(node) {
			if node%2 == 0 && slices.Index(names, other)%2 == 1 {
				links++
			}
		}
	}
	return links
}
