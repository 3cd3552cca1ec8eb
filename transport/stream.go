package transport

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"kindred/engine"
	peerv1 "kindred/proto/kindred/peer/v1"
)

const (
	// MinInterval is the shortest time between a live node's rounds.
	MinInterval = 10 * time.Millisecond

	// A live neighbour is read at up to floodFactor times the rate that it
	// declared, after a burst that clears the backlog of a short outage. One that
	// sends faster fills its own flow-control window and costs this node nothing.
	floodFactor = 4
	floodBurst  = 64
)

var errHungUp = errors.New("the stream was closed")

// A stream is either end of an Exchange.
type stream interface {
	Context() context.Context
	Send(*peerv1.Frame) error
	Recv() (*peerv1.Frame, error)
}

// carry moves frames both ways until the stream or the link ends, and returns
// why. The caller must then end the stream, which releases a Send or a Recv that
// is still blocked. closeSend is nil at the serving end.
func (m *Mesh) carry(l *link, peer engine.Peer, s stream, closeSend func() error) (err error) {
	ctx := l.attach()
	defer func() { l.detach(ctx, err) }()

	ended := make(chan error, 2)
	go func() { ended <- m.receive(ctx, l, peer, s) }()
	go func() {
		if !m.send(ctx, l, s) {
			return // Recv has the reason
		}
		if closeSend == nil {
			ended <- errHungUp
			return
		}
		// Closing the connection now could lose the last frame. The other end
		// finishes the stream once it has read up to here.
		_ = closeSend()
	}()
	select {
	case err = <-ended:
		return err
	case <-ctx.Done():
		return errHungUp
	}
}

func (m *Mesh) receive(ctx context.Context, l *link, peer engine.Peer, s stream) error {
	limiter := rate.NewLimiter(floodFactor*rate.Every(max(peer.Interval, MinInterval)), floodBurst)
	// A wait for the limiter must also end with the stream, or a flooding
	// neighbour could hold up a shutdown.
	waiting, cancel := context.WithCancel(s.Context())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	var last *peerv1.Frame
	for {
		frame, err := s.Recv()
		if errors.Is(err, io.EOF) {
			return errHungUp
		} else if err != nil {
			return err
		}
		last = restore(frame, last)
		select {
		case l.inbox <- Delivery{From: peer, Frame: Decode(last)}:
		case <-ctx.Done():
			return errHungUp
		}
		if !m.lockstep() && limiter.Wait(waiting) != nil {
			return errHungUp
		}
	}
}

// send empties the outbox into the stream for as long as both last. It reports
// whether it stopped because the link was retired and all has been sent.
func (m *Mesh) send(ctx context.Context, l *link, s stream) bool {
	// Waiting on one channel is far cheaper than on three.
	reader := l.outbox.newReader()
	defer context.AfterFunc(ctx, reader.wake)()
	defer context.AfterFunc(l.wanted, reader.wake)()
	var last *peerv1.Frame
	for ; ctx.Err() == nil; <-reader.ready {
		finished := l.wanted.Err() != nil
		for frame := l.outbox.take(reader); frame != nil; frame = l.outbox.take(reader) {
			var err error
			if m.lockstep() {
				err = m.write(s, frame)
			} else if trimmed := trim(frame, last, m.config.Self.Interval); trimmed != nil {
				last, err = proto.CloneOf(frame), m.write(s, trimmed)
			}
			if l.outbox.giveBack(); err != nil {
				return false
			}
		}
		if finished {
			return true
		}
	}
	return false
}

// write returns once gRPC has encoded the frame.
func (m *Mesh) write(s stream, frame *peerv1.Frame) error {
	if err := s.Send(frame); err != nil {
		return err
	}
	m.frames.Add(1)
	m.bytes.Add(uint64(proto.MarshalOptions{UseCachedSize: true}.Size(frame)))
	return nil
}
