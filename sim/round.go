package sim

import (
	"cmp"
	"slices"
	"time"

	"kindred/engine"
	"kindred/learn"
)

// A Script is what happens to each node in some rounds, which count from 0. Its
// functions may be called for several nodes at once, so they must touch only what
// is node i's.
type Script struct {
	Rounds int
	// Time gives each round's time. If it is nil, the network's rounds are a
	// second apart, from 0.
	Time func(round int) learn.Time
	// Feed, if not nil, gives node i its readings or samples.
	Feed func(i, round int) error
	// Watch, if not nil, sees node i when it has ended a round.
	Watch func(i, round int)
}

// Exchange ends a round: every node sends its messages and combines those of
// its neighbours. The round is completed even if a learner reports an error.
func (n *Network) Exchange() error { return n.Play(Script{Rounds: 1}) }

// Play feeds the nodes and ends the round, for each round of a script. It stops
// after a round that has had an error.
func (n *Network) Play(s Script) error {
	var round int
	var moved bool
	begin := func(i int) error { return n.begin(&s, i, round) }
	end := func(i int) error { return n.end(&s, i, round, moved) }
	for ; round < s.Rounds; round++ {
		err := n.Each(begin)
		moved = n.moved.Swap(false)
		n.rounds++
		if err = cmp.Or(err, n.Each(end)); err != nil {
			return err
		}
	}
	return nil
}

// begin takes node i through the part of a round that needs no other node.
func (n *Network) begin(s *Script, i, round int) (err error) {
	self := &n.nodes[i]
	if s.Time != nil {
		self.engine.Tick(s.Time(round))
	}
	if s.Feed != nil {
		err = s.Feed(i, round)
	}
	if self.engine.Advance() {
		n.moved.Store(true)
	}
	self.frames = self.engine.Share()
	return err
}

// end takes node i through the rest, once its neighbours have begun.
func (n *Network) end(s *Script, i, round int, moved bool) error {
	self := &n.nodes[i]
	if moved {
		n.connect(i)
	}
	for j, r := range self.routes {
		switch {
		case r.index < 0:
		case n.config.Channel == nil:
			self.engine.Lend(j, &n.nodes[r.sender].frames[r.index])
		default:
			n.transmit(r.sender, i, n.nodes[r.sender].frames[r.index])
		}
	}
	self.engine.Combine()
	if s.Watch != nil {
		s.Watch(i, round)
	}
	if s.Time == nil {
		self.engine.Tick(learn.Time(0).Add(time.Duration(n.rounds) * time.Second))
	}
	return self.engine.Fault()
}

// connect finds the frame that each of node i's neighbours has for it.
func (n *Network) connect(i int) {
	self := &n.nodes[i]
	self.routes = self.routes[:0]
	for _, name := range self.engine.Neighbours() {
		sender := n.index[name]
		self.routes = append(self.routes, route{sender, slices.Index(n.Neighbours(sender), n.config.Names[i])})
	}
}

// transmit passes the messages of a frame through the Channel.
func (n *Network) transmit(from, to int, frame engine.Frame) {
	var delivered []engine.Part
	for _, part := range frame.Parts {
		if part.Message != nil {
			part.Message = new(part.Message.Clone())
			if !n.config.Channel(from, to, part.Message) {
				continue
			}
		}
		delivered = append(delivered, part)
	}
	n.Engine(to).Receive(engine.Peer{Name: n.config.Names[from]}, &engine.Frame{Round: frame.Round, Parts: delivered})
}
