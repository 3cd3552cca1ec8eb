package scenario

import (
	"fmt"
	"strconv"

	"kindred/discovery/overlay"
)

// A Graph says which nodes there are and who can talk to whom.
type Graph struct {
	Names []string
	Edges []overlay.Edge
	// Overlay replaces the edges with the daemon's default overlay.
	Overlay bool
}

// Isolated returns n nodes with no edges. Their names, such as n01, sort in the
// order of their numbers.
func Isolated(n int) Graph {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("n%0*d", len(strconv.Itoa(n)), i+1)
	}
	return Graph{Names: names}
}

// Overlay returns n nodes that choose their neighbours as daemons do by default.
func Overlay(n int) Graph {
	g := Isolated(n)
	g.Overlay = true
	return g
}

// Complete returns n nodes that all talk to each other.
func Complete(n int) Graph {
	g := Isolated(n)
	g.Edges = overlay.Complete(g.Names)
	return g
}

// Grid returns a square of nodes, numbered row by row, in which each talks to
// the eight around it.
func Grid(side int) Graph {
	g := Isolated(side * side)
	near := func(a, b int) bool { return a-b <= 1 && b-a <= 1 }
	for i := range g.Names {
		for j := range i {
			if near(i/side, j/side) && near(i%side, j%side) {
				g.Edges = append(g.Edges, overlay.Edge{A: g.Names[j], B: g.Names[i]})
			}
		}
	}
	return g
}

// Index returns the number of each node, by name.
func (g Graph) Index() map[string]int {
	index := make(map[string]int, len(g.Names))
	for i, name := range g.Names {
		index[name] = i
	}
	return index
}

// A Links says which of a graph's edges a contender may use.
type Links int

// The choices of edges.
const (
	AllLinks   Links = iota
	KnownLinks       // those inside a true cluster: the paper's "known T°"
	NoLinks          // every node learns alone
)

// Fleet returns the whole graph, for a simulated network.
func (g Graph) Fleet() (*overlay.Fleet, error) {
	if g.Overlay {
		return overlay.Default(g.Names), nil
	}
	return overlay.FromEdges(g.Names, g.Edges)
}

// fleet returns the permitted part of the graph, given a round's true clusters.
// An overlay's known links are those of its fixed part.
func (g Graph) fleet(links Links, round []Sample) (*overlay.Fleet, error) {
	if links == NoLinks {
		return overlay.FromEdges(g.Names, nil)
	}
	whole, err := g.Fleet()
	if links == AllLinks || err != nil {
		return whole, err
	}
	var edges []overlay.Edge
	index := g.Index()
	for i, name := range g.Names {
		for _, other := range whole.Fixed(name) {
			if round[i].Cluster == round[index[other]].Cluster {
				edges = append(edges, overlay.Edge{A: name, B: other})
			}
		}
	}
	return overlay.FromEdges(g.Names, edges)
}
