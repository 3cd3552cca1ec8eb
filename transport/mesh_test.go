package transport_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"

	"kindred/engine"
	"kindred/internal/netctl/fleet/fleettest"
	"kindred/learn"
	peerv1 "kindred/proto/kindred/peer/v1"
	"kindred/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func frameOf(round uint64, phi ...float64) *engine.Frame {
	return &engine.Frame{Round: round, Parts: []engine.Part{{Message: &learn.Message{Phi: phi}}}}
}

// An end is a mesh that is served on loopback.
type end struct {
	*transport.Mesh
	addr   string
	other  string // its one neighbour
	inbox  chan transport.Delivery
	server *grpc.Server
}

func newEnd(t *testing.T, name string, interval time.Duration) *end {
	t.Helper()
	e := &end{other: map[string]string{"a": "b", "b": "a"}[name], inbox: make(chan transport.Delivery, 1)}
	e.Mesh = transport.NewMesh(transport.Config{Self: engine.Peer{Name: name, Interval: interval}, Inbox: e.inbox})
	t.Cleanup(e.Close)
	e.server, e.addr = serve(t, "127.0.0.1:0", e.Mesh)
	return e
}

func serve(t *testing.T, addr string, service peerv1.PeerServiceServer) (*grpc.Server, string) {
	t.Helper()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	server := transport.NewServer(nil)
	peerv1.RegisterPeerServiceServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return server, listener.Addr().String()
}

// pair returns two ends that are each other's neighbours. The first dials.
func pair(t *testing.T, interval time.Duration) (a, b *end) {
	t.Helper()
	a, b = newEnd(t, "a", interval), newEnd(t, "b", interval)
	a.SetNeighbours(map[string]string{"b": b.addr})
	b.SetNeighbours(map[string]string{"a": a.addr})
	return a, b
}

func (e *end) next(t *testing.T) *engine.Frame {
	t.Helper()
	select {
	case d := <-e.From(e.other):
		return &d.Frame
	case <-time.After(time.Minute):
		t.Fatal("no frame came")
		return nil
	}
}

func TestLockstepLosesNoFrameAsNeighboursComeAndGo(t *testing.T) {
	a, b := pair(t, 0)
	for round := uint64(1); round <= 40; round += 2 {
		a.SetNeighbours(map[string]string{"b": b.addr})
		b.SetNeighbours(map[string]string{"a": a.addr})
		leaver, stayer, to, from := a, b, "b", "a"
		if round%4 == 1 {
			leaver, stayer, to, from = b, a, "a", "b"
		}
		// The leaver has what it needs, and drops the other with two frames unsent.
		stayer.Send(from, &engine.Frame{Round: round})
		for leaver.next(t).Round != round {
			continue // a repeat
		}
		leaver.Send(to, &engine.Frame{Round: round})
		leaver.Send(to, &engine.Frame{Round: round + 1})
		leaver.SetNeighbours(nil)
		for _, want := range []uint64{round, round + 1} {
			for got := stayer.next(t).Round; got != want; got = stayer.next(t).Round {
				if got > want {
					t.Fatalf("round %d came in place of %d", got, want)
				}
			}
		}
		stayer.SetNeighbours(nil)
	}
}

func TestFrozenNeighbourCostsOneFrame(t *testing.T) {
	a, b := pair(t, transport.MinInterval)
	var round uint64
	send := func() {
		round++
		phi := make([]float64, 4096)
		phi[0] = float64(round)
		a.Send("b", frameOf(round, phi...))
	}
	// Nothing reads b's inbox, so its window fills and a's sender blocks.
	fleettest.Eventually(t, func() error {
		before := a.Totals().Dropped
		for range 20 {
			send()
		}
		if a.Totals().Dropped-before < 20 {
			return errors.New("the stream still takes frames")
		}
		return nil
	})
	for range 1000 {
		send()
	}
	if sent := a.Totals().Bytes; sent > 1<<20 {
		t.Errorf("%d bytes are queued for a neighbour that does not read", sent)
	}
	for b.next(t).Round != round {
		continue // the newest frame follows the few that were on their way
	}
}

func TestFloodingNeighbourIsReadAtItsDeclaredRate(t *testing.T) {
	b := newEnd(t, "b", time.Second)
	b.SetNeighbours(map[string]string{"a": "127.0.0.1:0"})
	conn, err := transport.Dial(b.addr, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	stream, err := peerv1.NewPeerServiceClient(conn).Exchange(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	hourly := &peerv1.Hello{Name: "a", To: "b", IntervalMs: uint32(time.Hour.Milliseconds())}
	if err := stream.Send(&peerv1.Frame{Hello: hourly}); err != nil {
		t.Fatal(err)
	}
	var sent atomic.Int64
	go func() {
		for sent.Load() < 5000 && stream.Send(&peerv1.Frame{Round: 1}) == nil {
			sent.Add(1)
		}
	}()
	b.next(t)
	read, quiet := 1, 0
	fleettest.Eventually(t, func() error {
		for quiet++; len(b.inbox) > 0; quiet = 0 {
			<-b.inbox
			read++
		}
		if read <= 100 && (sent.Load() < 5000 || quiet < 5 || read < 50) {
			return errors.New("the flood is still arriving")
		}
		return nil
	})
	if read > 100 {
		t.Errorf("read %d frames of a neighbour that declared one an hour", read)
	}
}

func TestStreamReopensWithTheLatestFrame(t *testing.T) {
	a, b := pair(t, time.Second)
	a.Send("b", frameOf(1, 1))
	b.next(t)
	b.server.Stop()
	fleettest.Eventually(t, func() error {
		if a.Trouble("b") == nil {
			return errors.New("the stream still looks open")
		}
		return nil
	})
	a.Send("b", frameOf(2, 1))
	serve(t, b.addr, b.Mesh)
	if got := b.next(t); got.Round != 2 || got.Parts[0].Message == nil {
		t.Errorf("the new stream began with %v, not the whole of round 2", got)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for want, b := range map[string]*end{
		`belongs to "c", not "b"`: newEnd(t, "c", time.Second),
		"lockstep":                newEnd(t, "b", 0),
	} {
		a := newEnd(t, "a", time.Second)
		a.SetNeighbours(map[string]string{"b": b.addr})
		fleettest.Eventually(t, func() error {
			if err := a.Trouble("b"); !strings.Contains(fmt.Sprint(err), want) {
				return fmt.Errorf("the trouble is %q, with no %q", fmt.Sprint(err), want)
			}
			return nil
		})
	}
}
