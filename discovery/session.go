package discovery

import (
	"encoding/binary"
	"fmt"
	"log"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"github.com/hashicorp/mdns"
	"github.com/hashicorp/memberlist"
	"go.uber.org/zap"
)

const (
	// leaveTimeout allows the few rounds of gossip that say that a node leaves.
	leaveTimeout = time.Second
	// quietBeforeSync lets gossip finish with a change before lists are compared.
	quietBeforeSync = 500 * time.Millisecond
)

// A session is one memberlist on one advertised address, which memberlist cannot
// change. Each has an id of its own, because memberlist refuses a known name on a
// new address for about a minute. It is also memberlist's delegate.
type session struct {
	g         *Gossip
	id        string // the node's name, "#", and random digits
	addr      netip.AddrPort
	list      *memberlist.Memberlist // nil in the first callbacks
	responder *mdns.Server           // nil unless mDNS is on
	browsed   pace
	syncing   bool
}

// newSession moves the node to addr.
func (g *Gossip) newSession(addr netip.AddrPort) error {
	s := &session{g: g, id: fmt.Sprintf("%s#%012x", g.Name, rand.Uint64()>>16), addr: addr}
	config, err := s.config()
	if err != nil {
		return err
	}
	old := g.session
	g.setSession(s)
	if old != nil {
		old.end()
	}
	list, err := memberlist.Create(config)
	if err != nil {
		g.setSession(nil)
		return fmt.Errorf("cannot start gossip: %w", err)
	}
	s.locked(func(*Gossip) { s.list = list }) // its probes have begun, and read this
	s.announce()
	return nil
}

// setSession turns the last session's members into peers to call at once.
func (g *Gossip) setSession(s *session) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for name := range g.view.live {
		for len(g.view.live[name]) > 0 {
			r := g.view.live[name][0]
			g.view.remove(name, r.id, now)
			if !r.self {
				g.book.miss(r.addr, name, now)
			}
		}
	}
	g.book.retrySoon()
	g.session, g.udp = s, udpHealth{}
}

func (s *session) config() (*memberlist.Config, error) {
	c := memberlist.DefaultLANConfig()
	c.Name, c.Transport = s.id, s.g.socket
	c.AdvertiseAddr, c.AdvertisePort = s.addr.Addr().String(), int(s.addr.Port())
	c.Delegate, c.Events, c.Alive, c.Ping = s, s, s, s
	c.Logger = log.New(&libraryLog{log: s.g.log, onTCPOnly: s.answeredOnlyTCP}, "", 0)

	// Wi-Fi with power saving has round trips of up to 3 s. Such a node is now and
	// then suspected, and has 6 to 12 s to object; more in a network of over ten.
	c.ProbeInterval, c.ProbeTimeout = 2*time.Second, 800*time.Millisecond
	c.SuspicionMult, c.SuspicionMaxTimeoutMult = 3, 2
	// A node that was cut off probes at most this many times more slowly.
	c.AwarenessMaxMultiplier = 3
	// Lists are exchanged when their digests differ, so the timer is a last resort.
	c.PushPullInterval = 5 * time.Minute
	// Random ids and hashes hardly shrink, and LZW takes 64 KiB for each packet.
	c.EnableCompression = false

	if keys := s.g.Keys; len(keys) > 0 {
		var err error
		if c.Keyring, err = memberlist.NewKeyring(keys, keys[0]); err != nil {
			return nil, fmt.Errorf("cannot use the gossip key: %w", err)
		}
	}
	return c, nil
}

func (s *session) end() {
	if s.responder != nil {
		_ = s.responder.Shutdown() // never fails
	}
	_ = s.list.Leave(leaveTimeout) // those that miss it find out by probing
	_ = s.list.Shutdown()          // never fails
}

// locked runs f under the node's lock, unless the session has been replaced.
func (s *session) locked(f func(g *Gossip)) {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	if s.g.session == s {
		f(s.g)
	}
}

// record copies a node, which memberlist goes on changing.
func (s *session) record(n *memberlist.Node) (*record, error) {
	m, err := decodeMeta(n.Meta)
	ip, ok := netip.AddrFromSlice(n.Addr)
	end := strings.LastIndexByte(n.Name, '#')
	if err != nil || !ok || end < 1 || end > MaxName {
		return nil, errMeta
	}
	return &record{id: n.Name, name: n.Name[:end], addr: netip.AddrPortFrom(ip.Unmap(), n.Port), meta: m, self: n.Name == s.id}, nil
}

