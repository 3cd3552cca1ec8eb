package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// maxOthers is how many columns that nobody asked for are read. It bounds the
// memory that ever-changing keys of JSON can take.
const maxOthers = 1000

// A view makes a [Row] of a line's cells. An ordinary table has one. A wide table
// has one for each node, and a long table one for each quantity.
type view struct {
	node     string // in a wide table
	quantity string // in a long table
	names    []string
	fields   []field // for each of names: the wanted columns, and then others
}

// A field is where one column's numbers are, and how they are written.
type field struct {
	cell    int // or -1
	numbers *Numbers
	unit    string
	begun   bool // a number has shown the unit
}

func (r *Reader) findViews() (err error) {
	if r.views, err = r.findWide(); err != nil || r.views != nil {
		return err
	}
	if err := r.findLong(); err != nil || r.long != nil {
		return err
	}
	r.views = []*view{r.newView("")}
	for _, column := range r.spare() {
		r.addOther(r.views[0], r.header[column], column)
	}
	return nil
}

// newView begins with the wanted columns, as far as the header has them.
func (r *Reader) newView(node string) *view {
	v := &view{node: node, names: slices.Clone(r.want.Columns)}
	for i, cell := range r.values {
		v.fields = append(v.fields, field{cell: cell, numbers: r.numbers})
		r.found[i] = r.found[i] || cell >= 0
	}
	return v
}

// addOther adds a column that nobody asked for, unless its name is taken.
func (r *Reader) addOther(v *view, name string, cell int) {
	name = strings.ToValidUTF8(name, "?")
	if r.want.Others && name != "" && len(v.names) < len(r.want.Columns)+maxOthers && !slices.Contains(v.names, name) {
		v.names, v.fields = append(v.names, name), append(v.fields, field{cell: cell, numbers: r.newNumbers(cell)})
	}
}

// numberColumns returns the columns of the wanted numbers.
func (r *Reader) numberColumns() []int {
	columns := slices.Clone(r.values)
	if r.long != nil {
		columns = append(columns, r.long.value)
	}
	for _, v := range r.views {
		for _, f := range v.fields[:len(r.values)] {
			columns = append(columns, f.cell)
		}
	}
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(column int) bool { return column < 0 })
}

// fill makes the row of one view from the last line.
func (r *Reader) fill(v *view) (err error) {
	row, n := &r.row, len(v.fields)
	row.Columns, row.Quantity = v.names, v.quantity
	row.Values, row.Text = slices.Grow(row.Values[:0], n)[:n], slices.Grow(row.Text[:0], n)[:n]
	if v.node != "" {
		row.Node = v.node
	}
	for i := range v.fields {
		switch f := &v.fields[i]; {
		case f.cell < 0:
			row.Values[i] = math.NaN()
		case i >= len(r.values):
			row.Values[i], row.Text[i] = f.readOther(r.cells[f.cell])
		default:
			if row.Values[i], err = f.read(r.cells[f.cell]); err != nil {
				if errors.Is(err, errNotNumber) {
					err = fmt.Errorf("%w: correct it or, if it stands for a missing value, add --missing %s", err, ShellWord(strings.TrimSpace(r.cells[f.cell])))
				}
				return r.fail(f.cell, err)
			}
		}
	}
	return nil
}

// read parses a cell, which may end in a unit if all of the column's do.
func (f *field) read(cell string) (float64, error) {
	if f.unit != "" && strings.HasSuffix(cell, f.unit) { // which is far quicker to take off than to find
		if v, err := f.numbers.Parse(strings.TrimSuffix(cell, f.unit)); err == nil {
			return v, nil
		}
	}
	v, unit, err := f.numbers.parseWithUnit(cell)
	switch {
	case err != nil || math.IsNaN(v) || (f.begun && unit == f.unit):
		return v, err
	case !f.begun:
		f.unit, f.begun = strings.Clone(unit), true
		return v, nil
	case f.unit == "" && len(unit) == 1 && !strings.Contains(cell, " "):
		return 0, fmt.Errorf("%s %w", Quote(cell), errNotNumber) // a slip or a flag, more likely than a unit
	}
	above := "no unit"
	if f.unit != "" {
		above = "the unit " + Quote(f.unit)
	}
	return 0, fmt.Errorf("%s is not like the numbers above, which have %s: export the column without units, or all in one", Quote(cell), above)
}

// exactDigits is how many decimal digits a float64 always holds.
const exactDigits = 15

// readOther returns a cell's number or NaN, and its text if the number does not
// say all, as with a name or a code such as 007. What --missing names has neither.
func (f *field) readOther(cell string) (float64, string) {
	if cell = strings.TrimSpace(cell); isMissing(cell, f.numbers.words) {
		return math.NaN(), ""
	}
	if !startsNumber(cell) || strings.Contains(cell, ":") || strings.Count(cell, "/") > 1 { // times and dates are slow to refuse
		return math.NaN(), cell
	}
	v, err := f.read(cell)
	switch {
	case err != nil:
		return math.NaN(), cell
	case f.unit != "", len(cell) > 1 && cell[0] == '0' && isDigit(cell[1]), len(cell) > exactDigits && !strings.ContainsAny(cell, ".,"):
		return v, cell
	}
	return v, ""
}
