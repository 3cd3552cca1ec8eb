package engine

import (
	"slices"
	"time"

	"kindred/learn"
)

const (
	// maxSnapshots reach back over some hundreds of labels at the least.
	maxSnapshots = 16
	// snapshotInterval is the least time between snapshots, whose cost is the size
	// of a learner.
	snapshotInterval = 5 * time.Second
)

// snapshots are a model's earlier fits, from which it learns on after the history has changed.
type snapshots struct {
	kept  []snapshot // the oldest first
	taken uint64
	due   time.Duration // by the engine's elapsed time
}

type snapshot struct {
	SavedFit
	number  uint64     // counts from 1
	horizon learn.Time // see [fit.horizon]
}

// take saves a fit, if one is due and f has moved on. Snapshot n lasts for as many more
// as four times the greatest power of two in n, so that they thin out with age.
func (s *snapshots) take(f *fit, elapsed time.Duration) {
	if elapsed < s.due {
		return
	}
	s.due = elapsed + snapshotInterval
	if f == nil || f.cursor == learn.Earliest || len(s.kept) > 0 && s.kept[len(s.kept)-1].Cursor == f.cursor {
		return
	}
	s.taken++
	s.kept = slices.DeleteFunc(s.kept, func(old snapshot) bool { return s.taken-old.number >= 4*(old.number&-old.number) })
	s.kept = append(s.kept[max(0, len(s.kept)+1-maxSnapshots):], snapshot{f.save(), s.taken, f.horizon()})
}

// dropFrom drops those that a change to the history at time t outdates.
func (s *snapshots) dropFrom(t learn.Time) {
	s.kept = slices.DeleteFunc(s.kept, func(old snapshot) bool { return t <= old.horizon })
}
