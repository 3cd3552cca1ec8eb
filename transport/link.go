package transport

import (
	"context"
	"errors"
	"sync"
	"time"

	peerv1 "kindred/proto/kindred/peer/v1"
)

// lingerTime is how long a former neighbour has to take its last frames.
const lingerTime = 10 * time.Second

var errNotOpen = errors.New("no stream has opened yet")

// A link is the wish to talk to one neighbour. It outlives the streams that
// carry it, of which it has at most one at a time.
type link struct {
	name, addr string
	outbox     outbox
	inbox      chan Delivery // its own in lockstep, and otherwise the mesh's

	ctx     context.Context // ends a while after wanted, or with the mesh
	cancel  context.CancelFunc
	wanted  context.Context // ends when the node no longer wants this neighbour
	dismiss context.CancelFunc

	mu     sync.Mutex
	stream context.Context // of the open stream; nil if there is none
	hangUp context.CancelFunc
	err    error // why there is none
}

func (m *Mesh) newLink(name, addr string) *link {
	l := &link{name: name, addr: addr, inbox: m.config.Inbox, outbox: outbox{frames: make([]*peerv1.Frame, 1)}, err: errNotOpen}
	if m.lockstep() {
		// A neighbour runs one round ahead at most, and a new stream may repeat two frames.
		l.inbox, l.outbox.frames = make(chan Delivery, 4), make([]*peerv1.Frame, 2)
	}
	l.ctx, l.cancel = context.WithCancel(m.ctx)
	l.wanted, l.dismiss = context.WithCancel(l.ctx)
	return l
}

// retire lets the open stream send what is waiting, and then ends the link.
func (l *link) retire() {
	l.dismiss()
	if l.trouble() != nil {
		l.cancel()
		return
	}
	time.AfterFunc(lingerTime, l.cancel)
}

// attach makes room for a new stream, and returns the context that governs it.
// A neighbour dials again only when its old stream is dead, so that one ends.
func (l *link) attach() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stream != nil {
		l.hangUp()
	}
	l.stream, l.hangUp = context.WithCancel(l.ctx)
	l.err = nil
	return l.stream
}

// detach records why a stream ended, unless another has taken its place.
func (l *link) detach(stream context.Context, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stream == stream {
		l.hangUp()
		l.stream, l.err = nil, err
	}
}

// fail records why dialling has left the link without a stream.
func (l *link) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = err
}

func (l *link) trouble() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
