package table

import (
	"slices"
	"strings"
	"time"
)

const (
	// A count is plainly a date if it lies in the years 2000 to 2049.
	plainlyFrom, plainlyUntil = 946684800, 2524608000
	// Spreadsheets count days from 1899-12-30, and save that count if a cell has lost its format.
	serialOf1970, secondsPerDay = 25569, 86400
	// sampledRows are enough to show what a column's cells mean.
	sampledRows = 200
)

// NumberAsDate returns the date that a number would be in a table's time column, such as
// 20240131 or a Unix time, and whether it would be one.
func NumberAsDate(text string) (time.Time, bool) {
	c := timeColumns{indices: []int{0}, ahead: slices.Values([][]string{})}
	t, _, err := c.read([]string{text})
	return t.since1970(1), err == nil && t.Date && !c.serial
}

// fromNumber makes a date of a number, if the table's first is plainly one.
func (c *timeColumns) fromNumber(t Time, text string) (Time, error) {
	if !c.started {
		c.findNumberForm(t, text)
	}
	switch {
	case c.digits != "":
		date, err := time.Parse(c.digits, text)
		if err != nil {
			return t, errNotTime
		}
		return dated(date), nil
	case c.serial:
		step := time.Millisecond
		if decimals(text) < 8 { // of a day, which do not resolve a millisecond
			step = time.Second
		}
		return dated(time.Unix((t.Whole-serialOf1970)*secondsPerDay, 0).Add((time.Duration(t.Nanos) * secondsPerDay).Round(step))), nil
	case c.perSecond > 0:
		c.zoned = true
		return dated(t.since1970(c.perSecond)), nil
	}
	return t, nil
}

// findNumberForm works out what the numbers in a time column count.
func (c *timeColumns) findNumberForm(first Time, text string) {
	const allDigits = "200601021504"
	// A count can look like 2024013113 by chance, but not for many rows.
	isNoDate := func(other string) bool {
		_, err := time.Parse(allDigits[:len(text)], other)
		return err != nil && startsNumber(other)
	}
	// Hours and minutes make long fractions of a day, unlike a count of rows or seconds.
	isLong := func(number string) bool { return decimals(number) >= 4 }
	isPlain := func(seconds float64) bool { return plainlyFrom <= seconds && seconds < plainlyUntil }
	switch {
	case slices.Contains([]int{8, 10, 12}, len(text)) && (text[:2] == "19" || text[:2] == "20") && !c.anyEarly(text, isNoDate):
		c.digits = allDigits[:len(text)]
	case isPlain(float64(first.Whole-serialOf1970) * secondsPerDay):
		c.serial = c.namesDate || c.anyEarly(text, isLong)
	case isPlain(float64(first.Whole / first.perSecond())):
		c.perSecond = first.perSecond()
	}
}

// anyEarly reports whether the first time passes a test, or one of those that soon follow.
func (c *timeColumns) anyEarly(first string, passes func(text string) bool) bool {
	rows := 0
	for cells := range c.ahead {
		if rows++; rows > sampledRows {
			break
		} else if passes(c.text(cells)) {
			return true
		}
	}
	return passes(first)
}

func decimals(number string) int {
	if at := strings.IndexAny(number, ".,"); at >= 0 {
		return len(number) - at - 1
	}
	return 0
}
