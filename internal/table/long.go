package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxOtherQuantities bounds those of a long table that nobody asked for. Each may
// have times of its own, so memory grows with their number times the rows.
const maxOtherQuantities = 32

// The usual names of a long table's columns, as [plainName] spells them, from the
// exports of Home Assistant, AirNow, the EPA's AQS, OpenAQ and InfluxDB.
var (
	valueNames    = []string{"value", "state", "samplemeasurement", "concentration", "reading", "val"}
	quantityNames = []string{"entityid", "param", "parameter", "parametername", "field", "variable", "pollutant", "metric", "quantity", "name"}
	unitNames     = []string{"unit", "units", "unitofmeasurement", "unitsofmeasure", "duration"}
	seriesNames   = append([]string{"sensor", "poc", "entityid", "measurement", "field", "topic"}, deviceNames...)
)

// A longTable has one reading a row: a column names the quantity, and another
// holds its value.
type longTable struct {
	name, value int
	views       map[string][]*view // by cell: one, or none for a quantity that is not read
	quantities  header
	others      int // how many are read that nobody asked for

	// Of one node's quantity, the steady columns must never change, and the rest must
	// not differ at the time of its first row.
	steady, rest []int
	first        map[[2]string]timedRow // by node and quantity
}

// findLong sets r.long if the user says that the table is long, or if a wanted
// column that the header lacks is plainly a value of another.
func (r *Reader) findLong() error {
	name, value := -1, r.header.firstOf(valueNames, r.values)
	hasNone, hasAll := slices.Max(r.values) < 0, slices.Min(r.values) >= 0
	if given := r.options.Long.For(r.Name()); given != "" {
		names := strings.Split(given, ",")
		if len(names) != 2 {
			return fmt.Errorf("--long %s: give the column that names each reading and the one that holds it, as NAME,VALUE", Quote(given))
		}
		columns, err := r.need("--long", names...)
		if columns == nil {
			return err
		}
		name, value = columns[0], columns[1]
	} else if hasNone || !hasAll && value >= 0 {
		if name, value = r.lookForQuantity(value); name < 0 && value >= 0 && (hasNone || r.source.Stream) {
			name = r.header.firstOf(quantityNames, r.values)
		}
	}
	switch {
	case name < 0:
		return nil
	case value < 0:
		return fmt.Errorf("the table has one reading a row: name the column of the values, as in --long %s", ShellWord(r.header[name]+",COLUMN"))
	case !r.HasTime():
		return fmt.Errorf("the table has one reading a row, and no time to join them by: give --time-column one of %s", QuoteAll(r.header))
	}
	r.long = r.newLong(name, value)
	return nil
}

func (r *Reader) newLong(name, value int) *longTable {
	l := &longTable{name: name, value: value, views: make(map[string][]*view), first: make(map[[2]string]timedRow)}
	pooled := r.options.NodeColumn == None
	for _, column := range r.spare() {
		switch plain := plainName(r.header[column]); {
		case column == name || column == value:
		case slices.Contains(unitNames, plain), !pooled && slices.Contains(seriesNames, plain):
			l.steady = append(l.steady, column)
		case !pooled:
			l.rest = append(l.rest, column)
		}
	}
	return l
}

// lookForQuantity returns the column of the first cell that names a wanted column,
// or -1. If value is -1, it becomes that row's only other number, if any.
func (r *Reader) lookForQuantity(value int) (int, int) {
	spare, seen := r.spare(), make(map[string]bool)
	for cells := range r.lookAhead() {
		for _, column := range spare {
			cell := cells[column]
			if startsNumber(cell) || seen[cell] || len(seen) == maxNodes {
				continue
			}
			if seen[strings.Clone(cell)] = true; r.wantedAs(r.rename.one(cell)) >= 0 {
				if numeric := slices.DeleteFunc(spare, func(i int) bool { return !startsNumber(cells[i]) }); value < 0 && len(numeric) == 1 {
					value = numeric[0]
				}
				return column, value
			}
		}
	}
	return -1, value
}

// readQuantity leaves the view of the last line's quantity pending, if that is read.
func (r *Reader) readQuantity() error {
	l, cell := r.long, r.cells[r.long.name]
	var known bool
	if r.pending, known = l.views[cell]; known || len(l.views) == maxNodes {
		return nil
	}
	cell = strings.Clone(cell)
	quantity := r.rename.one(cell)
	if i := r.wantedAs(quantity); i >= 0 {
		name := r.want.Columns[i]
		if earlier := l.quantities.matches(name, r.want.Columns); earlier != nil && fold(l.quantities[earlier[0]]) != fold(quantity) {
			return r.fail(l.name, fmt.Errorf("%s could be %s or %s: ask for one by its full name, and --rename the other", Quote(name), Quote(l.quantities[earlier[0]]), Quote(quantity)))
		}
		v := r.newView("")
		v.quantity, v.fields[i].cell, r.found[i] = name, l.value, true
		r.pending = []*view{v}
	} else if r.want.Others && l.others < maxOtherQuantities {
		v := r.newView("")
		r.addOther(v, quantity, l.value)
		v.quantity, r.pending = quantity, []*view{v}
		l.others++
	}
	l.views[cell], l.quantities = r.pending, append(l.quantities, quantity)
	return nil
}

// checkSeries refuses the last line if a wanted quantity is of another device there than
// in its node's first line, or in another unit.
func (r *Reader) checkSeries() error {
	if len(r.pending) == 0 || !slices.Contains(r.want.Columns, r.pending[0].quantity) {
		return nil
	}
	l, quantity := r.long, r.pending[0].quantity
	first, seen := l.first[[2]string{r.row.Node, quantity}]
	if !seen {
		l.first[[2]string{r.row.Node, quantity}] = timedRow{r.row.Time, slices.Clone(r.cells)}
		return nil
	}
	columns := l.steady
	if first.time == r.row.Time {
		columns = slices.Concat(l.steady, l.rest)
	}
	for _, column := range columns {
		was, is := first.cells[column], r.cells[column]
		if first.cells[column] = cmp.Or(was, is); was != is && was != "" && is != "" && tidy(was) != tidy(is) {
			return r.fail(column, r.mixed(Quote(quantity), column, tidy(was), tidy(is)))
		}
	}
	return nil
}
