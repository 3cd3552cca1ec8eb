package input

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/table"
	"kindred/learn"
)

// merge makes each node's series from its own parts and the shared ones.
func (l *loader) merge() error {
	own, names := make(map[string][]*part), [][]string{l.asked}
	var shared []*part
	for _, f := range l.files {
		for _, p := range f.parts {
			if names = append(names, p.Columns); f.shared {
				shared = append(shared, p)
			} else {
				own[p.Name] = append(own[p.Name], p)
			}
		}
	}
	l.Columns = lists.Distinct(slices.Concat(names...))
	if err := l.checkServed(own); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if parts := l.partsOf(name, own[name], shared); parts != nil {
			s, err := l.mergeParts(name, parts)
			if err != nil {
				return err
			}
			l.Nodes = append(l.Nodes, s)
		}
	}
	return nil
}

// checkServed makes sure that own has every node that a shared file is for.
func (l *loader) checkServed(own map[string][]*part) error {
	for _, f := range lists.Filter(l.files, func(f *file) bool { return f.shared }) {
		for _, name := range f.serves {
			if _, known := own[name]; !known && l.Home == "" {
				return fmt.Errorf("--join %s: there is no node %s: the nodes are %s", f.Name(), table.Quote(name), table.QuoteAll(slices.Sorted(maps.Keys(own))))
			} else if !known {
				own[name] = nil // a running node has readings of its own
			}
		}
		if len(own) == 0 && l.Home != "" {
			own[l.Home] = nil
		}
		l.note("Joined %s by time to %s.", f.Name(), cmp.Or(strings.Join(f.serves, ", "), "every node"))
	}
	return nil
}

// partsOf returns a node's own parts, and then the shared ones that are for it.
func (l *loader) partsOf(node string, own, shared []*part) []*part {
	// Where exports disagree, the one that ends later has the revised values.
	parts := slices.SortedStableFunc(slices.Values(own), func(a, b *part) int { return cmp.Compare(a.file.last, b.file.last) })
	start := learn.Earliest
	if l.Home == "" { // what a reference read before the node began says nothing of it
		start = slices.MinFunc(own, func(a, b *part) int { return cmp.Compare(a.Times[0], b.Times[0]) }).Times[0]
	}
	for _, p := range shared {
		if p.file.serves == nil || slices.Contains(p.file.serves, node) {
			parts = append(parts, p.from(start))
		}
	}
	return parts
}

func (l *loader) mergeParts(node string, parts []*part) (*Series, error) {
	width := len(l.Columns)
	s := &Series{Name: node, Columns: l.Columns, Times: timesOf(parts), Values: make([][]float64, width), text: make([][]string, width), Whole: true}
	givenBy := make([]*file, width) // the file that last gave each column
	for _, p := range parts {
		s.Whole = s.Whole && !p.file.IsLong() && slices.Equal(l.columnsIn(p.file), l.columnsIn(parts[0].file))
		rows := positions(p.Times, s.Times)
		s.spelling = spreadText(s.spelling, p.spelling, rows, s.Len())
		for i, name := range p.Columns {
			column := slices.Index(l.Columns, name)
			a, b, asked := givenBy[column], p.file, column < len(l.asked)
			// A node's own column comes before a shared file's of that name, unless it is
			// asked for: then it is not known which the user means.
			if p.Values[i] == nil && p.text[i] == nil || a != nil && a.shared != b.shared && !asked {
				continue
			}
			if a != nil && !b.shared && (l.assumedHome(a) || l.assumedHome(b)) && slices.Contains(l.Features, name) && s.isOtherSensor(column, p.Values[i], rows) {
				return nil, fmt.Errorf("%s and %s cover the same time with different readings of %s, so they may be two nodes' files: if each is named after its node, give --node-name '{node}' or a pattern such as '*_{node}'; if both are this node's, give --node-name %s",
					a.Name(), b.Name(), table.Quote(name), table.ShellWord(node))
			}
			s.text[column], givenBy[column] = spreadText(s.text[column], p.text[i], rows, s.Len()), b
			differs, agrees := s.spreadValues(column, p.Values[i], rows)
			// Two sensors with one name need not share a stamp to be mixed up.
			if a != nil && a != b && !agrees && (b.shared || l.namedByFile(a) && l.namedByFile(b)) && (l.Clock == Untimed || a.first < b.last && b.first < a.last) {
				differs = max(differs, rows[0])
			}
			if differs >= 0 && asked {
				if err := l.disagree(a, b, node, name, s.Times[differs]); err != nil {
					return nil, err
				}
			}
		}
	}
	for column, name := range l.asked {
		if l.Home == "" && givenBy[column] == nil && !slices.ContainsFunc(parts, func(p *part) bool { return p.file.Has(name) }) {
			l.note("No file has %s for node %s. To give it another file's, use --join.", table.Quote(name), node)
		}
	}
	return s, nil
}

