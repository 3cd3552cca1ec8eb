package source

import (
	"cmp"
	"errors"
	"time"

	"kindred/intake"
	"kindred/internal/noded/trouble"
)

// A silence watches one column for a sensor that has died.
type silence struct {
	tracker *trouble.Tracker
	hold    time.Duration // the sensor's own, or 0
	heard   time.Time     // the last reading, or the start
	first   time.Time     // the first reading
	gap     intake.LongestGap
	silent  bool
}

func newSilence(problems *trouble.Registry, s Sensor, b binding, start time.Time) *silence {
	remedy := "check the sensor and its entry under sensors; if it reports this rarely, give it a longer hold"
	if s.Topic != "" {
		remedy += "; a broker's ACL also withholds a topic with no error"
	}
	if b.target { // a move looks like a dead reference, and only the user knows which it is
		step := "remove " + b.column + " from sensors"
		if len(s.names(nil)) == 0 { // it gives whatever the node reads
			step = "give its entry under sensors values without " + b.column
		}
		remedy = "if the box has left its reference, " + step + ", take it out of any monitor, and restart, which keeps the calibration; otherwise " + remedy
	}
	return &silence{hold: s.Hold, heard: start, tracker: problems.Add(trouble.Part{
		Code: "sensor-silent", Subject: b.column + " from " + s.String(), Remedy: remedy, Column: b.column,
	})}
}

// noteReading notes a reading. Those that were queued for the node come all at once, which
// says nothing of the sensor's pace.
func (s *silence) noteReading(at time.Time) {
	if s.first.IsZero() {
		s.first = at
	} else if at.Sub(s.first) >= repeatTime {
		s.gap.Add(at.Sub(s.heard))
	}
	s.heard = at
}

// check reports a silence once, when it has begun.
func (s *silence) check(now time.Time) {
	was := s.silent
	if s.silent = now.Sub(s.heard) > cmp.Or(s.hold, s.gap.Hold()); !s.silent {
		s.tracker.Set(nil)
	} else if !was {
		s.tracker.Set(errors.New("no reading since " + s.heard.Format(time.RFC3339)))
	}
}
