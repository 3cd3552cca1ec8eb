package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Time orders rows. Equal instants are equal values, however they are spelled.
type Time struct {
	// Whole and Nanos are seconds since 1970 for a date, which is taken as UTC
	// if it has no zone. Otherwise they are the number in the cell.
	Whole int64
	Nanos int32
	// Date tells the two apart. Times that differ in it cannot be compared.
	Date bool
}

// Compare returns -1, 0 or +1 as t is before, at or after u.
func (t Time) Compare(u Time) int {
	return cmp.Or(cmp.Compare(t.Whole, u.Whole), cmp.Compare(t.Nanos, u.Nanos))
}

func dated(t time.Time) Time { return Time{Whole: t.Unix(), Nanos: int32(t.Nanosecond()), Date: true} }

// since1970 takes t for a count of which perSecond make a second.
func (t Time) since1970(perSecond int64) time.Time {
	return time.Unix(t.Whole/perSecond, t.Whole%perSecond*(1e9/perSecond)+int64(t.Nanos)/perSecond)
}

// perSecond returns the unit of a count since 1970: seconds, or the first of their
// thousandths that brings it below the year 5138.
func (t Time) perSecond() int64 {
	unit := int64(1)
	for t.Whole/unit >= 1e11 {
		unit *= 1000
	}
	return unit
}

// The values of --date-order.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

var (
	// plainDates mean the same to everybody.
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2/Jan/2006",
		"Jan 2 2006", "Jan 2, 2006", "January 2 2006", "January 2, 2006", "Mon, 2 Jan 2006", "2006年1月2日", "2006-01",
	}
	// orderedDates depend on the order. Those with a two-digit year first, or
	// with dots and the month first, are rare enough to need the flag.
	orderedDates = map[string][]string{
		dayFirst:   {"2/1/2006", "2-1-2006", "2.1.2006", "2/1/06", "2.1.06"},
		monthFirst: {"1/2/2006", "1-2-2006", "1/2/06"},
	}
	flaggedDates = map[string][]string{
		dayFirst:   {"2-1-06"},
		monthFirst: {"1-2-06", "1.2.2006", "1.2.06"},
		yearFirst:  {"06-1-2", "06/1/2", "06.1.2"},
	}
	// A time of day is one of clocks, with any fraction of a second, and one of zones.
	clocks = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM", "15.04.05", "15", "150405", "1504"}
	zones  = []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 MST"}
	// midnight is what package time makes of 00:00 with no date.
	midnight = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
)

const (
	// zoneLetters matches CEST, EST and the like. They give no offset: CST is both China's and Chicago's.
	zoneLetters = `[A-Z]{1,4}T|MES?Z|MSK`
	zoneRemedy  = "--zone, as in --zone Europe/Paris or --zone -05:00"
)

// lettered matches a time of day that ends in such letters.
var lettered = regexp.MustCompile(`^([\d:.]+(?: ?[AP]M)?) (` + zoneLetters + `)$`)

var (
	errNotTime   = errors.New("is not a time")
	errOpenOrder = errors.New("could have the day or the month first: add --date-order dmy or --date-order mdy")
)

// A timeParser reads times, and learns the order of day and month as it goes.
type timeParser struct {
	order   string
	flagged bool // the user gave the order
	// findOrder, if not nil, is asked when a date such as 01/02/2024 needs the order.
	// It returns "" if it cannot tell.
	findOrder func() string

	zoneGiven bool // the user gave the zone, so letters for one can be passed over
	zoned     bool // the last time named its zone

	// Rows mostly share their date, and the layout of their time of day.
	date    string
	day     int64 // its start
	dateErr error
	layout  string
}

// ParseInstant reads a sensor's timestamp: a date and time, in zone unless it
// names its own, or seconds, milliseconds, microseconds or nanoseconds since 1970.
func ParseInstant(text string, zone *time.Location) (time.Time, error) {
	var p timeParser
	t, err := p.parse(strings.TrimSpace(text))
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("%s is not a time such as 2024-01-31T13:30:00Z or 1706707800", Quote(text))
	case !t.Date || p.zoned:
		return t.since1970(t.perSecond()), nil
	}
	wall := t.since1970(1).UTC()
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone), nil
}

