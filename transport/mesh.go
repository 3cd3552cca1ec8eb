package transport

import (
	"context"
	"sync"
	"sync/atomic"

	"kindred/credentials"
	"kindred/engine"
	peerv1 "kindred/proto/kindred/peer/v1"
)

// A Delivery is a frame that has arrived. Nothing in the frame has been checked.
type Delivery struct {
	From  engine.Peer
	Frame engine.Frame
}

// A Config describes this end of every stream.
type Config struct {
	Self        engine.Peer
	Credentials *credentials.Credentials // nil on a loopback network
	// Inbox receives a live node's frames. While it is full, the streams wait.
	Inbox chan Delivery
}

// Totals count what a mesh has sent.
type Totals struct {
	Frames, Bytes uint64
	Dropped       uint64 // frames that newer ones replaced before they could go
}

// A Mesh keeps a stream to each neighbour: it dials those whose names sort after
// its own, and serves the others as a [peerv1.PeerServiceServer]. No method
// waits for the network, so a frozen neighbour delays nobody else.
type Mesh struct {
	peerv1.UnimplementedPeerServiceServer

	config Config
	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	frames, bytes, dropped atomic.Uint64

	mu      sync.Mutex
	links   map[string]*link
	changed chan struct{} // closed, and replaced, when links changes
}

// NewMesh returns a mesh with no neighbours.
func NewMesh(config Config) *Mesh {
	m := &Mesh{config: config, links: make(map[string]*link), changed: make(chan struct{})}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	return m
}

// SetNeighbours replaces the neighbours with those in addresses, a map from name
// to gRPC address. A departing neighbour still gets the frames meant for it.
func (m *Mesh) SetNeighbours(addresses map[string]string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, l := range m.links {
		if addr, ok := addresses[name]; !ok || addr != l.addr {
			l.retire()
			delete(m.links, name)
		}
	}
	for name, addr := range addresses {
		if m.links[name] != nil {
			continue
		}
		l := m.newLink(name, addr)
		m.links[name] = l
		if m.config.Self.Name < name {
			m.tasks.Go(func() { m.keepDialling(l) })
		}
	}
	close(m.changed)
	m.changed = make(chan struct{})
}

// Send copies a frame for a neighbour.
func (m *Mesh) Send(name string, frame *engine.Frame) {
	if l, _ := m.link(name); l != nil && l.outbox.put(frame) {
		m.dropped.Add(1)
	}
}

// From returns the channel on which a neighbour's frames come in lockstep, in order but
// for repeats. It is nil for a node that is no neighbour.
func (m *Mesh) From(name string) <-chan Delivery {
	if l, _ := m.link(name); l != nil {
		return l.inbox
	}
	return nil
}

// Trouble returns why the stream to a neighbour is down, or nil if it is up.
func (m *Mesh) Trouble(name string) error {
	if l, _ := m.link(name); l != nil {
		return l.trouble()
	}
	return errNotOpen
}

// Totals returns the counts so far.
func (m *Mesh) Totals() Totals {
	return Totals{Frames: m.frames.Load(), Bytes: m.bytes.Load(), Dropped: m.dropped.Load()}
}

// Close ends every stream. It must not overlap SetNeighbours.
func (m *Mesh) Close() {
	m.cancel()
	m.tasks.Wait()
}

// link returns a neighbour's link, or nil, and a channel that is closed when the
// answer may have changed.
func (m *Mesh) link(name string) (*link, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.links[name], m.changed
}

func (m *Mesh) lockstep() bool { return m.config.Self.Interval == 0 }
