// Package table reads tables of sensor readings, in CSV or JSON Lines, as people,
// loggers and spreadsheets save them. It gives the clean file's result or an
// error that says where the trouble is and what to do; it never guesses between
// two readings of a file.
//
// A [Reader] works in three steps. It finds the header, and cuts the lines below
// it into cells. It works out which columns hold the time, the node and the wanted
// numbers. Then it makes each line into one [Row], or in a wide table into several.
package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Want is what a command needs from a table.
type Want struct {
	// Columns are the numbers to read.
	Columns []string
	// Optional are those of them that the table may lack, and which then read as
	// missing. It must have one column at least.
	Optional []string
	// OneOfSeveral lets it lack columns that options name. See [Reader.Unmet].
	OneOfSeveral bool
	// Others adds the remaining columns to each row. Nothing in them is an error,
	// unless it shows that the rows are of several devices.
	Others bool
	// IgnoreNode and IgnoreTime leave those columns unread and unchecked.
	IgnoreNode, IgnoreTime bool
	// TimeOptional ignores the time if the first row's cannot be read. See [Reader.TimeFault].
	TimeOptional bool
	// Home, if not empty, is the node of a table that names none, in place of the
	// file's name. If a column names one of Members, it must name Home in every row.
	Home    string
	Members []string
}

// required returns the columns by which a header is known at once.
func (w Want) required() []string {
	if rest := slices.DeleteFunc(slices.Clone(w.Columns), func(name string) bool { return slices.Contains(w.Optional, name) }); len(rest) > 0 {
		return rest
	}
	return w.Columns
}

// A Row is what one line of a table says of one node.
type Row struct {
	// Columns are those of Want.Columns, and then any others. The slice is never
	// changed. A node's later rows of the same Quantity can only add to it.
	Columns []string
	Values  []float64 // NaN is missing
	Text    []string  // of another column, the cell if its value does not say all

	Node     string // from the node column or a wide table's header, or else the table's own
	Quantity string // in a long table, the column that the row is about
	Time     Time   // zero without a time column
	Local    bool   // Time is a date with no zone, read as if in UTC
	Line     int
}

// A Reader delivers a table's rows, each as soon as it has arrived.
type Reader struct {
	// Waiting, if it is set, is called before each read from a stream, which may block.
	Waiting func()

	source  Source
	want    Want
	options Options
	rename  renaming
	where   []condition
	unmet   map[string]error

	text    io.Closer
	records records
	header  header
	isJSON  bool
	// assumedAbsent are columns that would have changed how the table is read. Only
	// in JSON can they still turn up.
	assumedAbsent header

	values    []int  // the column of each wanted one, or -1
	found     []bool // for each wanted column, whether the table has it in any form
	node      int    // the node column, or -1
	nodes     nodeNames
	time      timeColumns
	timeFault error
	numbers   *Numbers
	views     []*view    // those of every line
	long      *longTable // if not nil, it has the views

	devices      []*deviceColumn // those that are checked row by row
	devicesFound bool

	cells   []string
	pending []*view // the views of cells that are yet to be delivered
	row     Row
	lines   int // of data, so far
}

// NewReader reads a table's header.
func NewReader(source Source, want Want, options Options) (_ *Reader, err error) {
	r := &Reader{source: source, want: want, options: options, unmet: make(map[string]error), found: make([]bool, len(want.Columns)), node: -1}
	r.nodes = nodeNames{make(map[string]string), make(map[string]string)}
	if r.rename, err = newRenaming(options.Rename.all(source.Name), want.Columns); err != nil {
		return nil, err
	}
	if r.where, err = parseConditions(options.Where, source.Name); err != nil {
		return nil, err
	}
	if r.records, r.text, err = r.open(); err != nil {
		return nil, r.fileError(err)
	}
	if err := r.findColumns(); err != nil {
		r.text.Close()
		return nil, r.fileError(err)
	}
	return r, nil
}

// Name returns what errors call the table.
func (r *Reader) Name() string { return r.source.Name }

// HasNode reports whether rows name their node.
func (r *Reader) HasNode() bool { return r.node >= 0 || (len(r.views) > 0 && r.views[0].node != "") }

