package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/learn"
)

// A fleet is live nodes whose frames all arrive. It counts the messages that differ
// from the last on their link, since only those are sent.
type fleet struct {
	nodes    map[string]*node
	names    []string
	last     map[[2]string]learn.Message
	messages int
}

func newFleet(t *testing.T, size int) *fleet {
	f := &fleet{nodes: map[string]*node{}, last: map[[2]string]learn.Message{}}
	for i := range size {
		f.names = append(f.names, fmt.Sprint("n", i))
	}
	for _, name := range f.names {
		f.nodes[name] = member(t, name, model(t, "auto", "y", "a", "b"), f.names...)
	}
	return f
}

func (f *fleet) deliver(from *node, frames []engine.Frame) {
	for to, frame := range from.copies(frames) {
		link, m := [2]string{from.Name(), to}, frame.Parts[0].Message
		if last := f.last[link]; !slices.Equal(last.Psi, m.Psi) || !slices.Equal(last.Stats, m.Stats) {
			f.last[link], f.messages = m.Clone(), f.messages+1
		}
		f.nodes[to].Receive(engine.Peer{Name: from.Name(), Interval: time.Second}, frame)
	}
}

func (f *fleet) run(rounds int) {
	for range rounds {
		for _, name := range f.names {
			n := f.nodes[name]
			f.deliver(n, n.Share())
			n.Combine()
		}
	}
}

func TestExchangesFollowTheLabelsAndNotTheRounds(t *testing.T) {
	const labels, rounds = 40, 200 // to a label
	f, rng := newFleet(t, 4), seeded(1)
	f.run(rounds)
	f.messages = 0
	for i := range labels {
		f.nodes["n3"].Take(reading(rng, minute(i), 2), file)
		f.run(rounds)
	}
	if each := float64(f.messages) / float64(labels*len(f.last)); each > 6 {
		t.Errorf("a label cost %.1f messages on each link", each)
	}
	checkNear(t, "the prediction of a node with no labels", f.nodes["n0"].at(1, 0), f.nodes["n3"].at(1, 0), 0.05)
}

// connect gives the fleet the shape of a line, of which only the first nodes are joined.
func (f *fleet) connect(t *testing.T, joined int) {
	var edges []overlay.Edge
	for i := 1; i < joined; i++ {
		edges = append(edges, overlay.Edge{A: f.names[i-1], B: f.names[i]})
	}
	line, err := overlay.FromEdges(f.names, edges)
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range f.nodes {
		n.SetFleet(line)
	}
}

func TestAnAnchorReachesTheEndOfALine(t *testing.T) {
	const size, rest = 8, 350
	labels := minutes(seeded(1), 0, 200, 2)
	for name, play := range map[string]func(f *fleet, anchor *node){
		"its labels come one by one": func(f *fleet, anchor *node) {
			f.connect(t, size)
			f.run(20)
			for _, r := range labels[:30] {
				anchor.load(r)
				f.run(20)
			}
		},
		"it had them long before it met the others": func(f *fleet, anchor *node) {
			f.connect(t, 0)
			anchor.load(labels...)
			f.run(rest)
			f.connect(t, size)
		},
		"it had them while no frame got through": func(f *fleet, anchor *node) {
			f.connect(t, size)
			f.run(20)
			anchor.load(labels...)
			for range rest {
				for _, n := range f.nodes {
					n.Share()
					n.Combine()
				}
			}
		},
		"they are corrected": func(f *fleet, anchor *node) {
			f.connect(t, size)
			anchor.load(minutes(seeded(1), 0, 200, 5)...)
			f.run(rest)
			anchor.load(labels...)
		},
		"some are unlearned": func(f *fleet, anchor *node) {
			f.connect(t, size)
			anchor.load(labels...)
			anchor.load(minutes(seeded(2), 200, 400, 5)...)
			f.run(rest)
			anchor.Unlearn(engine.Span{Since: minute(200), Until: minute(400)})
			anchor.work()
		},
	} {
		f := newFleet(t, size)
		play(f, f.nodes["n0"])
		f.run(200)
		checkNear(t, name+": the far end's prediction", f.nodes["n7"].at(1, 0), f.nodes["n0"].at(1, 0), 0.05)
	}
}

