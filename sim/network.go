// Package sim steps many engines in one process, in lockstep. They are the
// daemon's own, with none of its I/O. The same inputs give the same numbers on any
// number of cores.
package sim

import (
	"fmt"
	"sync/atomic"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
)

// A Config describes a simulated network.
type Config struct {
	// Model is what every node learns. For several models, or any other setting
	// of an engine, give Engine instead.
	Model learn.Model
	// Engine is each node's config, but for its name and its history.
	Engine engine.Config
	Names  []string
	// Fleet says who talks to whom. Nil means the default overlay.
	Fleet *overlay.Fleet

	// Channel, if not nil, stands between every two neighbours. It gets a copy
	// of each message, which it may change, and returns false to lose it. Nodes
	// then act as live daemons do: they refuse invalid messages and fall back
	// on a neighbour's last one until it is too old.
	Channel func(from, to int, m *learn.Message) (delivered bool)

	// Serial keeps all the work on the calling goroutine, for callers that run
	// many networks at once. A Channel implies it.
	Serial bool
}

// A Network is a set of nodes that exchange messages in lockstep. Give each its
// readings with Take, or its samples with Learn, and then call Exchange to end the
// round; or have Play do both.
type Network struct {
	config Config
	nodes  []node
	index  map[string]int
	rounds int // that have ended
	// moved is set when some node's neighbours have changed in this round.
	moved atomic.Bool
}

type node struct {
	engine *engine.Engine
	frames []engine.Frame // of the last round
	routes []route        // by neighbour
}

// A route finds the frame that one neighbour has for this node.
type route struct {
	sender int
	index  int // this node's index among the sender's neighbours, or -1
}

// NewNetwork returns a network that has seen no samples.
func NewNetwork(config Config) (*Network, error) {
	if config.Fleet == nil {
		config.Fleet = overlay.Default(config.Names)
	}
	each := config.Engine
	if config.Model.Algorithm.New != nil || config.Model.Target != "" {
		each.Models = []learn.Model{config.Model}
	}
	n := &Network{config: config, nodes: make([]node, len(config.Names)), index: make(map[string]int)}
	for i, name := range config.Names {
		if _, taken := n.index[name]; taken {
			return nil, fmt.Errorf("two nodes are named %q", name)
		}
		each.Name, each.History, each.Interval = name, nil, 0
		e, err := engine.New(each)
		if err != nil {
			return nil, err
		}
		e.SetFleet(config.Fleet)
		e.Advance() // so that learners know their neighbours before their first sample
		n.index[name], n.nodes[i].engine = i, e
	}
	n.moved.Store(true)
	return n, nil
}

// Engine returns the node named Config.Names[i].
func (n *Network) Engine(i int) *engine.Engine { return n.nodes[i].engine }

// Take gives node i a row of a table, and has it learn all that it can. It returns
// the row's estimates, which are valid until the next call to that node.
func (n *Network) Take(i int, r intake.Reading) ([]engine.Estimate, error) {
	e := n.Engine(i)
	e.Take(r, engine.Origin{Whole: true})
	for e.Work() {
	}
	return e.Estimates(), e.Fault()
}

// Learn has node i's first model predict a sample, and then learn from it unless y
// is NaN. Unlike Take, it screens nothing.
func (n *Network) Learn(i int, x []float64, y float64) (learn.Prediction, error) {
	prediction := n.model(i).Learn(x, y)
	return prediction, n.Engine(i).Fault()
}

func (n *Network) model(i int) *engine.Model { return n.Engine(i).Models()[0] }

// Learner returns the learner of node i's first model.
func (n *Network) Learner(i int) learn.Learner { return n.model(i).Learner() }

// Neighbours returns the neighbours of node i in the last round, in name order.
func (n *Network) Neighbours(i int) []string { return n.Engine(i).Neighbours() }

// Linked returns the neighbours with which node i's first model has a mutual link.
func (n *Network) Linked(i int) []string { return n.model(i).AppendLinked(nil) }

// Sent returns what node i's first model told each neighbour in the last round. The
// messages must not be changed, and are valid until the node's next sample or round.
func (n *Network) Sent(i int) []learn.Message { return n.model(i).Sent() }

// SetFleet changes the graph from the next round that is planned. A node that
// the fleet lacks has no neighbours, as if it had left.
func (n *Network) SetFleet(fleet *overlay.Fleet) {
	for i := range n.nodes {
		n.Engine(i).SetFleet(fleet)
	}
}