// HasTime reports whether rows have a time. The first row may yet show that they do not.
func (r *Reader) HasTime() bool { return len(r.time.indices) > 0 }

// IsLong reports whether the table has one reading a row.
func (r *Reader) IsLong() bool { return r.long != nil }

// TimeFault returns why an optional time is ignored, or nil.
func (r *Reader) TimeFault() error { return r.timeFault }

// Has reports whether the table has a wanted column, so far.
func (r *Reader) Has(column string) bool { return r.found[slices.Index(r.want.Columns, column)] }

// Settled reports whether no later row can bring a column, as one can in a long
// table or in JSON.
func (r *Reader) Settled() bool { return !r.isJSON && r.long == nil }

// Unmet returns, by flag, why options did not apply to a table that is one of several.
func (r *Reader) Unmet() map[string]error { return r.unmet }

// TimeText returns the last row's time as the table spells it, with a space
// between the cells of several columns. It may share the whole row's memory.
func (r *Reader) TimeText() string { return r.time.text(r.cells) }

// Close closes the source, and lets go of the buffers. What the reader has
// learned of the table's columns stays.
func (r *Reader) Close() error {
	r.records, r.source.Open = nil, nil
	return r.text.Close()
}

// Next returns the next row, which is valid until the next call, or else io.EOF
// or an [*Error].
func (r *Reader) Next() (*Row, error) {
	for len(r.pending) == 0 {
		if err := r.nextLine(); err != nil {
			return nil, err
		}
	}
	v := r.pending[0]
	r.pending = r.pending[1:]
	if err := r.fill(v); err != nil {
		return nil, err
	}
	return &r.row, nil
}

// nextLine reads a line, and leaves its views pending if it has readings.
func (r *Reader) nextLine() (err error) {
	if r.cells, err = r.records.next(); err == nil && len(r.records.columns()) > len(r.header) {
		err = r.addKeys()
	}
	switch {
	case errors.Is(err, io.EOF):
		if err := r.checkFound(); err != nil {
			return r.fileError(err)
		}
		return io.EOF
	case err != nil:
		return r.fail(-1, err)
	case r.lines == 0 && r.isUnits():
		return nil
	case r.isTotals():
		return r.fail(-1, fmt.Errorf("%s marks a row of totals, not of readings: delete it", Quote(r.cells[0])))
	}
	if r.lines++; !r.selects(r.cells) {
		return nil
	}
	if r.node >= 0 {
		if r.row.Node, err = r.nodes.lookup(r.cells[r.node]); err != nil {
			return r.fail(r.node, err)
		}
	}
	if err := r.readTime(); err != nil {
		return err
	}
	if r.row.Line, r.pending = r.records.line(), r.views; r.long != nil {
		if err := r.readQuantity(); err != nil {
			return err
		}
	}
	return r.checkDevices()
}

// isUnits recognises a logger's further header lines, such as those of units:
// they have no time, and no number where one is wanted.
func (r *Reader) isUnits() bool {
	if r.isJSON {
		return false
	}
	if r.HasTime() {
		if _, err := r.time.parseCells(r.cells); !errors.Is(err, errNotTime) || startsNumber(r.TimeText()) {
			return false
		}
	}
	words := false
	for _, column := range r.numberColumns() {
		if looksNumeric(r.cells[column]) {
			return false
		}
		_, err := r.numbers.Parse(r.cells[column])
		words = words || err != nil
	}
	return r.HasTime() || words && !slices.ContainsFunc(r.cells, startsNumber)
}

// totalsLabels are what spreadsheets put at the start of a row of totals.
var totalsLabels = []string{"Total", "TOTAL", "Totals", "Grand Total", "Sum", "Average"}

// isTotals spares a node with such a name if it comes before any other repeats.
func (r *Reader) isTotals() bool {
	if len(r.cells) == 0 || startsNumber(r.cells[0]) || !slices.Contains(totalsLabels, r.cells[0]) {
		return false
	}
	return r.nodes.byCell[r.cells[0]] == "" && r.lines > len(r.nodes.byCell)
}