// timesOf returns every time that any part has, in order.
func timesOf(parts []*part) []learn.Time {
	var times []learn.Time
	for _, p := range parts {
		times = append(times, p.Times...)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// positions returns where each of some times is among all. Both are in order.
func positions(some, all []learn.Time) []int {
	rows := make([]int, len(some))
	at, _ := slices.BinarySearch(all, some[0])
	for i, t := range some {
		for all[at] != t {
			at++
		}
		rows[i] = at
	}
	return rows
}

// spreadText puts texts in their rows of a column, where it has none yet.
func spreadText(column, texts []string, rows []int, length int) []string {
	if column == nil && len(texts) == length {
		return texts
	}
	for i, text := range texts {
		column = pad(column, length, "")
		column[rows[i]] = cmp.Or(column[rows[i]], text)
	}
	return column
}

// spreadValues puts values in their rows of a column, and may keep their memory. It returns
// the first row in which they replace another value, or -1, and whether any was there already.
func (s *Series) spreadValues(column int, values []float64, rows []int) (differs int, agrees bool) {
	if s.Values[column] == nil && values != nil {
		if len(values) == s.Len() {
			s.Values[column] = values
			return -1, false
		}
		s.Values[column] = slices.Repeat([]float64{math.NaN()}, s.Len())
	}
	differs = -1
	for i, v := range values {
		if cell := &s.Values[column][rows[i]]; !math.IsNaN(v) {
			if differs < 0 && !math.IsNaN(*cell) && *cell != v {
				differs = rows[i]
			}
			*cell, agrees = v, agrees || *cell == v
		}
	}
	return differs, agrees
}

// isOtherSensor reports whether values, in their rows, seem to come from another sensor than
// a column's: most of the sparser one's readings differ from the other's, or fall between them.
// A revision changes few, and a file that fills a gap has one such place for each gap.
func (s *Series) isOtherSensor(column int, values []float64, rows []int) bool {
	had, given, conflicts := 0, 0, 0
	passed := false // a reading of the column, since the last of values
	for i, row := 0, rows[0]; i < len(values); row++ {
		old, v := s.Value(column, row), math.NaN()
		if rows[i] == row {
			v, i = values[i], i+1
		}
		if row > 0 && s.Times[row] == s.Times[row-1]+1 {
			continue // rows that share a stamp count once
		}
		if intake.Present(old) {
			had, passed = had+1, true
		}
		if intake.Present(v) {
			if passed && v != old {
				conflicts++
			}
			given, passed = given+1, false
		}
	}
	// Files that follow each other may differ in the one row where they meet.
	return conflicts > 1 && 2*conflicts > min(had, given)
}

// disagree deals with two files that give a node different values for one time.
// That is a revision only if both are known to be of the same sensor.
func (l *loader) disagree(a, b *file, node, column string, at learn.Time) error {
	const revised = "Where files differ, the one that ends later is believed."
	where := fmt.Sprintf("%s and %s both have %s, with different readings", a.Name(), b.Name(), table.Quote(column))
	switch {
	case a.shared != b.shared:
		return fmt.Errorf("%s for the node %s: give the column another name in one, as in --rename %s, and ask for the one that you mean",
			where, table.Quote(node), table.ShellWord(filepath.Base(b.Name())+":"+column+"="+column+"_ref"))
	case a.shared:
		return fmt.Errorf("%s: say which nodes each is for with --join FILE=A,B; or, if they are nodes, give the files that are not with --join", where)
	case l.namedByFile(a) && l.namedByFile(b):
		return fmt.Errorf("%s and %s would both be the node %s, at the same times: rename one, give --node-column, or name nodes after their folders with --node-name '{node}/*'", a.Name(), b.Name(), table.Quote(node))
	case !slices.ContainsFunc(l.Notes, func(note string) bool { return strings.HasSuffix(note, revised) }):
		l.note("%s at %s. %s", where, timeText(at), revised)
	}
	return nil
}
