package replay

import (
	"fmt"
	"slices"

	"kindred/internal/lists"
	"kindred/internal/netctl/chart"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/output"
)

// plot draws each model's error over time above its final graph, in each of the files.
func (x *experiment) plot(s *Summary) error {
	for _, path := range x.Plots {
		var panels []chart.Panel
		for _, m := range s.models() {
			panels = append(panels, x.errorChart(m), x.groupChart(m))
		}
		if err := chart.Save(path, "", panels...); err != nil {
			return err
		}
	}
	return nil
}

func (x *experiment) errorChart(s *ModelSummary) chart.Lines {
	lines := chart.Lines{Title: "Error for the next label, over all nodes", YLabel: "RMSE in " + s.Target, Dates: x.input.Clock == input.Dated}
	if !lines.Dates {
		lines.XLabel = "round"
	}
	if s.Together.Centres > 0 {
		lines.Title += " (up to " + output.Count(s.Together.Centres, "centre") + " a node)"
	}
	for i, r := range slices.DeleteFunc(s.results(), func(r Result) bool { return r.RMSE == nil }) {
		series := chart.Series{Label: r.Name, Style: chart.Style(i - 1), Baseline: r.Name != s.Together.Name && r.Name != s.Alone.Name}
		switch r.Name {
		case s.Together.Name:
			series.Style = chart.Bold
		case s.LastLabel.Name:
			series.Style = chart.Muted
		}
		for point, t := range r.curve {
			round := min((point+1)*x.stretch(), len(x.ends))
			at := float64(round)
			if lines.Dates {
				at = x.ends[round-1].Sub(0).Seconds()
			}
			series.X, series.Y = append(series.X, at), append(series.Y, t.RMSE())
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}

// mostNamed is how many names fit around a group's ring.
const mostNamed = 20

func (x *experiment) groupChart(s *ModelSummary) chart.Network {
	network := chart.Network{Title: "Groups after the last round"}
	for i, group := range s.Groups {
		network.Groups = append(network.Groups, fmt.Sprintf("group %d (%s)", i+1, output.Count(len(group), "node")))
	}
	for i, n := range s.Nodes {
		node := chart.Node{Group: n.Group - 1}
		if n.Group == 0 || len(s.Groups[node.Group]) <= mostNamed {
			node.Name = n.Node
		}
		network.Nodes = append(network.Nodes, node)
		for _, name := range lists.Distinct(slices.Concat(n.Linked, x.graph.Fixed(n.Node))) {
			if name > n.Node {
				network.Edges = append(network.Edges, [2]int{i, x.index(name)})
			}
		}
	}
	return network
}
