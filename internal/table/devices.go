package table

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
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
	begun  bool
	member int   // the column that names a member of the fleet, or -1
	steady []int // the columns that should not change
	// simultaneous are further columns, which should not differ at one time.
	simultaneous []int
	first        map[[2]string]timedRow // by node and quantity
}

type timedRow struct {
	time  Time
	cells []string
}

// chooseDeviceColumns looks at the first row for the columns to watch.
func (r *Reader) chooseDeviceColumns() deviceCheck {
	d := deviceCheck{begun: true, member: -1, first: make(map[[2]string]timedRow)}
	// The user may have said that all rows are one node's, or which column tells them apart.
	pooled := r.options.NodeColumn == None || r.want.IgnoreTime || r.HasNode() && r.long == nil
	var unknown []int
	for _, column := range r.spare() {
		name, cell := plainName(r.header[column]), tidy(r.cells[column])
		switch {
		case r.long != nil && (column == r.long.name || column == r.long.value):
			continue
		case r.long != nil && slices.Contains(unitNames, name):
			d.steady = append(d.steady, column)
		case pooled:
			continue
		case slices.Contains(deviceNames, name), r.long != nil && slices.Contains(seriesNames, name):
			d.steady = append(d.steady, column)
		case r.long != nil:
			d.simultaneous = append(d.simultaneous, column)
		case !startsNumber(cell) || strings.HasSuffix(name, "id") || name == "sensor" || name == "channel":
			unknown = append(unknown, column)
		}
		if d.member < 0 && r.isMember(cell) && !r.HasNode() && r.options.NodeName == "" {
			d.member = column
		}
	}
	if column := r.keyColumn(unknown); column >= 0 {
		d.steady = append(d.steady, column)
	}
	return d
}

func (r *Reader) isMember(name string) bool {
	return slices.ContainsFunc(r.want.Members, func(member string) bool { return strings.EqualFold(member, name) })
}

// checkDevices refuses the last line if it is of another device than the first line
// of its node and quantity, or in another unit.
func (r *Reader) checkDevices() error {
	d := &r.devices
	if !d.begun {
		*d = r.chooseDeviceColumns()
	}
	if d.member >= 0 {
		if cell := tidy(r.cells[d.member]); !strings.EqualFold(cell, r.want.Home) && r.isMember(cell) {
			return r.fail(d.member, fmt.Errorf("%s is another member: send each row to its node with --node-column %s, or all to %s with --node-column none",
				Quote(cell), ShellWord(r.header[d.member]), r.want.Home))
		}
	}
	if len(d.steady)+len(d.simultaneous) == 0 || len(r.pending) == 0 {
		return nil
	}
	key := [2]string{r.row.Node, r.pending[0].quantity}
	first, seen := d.first[key]
	if !seen {
		if r.long == nil || slices.Contains(r.want.Columns, key[1]) {
			d.first[key] = timedRow{r.row.Time, slices.Clone(r.cells)}
		}
		return nil
	}
	watched := d.steady
	if first.time == r.row.Time {
		watched = slices.Concat(d.steady, d.simultaneous)
	}
	for i, column := range watched {
		was, is := first.cells[column], r.cells[column]
		switch first.cells[column] = cmp.Or(was, is); {
		case was == is || was == "" || is == "" || tidy(was) == tidy(is):
		case r.long == nil && !r.source.Stream && r.inSuccession(column):
			d.steady = slices.Delete(d.steady, i, i+1)
			return r.checkDevices()
		default:
			return r.mixed(column, tidy(was), key[1])
		}
	}
	return nil
}

// mixed explains that the last line differs in a column from an earlier one.
func (r *Reader) mixed(column int, was, quantity string) error {
	name, subject := r.header[column], "the table"
	remedy := "keep one with --where " + ShellWord(name+"="+was)
	if !r.HasNode() && !slices.Contains(unitNames, plainName(name)) {
		remedy = "make each a node with --node-column " + ShellWord(name) + ", or " + remedy + "; if they are one sensor, add --node-column none"
	}
	if quantity != "" {
		subject = Quote(quantity)
	}
	return r.fail(column, fmt.Errorf("%s has readings for both %s and %s: %s", subject, Quote(was), Quote(r.cells[column]), remedy))
}

// timesAhead yields the time and the cells of each row that is read.
func (r *Reader) timesAhead() iter.Seq2[Time, []string] {
	return func(yield func(Time, []string) bool) {
		columns := r.time
		for cells := range r.lookAhead() {
			var t Time
			var err error
			if r.HasTime() {
				t, _, err = columns.read(cells)
			}
			if err == nil && r.selects(cells) && !yield(t, cells) {
				return
			}
		}
	}
}

// inSuccession reports whether each value of a column begins after the one before has
// ended, as when a box is moved or replaced.
func (r *Reader) inSuccession(column int) bool {
	var current string
	var last Time
	seen := make(map[string]bool)
	for t, cells := range r.timesAhead() {
		if cell := tidy(cells[column]); cell != current && cell != "" {
			if seen[cell] || current != "" && t.Compare(last) <= 0 || len(seen) == maxNodes {
				return false
			}
			current = strings.Clone(cell)
			seen[current] = true
		}
		last = t
	}
	return true
}

// keyColumn returns the first of some columns that tells apart the rows of each time,
// with the same few values again and again. It returns -1 if none does.
func (r *Reader) keyColumn(columns []int) int {
	if len(columns) == 0 || !r.HasTime() {
		return -1
	}
	var rows []timedRow
	times := make(map[Time]bool)
	for t, cells := range r.timesAhead() {
		if rows, times[t] = append(rows, timedRow{t, slices.Clone(cells)}), true; len(rows) == sampledRows {
			break
		}
	}
	for _, column := range columns {
		type key struct {
			time Time
			cell string
		}
		values, keys := make(map[string]bool), make(map[key]bool)
		for _, row := range rows {
			values[row.cells[column]], keys[key{row.time, row.cells[column]}] = true, true
		}
		if len(keys) == len(rows) && 2*len(values) <= len(rows) && 3*len(times) <= 2*len(rows) {
			return column
		}
	}
	return -1
}
