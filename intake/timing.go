package intake

import (
	"fmt"
	"time"
)

// Timing says how readings of different times make up a row. The zero Timing
// suits tables whose rows are whole.
type Timing struct {
	// Window is how long a row waits for its other columns; zero means
	// [DefaultWindow]. It shrinks to half the time between a column's readings.
	Window time.Duration
	// Sensors describes, by column, those that come in messages of their own.
	Sensors map[string]Sensor
	// Period is what a label stands for. What it leaves open is found out.
	Period Period
}

// A Sensor says how one column's readings are joined to the others'.
type Sensor struct {
	// Hold is how long a feature's reading stands in for a newer one, and how long
	// after its last reading a target is overdue. Zero means a few of its usual gaps.
	Hold time.Duration
	// Match, if it is not zero, says that the column is a target which comes late,
	// and labels the nearest row within this time.
	Match time.Duration
}

// DefaultWindow covers one device's burst of messages.
const DefaultWindow = 500 * time.Millisecond

// A Period is the stretch of time that a label is the mean of.
type Period struct {
	Length time.Duration `json:"length"`
	Stamp  Stamp         `json:"stamp"`
}

// A period can be from a millisecond to a year.
const minPeriod, maxPeriod = time.Millisecond, 366 * 24 * time.Hour

func validPeriod(length time.Duration) bool { return minPeriod <= length && length <= maxPeriod }

// Check refuses a period that no labels could have been found to have.
func (p Period) Check() error {
	if p.Stamp > End || p.Stamp != Instant && !validPeriod(p.Length) {
		return fmt.Errorf("labels cannot be means over %v", p.Length)
	}
	return nil
}

// Period returns what labels are taken for until there is evidence.
func (s *Spec) Period() Period {
	if s.period.Length == 0 {
		return Period{}
	}
	return Period{s.period.Length, max(s.period.Stamp, Start)}
}

// A Stamp says where in its period a label's time lies.
type Stamp uint8

// The stamps. A period includes its start, and not its end.
const (
	Instant Stamp = iota // the label is no mean; in a [Timing], it is yet to be found out
	Start
	End
)

// String returns the stamp as --stamp spells it.
func (s Stamp) String() string { return [...]string{"instant", "start", "end"}[s] }
