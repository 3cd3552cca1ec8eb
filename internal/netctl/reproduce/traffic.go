package reproduce

import (
	"fmt"

	"kindred/internal/netctl/output"
	"kindred/learn"
	"kindred/learn/linear"
	"kindred/sim/scenario"
)

// costs is the rows C of Table 2 in Kong et al.: the numbers that a node sends in
// a round, given M weights and the sizes n of its neighbourhood and c of its
// linked neighbourhood, both with itself. Being linear, they hold for means.
var costs = []struct {
	algorithm learn.Algorithm
	formula   string
	value     func(m, n, c float64) float64
}{
	{linear.Chen2015, "(n − 1)M", toEveryNeighbour},
	{linear.Chen2015CTA, "(n − 1)M", toEveryNeighbour},
	{linear.Zhao2015, "(n + c − 2)M", func(m, n, c float64) float64 { return (n + c - 2) * m }},
	{linear.Khawatmi2017, "(n − 1)M", toEveryNeighbour},
	{linear.Kong, "(n + c − 2)M + n − 1", func(m, n, c float64) float64 { return (n+c-2)*m + n - 1 }},
}

func toEveryNeighbour(m, n, _ float64) float64 { return (n - 1) * m }

// traffic is Table 2, with what the simulator counts in the steady state.
type traffic struct{ scenario scenario.Scenario }

func (t traffic) needs() (all []experiment) {
	for _, cost := range costs {
		all = append(all, experiment{scenario: t.scenario, Contender: scenario.Contender{Algorithm: cost.algorithm}, inspect: true})
	}
	return all
}

func (t traffic) write(stem, _ string, job *Job) (string, error) {
	g := t.scenario.Graph
	m, n := float64(t.scenario.Features), 1+2*float64(len(g.Edges))/float64(len(g.Names))
	rows := [][]string{{"algorithm", "formula", "M", "n", "c", "by formula", "counted numbers", "link flags"}}
	table := output.NewTable(rows[0]...)
	for i, e := range t.needs() {
		r := job.result(e)
		c := 1 + r.Links.Tail(msd.steady)
		row, cells := []string{e.Algorithm.Name, costs[i].formula}, []any{e.Algorithm.Name, costs[i].formula}
		// Every message has one flag, whether or not the rule needs it.
		for _, v := range []float64{m, n, c, costs[i].value(m, n, c), r.Sent.Tail(msd.steady), n - 1} {
			row, cells = append(row, number(v)), append(cells, v)
		}
		rows = append(rows, row)
		table.Add(cells...)
	}
	return fmt.Sprint("\n", table), saveCSV(stem+".csv", rows)
}
