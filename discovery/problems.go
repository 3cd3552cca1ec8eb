package discovery

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
)

// The codes of the problems, which scripts may rely on.
const (
	NoNetwork          = "no-network"
	DuplicateName      = "duplicate-name"
	UDPBlocked         = "udp-blocked"
	UnreachableAddress = "unreachable-address"
	WrongCredentials   = "wrong-credentials"
	SeedUnreachable    = "seed-unreachable"
)

const (
	// blockedAfter is how many probes in a row only TCP must carry before UDP
	// counts as blocked. A lossy link does that to about one probe in five.
	blockedAfter = 6
	// syncEveryFailures has a node without UDP fetch the list every 6 s.
	syncEveryFailures = 3
	// foreignFor is how long a stranger on a lost member's address is reported.
	// After that, the address has simply been given to another network.
	foreignFor = time.Hour
)

// A Problem is something wrong that a person can mend.
type Problem struct{ Code, Cause, Remedy string }

// udpHealth counts the probes that only TCP has carried since UDP last did.
type udpHealth struct {
	failures  int
	accepted  uint64 // the socket's count of connections at the last failure
	noInbound int    // failures in a row during which no connection came in
}

func (h *udpHealth) fail(accepted uint64) {
	if accepted != h.accepted {
		h.accepted, h.noInbound = accepted, 0
	}
	h.failures++
	h.noInbound++
}

func (h *udpHealth) blocked() bool { return h.failures >= blockedAfter }

// unreachable tells a wrong address from a firewall. Members that get no answer
// over UDP probe over TCP, so with a right address connections come in.
func (h *udpHealth) unreachable() bool { return h.noInbound >= blockedAfter }

// Problems returns what is wrong now.
func (g *Gossip) Problems() []Problem {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.offline {
		return []Problem{{NoNetwork, "this host has no network address yet",
			"check its cable, Wi-Fi and DHCP; the node learns alone, and joins as soon as it has one"}}
	}
	return slices.Concat(g.nameProblems(), g.addressProblems(), g.keyProblems(), g.seedProblems())
}

func (g *Gossip) nameProblems() (problems []Problem) {
	for _, name := range slices.Sorted(maps.Keys(g.view.live)) {
		var addrs []string
		for _, r := range g.view.rivals(name) {
			addrs = append(addrs, r.addr.String())
		}
		if addrs != nil {
			slices.Sort(addrs)
			problems = append(problems, Problem{DuplicateName,
				fmt.Sprintf("the nodes at %s are all named %q, and only the one at %s takes part", strings.Join(addrs, " and "), name, g.view.owner(name).addr),
				"give each its own --name, and an empty data folder if its card was cloned"})
		}
	}
	return problems
}

func (g *Gossip) addressProblems() []Problem {
	addr := g.addr()
	switch {
	case g.view.alone():
		return nil
	case g.rpc.Addr().IsLoopback() && !addr.Addr().IsLoopback():
		return []Problem{{UnreachableAddress,
			fmt.Sprintf("gRPC listens on %s, which other hosts cannot reach", g.rpc),
			fmt.Sprintf("give --listen 0.0.0.0:%d", g.rpc.Port())}}
	case g.udp.unreachable():
		return []Problem{{UnreachableAddress,
			fmt.Sprintf("this node reaches the others, but they cannot reach it at %s, the address that it advertises", addr),
			fmt.Sprintf("give --advertise an address that they can reach, and let TCP and UDP port %d through the firewall", addr.Port())}}
	case g.udp.blocked():
		return []Problem{{UDPBlocked,
			"the other members answer over TCP but not over UDP, so news of them comes late",
			fmt.Sprintf("let UDP port %d through the firewall, in and out; in Docker, publish it as %[1]d/udp", addr.Port())}}
	}
	return nil
}

func (g *Gossip) keyProblems() []Problem {
	var addrs []string
	seeds := g.seedAddrs()
	for _, c := range g.contacts() {
		if errors.Is(c.err, errWrongKey) && (g.view.alone() || slices.Contains(seeds, c.addr) || time.Since(c.since) < foreignFor) {
			addrs = append(addrs, c.addr.String())
		}
	}
	if addrs == nil && g.view.alone() && g.foreign.IsValid() {
		addrs = append(addrs, g.foreign.String())
	}
	if addrs == nil {
		return nil
	}
	return []Problem{{WrongCredentials,
		fmt.Sprintf("cannot join the node at %s: %v", slices.Min(addrs), errWrongKey),
		"if it belongs to this network, give both the same node.pem with --credentials"}}
}

// seedProblems is silent once the node has joined, since no seed is needed then.
func (g *Gossip) seedProblems() (problems []Problem) {
	if !g.view.alone() {
		return nil
	}
	for _, s := range g.seeds {
		err, remedy := s.err, "check the name, or give --join an IP address"
		for _, c := range s.contacts {
			if err == nil && !errors.Is(c.err, errWrongKey) {
				err, remedy = c.err, "check that a node runs there, and that this is its --gossip port"
			}
		}
		if err != nil {
			problems = append(problems, Problem{SeedUnreachable, fmt.Sprintf("cannot join %s: %v", s.text, err), remedy + "; this node keeps trying"})
		}
	}
	return problems
}

// logProblems logs each kind of problem when it begins and when it ends.
func (g *Gossip) logProblems() {
	present := map[string]bool{}
	for _, p := range g.Problems() {
		if present[p.Code] = true; !g.reported[p.Code] {
			g.log.Warn(p.Cause, zap.String("problem", p.Code), zap.String("remedy", p.Remedy))
		}
	}
	for code := range g.reported {
		if !present[code] {
			g.log.Info("problem gone", zap.String("problem", code))
		}
	}
	g.reported = present
}
