package table

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"kindred/internal/lists"
)

// The usual names of columns that say where a reading is from, as [plainName] spells them.
var (
	// One sensor may have several of these in its life.
	placeNames  = strings.Fields("location locationname host")
	deviceNames = append(strings.Fields(`site sitename siteid sitenum aqsid station stationid stationname locationid
		device deviceid devicename sensorid sensorsid sensorname mac nodeid boxid`), placeNames...)

	// coordinates are a place that changes with every row of a sensor that is carried about.
	coordinates = regexp.MustCompile(`\d\.\d+[,; ]+-?\d+\.\d`)
)

// A deviceColumn follows a column that says where the rows of a table with no node
// column are from. One value may succeed another, as when a box is moved or replaced.
// Values that alternate, or whose times overlap, are of several devices.
type deviceColumn struct {
	index   int
	members bool // its first cell names a member of the fleet
	fixed   bool // nothing could show that a change is a succession

	initial, value string
	first, last    Time // of the rows with that value
	direction      int  // -1 if the newest row comes first, or 0 while that is not known
	briefAllowed   int  // how many more values may last for only one time
}

func (r *Reader) newDeviceColumn(column int) *deviceColumn {
	name, ordered := plainName(r.header[column]), r.HasTime() || r.source.Stream
	fixed := !ordered && slices.Contains(deviceNames, name) && !slices.Contains(placeNames, name)
	// With times to go by, a first value may have had only one row before a move.
	return &deviceColumn{index: column, fixed: fixed, briefAllowed: one(r.HasTime())}
}

// follow takes in a row's cell, and reports whether the rows can still be one device's.
func (c *deviceColumn) follow(cell string, t Time) bool {
	order := t.Compare(c.last)
	if strings.EqualFold(cell, c.value) {
		if c.last = t; order != 0 {
			c.direction = order
		}
		return true
	}
	if c.value != "" {
		// Of two devices that alternate, the slower never has two times in a row.
		if c.briefAllowed -= one(c.first == c.last); c.fixed || c.briefAllowed < 0 || order*c.direction < 0 {
			return false
		}
	}
	c.value, c.first, c.last = strings.Clone(cell), t, t
	c.initial = cmp.Or(c.initial, c.value)
	return true
}

// checkDevices refuses the last line if it shows that the table mixes several devices.
func (r *Reader) checkDevices() error {
	if r.long != nil {
		return r.checkSeries()
	}
	if !r.devicesFound {
		r.devicesFound = true
		if err := r.findDevices(); err != nil {
			return err
		}
	}
	for _, c := range r.devices {
		if cell := tidy(r.cells[c.index]); c.members && r.isMember(cell) && !strings.EqualFold(cell, r.want.Home) {
			return r.fail(c.index, fmt.Errorf("%s is another member: send each row to its node with --node-column %s, or all to %s with --node-column none",
				Quote(cell), ShellWord(r.header[c.index]), r.want.Home))
		}
	}
	if column, err := r.followDevices(r.devices, timedRow{r.row.Time, r.cells}, r.lines); err != nil {
		return r.fail(column, err)
	}
	return nil
}

// followDevices gives the nth row to some columns, and returns the first that refuses it.
func (r *Reader) followDevices(columns []*deviceColumn, row timedRow, n int) (column int, err error) {
	if !r.HasTime() {
		row.time = Time{Whole: int64(n)}
	}
	for _, c := range columns {
		cell := row.cells[c.index]
		if cell != c.value || cell == "" {
			if cell = tidy(cell); isMissing(cell, missingWords) || coordinates.MatchString(cell) {
				continue
			}
		}
		if !c.follow(cell, row.time) {
			if cell == c.initial {
				cell = c.value
			}
			return c.index, r.mixed("the table", c.index, c.initial, cell)
		}
	}
	return -1, nil
}

// findDevices chooses at the first row which columns to follow. It checks a file whole,
// so that none of a mixed one is used.
func (r *Reader) findDevices() error {
	if r.options.NodeColumn == None || r.HasNode() || !r.want.Others {
		return nil
	}
	var named, unknown []int
	for _, column := range r.spare() {
		name, cell := plainName(r.header[column]), tidy(r.cells[column])
		switch isDevice := slices.Contains(deviceNames, name); {
		case r.isMember(cell) && r.options.NodeName == "" && (isDevice || !startsNumber(cell)):
			c := r.newDeviceColumn(column)
			c.members, r.devices = true, append(r.devices, c)
		case isDevice:
			named = append(named, column)
		case !startsNumber(cell) || strings.HasSuffix(name, "id") || name == "sensor" || name == "channel":
			unknown = append(unknown, column)
		}
	}
	columns := lists.Map(append(named, r.keyColumns(unknown)...), r.newDeviceColumn)
	if r.source.Stream || len(columns) == 0 {
		r.devices = append(r.devices, columns...)
		return nil
	}
	n := 0
	for row := range r.timesAhead() {
		n++
		if column, err := r.followDevices(columns, row, n); err != nil {
			return &Error{File: r.Name(), Column: r.header[column], Err: err}
		}
	}
	return nil
}

func (r *Reader) isMember(name string) bool {
	return slices.ContainsFunc(r.want.Members, func(member string) bool { return strings.EqualFold(member, name) })
}

// mixed explains that a column has two values where it should have one.
func (r *Reader) mixed(subject string, column int, was, is string) error {
	name := r.header[column]
	remedy := "keep one with --where " + ShellWord(name+"="+was)
	if !r.HasNode() && !slices.Contains(unitNames, plainName(name)) {
		remedy = "make each a node with --node-column " + ShellWord(name) + ", or " + remedy + "; if they are one sensor, add --node-column none"
	}
	return fmt.Errorf("%s has readings for both %s and %s: %s", subject, Quote(was), Quote(is), remedy)
}

type timedRow struct {
	time  Time
	cells []string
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

// keyColumns returns those of some columns that tell apart the rows of each time, with
// the same few values again and again.
func (r *Reader) keyColumns(columns []int) []int {
	if len(columns) == 0 || !r.HasTime() || r.source.Stream {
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
