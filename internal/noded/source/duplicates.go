package source

import (
	"hash/fnv"
	"slices"
)

// recentMessages is how many messages back a copy is recognised: over two days of
// hourly references that a poller sends again and again.
const recentMessages = 64

// duplicates recognises the messages that one sensor has delivered before.
type duplicates struct {
	recent []digests // the newest last
	// retained is that of the last message that the broker sent from its store,
	// which later messages need not have replaced.
	retained uint64
}

// digests are those of a message's text and of its stamp.
type digests struct{ text, stamp uint64 }

func digest(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// seen records a message and reports whether it is a copy. A sensor may honestly
// send the same text twice, unless the text holds its time or comes from the broker's store.
func (c *duplicates) seen(m message, stamp string) bool {
	this, retained := digests{digest(m.text), digest(stamp)}, m.stored && m.from.Topic != ""
	seen := false
	for _, earlier := range c.recent {
		if earlier.text == this.text {
			seen = stamp != "" || retained
		} else if m.from.Late && !retained && earlier.stamp == this.stamp {
			seen = false // the reference has revised it since, and may now take that back
		}
	}
	if retained {
		seen, c.retained = seen || this.text == c.retained, this.text
	}
	if !seen {
		c.recent = appendRecent(c.recent, this, recentMessages)
	}
	return seen
}

// appendRecent appends to a list that keeps only its newest items.
func appendRecent[T any](list []T, item T, limit int) []T {
	return append(list[max(0, len(list)+1-limit):], item)
}

// recentDeliveries is more than a broker has unacknowledged at once. Mosquitto may
// send its whole queue of 1,000.
const recentDeliveries = 2048

// A delivery identifies one sensor's message, which the broker will send again if
// it misses the acknowledgement.
type delivery struct {
	Digest uint64
	Packet uint16
}

// redelivered records a message, and reports whether the pipeline has had it. Of those
// before a restart it knows only the last. A broker resends in the first order, though,
// so when that one comes the others are in the inbox, and are taken out.
func (p *pipeline) redelivered(m message) bool {
	if m.packet == 0 {
		return false
	}
	this := delivery{digest(m.text) ^ digest(m.from.key), m.packet}
	if m.resent && slices.Contains(p.deliveries, this) {
		return true
	}
	p.deliveries = appendRecent(p.deliveries, this, recentDeliveries)
	if !m.resent || this != p.marked {
		return false
	}
	p.inbox = slices.DeleteFunc(p.inbox, func(d decoded) bool { return d.resent })
	return true
}
