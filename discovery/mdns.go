package discovery

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/mdns"
	"github.com/miekg/dns"
	"go.uber.org/zap"

	"kindred/internal/lan"
)

const (
	service = "_kindred._udp"
	// A node browses the LAN this often while it is alone, and a network as a whole this
	// often. Every node answers each query, so a fixed rate for each would cost the square.
	browseAlone, browseJoined = 5 * time.Second, 10 * time.Second
)

// networkTags name the node's keys in public without giving them away.
func networkTags(keys [][]byte) []string {
	var tags []string
	for i, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(service))
		tags = append(tags, fmt.Sprintf("network%d=%x", i, mac.Sum(nil)[:8]))
	}
	return tags
}

func shareTag(ours, theirs []string) bool {
	return slices.ContainsFunc(ours, func(tag string) bool {
		value := tag[strings.IndexByte(tag, '='):]
		return slices.ContainsFunc(theirs, func(t string) bool { return strings.HasSuffix(t, value) })
	})
}

// announce answers other nodes' queries, if mDNS is on and possible.
func (s *session) announce() {
	if !s.g.MDNS || s.g.loopback() {
		return
	}
	iface := lan.Interface(s.addr.Addr())
	if iface == nil {
		return
	}
	instance := fmt.Sprintf("kindred-%016x", s.g.boot)
	zone, err := mdns.NewMDNSService(instance, service, "", instance+".local.", int(s.addr.Port()),
		[]net.IP{s.addr.Addr().AsSlice()}, networkTags(s.g.Keys))
	if err == nil {
		// The responder complains of every odd packet that any device on the LAN sends.
		quiet, _ := zap.NewStdLogAt(s.g.log, zap.DebugLevel) // fails only on an unknown level
		s.responder, err = mdns.NewServer(&mdns.Config{Zone: zone, Iface: iface, Logger: quiet})
	}
	if err != nil {
		s.g.log.Warn("mDNS is off, so other nodes need --join to find this one", zap.Error(err))
	}
}

// browse joins the nodes on the LAN that share a key and are not yet members.
func (s *session) browse() {
	g, now, every := s.g, time.Now(), browseJoined
	if g.view.alone() {
		every = browseAlone
	}
	if s.responder == nil || !s.browsed.due(now, every, len(g.view.live)) {
		return
	}
	s.browsed.restart(now)
	g.spawn(func() {
		var foreign netip.AddrPort
		calls, tags := 0, networkTags(g.Keys)
		for from, records := range lan.Ask(g.ctx, s.addr.Addr(), service+".local.", dns.TypePTR) {
			addr, theirs := describe(from, records)
			s.locked(func(*Gossip) {
				switch {
				case g.view.has(addr) || addr.Port() == 0:
				case !shareTag(tags, theirs):
					foreign = addr
				case calls < callsPerTick:
					calls++
					g.spawn(func() { _ = s.join(addr) }) // the next browse tries again
				}
			})
		}
		s.locked(func(g *Gossip) { g.foreign = foreign })
	})
}

// describe reads one node's answer. The host is the sender's, so that an answer
// cannot point this node at a third party.
func describe(from netip.Addr, records []dns.RR) (addr netip.AddrPort, tags []string) {
	for _, record := range records {
		switch r := record.(type) {
		case *dns.SRV:
			addr = netip.AddrPortFrom(from, r.Port)
		case *dns.TXT:
			tags = r.Txt
		}
	}
	return addr, tags
}
