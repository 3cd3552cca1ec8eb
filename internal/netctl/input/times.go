package input

import (
	"fmt"
	"time"
	_ "time/tzdata" // a container may have no zones

	"kindred/internal/table"
	"kindred/learn"
)

// ClockOf returns how a table tells the time, given one of its rows.
func ClockOf(r *table.Reader, row *table.Row) Clock {
	switch {
	case !r.HasTime():
		return Untimed
	case row.Time.Date:
		return Dated
	}
	return Numbered
}

// zoneOf returns the zone that --zone gives a file, or nil.
func zoneOf(path string, options table.Options) (*time.Location, error) {
	name := options.Zone.For(path)
	if name == "" {
		return nil, nil
	}
	for _, layout := range []string{"Z07:00", "-0700", "-07"} {
		if t, err := time.ParseInLocation(layout, name, time.UTC); err == nil {
			return t.Location(), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("--zone %s is not known: give a name such as Europe/Paris, UTC or Local, or an offset such as -05:00", table.Quote(name))
	}
	return zone, nil
}

// A localClock turns the dates of one sensor's rows into instants.
type localClock struct {
	last learn.Time
	step time.Duration // between the last two rows; negative if the newest comes first
}

// instant returns the time of the next row. A time in the hour that repeats has
// two, of which it takes the one that continues the rows before. With no zone, dates
// are taken as they read.
func (c *localClock) instant(row *table.Row, zone *time.Location) learn.Time {
	wall := time.Unix(row.Time.Whole, int64(row.Time.Nanos))
	if !row.Local || zone == nil {
		return learn.TimeOf(wall)
	}
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	// No zone is a day from UTC, or changes twice in two days.
	before, after := offset(wall.Add(-24*time.Hour)), offset(wall.Add(24*time.Hour))
	t := learn.TimeOf(wall.Add(-before))
	if other := wall.Add(-after); before != after && offset(other) == after {
		expected := c.last.Add(c.step)
		if offset(t.UTC()) != before || learn.TimeOf(other).Sub(expected).Abs() < t.Sub(expected).Abs() {
			t = learn.TimeOf(other)
		}
	}
	if c.last != 0 {
		c.step = t.Sub(c.last)
	}
	c.last = t
	return t
}

// A repeatedHour keeps rows in their true order where clocks go back and the zone
// is not known. It moves the hour's second pass into that hour's last millisecond,
// so that all other rows keep their times, and every export gives the same ones.
type repeatedHour struct {
	last, beforeLast learn.Time // as they read
	unordered        bool       // the rows have been out of order, and so show nothing
	hour             learn.Time // the start of the last hour that repeated, or 0
}

func (h *repeatedHour) place(t learn.Time) learn.Time {
	start := learn.TimeOf(t.UTC().Truncate(time.Hour))
	if t < h.last {
		// The first pass must have filled the hour, and the clock have gone back by
		// one, in the hours at which countries change theirs: from 23:00 to 04:00.
		gap := t.Add(time.Hour).Sub(h.last)
		fits := h.beforeLast >= start && gap > 0 && gap <= 2*h.last.Sub(h.beforeLast) && h.last < start.Add(time.Hour)
		if h.unordered = h.unordered || !fits || h.hour == start || (t.UTC().Hour()+1)%24 > 4; !h.unordered {
			h.hour = start
		}
	}
	if t != h.last {
		h.beforeLast, h.last = h.last, t
	}
	if start != h.hour || h.hour == 0 {
		return t
	}
	return start.Add(time.Hour - time.Millisecond + t.Sub(start)/(time.Hour/time.Millisecond))
}

// A track is the rows that a table has of one node or, if it is long, of one of
// that node's quantities.
type track struct{ node, quantity string }

func trackOf(row *table.Row) track { return track{row.Node, row.Quantity} }

// A Timer gives times to a table's rows as they come, where [Read] would sort them.
type Timer struct {
	zone   *time.Location
	tracks map[track]*trackTimer
}

type trackTimer struct {
	clock       localClock
	hour        repeatedHour
	stamp, last learn.Time
}

// NewTimer returns a timer for the rows of r.
func NewTimer(r *table.Reader, options table.Options) (*Timer, error) {
	zone, err := zoneOf(r.Name(), options)
	return &Timer{zone: zone, tracks: make(map[track]*trackTimer)}, err
}

// Time returns the time of the next row. Rows with no date are a second apart.
func (t *Timer) Time(row *table.Row) learn.Time {
	tt, begun := t.tracks[trackOf(row)]
	if !begun {
		tt = new(trackTimer)
		t.tracks[trackOf(row)] = tt
	}
	stamp := tt.stamp.Add(time.Second)
	if row.Time.Date {
		stamp = tt.clock.instant(row, t.zone)
	}
	if row.Local && t.zone == nil {
		stamp = tt.hour.place(stamp)
	}
	if tt.last++; !begun || stamp != tt.stamp {
		tt.stamp, tt.last = stamp, stamp
	}
	return tt.last
}
