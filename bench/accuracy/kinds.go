package accuracy

import (
	"math"
	"slices"

	"kindred/bench/report"
	"kindred/discovery/overlay"
	"kindred/learn/auto"
	"kindred/sim/scenario"
)

const kinGroups, kinGroupSize = 10, 20

// scattered is 200 nodes in 10 groups with no edges given, so that 44% of them
// begin with no fixed neighbour of their own kind.
func scattered() scenario.Scenario {
	s := scenario.Scenario{Graph: scenario.Overlay(kinGroups * kinGroupSize), Rounds: 1000, Features: 2}
	var phase scenario.Phase
	for g := range kinGroups {
		// On a circle, as far from the next as the closest clusters of Kong et al.
		sin, cos := math.Sincos(2 * math.Pi * float64(g) / kinGroups)
		phase.Clusters = append(phase.Clusters, scenario.Cluster{Size: kinGroupSize, Weights: []float64{1 + 0.8*cos, 1 + 0.8*sin}})
	}
	_, profiles := scenario.Paper80()
	s.Source = scenario.Linear{Profiles: slices.Repeat(profiles, 3), Phases: []scenario.Phase{phase}}.Source
	return s
}

// withinGroups gives s a graph of degree 8 inside each true group.
func withinGroups(s scenario.Scenario) scenario.Scenario {
	s.Graph.Overlay = false
	for group := range slices.Chunk(s.Graph.Names, kinGroupSize) {
		for i, name := range group {
			for _, step := range []int{1, 3, 5, 8} {
				s.Graph.Edges = append(s.Graph.Edges, overlay.Edge{A: name, B: group[(i+step)%len(group)]})
			}
		}
	}
	return s
}

// kinRows measures how well the trial slots find each node's own kind.
func kinRows(l *lab) {
	s := scattered()
	var lastStranded, mostNeighbours int
	msd, misgrouped := l.meanAt(steady(s, 1, 1, 0), s, auto.Algorithm, steadyRounds, func(out outcome) {
		for node, sample := range out.truth {
			alike := func(name string) bool { return out.truth[out.index[name]].Cluster == sample.Cluster }
			if !slices.ContainsFunc(out.Linked(node), alike) {
				lastStranded = max(lastStranded, len(out.loss))
			}
			mostNeighbours = max(mostNeighbours, len(out.Neighbours(node)))
		}
	})
	known := l.run(withinGroups(s), l.fewRuns(), scenario.Contender{Algorithm: auto.Algorithm})[0].Floor(steadyRounds)
	l.add("200 nodes: round from which all are linked to their own kind", float64(lastStranded+1), report.AtMost(500))
	l.add("200 nodes: most neighbours", float64(mostNeighbours), report.AtMost(16))
	l.add("200 nodes: in a wrong group at round 1,000", misgrouped, untargeted)
	l.compare("200 nodes: MSD, dB, by round 1,000", msd, report.AtMost(known+2), "known groups", known)
}
