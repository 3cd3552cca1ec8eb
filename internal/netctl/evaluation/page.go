package evaluation

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/internal/version"
)

//go:embed page.html
var pageSource string

// mostPictured is how many nodes of a model get pictures, at about 10 kB each.
const mostPictured = 200

// Write writes the page, which needs no other file and runs no script.
func (r Report) Write(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"number": output.Number, "pictures": r.pictures}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{"Report": r, "Sections": lists.Map(r.Models, r.section), "Version": version.String()})
}

// A section is a model as the page shows it.
type section struct {
	Model
	Standard   *standard
	Outcome    string // against the standard
	Averages   []averages
	Pictured   []Node
	Unpictured int

	sites [][]Node
}

// averages are the tables for the means over one interval.
type averages struct {
	Title               string
	Accuracy, Precision figures
}

// intervals name what the figures are taken over.
var intervals = map[time.Duration]string{0: "Single labels", time.Hour: "Hourly means", day: "Daily means"}

func (r Report) section(m Model) section {
	pictured := min(len(m.Nodes), mostPictured)
	s := section{Model: m, Standard: m.standard(), Pictured: m.Nodes[:pictured], Unpictured: len(m.Nodes) - pictured, sites: sites(m.Nodes)}
	if r.Dated {
		s.average(time.Hour)
		s.average(day)
	}
	if !slices.ContainsFunc(s.Averages, func(a averages) bool { return a.Accuracy.Rows != nil }) { // the labels are undated, few or far apart
		s.average(0)
	}
	return s
}

// average adds the tables for one interval, and the outcome if the standard is for it.
func (s *section) average(interval time.Duration) {
	a, applies := averages{Title: intervals[interval]}, s.Standard != nil && s.Standard.interval == interval
	if applies {
		a.Accuracy.targets, a.Precision.targets = s.Standard.accuracy, s.Standard.precision
	}
	for _, n := range s.Nodes {
		means := n.means(interval)
		a.Accuracy.add(n.Name, len(means), s.Raw != "", func(of sensor) []float64 { return accuracy(means, of) })
	}
	for _, site := range s.sites {
		means := simultaneous(lists.Map(site, func(n Node) []Pair { return n.means(interval) }))
		name := output.Some(lists.Map(site, func(n Node) string { return n.Name }))
		a.Precision.add(name, len(means), s.Raw != "", func(of sensor) []float64 { return precision(means, of) })
	}
	judged := lists.Filter(a.Accuracy.Rows, func(r row) bool { return !r.Raw && r.Cells[0].Known() })
	if s.Averages = append(s.Averages, a); applies && len(judged) > 0 {
		passed := lists.Filter(judged, func(r row) bool { return !slices.ContainsFunc(r.Cells, func(c cell) bool { return c.Class == missed }) })
		s.Outcome = fmt.Sprintf("%d of %s met all of the US EPA's targets for the accuracy of %s sensors, on %s.",
			len(passed), output.Count(len(judged), "node"), s.Standard.Pollutant, strings.ToLower(a.Title))
	}
}

// figures are a table of them, with their targets if they have any.
type figures struct {
	Rows    []row
	targets []target
}

type row struct {
	Name  string
	Raw   bool // it is for the raw sensor of the row above
	Count int  // of the means behind it
	Cells []cell
}

// A cell is a figure. Its Class says whether it has met a target, if it has one.
type cell struct {
	Value float64
	Class string
}

// Known reports whether there is a figure.
func (c cell) Known() bool { return intake.Present(c.Value) }

// Targets spells out the targets.
func (f figures) Targets() []string {
	return lists.Map(f.targets, func(t target) string { return t.text })
}

// add adds a row for the estimates, and one for the raw sensor, unless count is 0.
func (f *figures) add(name string, count int, withRaw bool, measure func(sensor) []float64) {
	cells := func(of sensor) []cell {
		return judge(lists.Map(measure(of), func(v float64) cell { return cell{Value: v} }), f.targets)
	}
	if count > 0 {
		if f.Rows = append(f.Rows, row{name, false, count, cells(estimate)}); withRaw {
			f.Rows = append(f.Rows, row{"raw", true, count, cells(raw)})
		}
	}
}
