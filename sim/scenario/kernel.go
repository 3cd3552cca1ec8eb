package scenario

import (
	"math"
	"math/rand/v2"

	"kindred/learn"
)

const (
	taskRounds = 1500
	taskSide   = 4   // of the 16 nodes, when they form a grid
	taskNoise  = 0.1 // the deviation of the noise, where a task has any
)

// A Task is a non-linear scenario, with the settings that suit it. Its nodes draw
// their samples independently, so it runs on any graph.
//
// Mitra and Bhatia name their data sets but give no generators or settings, so
// these are reconstructions.
type Task struct {
	Scenario
	Width  float64 // the kernel's σ, by Silverman's rule
	Budget int     // centres for a fixed-budget dictionary
	Goal   float64 // the error in dB at which a learner counts as converged
}

func nonLinear(name, summary string, source func(*rand.Rand, int) Generator, ranges ...learn.Range) Scenario {
	return Scenario{
		Name: name, Summary: summary, Graph: Complete(taskSide * taskSide), Rounds: taskRounds,
		Features: len(ranges), Intercept: true, Ranges: ranges, Source: source,
	}
}

func within(limit float64) learn.Range { return learn.Range{Min: -limit, Max: limit} }

func sign(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) }

// Equaliser is the scenario "channel": recover binary symbols from three
// successive outputs of a non-linear channel whose sign flips at time 500.
func Equaliser() Task {
	source := func(rng *rand.Rand, nodes int) Generator {
		lines := make([]delayLine, nodes)
		return func(round, node int, s *Sample) {
			l := &lines[node]
			for l.sent < round+len(l.outputs) {
				l.send(rng)
			}
			copy(s.X, l.outputs[:])
			s.Y, s.Clean = l.symbols[0], l.symbols[0]
		}
	}
	s := nonLinear("channel", "equalise a non-linear channel that flips in round 500", source, within(4), within(4), within(4))
	return Task{Scenario: s, Width: 0.65, Budget: 50, Goal: -6}
}

// A delayLine is one node's channel, with its last three symbols and outputs.
type delayLine struct {
	symbols, outputs [3]float64
	sent             int
}

func (l *delayLine) send(rng *rand.Rand) {
	const flip = 500
	symbol := sign(rng)
	x := symbol + 0.5*l.symbols[2]
	r := x - 0.9*x*x
	if l.sent++; l.sent >= flip {
		r = -r
	}
	l.symbols = [...]float64{l.symbols[1], l.symbols[2], symbol}
	l.outputs = [...]float64{l.outputs[1], l.outputs[2], r + taskNoise*rng.NormFloat64()}
}

// Crescent is a disc labelled −1 above a half ring labelled +1.
func Crescent() Task {
	source := func(rng *rand.Rand, _ int) Generator {
		return func(_, _ int, s *Sample) {
			radius, angle, label := 5*math.Sqrt(rng.Float64()), 2*math.Pi*rng.Float64(), -1.0
			if rng.IntN(4) > 0 {
				radius, angle, label = 10+radius, math.Pi+angle/2, 1
			}
			s.X[0], s.X[1] = radius*math.Cos(angle), radius*math.Sin(angle)
			s.Y, s.Clean = label, label
		}
	}
	s := nonLinear("crescent", "tell a crescent from a full moon", source, within(15), learn.Range{Min: -15, Max: 5})
	return Task{Scenario: s, Width: 2.1, Budget: 100, Goal: -10}
}

// Spirals is two interleaved spirals, labelled −1 and +1.
func Spirals() Task {
	source := func(rng *rand.Rand, _ int) Generator {
		return func(_, _ int, s *Sample) {
			label := sign(rng)
			angle := (90 + 570*math.Sqrt(rng.Float64())) * math.Pi / 180
			s.X[0] = label*angle*math.Cos(angle) + 0.2*rng.Float64()
			s.X[1] = -label*angle*math.Sin(angle) + 0.2*rng.Float64()
			s.Y, s.Clean = label, label
		}
	}
	s := nonLinear("spirals", "tell two spirals apart", source, within(12), within(12))
	return Task{Scenario: s, Width: 1.9, Budget: 80, Goal: -6}
}

// Smooth is regression on a smooth surface over a square.
func Smooth() Task {
	s := nonLinear("smooth", "fit a smooth surface", surface(0), within(1), within(1))
	return Task{Scenario: s, Width: 0.18, Budget: 200, Goal: -15}
}

// TwoClusters is [Smooth] on a 4×4 grid whose two right columns add a wave of
// height delta to the surface.
func TwoClusters(delta float64) Task {
	t := Smooth()
	t.Name, t.Summary = "two-clusters", "a 4×4 grid whose halves fit different surfaces"
	t.Graph, t.Source, t.Goal = Grid(taskSide), surface(delta), -20
	return t
}

func surface(delta float64) func(*rand.Rand, int) Generator {
	return func(rng *rand.Rand, _ int) Generator {
		return func(_, node int, s *Sample) {
			x, y := 2*rng.Float64()-1, 2*rng.Float64()-1
			s.X[0], s.X[1] = x, y
			s.Clean = math.Sin(math.Pi*x)*math.Cos(math.Pi*y/2) + y*y/2
			if delta != 0 && node%taskSide >= taskSide/2 {
				s.Cluster = 1
				s.Clean += delta * math.Cos(math.Pi*(x+y)/2+1)
			}
			s.Y = s.Clean + taskNoise*rng.NormFloat64()
		}
	}
}
