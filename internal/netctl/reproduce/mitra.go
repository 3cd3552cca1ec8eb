package reproduce

import (
	"fmt"
	"strconv"

	"kindred/internal/netctl/chart"
	"kindred/learn/autokernel"
	"kindred/learn/kernel"
	"kindred/sim/scenario"
)

// The available text of Mitra and Bhatia lacks its numbers and its figures, so these
// sizes and spans are not theirs.
const (
	steadyRounds = 250
	goalWindow   = 20 // a single round's error is too noisy to draw or to compare with a goal
)

var (
	networkSizes = []float64{1, 2, 4, 8, 16}

	dictionary = measure{
		label: "Centres", steady: steadyRounds,
		curve: func(r scenario.Result) scenario.Curve { return r.Centres },
		scale: func(v float64) float64 { return v },
	}
)

func mitraFigures() []Figure {
	channel, crescent, spirals := scenario.Equaliser(), scenario.Crescent(), scenario.Spirals()
	return []Figure{
		{"mitra-fig1", "the crescent data", classes("Crescent", crescent.Scenario)},
		{"mitra-fig2", "the spirals data", classes("Spirals", spirals.Scenario)},
		{"mitra-fig3", "learning curves and dictionaries on the channel", convergence(channel)},
		{"mitra-fig4", "learning curves and dictionaries on the crescent", convergence(crescent)},
		{"mitra-fig5", "learning curves and dictionaries on the spirals", convergence(spirals)},
		{"mitra-fig6", "error floor and dictionaries by network size on the channel", scaling(channel)},
		{"mitra-fig7", "error floor and dictionaries by network size on the crescent", scaling(crescent)},
		{"mitra-fig8", "error floor and dictionaries by network size on the spirals", scaling(spirals)},
	}
}

func meanSquareError(t scenario.Task) measure {
	return measure{label: "MSE (dB)", curve: loss, scale: scenario.Decibels, steady: steadyRounds, goal: t.Goal, window: goalWindow}
}

// networked returns the lines of the cooperating algorithms on complete graphs.
func networked(t scenario.Task, sizes ...float64) []line {
	var scenarios []scenario.Scenario
	for _, n := range sizes {
		t.Graph = scenario.Complete(int(n))
		scenarios = append(scenarios, t.Scenario)
	}
	sigma := number(t.Width)
	lines := []line{
		method{"qdklms", 0, kernel.QDKLMS, scenario.AllLinks}.with(map[string]string{"sigma": sigma}, scenarios...),
		method{"fbqdklms", 1, kernel.FBQDKLMS, scenario.AllLinks}.with(map[string]string{"sigma": sigma, "budget": strconv.Itoa(t.Budget)}, scenarios...),
		method{"auto-kernel", ownStyle, autokernel.Algorithm, scenario.AllLinks}.with(nil, scenarios...),
	}
	for _, l := range lines {
		for i := range l.experiments {
			l.experiments[i].inspect = true
		}
	}
	return lines
}

func convergence(t scenario.Task) plots {
	nodes := len(t.Graph.Names)
	lines := networked(t, float64(nodes))
	t.Graph = scenario.Isolated(1)
	alone := method{"klms, one node", chart.Muted, kernel.KLMS, scenario.AllLinks}.with(map[string]string{"sigma": number(t.Width)}, t.Scenario)
	return plots{
		transient(fmt.Sprintf("Error on %s, %d nodes (mean of the last %d rounds)", t.Name, nodes, goalWindow), meanSquareError(t), append([]line{alone}, lines...)),
		transient("Size of the model (klms gains a centre in every round)", dictionary, lines),
	}
}

func scaling(t scenario.Task) plots {
	lines := networked(t, networkSizes...)
	return plots{
		{title: "Error floor on " + t.Name, measure: meanSquareError(t), xLabel: "Nodes", sweep: networkSizes, lines: lines},
		{title: "Size of the model", measure: dictionary, xLabel: "Nodes", sweep: networkSizes, lines: lines},
	}
}
