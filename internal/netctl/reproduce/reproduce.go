// Package reproduce redraws the figures of Kong et al. (2018) and of Mitra and
// Bhatia (2015) from simulations, and writes their scenarios as CSV.
package reproduce

import (
	"fmt"
	"slices"
	"strings"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
)

// A Figure is one figure or table of a paper.
type Figure struct {
	Name    string
	Summary string // one line, for help
	content content
}

type content interface {
	needs() []experiment
	// write makes the files that begin with stem, under a heading, and returns a
	// short text of the main numbers in them.
	write(stem, heading string, job *Job) (string, error)
}

// Published returns the figure with only the algorithms of its paper.
func (f Figure) Published() Figure {
	if ps, ok := f.content.(plots); ok {
		f.content = ps.published()
	}
	return f
}

// citations spell out the parts of a figure's name.
var citations = strings.NewReplacer("kong-", "Kong et al. (2018), ", "mitra-", "Mitra and Bhatia (2015), ", "fig", "Figure ", "table", "Table ")

// heading names the paper and the figure, and the number of runs if it has any.
func (f Figure) heading(runs int) string {
	heading := "After " + citations.Replace(f.Name)
	if len(f.content.needs()) > 0 {
		heading += ": mean of " + output.Count(runs, "run")
	}
	return heading
}

// Figures returns every figure, in the papers' order.
func Figures() []Figure { return slices.Concat(kongFigures(), mitraFigures()) }

// Select returns the named figures, or all of them if there are no names. A
// paper's name, kong or mitra, stands for all of its figures.
func Select(names []string) ([]Figure, error) {
	figures := Figures()
	for _, name := range names {
		if !slices.ContainsFunc(figures, func(f Figure) bool { return f.matches(name) }) {
			known := lists.Map(figures, func(f Figure) string { return f.Name })
			return nil, fmt.Errorf("unknown figure %q: choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(figures, func(f Figure) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, f.matches)
	}), nil
}

func (f Figure) matches(name string) bool {
	return f.Name == name || strings.HasPrefix(f.Name, name+"-")
}
