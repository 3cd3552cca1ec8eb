package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"kindred/internal/lists"
	"kindred/internal/table"
)

// chooseShared decides which files hold nodes' own readings, and which those of a
// reference or of the weather, to be joined to the nodes'.
//
// The nodes' files are those that name nodes, and those with the first feature.
// Any other is shared if it has only targets, or a column that none of them has.
func (l *loader) chooseShared() error {
	open := lists.Filter(l.files, func(f *file) bool { return !f.shared })
	features := lists.Filter(l.Features, func(name string) bool { return !slices.Contains(l.Targets, name) && inAny(open)(name) })
	own := lists.Filter(open, func(f *file) bool { return f.HasNode() || len(features) == 0 || f.Has(features[0]) })
	// Beside a table of nodes, a file that only adds columns to it is no node.
	if named := inAny(lists.Filter(own, (*file).HasNode)); slices.ContainsFunc(features, named) {
		own = lists.Filter(own, func(f *file) bool { return f.HasNode() || slices.ContainsFunc(l.columnsIn(f), named) })
	}
	for _, f := range open {
		adds := len(without(l.columnsIn(f), inAny(own))) > 0
		f.shared = !slices.Contains(own, f) && (adds || !slices.ContainsFunc(features, f.Has))
		if err := cmp.Or(f.Unmet()[table.NodeColumnFlag], f.Unmet()[table.NodeNameFlag]); err != nil && !f.shared && !f.HasNode() {
			return fmt.Errorf("%w; if it is a reference or weather file for all nodes, give it with --join", err)
		}
	}
	// One day's export may lack a column by mistake, where the others have it.
	own = lists.Filter(own, func(f *file) bool { return len(features) > 0 && f.Has(features[0]) })
	usual := l.columnsIn(own...)
	for _, f := range own {
		if absent := without(usual, f.Has); len(absent) > 0 {
			l.note("%s has no column %s, which other files like it have.", f.Name(), table.QuoteAll(absent))
		}
	}
	return nil
}

// checkZones refuses to join times that name their zone to times that do not,
// which would pair readings that are hours apart without a sign.
func (l *loader) checkZones() error {
	zoneless := lists.Filter(l.files, func(f *file) bool { return f.zoneless })
	for _, f := range l.files {
		if len(zoneless) > 0 && !f.zoneless && !slices.Equal(l.columnsIn(f), l.columnsIn(zoneless[0])) {
			return fmt.Errorf("the times in %s have a zone, and those in %s have none: give theirs with --zone, as in --zone Europe/Paris, --zone -05:00 or --zone UTC", f.Name(), zoneless[0].Name())
		}
	}
	return nil
}

// namedByFile reports whether nothing but the name of a file says whose its rows are.
func (l *loader) namedByFile(f *file) bool {
	return !f.HasNode() && l.Home == "" && l.Options.NodeName == ""
}

// assumedHome reports whether a file is the addressed node's only because nothing names another.
func (l *loader) assumedHome(f *file) bool {
	return !f.HasNode() && l.Home != "" && l.Options.NodeName == ""
}

// checkSpans refuses to make nodes of files that follow each other in time, since
// they are as likely to be one node's days.
func (l *loader) checkSpans() error {
	if l.Clock == Untimed || len(lists.Filter(l.files, l.namedByFile)) < len(l.files) {
		return nil
	}
	// Files with one name, in several folders, are one node already.
	var firsts []*file
	lasts := make(map[string]*file)
	own := lists.Filter(l.files, func(f *file) bool { return !f.shared })
	slices.SortStableFunc(own, func(a, b *file) int { return cmp.Compare(a.first, b.first) })
	for _, f := range own {
		if node := f.parts[0].Name; lasts[node] == nil {
			firsts, lasts[node] = append(firsts, f), f
		} else if f.last > lasts[node].last {
			lasts[node] = f
		}
	}
	var latest *file // of the nodes so far
	for _, f := range firsts {
		if latest != nil && f.first > latest.first && (f.first >= latest.last || l.continues(latest.parts[0], f.parts[0])) {
			return fmt.Errorf("%s goes on where %s ends, so they may be one node's files: if so, give --node-name NAME, or a --node-column or a pattern such as --node-name '*_{node}' that finds its name; if each file is a node, give --node-name '{node}'",
				f.Name(), latest.Name())
		}
		if last := lasts[f.parts[0].Name]; latest == nil || last.last > latest.last {
			latest = last
		}
	}
	return nil
}

// continues reports whether b begins with the rows with which a ends, as one
// export does that overlaps another.
func (l *loader) continues(a, b *part) bool {
	start, same := slices.BinarySearch(a.Times, b.Times[0])
	for i := 0; same && i < min(a.Len()-start, b.Len()); i++ {
		for column := range l.asked {
			x, y := a.Value(column, start+i), b.Value(column, i)
			same = same && a.Times[start+i] == b.Times[i] && (x == y || math.IsNaN(x) && math.IsNaN(y))
		}
	}
	return same
}
