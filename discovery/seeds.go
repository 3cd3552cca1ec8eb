package discovery

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"kindred/internal/lan"
)

const (
	// A seed's name is looked up this often by a node that is alone, and by one
	// that is not. The second still heals a split within 30 s.
	resolveAlone, resolveJoined = 2 * time.Second, 15 * time.Second
	// resolveTimeout allows one lost query, which the resolver repeats after 5 s.
	resolveTimeout = 8 * time.Second
)

// A seed is one --join address, with the addresses that it now stands for.
type seed struct {
	text      string
	host      string // empty for an IP address
	port      uint16
	contacts  []*contact
	resolved  time.Time
	resolving bool
	err       error // why the last look-up failed
}

func parseSeeds(texts []string, loopback bool) ([]*seed, error) {
	var seeds []*seed
	for _, text := range texts {
		host, port, err := net.SplitHostPort(text)
		if err != nil {
			host, port = strings.Trim(text, "[]"), strconv.Itoa(DefaultPort)
		}
		number, err := strconv.ParseUint(port, 10, 16)
		ip, _ := netip.ParseAddr(host) // not valid for a name
		if err != nil || number == 0 || host == "" || !ip.IsValid() && strings.ContainsAny(host, ":/, \t") {
			return nil, badAddress("join", "HOST:PORT", fmt.Errorf("%q is not another node's gossip address", text))
		}
		if loopback && !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
			return nil, badAddress("gossip", anyHost, fmt.Errorf("cannot join %s: %w", text, errLoopback))
		}
		s := &seed{text: text, port: uint16(number)}
		if ip.IsValid() {
			s.setAddrs([]netip.Addr{ip})
		} else {
			s.host = host
		}
		seeds = append(seeds, s)
	}
	return seeds, nil
}

// setAddrs keeps what is known of the addresses that have not changed.
func (s *seed) setAddrs(ips []netip.Addr) {
	old := s.contacts
	s.contacts = nil
	for _, ip := range ips[:min(len(ips), maxAbsent)] {
		c := &contact{addr: netip.AddrPortFrom(ip.Unmap(), s.port)}
		if i := slices.IndexFunc(old, func(o *contact) bool { return o.addr == c.addr }); i >= 0 {
			c = old[i]
		}
		s.contacts = append(s.contacts, c)
	}
}

func (g *Gossip) seedAddrs() []netip.AddrPort {
	var addrs []netip.AddrPort
	for _, s := range g.seeds {
		for _, c := range s.contacts {
			addrs = append(addrs, c.addr)
		}
	}
	return addrs
}

// resolveSeeds looks up the names that are due. A failure keeps the last answer.
func (g *Gossip) resolveSeeds() {
	every := resolveJoined
	if g.view.alone() {
		every = resolveAlone
	}
	for _, s := range g.seeds {
		if s.host == "" || s.resolving || time.Since(s.resolved) < every {
			continue
		}
		s.resolving = true
		g.spawn(func() {
			ips, err := lookUp(g.ctx, s.host)
			g.mu.Lock()
			defer g.mu.Unlock()
			s.resolving, s.resolved, s.err = false, time.Now(), err
			if err == nil {
				s.setAddrs(ips)
			}
		})
	}
}

func lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	if ip, found := lan.Find(ctx, host); found {
		return []netip.Addr{ip}, nil
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}
