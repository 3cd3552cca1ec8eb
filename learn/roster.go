package learn

import "slices"

// A Roster keeps one value for each neighbour while neighbours come and go.
// The zero Roster has no neighbours.
type Roster[T any] struct {
	Names []string // in name order
	Peers []T      // Peers[i] belongs to Names[i]
}

// Set replaces the neighbours with names, which are in name order. Those who
// stay keep their values, and each newcomer gets one from create.
func (r *Roster[T]) Set(names []string, create func(name string) T) {
	peers := make([]T, len(names))
	for i, name := range names {
		if old := r.Find(name); old != nil {
			peers[i] = *old
		} else {
			peers[i] = create(name)
		}
	}
	r.Names, r.Peers = slices.Clone(names), peers
}

// Find returns the named neighbour's value, or nil if there is none.
func (r *Roster[T]) Find(name string) *T {
	if i, ok := slices.BinarySearch(r.Names, name); ok {
		return &r.Peers[i]
	}
	return nil
}
