package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"kindred/internal/cli"
	"kindred/internal/lists"
)

// A Table is rows of text under a header. No cell can act on a terminal.
type Table struct{ rows [][]string }

// NewTable returns a table with the given column titles.
func NewTable(header ...string) *Table { return &Table{[][]string{lists.Map(header, cli.Plain)}} }

// Add appends a row, with a cell for each column. A float64 is rounded by
// [Number], a nil *float64 is empty, and a []string is joined by commas.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(t.rows[0]))
	for i, cell := range cells {
		row[i] = cli.Plain(Cell(cell))
	}
	t.rows = append(t.rows, row)
}

// Len returns the number of rows under the header.
func (t *Table) Len() int { return len(t.rows) - 1 }

// Cell is the text that a table has for a value.
func Cell(cell any) string {
	switch v := cell.(type) {
	case float64:
		return Number(v)
	case *float64:
		if v == nil {
			return ""
		}
		return Number(*v)
	case []string:
		return strings.Join(v, ", ")
	default:
		return fmt.Sprint(v)
	}
}

// Cells returns the header and the rows, without the columns that are empty in every row.
func (t *Table) Cells() [][]string {
	cells := make([][]string, len(t.rows))
	for i := range t.rows[0] {
		if t.Len() == 0 || slices.ContainsFunc(t.rows[1:], func(row []string) bool { return row[i] != "" }) {
			for r, row := range t.rows {
				cells[r] = append(cells[r], row[i])
			}
		}
	}
	return cells
}

// String lays the cells out.
func (t *Table) String() string {
	w := table.NewWriter()
	w.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: "  "}})
	w.SuppressTrailingSpaces()
	for _, row := range t.Cells() {
		w.AppendRow(lists.Map(row, func(cell string) any { return cell }))
	}
	return w.Render() + "\n"
}
