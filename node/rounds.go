package node

import (
	"time"

	"kindred/engine"
	"kindred/transport"
)

// maxEarlyWait is the longest wait for what should not wait for a round. It is about a
// round trip over Wi-Fi.
const maxEarlyWait = 100 * time.Millisecond

// rounds is the actor's state for its dealings with neighbours. In lockstep the
// channels are nil.
type rounds struct {
	ticks <-chan time.Time
	// members signals a change of the members. It is then nil until the next round, since
	// a large overlay is costly to draw.
	members   <-chan struct{}
	regroup   bool              // the engine has yet to hear of that change
	early     <-chan time.Time  // nil unless a call of exchangeEarly is due
	addresses map[string]string // the gRPC addresses of possible neighbours
}

func (n *Node) startRounds() {
	if !n.config.Lockstep {
		n.ticks, n.members = time.Tick(n.config.Interval), n.gossip.Changed()
	}
}

func (n *Node) receive(d transport.Delivery) {
	n.setClock()
	n.engine.Receive(d.From, &d.Frame)
	n.planEarly()
}

// catchUp runs a round that has fallen due during a long call.
func (n *Node) catchUp() {
	select {
	case <-n.ticks:
		for range len(n.frames) {
			n.receive(<-n.frames)
		}
		n.round()
	default:
	}
}

// round runs one live round.
func (n *Node) round() {
	n.setClock()
	n.advance()
	n.send(n.engine.Share())
	n.engine.Combine()
	n.members = n.gossip.Changed()
}

func (n *Node) noteMembers() {
	n.members, n.regroup = nil, true
	n.planEarly()
}

func (n *Node) planEarly() {
	if n.early == nil && (n.regroup || n.engine.EarlyDue()) {
		n.early = time.After(min(n.config.Interval/2, maxEarlyWait))
	}
}

// exchangeEarly meets new neighbours between two rounds.
func (n *Node) exchangeEarly() {
	if n.setClock(); n.regroup {
		n.advance()
	}
	n.send(n.engine.ExchangeEarly())
	n.early = nil
	n.planEarly()
}

// advance has the engine choose its neighbours, and connects to them.
func (n *Node) advance() {
	if n.regroup {
		var members []engine.Member
		n.addresses = make(map[string]string)
		for _, m := range n.gossip.Members() {
			if !m.Lost {
				members = append(members, engine.Member{Member: m.Member, Fingerprints: m.Fingerprints})
				n.addresses[m.Name] = m.Addr
			}
		}
		n.engine.SetMembers(members)
		n.saves.notePeers(n.gossip.Known())
	}
	if n.engine.Advance() || n.regroup {
		neighbours := make(map[string]string)
		for _, name := range n.engine.Neighbours() {
			neighbours[name] = n.addresses[name]
		}
		n.mesh.SetNeighbours(neighbours)
	}
	n.regroup = false
}

func (n *Node) send(frames []engine.Frame) {
	for i, name := range n.engine.Neighbours() {
		n.mesh.Send(name, &frames[i])
	}
}