func TestABusyModelKeepsToItsBytesAndItsLinks(t *testing.T) {
	const size, rounds, messageBytes, allowed = 20, 600, 8 * 3 * 10, 6000 // ψ alone is 3 pools of 10 numbers
	f, rng := newFleet(t, size), seeded(2)
	for round := range rounds {
		for i, name := range f.names {
			f.nodes[name].Take(reading(rng, minute(round), float64(i%4)), file)
		}
		f.run(1)
	}
	if bytes := f.messages * messageBytes / size / rounds; bytes > allowed/2 {
		t.Errorf("a node sent %d bytes of ψ a round", bytes)
	}
	for i, name := range f.names {
		linked := f.nodes[name].first().AppendLinked(nil)
		if len(linked) == 0 || slices.ContainsFunc(linked, func(peer string) bool { return slices.Index(f.names, peer)%4 != i%4 }) {
			t.Errorf("%s is linked to %v", name, linked)
		}
	}
}

func TestTrialsSlowDownInAFleetAtRest(t *testing.T) {
	f := newFleet(t, 20)
	f.run(400)
	n, changes := f.nodes["n0"], 0
	for range 1000 {
		before := n.Neighbours()
		if f.run(1); !slices.Equal(before, n.Neighbours()) {
			changes++
		}
	}
	if changes > 2 {
		t.Errorf("the neighbours changed %d times in 1000 rounds with no reading", changes)
	}
}

func TestNodesThatMeetLinkWithoutWaitingForARound(t *testing.T) {
	f, rng := newFleet(t, 2), seeded(3)
	a, b := f.nodes["n0"], f.nodes["n1"]
	for i := range 100 {
		a.Take(reading(rng, minute(i), 2), file)
		b.Take(reading(rng, minute(i), 2), file)
	}
	for exchanges := 0; a.EarlyDue() || b.EarlyDue(); exchanges++ {
		if exchanges > 20 {
			t.Fatal("the early exchanges do not end")
		}
		f.deliver(a, a.ExchangeEarly())
		f.deliver(b, b.ExchangeEarly())
	}
	if linked := a.first().AppendLinked(nil); len(linked) != 1 || a.Traffic().Rounds != 0 {
		t.Errorf("it is linked to %v after %d rounds", linked, a.Traffic().Rounds)
	}
}

func TestAWrongClockIsNamedByEveryNode(t *testing.T) {
	f := newFleet(t, 3)
	skews := func(name string) (causes string) {
		for _, p := range f.nodes[name].Problems() {
			if p.Code == "clock-skew" {
				causes += p.Cause
			}
		}
		return causes
	}
	f.nodes["n1"].wait(time.Hour)
	f.run(1)
	if got := skews("n0"); !strings.HasPrefix(got, "the clock of n1 is 1h0m0s ahead of this node's") {
		t.Errorf("a node with the right time says %q", got)
	}
	if got := skews("n1"); !strings.HasPrefix(got, "this node's clock is 1h0m0s ahead of its neighbours'") {
		t.Errorf("the node with the wrong time says %q", got)
	}
	f.nodes["n1"].wait(-time.Hour + time.Second)
	if f.run(1); skews("n0")+skews("n1") != "" {
		t.Errorf("with the clock set, they say %q", skews("n0")+skews("n1"))
	}
}

func TestARevisedLabelCostsLittleMoreThanANewOne(t *testing.T) {
	f, rng := newFleet(t, 4), seeded(4)
	for _, r := range minutes(rng, 0, 100, 2) {
		f.nodes["n0"].load(r)
		f.run(10)
	}
	f.messages = 0
	f.nodes["n0"].load(reading(rng, minute(98), 2))
	if f.run(200); f.messages > 20*len(f.last) {
		t.Errorf("it cost %d messages on %d links", f.messages, len(f.last))
	}
}
