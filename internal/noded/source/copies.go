package source

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/fnv"
	"slices"
	"time"
)

// recentCopies is how many messages back a copy is recognised: over two days of
// hourly references that a poller sends again and again.
const recentCopies = 64

// copies recognises the messages that one sensor has delivered before.
type copies struct {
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
func (c *copies) seen(m message, stamp string) bool {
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
		c.recent = appendRecent(c.recent, this, recentCopies)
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

// markKey names what the pipeline keeps in the node's store. It is saved in one piece
// with the readings, and so stays true after a crash.
const markKey = "sensors"

// A memory is what is kept of one sensor across restarts.
type memory struct {
	Sensor         uint64 // the digest of its key
	Last, Retained uint64
	Skew           time.Duration
	SkewKnown      bool
}

// remember encodes the last delivery and the sensors' memories.
func (p *pipeline) remember() []byte {
	last := p.marked
	if n := len(p.deliveries); n > 0 {
		last = p.deliveries[n-1]
	}
	mark, _ := binary.Append(nil, binary.BigEndian, last) // which fails only for a type of no fixed size
	for _, s := range p.sensors {
		if n := len(s.copies.recent); n > 0 {
			mark, _ = binary.Append(mark, binary.BigEndian, memory{digest(s.key), s.copies.recent[n-1].text, s.copies.retained, s.clock.skew, s.clock.known})
		}
	}
	return mark
}

// recall undoes remember, for the sensors that are still there.
func (p *pipeline) recall(mark []byte) {
	in := bytes.NewReader(mark)
	_ = binary.Read(in, binary.BigEndian, &p.marked) // a new node has no mark
	for m := (memory{}); binary.Read(in, binary.BigEndian, &m) == nil; {
		if i := slices.IndexFunc(p.sensors, func(s *sensor) bool { return digest(s.key) == m.Sensor }); i >= 0 {
			s := p.sensors[i]
			s.copies, s.clock.skew, s.clock.known = copies{[]digests{{text: m.Last}}, m.Retained}, m.Skew, m.SkewKnown
		}
	}
}

// load recalls what the node has kept. The first release kept each of a
// sensor's two digests as a mark of its own.
func (p *pipeline) load(ctx context.Context, node Node) error {
	mark, err := node.Mark(ctx, markKey)
	if mark != nil || err != nil {
		p.recall(mark)
		return err
	}
	for _, s := range p.sensors {
		for _, key := range []string{s.key + " (retained)", s.key} {
			if mark, err = node.Mark(ctx, key); err != nil {
				return err
			} else if len(mark) == 8 {
				s.copies.recent = append(s.copies.recent, digests{text: binary.BigEndian.Uint64(mark)})
			}
		}
	}
	return nil
}
