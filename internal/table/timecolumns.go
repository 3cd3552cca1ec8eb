package table

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// partNames are the columns of a time that is spread over three or more.
	partNames = []string{"year", "month", "day", "hour", "minute", "second"}
	// usualTimeColumns are looked for in this order when the user names none. They
	// are spelled as by [timeName]. In the names of NDBC's buoys, the second mm is the minute.
	usualTimeColumns = [][]string{
		{"timestamp"}, {"datetime"}, {"date", "time"},
		{"date", "hour", "minute", "second"}, {"date", "hour", "minute"}, {"date", "hour"}, {"date", "heure", "minute"}, {"date", "heure"}, {"time"},
		partNames, partNames[:5], partNames[:4], {"date"}, partNames[:3],
		{"yy", "mm", "dd", "hh", "mm"}, {"yyyy", "mm", "dd", "hh", "mm"}, {"yy", "mm", "dd", "hh"}, {"yyyy", "mm", "dd", "hh"},
		{"lastchanged"}, {"lastupdated"}, {"measuredat"}, {"observedat"}, {"recordedat"}, {"createdat"}, {"receivedat"},
		{"unixtime"}, {"unixtimestamp"}, {"utc"}, {"datetimelocal"}, {"localdatetime"}, {"datelocal", "timelocal"}, {"localtime"},
	}
	// possibleTimeColumns come next, and count only if the first row has a date there:
	// ts is also the soil's temperature, and a datum what a height is measured from.
	possibleTimeColumns = [][]string{
		{"zeitstempel"}, {"datumzeit"}, {"datumuhrzeit"}, {"datum", "uhrzeit"}, {"datum", "zeit"}, {"datum", "tijd"}, {"datum", "tid"},
		{"fecha", "hora"}, {"datum"}, {"fecha"}, {"zeit"}, {"horodatage"}, {"ts"}, {"epoch"},
	}
	// zoneInName matches the UTC of Date (UTC), and the GMT+01:00 that HOBO loggers write.
	zoneInName = regexp.MustCompile(`(?i)(?:UTC|GMT) ?(?:([+-]\d\d?):?(\d\d)?)?`)
	// otherZone matches any other zone in what is added to a name. Letters such as CET or
	// EST are written both for one offset and for a clock that has summer time.
	otherZone = regexp.MustCompile(`\b(?:` + zoneLetters + `|(?i:local)|[A-Z][a-z]{3,}/[A-Z][a-z_]{3,})\b|[+-]\d\d:?\d\d`)
)

// timeName is [plainName] without a zone.
func timeName(name string) string {
	if plain := plainName(zoneInName.ReplaceAllString(name, "")); plain != "" {
		return plain
	}
	return plainName(name)
}

// timeAmong returns the columns of the first choice that the header has, or nil. One
// that the model reads as a number is not taken for the whole time.
func (h header) timeAmong(choices [][]string, numbers []int) []int {
	// Of Date (UTC) and Date (LST), only the first says what instant it means. Next
	// comes a name with nothing added.
	var byRank [3][]int
	names := make([]string, len(h))
	for i, name := range h {
		rank := 2 - one(baseName(name) == name)
		if names[i] = timeName(name); zoneInName.MatchString(name) {
			rank = 0
		}
		byRank[rank] = append(byRank[rank], i)
	}
	order := slices.Concat(byRank[:]...)
	for _, choice := range choices {
		var columns []int
		for _, part := range choice {
			if at := slices.IndexFunc(order, func(i int) bool { return names[i] == part && !slices.Contains(columns, i) }); at >= 0 {
				columns = append(columns, order[at])
			}
		}
		if len(columns) == len(choice) && !slices.Contains(numbers, columns[0]) {
			return columns
		}
	}
	return nil
}

// timeColumns reads the time of each row of a table.
type timeColumns struct {
	timeParser
	indices   []int
	parts     []int // for three or more columns, indices in the order of partNames
	namesDate bool
	possible  bool // they are among possibleTimeColumns
	offset    *int // the seconds east of UTC that the header gives, or nil
	ahead     iter.Seq[[]string]

	started bool
	dates   bool // the first row's time was a date
	// If that was written as a number, one of these says how.
	digits    string // a layout such as 20060102
	perSecond int64  // of a count since 1970
	serial    bool   // a spreadsheet's count of days
}

func (r *Reader) findTime() (err error) {
	c, names := &r.time, r.options.TimeColumns
	switch {
	case r.want.IgnoreTime || slices.Equal(names, []string{None}):
		return nil
	case len(names) > len(partNames):
		return fmt.Errorf("--time-column names %d columns: give at most %s", len(names), strings.Join(partNames, ","))
	case len(names) > 0:
		if c.indices, err = r.need("--time-column", names...); err != nil {
			return err
		}
	}
	if c.indices == nil {
		c.indices = r.header.timeAmong(usualTimeColumns, r.values)
	}
	if c.indices == nil {
		c.indices, c.possible = r.header.timeAmong(possibleTimeColumns, r.values), true
	}
	if c.indices == nil {
		r.assumedAbsent = append(r.assumedAbsent, "timestamp", "datetime", "time", "date")
	}
	c.order, c.flagged, c.findOrder, c.ahead = r.options.DateOrder, r.options.DateOrder != "", c.orderAhead, r.lookAhead()
	c.zoneGiven = r.options.Zone.For(r.Name()) != ""
	c.readNames(r.header)
	return nil
}

