package reproduce

import (
	"kindred/internal/lists"
	"kindred/internal/netctl/chart"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/learn/linear"
	"kindred/sim/scenario"
)

// msd is the network MSD of equation (22). The paper takes its steady state
// over the last 100 rounds.
var msd = measure{label: "Network MSD (dB)", curve: loss, scale: scenario.Decibels, steady: 100, goal: -30, window: 1}

// A method is a contender with the look that it has in every figure.
type method struct {
	label     string
	style     chart.Style
	algorithm learn.Algorithm
	links     scenario.Links
}

// with returns the method's line in some scenarios. Its settings may be nil.
func (m method) with(settings map[string]string, scenarios ...scenario.Scenario) line {
	c := scenario.Contender{Algorithm: m.algorithm, Settings: settings, Links: m.links}
	return line{m.label, m.style, lists.Map(scenarios, func(s scenario.Scenario) experiment { return experiment{scenario: s, Contender: c} })}
}

var (
	autoMethod = method{"auto", ownStyle, auto.Algorithm, scenario.AllLinks}
	// published is the curves of Figures 6 to 8 and 11, with the paper's references.
	// The two of Chen et al. share a colour.
	published = []method{
		{"lms", chart.Muted, linear.LMS, scenario.AllLinks},
		{"zhao2012 [34]", 5, linear.Zhao2012, scenario.AllLinks},
		{"chen2015 [35]", 3, linear.Chen2015, scenario.AllLinks},
		{"chen2015-cta [36]", 27, linear.Chen2015CTA, scenario.AllLinks},
		{"zhao2015 [37]", 1, linear.Zhao2015, scenario.AllLinks},
		{"khawatmi2017 [38]", 4, linear.Khawatmi2017, scenario.AllLinks},
		{"kong", 0, linear.Kong, scenario.AllLinks},
		{"atc, known clusters", 2, linear.ATC, scenario.KnownLinks},
	}
)

// allMethods returns a line for each published rule and for auto.
func allMethods(scenarios ...scenario.Scenario) []line {
	lines := lists.Map(published, func(m method) line { return m.with(nil, scenarios...) })
	return append(lines, autoMethod.with(nil, scenarios...))
}

func transient(title string, m measure, lines []line) panel {
	return panel{title: title, measure: m, xLabel: "Round", lines: lines}
}

func kongFigures() []Figure {
	// The first half of Change is Base, so Figure 6 has already computed what the
	// others show of Base with default settings.
	base, change, firstHalf := scenario.Base(), scenario.Change(), scenario.Change()
	firstHalf.Rounds = base.Rounds

	largerStep := lists.Map(published, func(m method) line { return m.with(map[string]string{"mu": "0.06"}, base) })
	// vary shows kong at its default and at other values of one parameter.
	vary := func(param, standard string, others ...string) panel {
		kong := method{label: "kong, " + param + " = " + standard, algorithm: linear.Kong}
		lines := []line{kong.with(nil, firstHalf)}
		for i, value := range others {
			kong.label, kong.style = "kong, "+param+" = "+value, chart.Style(i+1)
			lines = append(lines, kong.with(map[string]string{param: value}, base))
		}
		return transient("Various "+param, msd, append(lines, autoMethod.with(nil, firstHalf)))
	}
	differences := []float64{0, 1, 2, 3, 4, 5}
	gaps := lists.Map(differences, func(c float64) scenario.Scenario { return scenario.Gap(int(c)) })

	return []Figure{
		{"kong-fig4", "the network, and each node's regressor and noise variance", diagram(profiles)},
		{"kong-fig5", "the clusters before and after the change", diagram(func(uint64) pictures {
			return pictures{clusters("Rounds 1 to 500", base), clusters("Rounds 501 to 1000", change)}
		})},
		{"kong-fig6", "learning curves when the clusters change", plots{
			transient("The clusters change in round 501", msd, allMethods(change)),
		}},
		{"kong-fig7", "learning curves at two step sizes", plots{
			transient("μ = 0.03", msd, allMethods(firstHalf)),
			transient("μ = 0.06", msd, append(largerStep, autoMethod.with(nil, firstHalf))),
		}},
		{"kong-fig8", "learning curves with 4 and 8 features", plots{
			transient("M = 4", msd, allMethods(scenario.Taps(4))),
			transient("M = 8", msd, allMethods(scenario.Taps(8))),
		}},
		{"kong-fig9", "kong with various L and p", plots{
			vary("L", "30", "10", "20", "50"),
			vary("p", "0.9", "0.8", "0.85", "0.95"),
		}},
		{"kong-fig10", "the network in two clusters", diagram(func(uint64) pictures {
			return pictures{clusters("Two clusters, c_diff = 1", scenario.Gap(1))}
		})},
		{"kong-fig11", "steady state as two clusters move apart", plots{
			{title: "Steady state, rounds 401 to 500", measure: msd, xLabel: "c_diff", sweep: differences, lines: allMethods(gaps...)},
		}},
		{"kong-table2", "numbers sent per round, by formula and by count (CSV only)", traffic{base}},
	}
}

func profiles(uint64) pictures {
	graph, nodes := scenario.Paper80()
	var regressor, noise []float64
	for _, p := range nodes {
		regressor, noise = append(regressor, p.Regressor), append(noise, p.Noise)
	}
	byNode := func(title string, y []float64) chart.Lines {
		return chart.Lines{Title: title, XLabel: "Node", YLabel: "Variance", Series: []chart.Series{{Y: y, Scatter: true}}}
	}
	return pictures{topology("Topology", graph), byNode("Regressors", regressor), byNode("Noise", noise)}
}