// parse reads a time that is in one cell.
func (p *timeParser) parse(text string) (Time, error) {
	const compact = "20060102150405"
	if len(text) == len(compact) && (text[:2] == "19" || text[:2] == "20") && !strings.ContainsAny(text, ":-/.,") {
		if t, err := time.Parse(compact, text); err == nil {
			return dated(t), nil
		}
	}
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		before := strings.LastIndexFunc(text[:colon], func(c rune) bool { return c < '0' || c > '9' })
		if before < 0 {
			return Time{}, fmt.Errorf("%s has no date: name the date's column too, as in --time-column date,time, or keep the rows' order with --time-column none", Quote(text))
		}
		if text[before] == '+' || text[before] == '-' {
			return Time{}, errNotTime // this may be a zone, and not a time of day
		}
		return p.parsePair(strings.TrimSuffix(strings.TrimSpace(text[:before]), ","), text[before+1:])
	}
	if t, ok := parseCount(text); ok {
		return t, nil
	}
	t, err := p.parsePair(text, "")
	if i := strings.LastIndexAny(text, " T_"); i > 0 && errors.Is(err, errNotTime) {
		return p.parsePair(text[:i], text[i+1:])
	}
	return t, err
}

// parseCount reads a time that is just a number.
func parseCount(text string) (Time, bool) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Time{Whole: whole}, true
	}
	v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	whole := math.Floor(v)
	nanos := math.Round((v - whole) * 1e9)
	if whole >= plainlyFrom {
		nanos = 1e3 * math.Round(nanos/1e3) // the digits below are the float's own
	}
	return Time{Whole: int64(whole), Nanos: int32(nanos)}, err == nil && math.Abs(v) < math.MaxInt64 && !strings.Contains(text, "_")
}

// parsePair reads a date and a time of day, which may be empty.
func (p *timeParser) parsePair(date, clock string) (Time, error) {
	if date != p.date || date == "" {
		day, err := p.parseDate(date)
		p.date, p.day, p.dateErr = date, day.Unix(), err
	}
	if p.dateErr != nil {
		return Time{}, p.dateErr
	}
	switch clock {
	case "":
		return Time{Whole: p.day, Date: true}, nil
	case "24", "24:00", "24:00:00": // how hourly records often end a day
		return Time{Whole: p.day + secondsPerDay, Date: true}, nil
	}
	clock = strings.ReplaceAll(strings.ToUpper(clock), "\u202f", " ")
	t, err := time.Parse(p.layout, clock)
	if err != nil {
		switch m := lettered.FindStringSubmatch(clock); {
		case m == nil || m[2] == "GMT":
			t, err = p.parseNewClock(clock)
		case p.zoneGiven:
			return p.parsePair(date, m[1])
		default:
			return Time{}, fmt.Errorf("the letters %s do not say for sure which zone is meant: add %s", m[2], zoneRemedy)
		}
	}
	p.zoned = strings.ContainsAny(p.layout, "ZT")
	return Time{Whole: p.day + t.Unix() - midnight, Nanos: int32(t.Nanosecond()), Date: true}, err
}

// parseNewClock finds the layout of a time of day.
func (p *timeParser) parseNewClock(text string) (time.Time, error) {
	for _, clock := range clocks {
		for _, zone := range zones {
			if t, err := time.Parse(clock+zone, text); err == nil {
				p.layout = clock + zone
				return t, nil
			}
		}
	}
	return time.Time{}, errNotTime
}

func (p *timeParser) parseDate(text string) (time.Time, error) {
	if day, ok := firstFit(plainDates, text); ok {
		return day, nil
	}
	if day, ok := firstFit(flaggedDates[p.order], text); ok && p.flagged {
		return day, nil
	}
	dmy, isDMY := firstFit(orderedDates[dayFirst], text)
	mdy, isMDY := firstFit(orderedDates[monthFirst], text)
	switch {
	case !isDMY && !isMDY:
		return time.Time{}, errNotTime
	case p.order != "":
	case !isMDY:
		p.order = dayFirst
	case !isDMY:
		p.order = monthFirst
	case dmy.Equal(mdy):
		return dmy, nil
	case p.findOrder != nil:
		p.order = p.findOrder()
	}
	switch {
	case p.order == "":
		return time.Time{}, fmt.Errorf("%s %w", Quote(text), errOpenOrder)
	case p.order == dayFirst && isDMY:
		return dmy, nil
	case p.order == monthFirst && isMDY:
		return mdy, nil
	}
	return time.Time{}, fmt.Errorf("%s does not fit the order %s of the other dates: correct it, or set the order with --date-order", Quote(text), p.order)
}

func firstFit(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