// ZoneNote returns a sentence if the last row's time was read as UTC although its column's
// name has another zone, or else "".
func (r *Reader) ZoneNote() string {
	for _, column := range r.time.indices {
		if name := r.header[column]; r.row.Local && !r.time.zoneGiven && otherZone.MatchString(addition.FindString(name)) {
			return fmt.Sprintf("The times in %s are read as UTC, since only UTC or GMT, with any offset, is believed in a name. To give them their true times, add %s.", Quote(name), zoneRemedy)
		}
	}
	return ""
}

// readNames takes from the columns' names what they say of the time.
func (c *timeColumns) readNames(h header) {
	for _, part := range partNames[:len(c.indices)] { // they may be named in any order
		if at := slices.IndexFunc(c.indices, func(i int) bool { return timeName(h[i]) == part }); at >= 0 {
			c.parts = append(c.parts, c.indices[at])
		}
	}
	if len(c.parts) < len(c.indices) {
		c.parts = c.indices
	}
	for _, column := range c.indices {
		name := plainName(h[column])
		c.namesDate = c.namesDate || strings.Contains(name, "date") || strings.Contains(name, "datum")
		if m := zoneInName.FindStringSubmatch(h[column]); m != nil {
			hours, _ := strconv.Atoi(m[1]) // an absent part is 0
			minutes, _ := strconv.Atoi(m[2])
			c.offset = new(3600*hours + 60*minutes*(1-2*one(strings.HasPrefix(m[1], "-"))))
		}
	}
}

// orderAhead looks for a date that shows the order of day and month.
func (c *timeColumns) orderAhead() string {
	other := *c
	other.findOrder = nil
	for cells := range c.ahead {
		if _, _ = other.parseCells(cells); other.order != "" {
			break
		}
	}
	return other.order
}

// readTime gives the row the time of the last line. The first line may show that the
// table is to be read as having none.
func (r *Reader) readTime() (err error) {
	if !r.HasTime() {
		return nil
	}
	c, first := &r.time, !r.time.started && r.long == nil
	r.row.Time, r.row.Local, err = c.read(r.cells)
	switch {
	case first && c.possible && (err != nil || !r.row.Time.Date) && !errors.Is(err, errOpenOrder):
		c.indices, r.row.Time = nil, Time{}
		return r.findViews() // the columns are now like any others
	case err == nil:
	case first && r.want.TimeOptional:
		r.timeFault, c.indices, r.row.Time = r.fail(c.indices[0], err), nil, Time{}
	default:
		return r.fail(c.indices[0], err)
	}
	return nil
}

// read returns a row's time, and whether that is a date with no zone.
func (c *timeColumns) read(cells []string) (t Time, local bool, err error) {
	if t, err = c.parseCells(cells); err == nil && !t.Date {
		t, err = c.fromNumber(t, c.text(cells))
	}
	switch {
	case errors.Is(err, errNotTime):
		return t, false, fmt.Errorf("%s %w: write it like 2024-01-31 13:30 or as a number, give --date-order for a two-digit year, or give --time-column another column or none", Quote(c.text(cells)), err)
	case err != nil:
		return t, false, err
	case c.started && t.Date != c.dates:
		return t, false, fmt.Errorf("%s cannot be ordered among the times above: write all as dates or all as numbers", Quote(c.text(cells)))
	}
	c.started, c.dates = true, t.Date
	if local = t.Date && !c.zoned; local && c.offset != nil {
		t.Whole, local = t.Whole-int64(*c.offset), false
	}
	return t, local, nil
}

func (c *timeColumns) parseCells(cells []string) (Time, error) {
	c.zoned = false
	first := strings.TrimSpace(cells[c.indices[0]])
	if len(c.indices) == 1 {
		return c.parse(first)
	}
	if len(c.indices) > 2 {
		if t, err := c.parseParts(cells); err == nil {
			return t, nil
		}
	}
	clock := strings.TrimSpace(cells[c.indices[1]])
	if clock != "" && len(clock) <= len("24") { // an hour, to which any further columns add minutes and seconds
		for _, column := range c.indices[2:] {
			cell := strings.TrimSuffix(strings.TrimSpace(cells[column]), ".0")
			whole, _, _ := strings.Cut(cell, ".")
			clock += fmt.Sprintf(":%02s%s", whole, cell[len(whole):])
		}
	}
	t, err := c.parsePair(first, clock)
	if errors.Is(err, errNotTime) {
		if whole, err := c.parse(clock); err == nil && whole.Date {
			return whole, nil // the second column holds the date too
		}
	}
	return t, err
}

func (c *timeColumns) parseParts(cells []string) (Time, error) {
	var n [6]int
	least, most := [6]int64{1000, 1, 1}, [6]int64{9999, 12, 31, 24, 59, 60}
	for i, column := range c.parts {
		count, ok := parseCount(strings.TrimSpace(cells[column]))
		if !ok || count.Nanos != 0 || count.Whole < least[i] || count.Whole > most[i] {
			return Time{}, errNotTime
		}
		n[i] = int(count.Whole)
	}
	day := time.Date(n[0], time.Month(n[1]), n[2], 0, 0, 0, 0, time.UTC)
	if day.Day() != n[2] {
		return Time{}, errNotTime
	}
	return dated(day.Add(time.Duration(n[3]*3600+n[4]*60+n[5]) * time.Second)), nil
}

func (c *timeColumns) text(cells []string) (text string) {
	for i, column := range c.indices {
		if i > 0 {
			text += " "
		}
		text += strings.TrimSpace(cells[column])
	}
	return text
}
