package reproduce

import (
	"fmt"
	"strconv"
	"strings"

	"kindred/internal/lists"
	"kindred/internal/netctl/chart"
	"kindred/internal/netctl/output"
	"kindred/sim/scenario"
)

// A measure is what a panel's y axis shows.
type measure struct {
	label  string
	curve  func(scenario.Result) scenario.Curve
	scale  func(float64) float64
	steady int // how many last rounds make the steady state

	// A curve is drawn as its mean over the last window rounds, and has converged
	// when that is under goal, in dB. A window of 0 means that there is no goal.
	goal   float64
	window int
}

func loss(r scenario.Result) scenario.Curve { return r.Loss }

// A panel shows a measure round by round or, if it has a sweep, its steady state
// at each value of the sweep.
type panel struct {
	title   string
	measure measure
	xLabel  string
	sweep   []float64
	lines   []line
}

// A line has one experiment, or one for each value of its panel's sweep.
type line struct {
	label       string
	style       chart.Style
	experiments []experiment
}

// ownStyle is the style of Kindred's own algorithms, and of no other.
const ownStyle = chart.Bold

// plots is a figure made from simulations.
type plots []panel

func (ps plots) needs() (all []experiment) {
	for _, p := range ps {
		for _, l := range p.lines {
			all = append(all, l.experiments...)
		}
	}
	return all
}

func (ps plots) published() plots {
	return lists.Map(ps, func(p panel) panel {
		p.lines = lists.Filter(p.lines, func(l line) bool { return l.style != ownStyle })
		return p
	})
}

func (ps plots) write(stem, heading string, job *Job) (string, error) {
	var drawn pictures
	var numbers strings.Builder
	for _, p := range ps {
		lines := chart.Lines{Title: p.title, XLabel: p.xLabel, YLabel: p.measure.label}
		table := output.NewTable(p.header()...)
		for _, l := range p.lines {
			series, row := p.trace(l, job)
			lines.Series = append(lines.Series, series)
			table.Add(row...)
		}
		drawn = append(drawn, lines)
		fmt.Fprintf(&numbers, "\n%s\n%s", p.title, table)
	}
	return numbers.String(), drawn.save(stem, heading)
}

// header titles the rows that trace returns.
func (p panel) header() []string {
	if p.sweep == nil {
		m := p.measure
		return []string{"", fmt.Sprintf("%s, last %d rounds", m.label, m.steady), fmt.Sprintf("Rounds to %g dB", m.goal)}
	}
	return append([]string{p.xLabel}, lists.Map(p.sweep, number)...)
}

// trace returns a line as it is drawn, and as a row of its main numbers.
func (p panel) trace(l line, job *Job) (chart.Series, []any) {
	m := p.measure
	series, row := chart.Series{Label: l.label, Style: l.style, X: p.sweep}, []any{l.label}
	for _, e := range l.experiments {
		curve := m.curve(job.result(e))[:e.scenario.Rounds]
		steady := m.scale(curve.Tail(m.steady))
		row = append(row, fmt.Sprintf("%.1f", steady))
		if p.sweep != nil {
			series.Y = append(series.Y, steady)
			continue
		}
		for round := range curve {
			series.Y = append(series.Y, m.scale(curve[:round+1].Tail(max(m.window, 1))))
		}
		if m.window > 0 {
			row = append(row, m.convergence(curve))
		}
	}
	return series, row
}

func (m measure) convergence(c scenario.Curve) string {
	if rounds, ok := c.Reaches(m.goal, m.window); ok {
		return strconv.Itoa(rounds)
	}
	return "never"
}
