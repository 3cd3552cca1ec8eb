package table

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"kindred/internal/lists"
)

// The usual names of columns that say where a reading is from, as [plainName] spells them.
var (
	deviceNames = strings.Fields(`site sitename siteid sitenum aqsid station stationid stationname location locationid
		locationname host device deviceid devicename sensorid sensorsid sensorname mac nodeid boxid`)
	// Outside a long table, these are as likely to hold readings.
	seriesNames = strings.Fields("sensor poc entityid measurement field topic")
	unitNames   = strings.Fields("unit units unitofmeasurement unitsofmeasure duration")
)

// A deviceCheck keeps the rows of several devices from being taken for one's.
type deviceCheck struct {
	member int   // the column that names a member of the fleet, or -1
	steady []int // the columns that should not change
	// simultaneous are a long table's further columns, which should not differ at one time.
	simultaneous []int
	first        map[[2]string]timedRow // by node and quantity
}

type timedRow struct {
	time  Time
	cells []string
}

// newDeviceCheck chooses at the first row which columns to watch. An ordinary file is
// checked whole at once, so that none of a mixed one is used.
func (r *Reader) newDeviceCheck() (*deviceCheck, error) {
	d := &deviceCheck{member: -1, first: make(map[[2]string]timedRow)}
	// The user may have said that all rows are one node's, or which column tells them apart.
	pooled := r.options.NodeColumn == None || r.long == nil && (r.HasNode() || !r.want.Others)
	var unknown []int
	for _, column := range r.spare() {
		name, cell := plainName(r.header[column]), tidy(r.cells[column])
		switch {
		case r.long != nil && (column == r.long.name || column == r.long.value):
		case r.long != nil && slices.Contains(unitNames, name):
			d.steady = append(d.steady, column)
		case pooled:
		case d.member < 0 && r.isMember(cell) && !r.HasNode() && r.options.NodeName == "" && (!startsNumber(cell) || slices.Contains(deviceNames, name)):
			d.member = column
		case slices.Contains(deviceNames, name), r.long != nil && slices.Contains(seriesNames, name):
			d.steady = append(d.steady, column)
		case r.long != nil:
			d.simultaneous = append(d.simultaneous, column)
		case !startsNumber(cell) || strings.HasSuffix(name, "id") || name == "sensor" || name == "channel":
			unknown = append(unknown, column)
		}
	}
	if r.long != nil || r.source.Stream {
		return d, nil
	}
	columns := slices.Concat(d.steady, r.keyColumns(unknown))
	d.steady = nil
	return d, r.checkSuccession(columns)
}

func (r *Reader) isMember(name string) bool {
	return slices.ContainsFunc(r.want.Members, func(member string) bool { return strings.EqualFold(member, name) })
}

// checkDevices refuses the last line if it is of another device than the first line
// of its node and quantity, or in another unit.
func (r *Reader) checkDevices() (err error) {
	if r.devices == nil {
		if r.devices, err = r.newDeviceCheck(); err != nil {
			return err
		}
	}
	d := r.devices
	if d.member >= 0 {
		if cell := tidy(r.cells[d.member]); cell != "" && !strings.EqualFold(cell, r.want.Home) {
			return r.fail(d.member, fmt.Errorf("%s is another member or device: send each row to its node with --node-column %s, or all to %s with --node-column none",
				Quote(cell), ShellWord(r.header[d.member]), r.want.Home))
		}
	}
	if len(d.steady)+len(d.simultaneous) == 0 || len(r.pending) == 0 {
		return nil
	}
	quantity := r.pending[0].quantity
	first, seen := d.first[[2]string{r.row.Node, quantity}]
	if !seen {
		if r.long == nil || slices.Contains(r.want.Columns, quantity) {
			d.first[[2]string{r.row.Node, quantity}] = timedRow{r.row.Time, slices.Clone(r.cells)}
		}
		return nil
	}
	watched := d.steady
	if first.time == r.row.Time {
		watched = slices.Concat(d.steady, d.simultaneous)
	}
	for _, column := range watched {
		was, is := first.cells[column], r.cells[column]
		if first.cells[column] = cmp.Or(was, is); was != is && was != "" && is != "" && tidy(was) != tidy(is) {
			return r.fail(column, r.mixed(column, tidy(was), tidy(is)))
		}
	}
	return nil
}

// mixed explains that a column has two values where it should have one.
func (r *Reader) mixed(column int, was, is string) error {
	name := r.header[column]
	remedy := "keep one with --where " + ShellWord(name+"="+was)
	if !r.HasNode() && !slices.Contains(unitNames, plainName(name)) {
		remedy = "make each a node with --node-column " + ShellWord(name) + ", or " + remedy + "; if they are one sensor, add --node-column none"
	}
	subject := "the table"
	if r.long != nil {
		subject = Quote(r.pending[0].quantity)
	}
	return fmt.Errorf("%s has readings for both %s and %s: %s", subject, Quote(was), Quote(is), remedy)
}

// timesAhead yields each row that is read. Its cells are valid until the next.
func (r *Reader) timesAhead() iter.Seq[timedRow] {
	return func(yield func(timedRow) bool) {
		columns := r.time
		for cells := range r.lookAhead() {
			var t Time
			var err error
			if r.HasTime() {
				t, _, err = columns.read(cells)
			}
			if err == nil && r.selects(cells) && !yield(timedRow{t, cells}) {
				return
			}
		}
	}
}

// checkSuccession refuses a file unless each value of some columns begins after the one
// before has ended, as when a box is moved or replaced.
func (r *Reader) checkSuccession(columns []int) error {
	if len(columns) == 0 {
		return nil
	}
	var last Time
	values := make([][]string, len(columns)) // so far, of each column
	for row := range r.timesAhead() {
		for i, column := range columns {
			cell, n := tidy(row.cells[column]), len(values[i])
			if cell == "" || n > 0 && cell == values[i][n-1] {
				continue
			}
			if values[i] = append(values[i], cell); n > 0 && (row.time.Compare(last) <= 0 || slices.Contains(values[i][:n], cell) || n == sampledRows) {
				return &Error{File: r.Name(), Column: r.header[column], Err: r.mixed(column, values[i][0], values[i][1])}
			}
		}
		last = row.time
	}
	return nil
}

// keyColumns returns those of some columns that tell apart the rows of each time, with
// the same few values again and again.
func (r *Reader) keyColumns(columns []int) []int {
	if len(columns) == 0 || !r.HasTime() {
		return nil
	}
	var rows []timedRow
	for row := range r.timesAhead() {
		if rows = append(rows, timedRow{row.time, slices.Clone(row.cells)}); len(rows) == sampledRows {
			break
		}
	}
	distinct := func(key func(timedRow) string) int { return len(lists.Distinct(lists.Map(rows, key))) }
	times := distinct(func(row timedRow) string { return fmt.Sprint(row.time) })
	return lists.Filter(columns, func(column int) bool {
		return 3*times <= 2*len(rows) &&
			2*distinct(func(row timedRow) string { return row.cells[column] }) <= len(rows) &&
			distinct(func(row timedRow) string { return fmt.Sprint(row.time, row.cells[column]) }) == len(rows)
	})
}
