package table

import (
	"cmp"
	"fmt"
	"slices"
)

// The keys of [Reader.Unmet] for the options that name nodes.
const (
	NodeColumnFlag = "--node-column"
	NodeNameFlag   = "--node-name"
)

// findColumns works out from the header what each column is for.
func (r *Reader) findColumns() (err error) {
	rows, isCSV := r.records.(*csvRecords)
	r.header, r.isJSON = r.records.columns(), !isCSV
	r.numbers = r.newNumbers()
	if r.values, err = r.header.locate(r.want.Columns...); err != nil {
		return err
	}
	for _, step := range []func() error{r.findTime, r.findNode, r.findConditions, r.findViews, r.nameNode} {
		if err := step(); err != nil {
			return err
		}
	}
	if isCSV {
		rows.textFirst = r.node == 0 || slices.Contains(r.spare(), 0)
	}
	if r.Settled() {
		return r.checkFound()
	}
	return nil
}

// need locates columns that a flag names. It returns nil if any is absent.
func (r *Reader) need(flag string, names ...string) ([]int, error) {
	if absent := r.header.lacks(names); len(absent) > 0 {
		r.assumedAbsent = append(r.assumedAbsent, absent...)
		return nil, r.misfit(flag, r.header.absent(absent))
	}
	return r.header.locate(names...)
}

// misfit returns the error for a flag that does not fit the table, or else keeps it
// for the caller to weigh against the other tables.
func (r *Reader) misfit(flag string, err error) error {
	if err = fmt.Errorf("%s: %w", flag, err); !r.want.OneOfSeveral {
		return err
	}
	r.unmet[flag] = r.fileError(err)
	return nil
}

func (r *Reader) findNode() error {
	name := cmp.Or(r.options.NodeColumn, defaultNodeColumn)
	if r.want.IgnoreNode || name == None {
		return nil
	}
	if name == defaultNodeColumn && r.header.matches(name, nil) == nil {
		r.assumedAbsent = append(r.assumedAbsent, name)
		return nil
	}
	found, err := r.need(NodeColumnFlag, name)
	if found != nil {
		r.node = found[0]
	}
	return err
}

// nameNode names the node of a table whose rows do not.
func (r *Reader) nameNode() (err error) {
	if r.want.Home != "" && r.options.NodeName == "" {
		r.row.Node = r.want.Home
	} else if r.row.Node, err = r.source.node(r.options.NodeName); err != nil && !r.HasNode() {
		return r.misfit(NodeNameFlag, err)
	}
	return nil
}

// spare returns the named columns that hold neither the time, the node nor a wanted number.
func (r *Reader) spare() (columns []int) {
	for i, name := range r.header {
		if name != "" && i != r.node && !slices.Contains(r.values, i) && !slices.Contains(r.time.indices, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// wantedAs returns which wanted column a name stands for, of those that the header
// lacks, or -1.
func (r *Reader) wantedAs(name string) int {
	for i, wanted := range r.want.Columns {
		if r.values[i] < 0 && (header{name}).matches(wanted, r.want.Columns) != nil {
			return i
		}
	}
	return -1
}

// addKeys takes in the columns that a later JSON object has brought.
func (r *Reader) addKeys() (err error) {
	known := len(r.header)
	r.header = r.records.columns()
	for column := known; column < len(r.header); column++ {
		switch name := r.header[column]; {
		case r.assumedAbsent.matches(name, nil) != nil:
			return fmt.Errorf("this object has %s and the first does not: give it in all or in none", Quote(name))
		case r.long != nil || r.views[0].node != "":
		case r.wantedAs(name) >= 0:
			i := r.wantedAs(name)
			r.values[i], r.views[0].fields[i].cell, r.found[i] = column, column, true
		default:
			r.addOther(r.views[0], name, column)
		}
	}
	if r.long == nil && r.views[0].node != "" {
		r.views, err = r.findWide()
	}
	return err
}

// checkFound refuses a table that lacks columns which it must have.
func (r *Reader) checkFound() error {
	absent := slices.DeleteFunc(slices.Clone(r.want.required()), r.Has)
	if len(absent) == 0 || (len(r.want.Optional) >= len(r.want.Columns) && slices.Contains(r.found, true)) {
		return nil
	}
	return r.explainAbsent(absent)
}

// Absent returns the error for wanted columns that the table turned out to lack.
func (r *Reader) Absent(names ...string) error { return r.fileError(r.explainAbsent(names)) }

func (r *Reader) explainAbsent(names []string) error {
	if r.long != nil {
		return fmt.Errorf("no column %s: the table has one reading a row, and in the rows that are read %s holds only %s",
			QuoteAll(names), Quote(r.header[r.long.name]), cmp.Or(QuoteAll(r.long.quantities), "nothing"))
	}
	return fmt.Errorf("%w%s", r.header.absent(names), r.wideAdvice(names))
}
