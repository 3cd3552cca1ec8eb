// Package overlay decides who talks to whom. It is pure: every node, and the
// simulator, computes the same symmetric graph from the same list of members.
package overlay

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"kindred/learn"
)

const (
	// MaxNeighbours bounds a node's streams, memory and work in a round.
	MaxNeighbours = 64
	// MaxListed bounds an explicit list, which has to fit in gossip metadata.
	MaxListed = 32
)

// A Position is a place on a plane, in any one unit for the whole fleet.
type Position struct{ X, Y float64 }

// A Choice is how one member picks its neighbours. Two members are neighbours
// if either picks the other. With no list, radius or count, a member is in the
// default overlay.
type Choice struct {
	Listed   []string  // these members
	Position *Position // nil if the member has none
	Radius   float64   // the members within this distance
	Nearest  int       // at most this many of the nearest members
}

// Check says what is wrong with a choice, as a [learn.SettingError].
func (c Choice) Check() error {
	finite := func(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
	switch bad := learn.BadSetting; {
	case len(c.Listed) > MaxListed:
		return bad("neighbours", "%d neighbours are over the limit of %d", len(c.Listed), MaxListed)
	case c.Nearest < 0 || c.Nearest > MaxListed:
		return bad("nearest", "the number of nearest members, %d, is not from 1 to %d", c.Nearest, MaxListed)
	case c.Radius < 0 || !finite(c.Radius):
		return bad("radius", "the radius %g is not a positive distance", c.Radius)
	case c.Position == nil && (c.Radius > 0 || c.Nearest > 0):
		return bad("position", "a node that picks neighbours by distance needs its own position")
	case c.Position != nil && !finite(c.Position.X+c.Position.Y):
		return bad("position", "the position is not two finite numbers")
	}
	return nil
}

func (c Choice) byDistance() bool { return c.Position != nil && (c.Radius > 0 || c.Nearest > 0) }

// A Member is one node of a fleet.
type Member struct {
	Name string
	Choice
}

// An Edge joins two neighbours.
type Edge struct{ A, B string }

// A Fleet is the graph over one list of members. It is safe for concurrent use.
type Fleet struct {
	fixed  map[string][]string // neighbours that change only with the members
	trials *rotation
	names  []string // in order
}

// NewFleet builds the graph that members, whose names differ, have chosen. Edges
// that would take a node past [MaxNeighbours] are left out.
func NewFleet(members []Member) *Fleet {
	members = slices.SortedFunc(slices.Values(members), func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	f := &Fleet{fixed: make(map[string][]string, len(members))}
	var undecided []string
	var edges []Edge
	for _, m := range members {
		f.fixed[m.Name], f.names = nil, append(f.names, m.Name)
		for _, other := range m.Listed {
			edges = append(edges, Edge{m.Name, other})
		}
		if m.byDistance() {
			edges = append(edges, nearby(m, members)...)
		} else if len(m.Listed) == 0 {
			undecided = append(undecided, m.Name)
		}
	}
	if len(undecided) <= everyoneUpTo {
		edges = append(edges, Complete(undecided)...)
	} else {
		edges = append(edges, rings(undecided, 0, fixedRings)...)
		f.trials = &rotation{names: undecided}
	}
	for _, e := range edges {
		_ = f.connect(e, MaxNeighbours-maxExtra) // absent or full members are passed over
	}
	return f
}

// Default returns the default overlay on the named members.
func Default(names []string) *Fleet {
	members := make([]Member, len(names))
	for i, name := range names {
		members[i].Name = name
	}
	return NewFleet(members)
}

// FromEdges returns a fleet with exactly these edges and no trial slots.
func FromEdges(names []string, edges []Edge) (*Fleet, error) {
	f := &Fleet{fixed: make(map[string][]string, len(names)), names: slices.Sorted(slices.Values(names))}
	for _, name := range names {
		f.fixed[name] = nil
	}
	for _, e := range edges {
		if err := f.connect(e, MaxNeighbours); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Complete returns an edge between every two of the names.
func Complete(names []string) []Edge {
	var edges []Edge
	for i, a := range names {
		for _, b := range names[:i] {
			edges = append(edges, Edge{b, a})
		}
	}
	return edges
}

// Fixed returns a member's neighbours outside the trial slots, in name order.
// The caller must not change the result.
func (f *Fleet) Fixed(name string) []string { return f.fixed[name] }

// Names returns the members' names in order. The caller must not change the result.
func (f *Fleet) Names() []string { return f.names }

// Static reports whether the fleet has no trial slots, so that every member's
// neighbours are just its fixed ones.
func (f *Fleet) Static() bool { return f.trials == nil }

// Farthest returns the most hops that a member needs to reach any that it can, through
// fixed neighbours.
func (f *Fleet) Farthest(name string) int {
	hops, queue := map[string]int{name: 0}, []string{name}
	for ; len(queue) > 0; queue = queue[1:] {
		name = queue[0]
		for _, next := range f.fixed[name] {
			if _, seen := hops[next]; !seen {
				hops[next], queue = hops[name]+1, append(queue, next)
			}
		}
	}
	return hops[name]
}

func (f *Fleet) connect(e Edge, limit int) error {
	if e.A == e.B || slices.Contains(f.fixed[e.A], e.B) {
		return nil
	}
	for _, name := range [...]string{e.A, e.B} {
		neighbours, ok := f.fixed[name]
		if !ok {
			return fmt.Errorf("an edge names %q, which is not a node", name)
		}
		if len(neighbours) >= limit {
			return fmt.Errorf("node %q has more than the limit of %d neighbours", name, limit)
		}
	}
	f.fixed[e.A] = insertSorted(f.fixed[e.A], e.B)
	f.fixed[e.B] = insertSorted(f.fixed[e.B], e.A)
	return nil
}

func insertSorted(names []string, name string) []string {
	i, found := slices.BinarySearch(names, name)
	if found {
		return names
	}
	return slices.Insert(names, i, name)
}

// nearby returns the edges that m picks by distance, the shortest first.
func nearby(m Member, members []Member) []Edge {
	type candidate struct {
		name     string
		distance float64
	}
	var within []candidate
	for _, other := range members {
		if other.Position == nil || other.Name == m.Name {
			continue
		}
		// The conversions forbid fused multiply-add, so that every processor
		// rounds alike and both ends agree on an edge.
		dx, dy := m.Position.X-other.Position.X, m.Position.Y-other.Position.Y
		if d := math.Sqrt(float64(dx*dx) + float64(dy*dy)); m.Radius <= 0 || d <= m.Radius {
			within = append(within, candidate{other.Name, d})
		}
	}
	slices.SortStableFunc(within, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	edges := make([]Edge, min(len(within), cmp.Or(m.Nearest, MaxNeighbours)))
	for i := range edges {
		edges[i] = Edge{m.Name, within[i].name}
	}
	return edges
}
