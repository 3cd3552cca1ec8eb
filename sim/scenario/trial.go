package scenario

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"kindred/intake"
	"kindred/learn"
	"kindred/sim"
)

// A trial is one contender's pass through one run's data.
type trial struct {
	scenario  Scenario
	contender Contender
	inspect   bool
	network   *sim.Network
	Result    // sums over the nodes
}

func (t *trial) play(ctx context.Context, data [][]Sample, rng *rand.Rand) error {
	s, c := t.scenario, t.contender
	fleet, err := s.Graph.fleet(c.Links, data[0])
	if err != nil {
		return err
	}
	config := sim.Config{Model: s.Model(c.Algorithm, c.Settings), Names: s.Graph.Names, Fleet: fleet, Serial: true}
	if s.Channel != nil {
		config.Channel = s.Channel(rng)
	}
	if t.network, err = sim.NewNetwork(config); err != nil {
		return err
	}
	byWeights := data[0][0].Weights != nil && t.network.Learner(0).Weights() != nil
	index := s.Graph.Index()
	for round, samples := range data {
		if err := ctx.Err(); err != nil {
			return err
		}
		if c.Links == KnownLinks && round > 0 && !slices.EqualFunc(samples, data[round-1], sameCluster) {
			if fleet, err = s.Graph.fleet(c.Links, samples); err != nil {
				return err
			}
			t.network.SetFleet(fleet)
		}
		squaredError, err := t.learn(round, samples)
		if err != nil {
			return fmt.Errorf("round %d: %w", round+1, err)
		}
		t.Loss[round] = squaredError
		if byWeights {
			t.Loss[round] = t.deviation(samples)
		}
		if t.inspect {
			t.count(round, samples, index)
		}
	}
	return nil
}

func sameCluster(a, b Sample) bool { return a.Cluster == b.Cluster }

// learn plays a round, and returns the sum of the squared errors that came before it.
func (t *trial) learn(round int, samples []Sample) (sum float64, err error) {
	for node, s := range samples {
		p, err := Feed(t.network, t.scenario.Screened, node, round, s.X, s.Y)
		if err != nil {
			return 0, err
		}
		sum += (s.Clean - p.Value) * (s.Clean - p.Value)
	}
	return sum, t.network.Exchange()
}

// Feed gives a node its sample of a round, and returns the prediction made before
// learning, which is NaN if the node made none. See [Scenario.Screened].
func Feed(network *sim.Network, screened bool, node, round int, x []float64, y float64) (learn.Prediction, error) {
	if !screened {
		return network.Learn(node, x, y)
	}
	estimates, err := network.Take(node, intake.Reading{
		Time:    learn.Time(round+1) * learn.Time(time.Second),
		Columns: network.Engine(node).Columns(), Values: append([]float64{y}, x...),
	})
	if len(estimates) == 0 {
		return learn.Point(math.NaN()), err
	}
	return estimates[0].Prediction, err
}

// deviation takes an intercept that the truth leaves out to be zero.
func (t *trial) deviation(samples []Sample) (sum float64) {
	for i := range samples {
		truth := samples[i].Weights
		for j, e := range t.network.Learner(i).Weights() {
			if j < len(truth) {
				e -= truth[j]
			}
			sum += e * e
		}
	}
	return sum
}

func (t *trial) count(round int, samples []Sample, index map[string]int) {
	for i := range samples {
		learner := t.network.Learner(i)
		if learner.Weights() == nil { // a linear model has no centres, and reports are slow
			t.Centres[round] += float64(learner.Report().Centres)
		}
		for _, m := range t.network.Sent(i) {
			t.Sent[round] += float64(len(m.Phi) + len(m.Psi) + len(m.Stats) + len(m.Samples))
		}
		for j, name := range t.network.Neighbours(i) {
			linked, alike := learner.Linked(j), sameCluster(samples[i], samples[index[name]])
			if linked {
				t.Links[round]++
			}
			if linked && !alike {
				t.WrongLinks[round]++
			}
			if alike && !linked {
				t.MissedLinks[round]++
			}
		}
	}
}
