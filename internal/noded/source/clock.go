package source

import (
	"fmt"
	"time"

	"kindred/internal/table"
	"kindred/learn"
)

const (
	// stampJitter is how much the time from a stamp to its arrival varies with
	// nothing amiss: a second that the stamp may leave out, and a slow network.
	stampJitter = 1500 * time.Millisecond
	// looseSlack is how far off a stamp may be, and still stand for the present, if
	// the settings do not name it and other sensors are timed by their arrival.
	looseSlack = 30 * time.Second
	// steadyTime is how long stamps must keep pace with the node's clock to show
	// that they are no backlog, whose stamps run faster.
	steadyTime = 2 * time.Second
	// Time zones differ by whole quarters of an hour, from UTC-12 to UTC+14.
	zoneStep, zoneSpan = 15 * time.Minute, 26 * time.Hour
	// maxDelay is the longest that a sensor can be steadily late. One that seems
	// later has a clock that was never set.
	maxDelay = 30 * 24 * time.Hour
)

// A stamp is the time that a record gives. The zero stamp is none.
type stamp struct {
	time.Time
	zoned bool // its zone is known, and not just assumed
}

func (s stamp) dated() bool { return learn.TimeOf(s.Time).Dated() }

var otherZone = time.FixedZone("", 60)

// readStamp reads a time that is in zone, unless it names its own.
func readStamp(text string, zone *time.Location) (stamp, error) {
	at, err := table.ParseInstant(text, zone)
	if err != nil {
		return stamp{}, err
	}
	elsewhere, _ := table.ParseInstant(text, otherZone)
	return stamp{at, at.Equal(elsewhere)}, nil
}

// An age says what a stamp tells of a reading.
type age int

const (
	present age = iota // it was made just now, whatever the stamp says
	delayed            // it is the latest of a sensor that always reports late
	past
)

// A clock works out when a sensor's readings were made. It believes their stamps,
// except for an error that lasts: a wrong zone, or a clock that is not set.
type clock struct {
	named  bool          // the settings name the stamp, so it is worth more
	jitter time.Duration // stampJitter, and the time between reads of a file
	slack  time.Duration // how far a present reading's stamp may be from its arrival

	skew  time.Duration // what must be added to the stamps
	known bool          // skew has been borne out
	fault error         // why the last stamp was of no use, if that is worth telling

	// run is the first of the latest stamps that have kept pace with their arrivals.
	run struct{ stamp, arrived time.Time }
}

// mayBePresent reports whether a stamp that seems old may well be of the present. It is
// so if the message comes alone, and not if it is the first of a backlog.
func (c *clock) mayBePresent(s stamp, arrived time.Time) bool {
	lag := arrived.Sub(s.Time)
	_, isZone := c.asZone(lag)
	return !c.known && !s.zoned && s.dated() && lag > c.slack && (lag-c.skew).Abs() > c.slack && (isZone || !c.named)
}

// read returns the time at which a reading was made. stored says that it was
// waiting in a broker or a file, and alone that no other stamps came with it.
func (c *clock) read(s stamp, arrived time.Time, stored, alone bool) (time.Time, age) {
	lag, maybe := arrived.Sub(s.Time), c.mayBePresent(s, arrived)
	zone, isZone := c.asZone(lag)
	steady := !stored && c.keepsPace(s.Time, arrived)
	c.fault = nil
	switch {
	case !s.dated():
		c.noteFault(c.known, "%s is no date: its clock is not set", s.UTC().Format(time.RFC3339))
		return arrived, present
	case lag.Abs() <= c.slack:
		c.skew, c.known = 0, true
		return s.Time, present
	case steady && c.named && !isZone && 0 < lag && lag < maxDelay:
		if c.skew, c.known = 0, true; lag > liveTime {
			c.noteFault(true, "its stamps are always %v old, and are believed", lag.Round(time.Second))
		}
		return s.Time, delayed
	case steady || (lag-c.skew).Abs() <= c.slack:
		if c.skew, c.known = zone, true; !isZone {
			c.skew = lag
			c.noteFault(false, "its clock is wrong: it says %s", s.Format(time.RFC3339))
		}
		return s.Add(c.skew), present
	case lag < 0 && lag < c.skew, maybe && alone && !stored:
		if !isZone {
			c.noteFault(c.known && lag < -zoneSpan, "its clock is wrong: it says %s", s.Format(time.RFC3339))
		} else if !c.known {
			c.skew = zone
		}
		return arrived, present
	case lag < c.skew: // the clock has been put forward
		c.skew = 0
	}
	c.known = c.known || !alone
	return s.Add(c.skew), past
}

// noteFault keeps a fault if the settings name the stamp, or else if always is set.
func (c *clock) noteFault(always bool, format string, args ...any) {
	if c.named || always {
		c.fault = fmt.Errorf(format, args...)
	}
}

// asZone returns the difference between two time zones that lag is, if it is one.
func (c *clock) asZone(lag time.Duration) (time.Duration, bool) {
	zone := lag.Round(zoneStep)
	return zone, zone != 0 && zone.Abs() <= zoneSpan && (lag-zone).Abs() <= c.slack
}

// keepsPace takes in a stamp, and reports whether the latest have all been as far
// from their arrivals.
func (c *clock) keepsPace(stamp, arrived time.Time) bool {
	elapsed, advanced := arrived.Sub(c.run.arrived), stamp.Sub(c.run.stamp)
	if c.run.arrived.IsZero() || (elapsed-advanced).Abs() > c.jitter {
		c.run.stamp, c.run.arrived = stamp, arrived
		return false
	}
	return elapsed >= steadyTime && advanced > 0
}
