package table

import (
	"fmt"
	"slices"
	"strings"
)

// findWide returns a view for each node of a table that has one column a node,
// or nil for any other. Columns that are no node's are every node's.
func (r *Reader) findWide() ([]*view, error) {
	given := r.options.Wide.For(r.Name())
	if given == "" {
		return nil, nil
	}
	owner, err := r.wideOwner(given)
	if owner == nil {
		return nil, err
	}
	var views []*view
	var nodes []string
	var rest []int
	for _, column := range r.spare() {
		node, name := owner(r.header[column])
		wanted := r.wantedAs(name)
		if wanted < 0 || slices.ContainsFunc(r.where, func(c condition) bool { return c.field.cell == column }) {
			rest = append(rest, column)
			continue
		}
		if node, err = r.nodes.lookup(node); err != nil {
			return nil, err
		}
		i := slices.Index(nodes, node)
		if i < 0 {
			i, nodes, views = len(nodes), append(nodes, node), append(views, r.newView(node))
		}
		f := &views[i].fields[wanted]
		if f.cell >= 0 {
			return nil, fmt.Errorf("columns %d and %d are both for the node %s: rename one", f.cell+1, column+1, Quote(node))
		}
		f.cell, r.found[wanted] = column, true
	}
	if nodes == nil {
		return nil, r.misfit("--wide", fmt.Errorf("no column fits %s: the columns are %s", Quote(given), QuoteAll(r.header)))
	}
	// A column such as north_battery is its node's alone, though nobody asked for it.
	ofNode := compilePattern(given, nodes, nil)
	for _, column := range rest {
		node, name := ofNode.split(r.header[column])
		for _, v := range views {
			if node == "" {
				r.addOther(v, r.header[column], column)
			} else if strings.EqualFold(node, v.node) {
				r.addOther(v, name, column)
			}
		}
	}
	return views, nil
}

// wideOwner returns a function that says whose a column is, and what it holds. It
// returns nil if --wide is not meant for this table.
func (r *Reader) wideOwner(given string) (func(column string) (node, name string), error) {
	if strings.Contains(given, nodePlaceholder) && strings.Contains(given, columnPlaceholder) {
		// The longest name goes first, so that pm_ref_north is not pm of ref_north.
		p := compilePattern(given, nil, slices.SortedFunc(slices.Values(r.want.Columns), func(a, b string) int { return len(b) - len(a) }))
		return func(column string) (node, name string) { return p.split(column, baseName(column)) }, nil
	}
	if header(r.want.Columns).matches(given, nil) == nil {
		return nil, fmt.Errorf("--wide %s: give one of %s, or a pattern with both {node} and {column}", Quote(given), QuoteAll(r.want.Columns))
	}
	// Beside a wide table there may be a weather file, whose columns are no nodes.
	if _, specific := r.options.Wide.split(r.Name()); r.want.OneOfSeveral && specific == nil && slices.Max(r.values) >= 0 {
		return nil, r.misfit("--wide", fmt.Errorf("say which file has one column a node, as in --wide %s", ShellWord(r.Name()+":"+given)))
	}
	return func(column string) (node, name string) { return column, given }, nil
}

// wideAdvice names the flag that would read the table as wide, if it may be so.
func (r *Reader) wideAdvice(absent []string) string {
	spare := r.spare()
	containing := slices.DeleteFunc(slices.Clone(spare), func(column int) bool { return !strings.Contains(r.header[column], absent[0]) })
	switch {
	case r.HasNode():
	case len(containing) > 1:
		return "; if their names hold those of nodes, add a pattern such as --wide '{node}_{column}'"
	case len(absent) == 1 && len(spare) > 1:
		return "; if each is a node's " + Quote(absent[0]) + ", add --wide " + ShellWord(absent[0])
	}
	return ""
}
