package monitor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kindred/learn"
)

// A Message is what one node tells one neighbour about one column in a round.
// Most carry no readings. Any may be lost, but they must not change places.
type Message struct {
	// Clock is the sender's time of day, and Interval the length of its rounds.
	Clock    learn.Time
	Interval time.Duration
	// Step is the step that the sender uses, and Spacing the one that its own
	// readings suggest. Each is zero while it is unknown.
	Step, Spacing time.Duration

	// The sender numbers the changes to its readings. This message holds those
	// after Since, up to Revision.
	Since, Revision uint64
	// Values[i] is the reading of the step that starts at (First+i)·Step, or NaN.
	// There are at most [Window].
	First  int64
	Values []float64
	// Doubted is empty, or marks the values that the sender holds to be wrong.
	Doubted []bool
	// Through is the last step for which the sender expects no more readings.
	Through int64

	// Resend asks for the receiver's changes after Have, because some were lost.
	Resend bool
	Have   uint64

	// Wanted says that the receiver is one of the sender's companions.
	Wanted bool
	// Speakers are those who should speak for the sender if it dies, the first
	// choice first. They come only with Values.
	Speakers []string
	// Speaking names the dead boards for which the sender speaks, and Spoken is the last
	// step for which it has done so.
	Speaking []string
	Spoken   int64
}

// MaxSilence returns how long the sender may go without a message. It is half the
// silence after which a node is taken for dead.
func (m *Message) MaxSilence() time.Duration { return min(m.Step, deadTime) / 2 }

const (
	// Window is how many steps of readings a node keeps, of its own and of each
	// neighbour's: six weeks of hourly ones.
	Window = 1024
	// maxNames bounds a list in a message.
	maxNames = 64
)

// Check reports whether a message is well formed.
func (m *Message) Check() error {
	const reach = int64(learn.Latest)
	switch {
	case len(m.Values) > Window || len(m.Doubted) != 0 && len(m.Doubted) != len(m.Values):
		return fmt.Errorf("it has %d readings and %d marks, and the limit is %d", len(m.Values), len(m.Doubted), Window)
	case len(m.Speakers) > maxNames || len(m.Speaking) > maxNames:
		return fmt.Errorf("it lists over %d nodes", maxNames)
	case min(m.Step, m.Spacing, m.Interval) < 0 || max(m.Step, m.Spacing) > maxStep || m.Step > 0 && m.Step < minGap:
		return fmt.Errorf("its step of %v, its spacing of %v or its interval of %v is impossible", m.Step, m.Spacing, m.Interval)
	case m.Clock < learn.Earliest || m.Clock > learn.Latest,
		len(m.Values) > 0 && (m.Step == 0 || m.First > reach/int64(m.Step) || m.First < -reach/int64(m.Step)):
		return errors.New("its times are impossible")
	case slices.ContainsFunc(m.Values, func(v float64) bool { return math.Abs(v) > maxValue }):
		return fmt.Errorf("it has a reading beyond ±%g", maxValue)
	}
	return nil
}
