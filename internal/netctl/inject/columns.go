package inject

import (
	"math"
	"slices"

	"kindred/intake"
	"kindred/internal/table"
	controlv1 "kindred/proto/kindred/control/v1"
)

// keepsHistory reports whether a node takes times and any columns. One from before
// there was history takes only those that its model reads.
func keepsHistory(node *controlv1.StatusResponse) bool { return node.GetHistory() != nil }

// needs are the columns that a node reads.
type needs struct {
	targets   []string
	features  [][]string // by model
	monitored []string
}

func needsOf(node *controlv1.StatusResponse) (n needs) {
	models := node.GetModels()
	if !keepsHistory(node) {
		models = []*controlv1.ModelStatus{{Columns: node.GetColumns()}}
	}
	for _, m := range models {
		n.targets, n.features = append(n.targets, m.GetColumns()[0]), append(n.features, m.GetColumns()[1:])
	}
	for _, m := range node.GetMonitors() {
		n.monitored = append(n.monitored, m.GetColumn())
	}
	return n
}

// lacking returns the columns without which a table is taken for a mistake. One
// that can be joined by time to a node's history may hold just a reference.
func (r *reader) lacking(has func(string) bool, dated bool) (absent []string) {
	n, joinable := r.needs, dated && keepsHistory(r.directory.Home.Self)
	complete := func(features []string) bool { return len(slices.DeleteFunc(slices.Clone(features), has)) == 0 }
	labelled := slices.ContainsFunc(n.targets, has)
	if len(n.targets) == 0 || slices.ContainsFunc(n.monitored, has) || joinable && len(r.Table.Join) > 0 {
		return nil
	}
	if !labelled && !r.Unlabelled {
		absent = slices.Clone(n.targets)
	}
	if slices.ContainsFunc(n.features, complete) || joinable && absent == nil && labelled != slices.ContainsFunc(slices.Concat(n.features...), has) {
		return absent
	}
	return append(absent, slices.DeleteFunc(slices.Clone(n.features[0]), has)...)
}

// A layout arranges rows for one node: first the columns that it reads, under its
// own names, and then each other one from when it first has a number.
type layout struct {
	node    *controlv1.StatusResponse
	columns []string // only ever appended to
	values  []float64

	given  []string // the columns of the last row
	places []int    // where each of those goes, or -1
}

// arrange returns a reading that is valid until the next call.
func (l *layout) arrange(r intake.Reading) intake.Reading {
	if len(r.Columns) != len(l.given) || &r.Columns[0] != &l.given[0] { // a slice of names never changes
		l.place(r.Columns)
	}
	for i := range l.values {
		l.values[i] = math.NaN()
	}
	for i, v := range r.Values {
		if l.places[i] < 0 && !math.IsNaN(v) && keepsHistory(l.node) {
			if l.places[i] = slices.Index(l.columns, r.Columns[i]); l.places[i] < 0 {
				l.places[i], l.columns, l.values = len(l.columns), append(l.columns, r.Columns[i]), append(l.values, v)
			}
		}
		if l.places[i] >= 0 {
			l.values[l.places[i]] = v
		}
	}
	return intake.Reading{Time: r.Time, Columns: l.columns, Values: l.values}
}

// place finds the columns that the node reads among those given.
func (l *layout) place(given []string) {
	read := l.node.GetColumns()
	if l.columns == nil {
		l.columns, l.values = slices.Clone(read), make([]float64, len(read))
	}
	l.given, l.places = given, slices.Repeat([]int{-1}, len(given))
	for place, name := range read {
		if i := table.Match(given, name, read); i >= 0 {
			l.places[i] = place
		}
	}
}
