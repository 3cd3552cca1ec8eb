package replay

import (
	"math"
	"slices"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/groups"
)

// The first mostGroups groups are compared, on about probeRows readings.
const mostGroups, probeRows = 12, 64

// A Grouping is one model's groups at the end of a run.
type Grouping struct {
	// Groups are numbered as by [groups.Find]. A node by itself is in none.
	Groups      [][]string   `json:"groups"`
	Differences []Difference `json:"differences,omitempty"`
}

// A Difference says how a group, or a node that is unlike its peers, differs from group 1.
type Difference struct {
	Group int    `json:"group,omitempty"`
	Node  string `json:"node,omitempty"`
	Text  string `json:"text"` // such as "gives half of what group 1 gives"
}

// findGroups asks the first node of each of model m's groups about the same readings.
func (r *run) findGroups(net network, m int) (Grouping, error) {
	linked, follows := make(map[string][]string), make(map[string][]string)
	for _, d := range r.drivers {
		linked[d.Name], follows[d.Name] = d.standings[m].Linked, d.standings[m].Follows
	}
	all := groups.Find(linked, follows)
	g := Grouping{Groups: lists.Filter(all, func(group []string) bool { return len(group) > 1 })}
	if len(g.Groups) == 0 {
		return g, nil
	}
	leader := r.rec.index(all[0][0])
	probes := r.rec.probes(r.rec.nodes[leader])
	first, err := net.predict(leader, m, probes)
	for number := 2; number <= min(len(all), mostGroups) && err == nil; number++ {
		i, d := r.rec.index(all[number-1][0]), Difference{Group: number}
		if number > len(g.Groups) {
			if d = (Difference{Node: r.rec.names[i]}); !r.standing(i, m).Unlike {
				continue
			}
		}
		var other []float64
		other, err = net.predict(i, m, probes)
		if d.Text = groups.Compare(first, other); d.Text != "" {
			g.Differences = append(g.Differences, d)
		}
	}
	return g, err
}

// probes returns readings from all through a node's series, end to end, each with
// the latest value of every column.
func (r *recording) probes(n *node) (values []float64) {
	latest := slices.Repeat([]float64{math.NaN()}, len(r.columns))
	for row := range n.Len() {
		for c, source := range r.sources {
			if v := n.Value(source, row); intake.Present(v) {
				latest[c] = v
			}
		}
		if row%(n.Len()/probeRows+1) == 0 {
			values = append(values, latest...)
		}
	}
	return values
}
