package discovery

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"
)

const (
	// callEvery is how often the network as a whole calls an absent address. Each
	// node takes its share, so the cost to a node falls as the network grows.
	callEvery = 3 * time.Second
	// aliasEvery replaces callEvery for an address that answers but is no member's
	// own, as behind a load balancer.
	aliasEvery = time.Minute
	// callsPerTick bounds one node's calls, and gets round maxAbsent in 16 s.
	callsPerTick = 4
	// maxAbsent is how many addresses are remembered. One is enough to heal a split.
	maxAbsent = 64
	// savedLive and savedAbsent bound the addresses in a checkpoint.
	savedLive, savedAbsent = 32, 16
)

var errWrongKey = errors.New("it has other credentials, or only one of the two has any")

// A pace spaces one node's share of a job that all the members do.
type pace struct {
	last   time.Time
	jitter float64 // stretches the wait by 0 to 2, so that nodes do not act together
}

func (p *pace) restart(now time.Time) { p.last, p.jitter = now, 2*rand.Float64() }

func (p *pace) due(now time.Time, every time.Duration, members int) bool {
	return now.Sub(p.last).Seconds() >= every.Seconds()*float64(members)*p.jitter
}

// A contact is an address that is worth a call while no member has it.
type contact struct {
	pace
	addr    netip.AddrPort
	name    string    // who had it, if that is known
	since   time.Time // when it was last a member's; zero if not since the start
	calling bool
	alias   bool  // the last call succeeded, yet no member has this address
	err     error // why the last call failed
}

// interval is how often the network should call. A node that is alone calls at
// every tick, except where it may only be reaching itself.
func (c *contact) interval(alone bool) time.Duration {
	switch {
	case c.alias && !alone:
		return aliasEvery
	case c.alias || !alone:
		return callEvery
	}
	return 0
}

// An addressBook holds the addresses of lost members, the latest first. memberlist
// never calls those again, so without it a partition would last for ever.
type addressBook []*contact

func (b *addressBook) inherit(addr netip.AddrPort) {
	if len(*b) < maxAbsent && !slices.Contains(b.addrs(), addr) {
		*b = append(*b, &contact{addr: addr})
	}
}

func (b *addressBook) miss(addr netip.AddrPort, name string, now time.Time) {
	b.drop(addr, name)
	c := &contact{addr: addr, name: name, since: now}
	c.restart(now)
	*b = slices.Insert((*b)[:min(len(*b), maxAbsent-1)], 0, c)
}

func (b *addressBook) drop(addr netip.AddrPort, name string) {
	*b = slices.DeleteFunc(*b, func(c *contact) bool { return c.addr == addr || c.name == name })
}

// lost reports whether a member was lost from addr since the start.
func (b *addressBook) lost(addr netip.AddrPort) bool {
	return slices.ContainsFunc(*b, func(c *contact) bool { return c.addr == addr && c.name != "" })
}

func (b *addressBook) retrySoon() {
	for _, c := range *b {
		c.pace = pace{}
	}
}

func (b *addressBook) addrs() []netip.AddrPort {
	addrs := make([]netip.AddrPort, len(*b))
	for i, c := range *b {
		addrs[i] = c.addr
	}
	return addrs
}

// worthSaving includes the absent, or a restart during a partition would make it
// permanent. The order is stable, so that an unchanged network saves the same.
func (b *addressBook) worthSaving(live []netip.AddrPort) []string {
	slices.SortFunc(live, netip.AddrPort.Compare)
	live = slices.Compact(live)
	var saved []string
	for _, addr := range slices.Concat(live[:min(len(live), savedLive)], b.addrs()[:min(len(*b), savedAbsent)]) {
		saved = append(saved, addr.String())
	}
	return saved
}

// found notes that a member has an address, which outdates what calls to it showed.
func (g *Gossip) found(addr netip.AddrPort, name string) {
	g.book.drop(addr, name)
	for _, s := range g.seeds {
		for _, c := range s.contacts {
			if c.addr == addr {
				c.alias, c.err = false, nil
			}
		}
	}
}

// contacts returns the seeds and the lost peers whose address no member has.
func (g *Gossip) contacts() []*contact {
	var contacts []*contact
	for _, s := range g.seeds {
		contacts = append(contacts, s.contacts...)
	}
	seeds := g.seedAddrs()
	for _, c := range g.book {
		if !slices.Contains(seeds, c.addr) {
			contacts = append(contacts, c)
		}
	}
	return slices.DeleteFunc(contacts, func(c *contact) bool { return g.view.has(c.addr) })
}

// callAbsent calls the contacts that have waited longest, if they are due.
func (s *session) callAbsent() {
	g, now := s.g, time.Now()
	due := slices.DeleteFunc(g.contacts(), func(c *contact) bool {
		return c.calling || !c.due(now, c.interval(g.view.alone()), len(g.view.live))
	})
	slices.SortStableFunc(due, func(a, b *contact) int { return a.last.Compare(b.last) })
	for _, c := range due[:min(len(due), callsPerTick)] {
		c.calling = true
		c.restart(now)
		g.spawn(func() {
			err := s.join(c.addr)
			g.mu.Lock()
			defer g.mu.Unlock()
			c.calling, c.err = false, err
			// A lost member that answers stays listed as dead until it objects.
			c.alias = err == nil && !g.view.has(c.addr) && !g.book.lost(c.addr)
		})
	}
}

// join exchanges member lists with the node at addr.
func (s *session) join(addr netip.AddrPort) error {
	if err := s.g.socket.permits(addr); err != nil {
		return err
	}
	_, err := s.list.Join([]string{addr.String()})
	if err == nil {
		return nil
	}
	// memberlist flattens the cause into text, at the end of a list of one.
	text := strings.TrimSpace(err.Error())
	if strings.Contains(text, "crypt") {
		return errWrongKey
	}
	return errors.New(text[strings.LastIndex(text, ": ")+len(": "):])
}
