// Package discovery finds the other nodes of a network by gossip, and keeps
// finding them: after a partition, a restart, or a change of address.
//
// hashicorp/memberlist spreads updates and detects failures. This package adds
// what a board in the field needs besides: it chooses the address to advertise,
// calls absent members and seeds, browses the LAN, settles who owns a name, and
// says what is wrong.
package discovery

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"go.uber.org/zap"

	"kindred/discovery/overlay"
)

// tick is how often a node looks at its address, its absent peers and its problems.
const tick = time.Second

// A Member is one node as gossip knows it.
type Member struct {
	overlay.Member
	Addr       string // where it serves gRPC
	GossipAddr string
	// Fingerprints and Version are empty for a node of the first release.
	Fingerprints []uint64
	Version      string
	Lost         bool // it has left or stopped answering
	Left         bool // it is lost, and said that it was leaving
}

// Gossip is one node's part in the gossip. It is safe for concurrent use.
type Gossip struct {
	settings
	log     *zap.Logger
	socket  *socket
	boot    uint64 // drawn at random at each start
	started time.Time
	changed chan struct{}

	ctx   context.Context // ends at Close
	stop  context.CancelFunc
	loop  sync.WaitGroup
	tasks sync.WaitGroup // calls, look-ups and pings under way
	close sync.Once

	// memberlist calls back under its own lock, so never call it under this one. What
	// a tick or a callback does runs under it, and spawns whatever has to wait.
	mu        sync.Mutex
	session   *session // nil until there is an address to advertise
	offline   bool     // no interface has an address
	view      view
	book      addressBook
	seeds     []*seed
	udp       udpHealth
	foreign   netip.AddrPort  // a node of another network that the last browse found
	reported  map[string]bool // the codes of the problems that have been logged
	seniority uint64          // see metaHeader
}

// Start binds the gossip port and begins to look for other nodes. It waits
// neither for them nor for the network: Problems says what is missing.
func Start(config Config) (*Gossip, error) {
	s, err := config.check()
	if err != nil {
		return nil, err
	}
	g := &Gossip{
		settings: s,
		log:      cmp.Or(config.Logger, zap.NewNop()),
		boot:     rand.Uint64(),
		started:  time.Now(),
		changed:  make(chan struct{}, 1),
	}
	if g.seeds, err = parseSeeds(config.Seeds, s.loopback()); err != nil {
		return nil, err
	}
	if g.socket, err = listen(s.bind); err != nil {
		return nil, err
	}
	g.bind = g.socket.addr
	for _, text := range config.Known {
		if addr, err := netip.ParseAddrPort(text); err == nil && g.socket.permits(addr) == nil {
			g.book.inherit(addr)
		}
	}
	g.ctx, g.stop = context.WithCancel(context.Background())
	if err := g.followAddress(); err != nil {
		_ = g.Close() // the first error says more
		return nil, err
	}
	g.loop.Go(g.run)
	return g, nil
}

// Addr returns the address at which others can join this node. Until the
// network is up, that is the address it is bound to.
func (g *Gossip) Addr() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.addr().String()
}

// Changed delivers a value after Members has changed. Changes that come while
// nobody reads are merged, and never hold up the gossip.
func (g *Gossip) Changed() <-chan struct{} { return g.changed }

// Members returns one member for each name, in name order, with this node and
// those lost in the last day. A node that has had to give up its name to an
// older one returns only itself, and so learns alone.
func (g *Gossip) Members() []Member {
	g.mu.Lock()
	defer g.mu.Unlock()
	self := g.meta(g.addr().Addr()).member(g.Name, g.addr())
	self.Choice = g.Choice
	return g.view.members(self)
}

// Forget drops a lost member from the list, and stops calling its address. It
// reports whether there was one.
func (g *Gossip) Forget(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := g.view.lost[name]
	if r != nil {
		delete(g.view.lost, name)
		g.book.drop(r.addr, name)
		g.notify()
	}
	return r != nil
}

// Known returns gossip addresses through which to rejoin after a restart.
func (g *Gossip) Known() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.book.worthSaving(g.view.others())
}

// Close tells the others that this node is leaving, and frees the port. It takes
// at most two seconds.
func (g *Gossip) Close() error {
	var err error
	g.close.Do(func() {
		g.mu.Lock()
		g.stop()
		g.mu.Unlock()
		g.loop.Wait()
		if g.session != nil {
			g.session.sayLeaving()
			g.session.end()
		}
		err = g.socket.close()
		g.tasks.Wait()
	})
	return err
}

func (g *Gossip) addr() netip.AddrPort {
	if g.session == nil {
		return g.bind
	}
	return g.session.addr
}

// run alone replaces g.session, so what it calls may read that without the lock.
func (g *Gossip) run() {
	for ticks := time.Tick(tick); g.ctx.Err() == nil; {
		if err := g.followAddress(); err != nil {
			g.log.Error("cannot gossip on the new address", zap.Error(err))
		}
		g.maintain()
		g.logProblems()
		select {
		case <-ticks:
		case <-g.ctx.Done():
		}
	}
}

func (g *Gossip) maintain() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.resolveSeeds()
	if s := g.session; s != nil {
		s.callAbsent()
		s.browse()
		s.settleNames()
	}
	if g.view.expire(time.Now()) {
		g.notify()
	}
}

// spawn starts a task that Close waits for, unless Close has begun. The caller holds the lock.
func (g *Gossip) spawn(task func()) {
	if g.ctx.Err() == nil {
		g.tasks.Go(task)
	}
}

// notify signals [Gossip.Changed].
func (g *Gossip) notify() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}
