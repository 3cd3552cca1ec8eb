package accuracy

import (
	"math"
	"slices"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/learn"
	"kindred/sim"
	"kindred/sim/scenario"
)

// A timeline is a fleet's readings, real or simulated, round by round.
type timeline struct {
	name   string
	nodes  []string
	rounds [][]reading
	// online says whether a node is a member in a round. Nil means always.
	online func(round, node int) bool
	// only says which rows are scored. Nil means those after the warm-up.
	only func(round int, r reading) bool
	// screened sends the rows in as readings, as a user would. Otherwise they go
	// straight to the learners.
	screened bool
	// exchanges is how many there are after each round's readings, if more than one.
	exchanges int
}

type reading struct {
	node  int
	x     []float64
	label float64 // what the node learns from; NaN if it gets no label
	truth float64 // what its prediction is scored against
}

// simulate returns the first run of a scenario as a timeline.
func simulate(s scenario.Scenario) timeline {
	t := timeline{name: s.Name, nodes: s.Graph.Names}
	for _, samples := range s.Samples(seed, 0) {
		readings := make([]reading, len(samples))
		for node, sample := range samples {
			readings[node] = reading{node, sample.X, sample.Y, sample.Y}
		}
		t.rounds = append(t.rounds, readings)
	}
	return t
}

func (t timeline) features() int { return len(t.rounds[0][0].x) }

// ranges returns each feature's least and greatest reading.
func (t timeline) ranges() []learn.Range {
	ranges := slices.Repeat([]learn.Range{{Min: math.Inf(1), Max: math.Inf(-1)}}, t.features())
	for _, readings := range t.rounds {
		for _, r := range readings {
			for i, v := range r.x {
				ranges[i] = learn.Range{Min: min(ranges[i].Min, v), Max: max(ranges[i].Max, v)}
			}
		}
	}
	return ranges
}

// warmUp is the number of first rounds that are not scored.
func (t timeline) warmUp() int { return len(t.rounds) / 10 }

func (t timeline) scored(round int, r reading) bool {
	if t.only != nil {
		return t.only(round, r)
	}
	return round >= t.warmUp()
}

func (t timeline) members(round int) (names []string) {
	for node, name := range t.nodes {
		if t.online == nil || t.online(round, node) {
			names = append(names, name)
		}
	}
	return names
}

// readings yields those of a round whose nodes are online.
func (t timeline) readings(round int) func(func(reading) bool) {
	return func(yield func(reading) bool) {
		for _, r := range t.rounds[round] {
			if (t.online == nil || t.online(round, r.node)) && !yield(r) {
				return
			}
		}
	}
}

// play runs an algorithm, with its defaults and the default overlay, through a
// timeline. It passes see each prediction, made before learning.
func (l *lab) play(t timeline, a learn.Algorithm, see func(round int, r reading, p learn.Prediction)) *sim.Network {
	var ranges []learn.Range
	if a.NeedsRanges {
		ranges = t.ranges()
	}
	members := t.members(0)
	network := newNetwork(a, t.nodes, members, t.features(), ranges...)
	for round := range t.rounds {
		for r := range t.readings(round) {
			see(round, r, must(scenario.Feed(network, t.screened, r.node, round, r.x, r.label)))
		}
		// A node that joins has one exchange before its first reading.
		if next := t.members(round + 1); !slices.Equal(next, members) {
			members = next
			network.SetFleet(overlay.Default(members))
		}
		for range max(t.exchanges, 1) {
			l.exchange(network)
		}
	}
	return network
}

// A score sums up predictions.
type score struct{ together, alone engine.Tally }

func (s *score) add(truth float64, p learn.Prediction) {
	s.together.Add(truth, p.Value, p.Margin)
	s.alone.Add(truth, p.Alone, math.NaN())
}

func (s score) rmse() float64      { return s.together.RMSE() }
func (s score) aloneRMSE() float64 { return s.alone.RMSE() }
func (s score) coverage() float64  { return 100 * s.together.Coverage() }

// score plays a timeline and scores the rows that count.
func (l *lab) score(t timeline, a learn.Algorithm) (s score, network *sim.Network) {
	network = l.play(t, a, func(round int, r reading, p learn.Prediction) {
		if t.scored(round, r) {
			s.add(r.truth, p)
		}
	})
	return s, network
}
