package accuracy

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/learn/autokernel"
	"kindred/sim"
	"kindred/sim/scenario"
)

// lossy is the share of messages that a poor network loses.
const lossy = 0.2

// A pace says how samples and exchanges interleave in a fleet that is not in
// lockstep.
type pace struct {
	exchanges int
	loss      float64 // the share of messages that never arrive
	// fed returns how many samples a node has had in all by an exchange.
	fed func(exchange, node int) int
}

// steady returns the pace at which every so many samples are followed by so many exchanges.
func steady(s scenario.Scenario, samples, exchanges int, loss float64) pace {
	return pace{s.Rounds / samples * exchanges, loss, func(exchange, _ int) int { return samples * (exchange/exchanges + 1) }}
}

// An outcome is what came of one run at some pace.
type outcome struct {
	*sim.Network
	index map[string]int
	truth []scenario.Sample // of the last round
	// loss is the MSD after each exchange or, if there are no true weights, the
	// squared error on each round's samples.
	loss scenario.Curve
}

// playAt runs an algorithm through a scenario whose models do not change. It calls
// inspect, if not nil, after every exchange.
func (l *lab) playAt(p pace, s scenario.Scenario, a learn.Algorithm, run int, inspect func(outcome)) outcome {
	data := s.Data(seed, run)
	config := sim.Config{Model: s.Model(a, nil), Names: s.Graph.Names, Fleet: must(s.Graph.Fleet())}
	if rng := rand.New(rand.NewPCG(seed, uint64(run))); p.loss > 0 {
		config.Channel = func(int, int, *learn.Message) bool { return rng.Float64() >= p.loss }
	}
	out := outcome{Network: must(sim.NewNetwork(config)), index: s.Graph.Index(), truth: data[len(data)-1]}
	next, linear := make([]int, len(out.truth)), out.truth[0].Weights != nil
	if !linear {
		out.loss = make(scenario.Curve, len(data))
	}
	for exchange := range p.exchanges {
		for node := range next {
			for ; next[node] < min(p.fed(exchange, node), len(data)); next[node]++ {
				sample, learner := data[next[node]][node], out.Learner(node)
				if !linear {
					e := sample.Clean - learner.Predict(sample.X).Value
					out.loss[next[node]] += e * e / float64(len(next))
				}
				check(learner.Adapt(sample.X, sample.Y))
			}
		}
		if l.exchange(out.Network); linear {
			out.loss = append(out.loss, out.msd())
		}
		if inspect != nil {
			inspect(out)
		}
	}
	return out
}

func (o outcome) msd() (mean float64) {
	for node, sample := range o.truth {
		distance := floats.Distance(o.Learner(node).Weights(), sample.Weights, 2)
		mean += distance * distance / float64(len(o.truth))
	}
	return mean
}

// misgrouped counts the nodes whose group is not exactly their true cluster.
func (o outcome) misgrouped() (nodes float64) {
	for start, sample := range o.truth {
		group := []int{start}
		for i := 0; i < len(group); i++ {
			for _, name := range o.Linked(group[i]) {
				if !slices.Contains(group, o.index[name]) {
					group = append(group, o.index[name])
				}
			}
		}
		for node, other := range o.truth {
			if slices.Contains(group, node) != (other.Cluster == sample.Cluster) {
				nodes++
				break
			}
		}
	}
	return nodes
}

// meanAt returns the loss in dB over the end of a few runs at a pace, and how many
// nodes they leave in a wrong group.
func (l *lab) meanAt(p pace, s scenario.Scenario, a learn.Algorithm, tail int, inspect func(outcome)) (decibels, misgrouped float64) {
	var loss float64
	for run := range l.fewRuns() {
		out := l.playAt(p, s, a, run, inspect)
		loss += out.loss.Tail(tail) / float64(l.fewRuns())
		misgrouped += out.misgrouped() / float64(l.fewRuns())
	}
	return scenario.Decibels(loss), misgrouped
}

func networkRows(l *lab) {
	liveRows(l)
	kinRows(l)
	faultRows(l)
}

// liveRows emulates daemons that do not wait for each other.
func liveRows(l *lab) {
	const batch = 10
	s := scenario.Base()
	// Every second node is ten times as fast, and they begin up to 300 exchanges apart.
	uneven := pace{s.Rounds + 350, lossy, func(exchange, node int) int { return (exchange - node%7*50) * (1 + node%2*(batch-1)) }}
	lockstep, lockstepWrong := l.meanAt(steady(s, 1, 1, 0), s, auto.Algorithm, steadyRounds, nil)
	batched, _ := l.meanAt(steady(s, batch, 1, lossy), s, auto.Algorithm, steadyRounds/batch, nil)
	_, wrong := l.meanAt(uneven, s, auto.Algorithm, steadyRounds, nil)
	l.compare("MSD, dB: 10 samples an exchange, 20% lost", batched, report.AtMost(lockstep+3), "lockstep", lockstep)
	l.compare("Nodes in a wrong group: uneven rates and times", wrong, report.AtMost(0), "lockstep", lockstepWrong)
}

// timerRows runs the two-cluster task as live nodes would.
func timerRows(l *lab) {
	s := scenario.TwoClusters(1).Scenario
	rare, _ := l.meanAt(steady(s, 100, 1, lossy), s, autokernel.Algorithm, finalRounds, nil)
	frequent, _ := l.meanAt(steady(s, 1, 5, lossy), s, autokernel.Algorithm, finalRounds, nil)
	l.add("Error, dB: 100 samples an exchange, 20% lost", rare, report.AtMost(twoClustersGoal))
	l.add("Error, dB: 5 exchanges a sample, 20% lost", frequent, report.AtMost(twoClustersGoal))
}
