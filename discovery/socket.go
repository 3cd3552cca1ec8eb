package discovery

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/memberlist"
	"golang.org/x/net/netutil"

	"kindred/learn"
)

const (
	// maxPacket is above the 1,400 bytes that memberlist sends.
	maxPacket = 2048
	// memberlist reads a whole message before it can tell a stranger's, so these
	// two bound the memory that strangers can take. Further connections wait in
	// the kernel. A member takes at most 600 bytes of a list.
	maxStreams     = 32
	maxStreamBytes = 1 << 20
	// dialTimeout allows three tries at a TCP handshake, at 0, 1 and 3 s.
	dialTimeout = 5 * time.Second
	// bindTries is how many free TCP ports are tried for one whose UDP twin is free.
	bindTries = 10
	// errorPause keeps a failing socket from spinning.
	errorPause = 100 * time.Millisecond
)

var errLoopback = errors.New("this node gossips on loopback only, and any other address needs credentials from `netctl init`")

// A socket is memberlist's transport. Unlike the built-in one, it keeps its port
// from one session to the next, confines a loopback node to loopback, and ends
// every connection when it closes.
type socket struct {
	addr     netip.AddrPort
	tcp      net.Listener
	udp      *net.UDPConn
	packets  chan *memberlist.Packet
	streams  chan net.Conn
	accepted atomic.Uint64 // connections that have come in

	ctx     context.Context
	stop    context.CancelFunc
	readers sync.WaitGroup
}

func listen(addr netip.AddrPort) (*socket, error) {
	s := &socket{packets: make(chan *memberlist.Packet), streams: make(chan net.Conn)}
	err := s.bind(addr)
	for try := 1; err != nil && addr.Port() == 0 && try < bindTries; try++ {
		err = s.bind(addr)
	}
	switch {
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return nil, learn.BadSetting("gossip", "cannot gossip: %w; use an address of this host, or 0.0.0.0 for whichever it gets", err)
	case err != nil:
		return nil, learn.BadSetting("gossip", "cannot gossip: %w; stop what is using the port, or choose another", err)
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.readers.Go(func() { pump(s.ctx, s.packets, s.packetReader()) })
	s.readers.Go(func() { pump(s.ctx, s.streams, s.accept) })
	return s, nil
}

func (s *socket) bind(addr netip.AddrPort) error {
	tcp, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(addr))
	if err != nil {
		return err
	}
	s.addr = netip.AddrPortFrom(addr.Addr(), tcp.Addr().(*net.TCPAddr).AddrPort().Port())
	if s.udp, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(s.addr)); err != nil {
		return cmp.Or(err, tcp.Close())
	}
	s.tcp = netutil.LimitListener(tcp, maxStreams)
	return nil
}

// pump sends what next returns until ctx ends.
func pump[T any](ctx context.Context, out chan<- T, next func() (T, error)) {
	for ctx.Err() == nil {
		value, err := next()
		to, pause := out, (<-chan time.Time)(nil)
		if err != nil {
			to, pause = nil, time.After(errorPause)
		}
		select {
		case to <- value:
		case <-pause:
		case <-ctx.Done():
		}
	}
}

func (s *socket) packetReader() func() (*memberlist.Packet, error) {
	buf := make([]byte, maxPacket)
	return func() (*memberlist.Packet, error) {
		for {
			n, from, err := s.udp.ReadFrom(buf)
			if n > 0 || err != nil {
				return &memberlist.Packet{Buf: bytes.Clone(buf[:n]), From: from, Timestamp: time.Now()}, err
			}
		}
	}
}

func (s *socket) accept() (net.Conn, error) {
	conn, err := s.tcp.Accept()
	if err != nil {
		return nil, err
	}
	s.accepted.Add(1)
	return s.own(conn), nil
}

// An ownedConn closes with its socket, and ends after maxStreamBytes.
type ownedConn struct {
	net.Conn
	limited io.Reader
	release func() bool
}

func (s *socket) own(conn net.Conn) net.Conn {
	return ownedConn{conn, io.LimitReader(conn, maxStreamBytes), context.AfterFunc(s.ctx, func() { _ = conn.Close() })}
}

func (c ownedConn) Read(p []byte) (int, error) { return c.limited.Read(p) }

func (c ownedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

func (s *socket) close() error {
	s.stop()
	err := cmp.Or(s.tcp.Close(), s.udp.Close())
	s.readers.Wait()
	return err
}

// permits says whether anything may be sent to addr.
func (s *socket) permits(addr netip.AddrPort) error {
	if s.addr.Addr().IsLoopback() && !addr.Addr().IsLoopback() {
		return errLoopback
	}
	return nil
}

func (s *socket) destination(text string) (netip.AddrPort, error) {
	addr, err := netip.ParseAddrPort(text)
	return addr, cmp.Or(err, s.permits(addr))
}

func (s *socket) WriteTo(packet []byte, to string) (time.Time, error) {
	addr, err := s.destination(to)
	if err == nil {
		_, err = s.udp.WriteToUDPAddrPort(packet, addr)
	}
	return time.Now(), err
}

func (s *socket) DialTimeout(to string, timeout time.Duration) (net.Conn, error) {
	if _, err := s.destination(to); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: min(timeout, dialTimeout)}
	conn, err := dialer.DialContext(s.ctx, "tcp", to)
	if err != nil {
		return nil, err
	}
	return s.own(conn), nil
}

func (*socket) FinalAdvertiseAddr(host string, port int) (net.IP, int, error) {
	ip, err := netip.ParseAddr(host)
	return ip.AsSlice(), port, err
}

func (s *socket) PacketCh() <-chan *memberlist.Packet { return s.packets }
func (s *socket) StreamCh() <-chan net.Conn           { return s.streams }

// Shutdown ends a session, which the socket outlives.
func (*socket) Shutdown() error { return nil }
