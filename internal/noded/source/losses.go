package source

import (
	"math"
	"time"
)

// topicRate is what has come on one topic. A broker keeps no count of the messages that
// it had no session for, or that were published at QoS 0, so they are estimated from this.
type topicRate struct {
	first, last time.Time
	count       int
	unqueued    bool // it is published at QoS 0
}

func (t *topicRate) add(now time.Time, qos byte) {
	if t.last, t.unqueued = now, qos == 0; t.count == 0 {
		t.first = now
	}
	t.count++
}

// expected returns how many messages would have come between two times. The rate is
// over all the time that the topic was watched, so that a burst does not count.
func (t *topicRate) expected(from, to time.Time) int {
	if !t.last.After(t.first) {
		return 0
	}
	return int(math.Round(float64(t.count-1) * to.Sub(from).Seconds() / max(t.last.Sub(t.first), from.Sub(t.first)).Seconds()))
}

// provenRun is how many packet ids in a row show that a broker counts with them.
const provenRun = 16

// packetIDs counts the messages that a broker drops when its queue is full. MQTT has no
// notice of that, but Mosquitto numbers each message before it queues it, and so leaves a
// gap. Other brokers may choose their ids freely (MQTT 3.1.1, section 2.3.1).
type packetIDs struct {
	last      uint16 // or 0 at the start of a connection
	run       int
	irregular bool // the ids say nothing
}

// skipped takes in the id of a message, and returns how many were left out before it.
func (p *packetIDs) skipped(id uint16, resent bool) int {
	last := p.last
	p.last = id
	gap := (int(id) - int(last) - 1 + math.MaxUint16) % math.MaxUint16 // there is no id 0
	switch {
	case last == 0 || resent || p.irregular:
	case gap == 0:
		p.run++
	case p.run < provenRun || id == 1:
		p.irregular = true
	default:
		return gap
	}
	return 0
}
