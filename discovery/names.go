package discovery

import (
	"net"
	"time"
)

// settleNames pings the records of each contested name, which tells a restart,
// whose old record is silent, from two nodes with one name. Of those two, the one
// that has run longer keeps it.
func (s *session) settleNames() {
	g := s.g
	for _, records := range g.view.live {
		for _, r := range records {
			if len(records) > 1 && !r.answered && !r.pinging {
				r.pinging = true
				g.spawn(func() { s.ping(r) })
			}
		}
	}
	if g.seniority == 0 && g.view.rivals(g.Name) != nil {
		g.seniority = uint64(time.Since(g.started).Milliseconds()) + 1
		g.spawn(func() { _ = s.list.UpdateNode(time.Nanosecond) }) // the update is queued; only the wait for it times out
	}
}

func (s *session) ping(r *record) {
	_, err := s.list.Ping(r.id, net.UDPAddrFromAddrPort(r.addr))
	s.locked(func(g *Gossip) {
		if r.pinging, r.answered = false, err == nil; r.answered {
			g.notify()
			s.settleNames()
		}
	})
}
