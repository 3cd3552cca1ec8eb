package engine

import "kindred/learn"

// A Version1 is the content of a checkpoint of that version, which had one model
// and no history.
type Version1 struct {
	Identity               learn.Identity
	Learner, Score, Intake []byte
	Counts                 Counts
	Rounds                 uint64
	Paused                 bool
}

// State returns the checkpoint as the base of a model whose history is yet to come.
func (v Version1) State() State {
	base := &SavedFit{Learner: v.Learner, Score: v.Score, Version1Intake: v.Intake, Counts: v.Counts, LastLearned: learn.Earliest}
	s := State{Models: []SavedModel{{Identity: v.Identity, Base: base, Seen: noSpan}}, Rounds: v.Rounds}
	if v.Paused {
		s.Paused = spans{{learn.Earliest, learn.Latest}}
	}
	return s
}

// upgrade gives the estimate pass the lags of a version 1 base. At the first start
// after that version, it also stores the rows that were waiting for a late label.
func (m *Model) upgrade(first bool) error {
	if m.base == nil || m.base.Version1Intake == nil {
		return nil
	}
	waiting, err := m.estimator.joiner.Upgrade(m.base.Version1Intake)
	if first && m.spec.Late() {
		for _, reading := range waiting {
			m.engine.history.Put(reading)
			m.estimator.latest = max(m.estimator.latest, reading.Time) // they have been counted
		}
	}
	return err
}
