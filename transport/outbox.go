package transport

import (
	"sync"

	"kindred/engine"
	peerv1 "kindred/proto/kindred/peer/v1"
)

// An outbox holds the newest frames for one neighbour, and never more. A live
// node keeps one, since the latest estimate replaces the last. In lockstep none
// may be lost, and a node is at most one round ahead of a neighbour: it keeps two.
type outbox struct {
	mu     sync.Mutex
	frames []*peerv1.Frame // frame n is at n modulo the length
	count  uint64          // frames ever put
	reader *reader         // of the latest stream
	lent   int             // frames that have been taken and not given back
}

// A reader is one stream's place in an outbox.
type reader struct {
	next  uint64
	ready chan struct{} // signals that take may have a frame
}

func (r *reader) wake() {
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// put adds a frame, and reports whether it displaced one that the last stream
// did not take.
func (o *outbox) put(frame *engine.Frame) (dropped bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	place := o.at(o.count)
	if o.lent > 0 {
		*place = nil
	}
	*place = Encode(frame, *place)
	if o.count++; o.reader == nil {
		return false
	}
	o.reader.wake()
	return o.reader.next < o.oldest()
}

// newReader starts a stream at the oldest frame held, since the stream before
// may have lost it. The receiver tells repeats by their rounds.
func (o *outbox) newReader() *reader {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reader = &reader{next: o.oldest(), ready: make(chan struct{}, 1)}
	return o.reader
}

// take returns the next frame for r, or nil if it has had them all. The frame is valid
// until a matching call of giveBack.
func (o *outbox) take(r *reader) *peerv1.Frame {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.next == o.count {
		return nil
	}
	r.next, o.lent = max(r.next, o.oldest())+1, o.lent+1
	return *o.at(r.next - 1)
}

func (o *outbox) giveBack() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lent--
}

func (o *outbox) at(n uint64) **peerv1.Frame { return &o.frames[n%uint64(len(o.frames))] }

func (o *outbox) oldest() uint64 { return o.count - min(o.count, uint64(len(o.frames))) }
