package overlay

import (
	"cmp"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"
)

// The default overlay is a union of rings, each through all the members in its
// own pseudo-random order. One ring makes it connected, several make it an
// expander, and a member that comes or goes changes only the edges beside it.
const (
	everyoneUpTo = 12 // a fleet this small is a complete graph
	fixedRings   = 4  // two neighbours a ring: degree 8
	trialRings   = 2  // drawn anew in every epoch: 4 trial slots
)

// rings returns the edges of count rings, numbered from first.
func rings(names []string, first uint64, count int) []Edge {
	type ranked struct {
		name       string
		hash, rank uint64
	}
	order := make([]ranked, len(names))
	for i, name := range names {
		h := fnv.New64a()
		_, _ = h.Write([]byte(name)) // a hash's Write cannot fail
		order[i] = ranked{name: name, hash: h.Sum64()}
	}
	edges := make([]Edge, 0, count*len(order))
	for ring := range uint64(count) {
		for i := range order {
			order[i].rank = rand.NewPCG(order[i].hash, first+ring).Uint64()
		}
		slices.SortFunc(order, func(a, b ranked) int {
			if a.rank != b.rank {
				return cmp.Compare(a.rank, b.rank)
			}
			return cmp.Compare(a.name, b.name)
		})
		for i, s := range order {
			edges = append(edges, Edge{s.name, order[(i+1)%len(order)].name})
		}
	}
	return edges
}

// A rotation draws each epoch's trial rings. It remembers the last two, which all
// the planners of a simulated fleet ask for in turn: its models' and its monitors'.
type rotation struct {
	names []string // in name order

	mu    sync.Mutex
	draws [2]draw // the later one first
}

type draw struct {
	epoch    Epoch
	partners map[string][]string
}

// partnersOf returns the members that name tries in an epoch. A nil rotation
// has none.
func (r *rotation) partnersOf(name string, epoch Epoch) []string {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.draws {
		if d.partners != nil && d.epoch == epoch {
			return d.partners[name]
		}
	}
	partners := make(map[string][]string, len(r.names))
	for _, e := range rings(r.names, fixedRings+uint64(epoch)*trialRings, trialRings) {
		partners[e.A] = append(partners[e.A], e.B)
		partners[e.B] = append(partners[e.B], e.A)
	}
	r.draws = [2]draw{{epoch, partners}, r.draws[0]}
	return partners[name]
}

// includes reports whether name takes part in trials.
func (r *rotation) includes(name string) bool {
	if r == nil {
		return false
	}
	_, found := slices.BinarySearch(r.names, name)
	return found
}
