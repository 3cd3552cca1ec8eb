package source

import (
	"math/bits"
	"time"

	"kindred/intake"
)

const (
	// repeatTime is how soon after a measurement the same values are a repeat of it.
	// Radios and bridges repeat within this, and an honest sensor at 1 Hz does not.
	repeatTime = 800 * time.Millisecond
	// cacheTime is how long values that are only sent along with another are not
	// taken for a new measurement. After it they show that the sensor is steady.
	cacheTime = 5 * time.Minute
	// maxConfidence lets a bridge that has missed some updates send a few whole states.
	maxConfidence = 3
)

// A role is what one message is to its sensor's measurements.
type role int

const (
	newMeasurement role = iota // it begins a measurement
	update                     // it replaces the values of the last
	repeat                     // it adds nothing to the last
	cachedOnly                 // it is sent for another attribute, and the values come from a cache
)

// An observation is what a burst looks at in one message.
type observation struct {
	values  []float64     // those of the sensor's bindings
	gap     time.Duration // since the sensor's last message
	same    bool          // its text is that message's
	stamped bool
	others  bool // it has fields besides
	// othersChanged says that another sensor's values have changed since that message.
	othersChanged bool
}

// A burst finds the messages that are one measurement. Those are repeats, and the
// updates of a bridge such as Zigbee2MQTT, which sends all that it has cached each
// time that one value comes, so that only the last message has them all right.
type burst struct {
	window time.Duration
	// confidence is above zero if the sensor has been seen to send such updates. It falls
	// with each message in which every value is new.
	confidence int

	last     []float64
	age      time.Duration // of the last measurement that was taken
	isolated bool          // that one came after a pause, and not in a stream
	due      uint64        // by bit, the values that it has not yet changed
	first    bool          // it was the sensor's first, so that is not known
}

func (b *burst) cached() bool { return b.confidence > 0 }

// add takes in a message, and also reports whether any value has changed.
func (b *burst) add(r observation) (p role, anyChanged bool) {
	all, changed, alike := b.compare(r.values)
	first := b.last == nil
	unchanged, soon := alike && changed == 0, r.gap < b.window
	b.last = append(b.last[:0], r.values...)
	b.age = min(b.age+min(r.gap, cacheTime), cacheTime)

	// No value changes twice in one measurement. Of a sensor's first message it is not
	// known what was new, so the next must change just one of several.
	completes := alike && changed != 0 && changed&^b.due == 0 && soon && (b.cached() || b.isolated) &&
		(!b.first || r.others && changed != all && bits.OnesCount64(changed) == 1)
	fromCache := unchanged && b.cached() && !r.same && b.age < cacheTime
	switch {
	case completes:
		b.confidence, b.due, b.age = maxConfidence, b.due&^changed, 0
		return update, true
	case fromCache && soon:
		return cachedOnly, false
	case !fromCache && unchanged && b.age < repeatTime && !r.othersChanged && (b.isolated || !r.stamped):
		return repeat, false
	}
	b.first, b.isolated, b.due = first, first || !soon, all&^changed
	if first {
		b.due = all
	} else if r.same {
		b.due = 0
	}
	if fromCache {
		return cachedOnly, false
	}
	if b.age = 0; b.cached() && changed == all && bits.OnesCount64(all) > 1 {
		b.confidence--
	}
	return newMeasurement, !unchanged
}

// compare returns, by bit, the values that are there and those that differ from the
// last message's. alike says that the same ones were there in that.
func (b *burst) compare(values []float64) (all, changed uint64, alike bool) {
	alike = len(values) == len(b.last)
	for i, v := range values {
		alike = alike && intake.Present(v) == intake.Present(b.last[i])
		if intake.Present(v) {
			all |= 1 << i
		}
		if alike && intake.Present(v) && v != b.last[i] {
			changed |= 1 << i
		}
	}
	if !alike {
		return all, all, false
	}
	return all, changed, true
}
