package engine

import (
	"fmt"
	"hash/fnv"
	"time"

	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/monitor"
)

// protocol counts the changes to frames. It is part of every fingerprint, so nodes
// that could not understand each other do not try.
const protocol = 3

func fingerprint(subject string) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, protocol, " ", subject) // a hash's Write cannot fail
	return h.Sum64()
}

// A Member is a node of the fleet, and the fingerprints of what it runs.
type Member struct {
	overlay.Member
	Fingerprints []uint64
}

// A Peer is the sender of a frame.
type Peer struct {
	Name     string
	Boot     uint64        // differs at each start
	Interval time.Duration // between its rounds; 0 in lockstep
}

// A Frame is what one node tells one neighbour in one round.
type Frame struct {
	Round uint64     // counts the sender's frames, from 1
	Clock learn.Time // the sender's time of day
	Parts []Part     // one for each model and column for which the two are neighbours
}

// A Part is what a frame says about one model, or one monitored column.
type Part struct {
	Fingerprint uint64
	Note        overlay.Note
	Message     *learn.Message
	// FirstSample is how many samples the sender had for the receiver before these.
	// A gap counts those that were dropped on the way.
	FirstSample uint64
	// Wanted is how many exchanges the sender wanted at its last, that one included.
	Wanted uint32
	// Monitor is set, in place of those three, if the part is about a monitored column.
	Monitor *monitor.Message
}

// Traffic counts a node's rounds, and the frames that it has had.
type Traffic struct {
	Rounds   uint64
	Received uint64
	// Refused counts the frames that were malformed, repeated or out of order.
	Refused uint64
	// SamplesDropped counts shared samples that did not reach, or fit in, a round.
	SamplesDropped uint64
}