// NotifyAlive keeps out what is not a node, and what this one may not talk to.
func (s *session) NotifyAlive(n *memberlist.Node) error {
	r, err := s.record(n)
	if err != nil || r.self {
		return err
	}
	if err := s.g.socket.permits(r.addr); err != nil || len(s.g.Keys) > 0 {
		return err
	}
	return s.g.socket.permits(r.rpc())
}

func (s *session) NotifyJoin(n *memberlist.Node) {
	r, err := s.record(n)
	if err != nil {
		return
	}
	s.locked(func(g *Gossip) {
		switch joined := g.view.put(r, time.Now()); {
		case joined && !r.self:
			g.log.Info("member joined", zap.String("member", r.name), zap.Stringer("address", r.addr))
		case !joined && s.list != nil:
			s.settleNames()
		}
		g.found(r.addr, r.name)
		g.notify()
	})
}

func (s *session) NotifyUpdate(n *memberlist.Node) { s.NotifyJoin(n) }

func (s *session) NotifyLeave(n *memberlist.Node) {
	r, err := s.record(n)
	if err != nil || r.self {
		return
	}
	s.locked(func(g *Gossip) {
		now := time.Now()
		if gone := g.view.remove(r.name, r.id, now); gone != nil {
			what := "member lost"
			if gone.leaving {
				what = "member left"
			}
			g.log.Info(what, zap.String("member", r.name), zap.Stringer("address", r.addr))
			if !g.view.has(r.addr) {
				g.book.miss(r.addr, r.name, now)
			}
		}
		g.notify()
	})
}

func (s *session) NodeMeta(int) []byte {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	return s.g.meta(s.addr.Addr()).encode()
}

// AckPayload puts the digest of this node's list on its answer to a probe.
func (s *session) AckPayload() (payload []byte) {
	s.locked(func(g *Gossip) { payload = binary.BigEndian.AppendUint64(nil, g.view.digest) })
	return payload
}

// NotifyPingComplete asks for an exchange of lists if gossip has missed either end.
func (s *session) NotifyPingComplete(n *memberlist.Node, _ time.Duration, payload []byte) {
	r, err := s.record(n)
	s.locked(func(g *Gossip) {
		g.udp = udpHealth{}
		if err == nil && len(payload) >= 8 && binary.BigEndian.Uint64(payload) != g.view.digest && time.Since(g.view.changed) > quietBeforeSync {
			s.sync(r.addr)
		}
	})
}

// answeredOnlyTCP notes a probe that UDP failed to carry. A node without UDP
// hears no gossip, so it asks for the list instead: now and then, and at once if
// an earlier probe failed, or it would miss the suspect's objection.
func (s *session) answeredOnlyTCP() {
	s.locked(func(g *Gossip) {
		g.udp.fail(g.socket.accepted.Load())
		due := g.udp.blocked() && g.udp.failures%syncEveryFailures == 0 || s.list != nil && s.list.GetHealthScore() > 0
		if others := g.view.others(); due && len(others) > 0 {
			s.sync(others[rand.IntN(len(others))])
		}
	})
}

// sync exchanges lists with a member, unless an exchange is under way.
func (s *session) sync(addr netip.AddrPort) {
	if s.list != nil && !s.syncing {
		s.syncing = true
		s.g.spawn(func() {
			_ = s.join(addr) // the next probe finds the difference again
			s.locked(func(*Gossip) { s.syncing = false })
		})
	}
}

// leavingPrefix and a session's id make the only message of our own. memberlist
// knows a node that left from one that died, but does not tell its delegate.
const leavingPrefix = "leaving "

// sayLeaving tells each member that this node stops on purpose. One that misses
// the packet takes the node for lost.
func (s *session) sayLeaving() {
	var others []netip.AddrPort
	s.locked(func(g *Gossip) { others = g.view.others() })
	for _, addr := range others {
		_ = s.list.SendToAddress(memberlist.Address{Addr: addr.String()}, []byte(leavingPrefix+s.id))
	}
}

// NotifyMsg takes what sayLeaving sends, before or after the update that says the node has gone.
func (s *session) NotifyMsg(message []byte) {
	id, ok := strings.CutPrefix(string(message), leavingPrefix)
	if !ok {
		return
	}
	name := id[:max(0, strings.LastIndexByte(id, '#'))]
	s.locked(func(g *Gossip) {
		for _, r := range append([]*record{g.view.lost[name]}, g.view.live[name]...) {
			if r != nil && r.id == id {
				r.leaving = true
				g.notify()
			}
		}
	})
}

// The rest of memberlist's Delegate is for state of the application's, and we have none.

func (*session) GetBroadcasts(int, int) [][]byte { return nil }
func (*session) LocalState(bool) []byte          { return nil }
func (*session) MergeRemoteState([]byte, bool)   {}
