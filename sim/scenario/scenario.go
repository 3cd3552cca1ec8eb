// Package scenario describes experiments as data, among them those of Kong et
// al. (2018) and of Mitra and Bhatia (2015), and runs algorithms through them.
package scenario

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"

	"kindred/learn"
)

// Target names the column that every scenario predicts.
const Target = "d"

// A Scenario is a network and the data that its nodes see. It is a plain value:
// copy one and change what you need.
type Scenario struct {
	Name    string
	Summary string // one line, for help
	Graph   Graph
	Rounds  int

	Features  int
	Intercept bool          // whether learners fit one
	Ranges    []learn.Range // of each feature, for algorithms that need them

	// Screened sends samples the way that a node's readings go, a second apart.
	// Otherwise they go straight to the learner, as in the papers.
	Screened bool

	// Source begins one run, which takes all its randomness from rng.
	Source func(rng *rand.Rand, nodes int) Generator

	// Channel, if not nil, returns one run's sim.Config.Channel.
	Channel func(rng *rand.Rand) func(from, to int, m *learn.Message) (delivered bool)
}

// A Generator fills in one sample, whose X it finds at the right length. It is
// called round by round and, in each round, node by node. Both count from 0.
type Generator func(round, node int, s *Sample)

// A Sample is what one node sees in one round, and the truth behind it.
type Sample struct {
	X []float64
	Y float64 // NaN if the sample has no label

	// Clean is the target without its noise.
	Clean float64
	// Weights is the true linear model, or nil if there is none. A generator
	// may give many samples one slice, but must not change it afterwards.
	Weights []float64
	// Cluster is equal for the nodes that obey the same model.
	Cluster int
}

// FeatureNames returns u1, u2 and so on.
func (s Scenario) FeatureNames() []string {
	names := make([]string, s.Features)
	for i := range names {
		names[i] = "u" + strconv.Itoa(i+1)
	}
	return names
}

// Model returns the model with which an algorithm learns the scenario.
func (s Scenario) Model(a learn.Algorithm, settings map[string]string) learn.Model {
	m := learn.Model{
		Algorithm: a, Settings: settings, Target: Target, Features: s.FeatureNames(),
		Intercept: s.Intercept, Ranges: make(map[string]learn.Range),
	}
	for i, r := range s.Ranges {
		m.Ranges[m.Features[i]] = r
	}
	return m
}

// Samples yields each round of one run, as a sample for every node. A run
// depends only on its seed and number, so a shorter one is a prefix of a longer.
func (s Scenario) Samples(seed uint64, run int) iter.Seq2[int, []Sample] {
	return func(yield func(int, []Sample) bool) {
		nodes := len(s.Graph.Names)
		generate := s.Source(stream(seed, run, dataStream), nodes)
		for round := range s.Rounds {
			samples, x := make([]Sample, nodes), make([]float64, nodes*s.Features)
			for node := range samples {
				samples[node].X, x = x[:s.Features:s.Features], x[s.Features:]
				generate(round, node, &samples[node])
			}
			if !yield(round, samples) {
				return
			}
		}
	}
}

// Data returns all that Samples yields, by round.
func (s Scenario) Data(seed uint64, run int) (data [][]Sample) {
	for _, samples := range s.Samples(seed, run) {
		data = append(data, samples)
	}
	return data
}

// Each run has its own random streams, so that a lossy channel does not change
// the data.
const (
	dataStream = iota
	channelStream
	streams
)

func stream(seed uint64, run, purpose int) *rand.Rand {
	return rand.New(rand.NewPCG(seed, uint64(run)*streams+uint64(purpose)))
}

// All returns the built-in scenarios.
func All() []Scenario {
	return []Scenario{
		Base(), Change(), Taps(4), Taps(8), Gap(0), Gap(1), Gap(2), Gap(3), Gap(4), Gap(5), Noisy(), Drift(),
		Equaliser().Scenario, Crescent().Scenario, Spirals().Scenario, Smooth().Scenario, TwoClusters(1).Scenario,
	}
}

// Find returns the built-in scenario with the given name.
func Find(name string) (Scenario, error) {
	var names []string
	for _, s := range All() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Scenario{}, fmt.Errorf("unknown scenario %q: choose one of %s", name, strings.Join(names, ", "))
}
