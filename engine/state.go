package engine

import (
	"cmp"
	"fmt"
	"slices"

	"kindred/intake"
	"kindred/learn"
)

// layout counts the changes to what the joiner, the sampler and the screen save.
// State of another layout is relearned from history.
const layout = 1

// A State is all that an engine keeps across a restart, besides its history.
type State struct {
	Models   []SavedModel      `json:"models"`
	Monitors map[string][]byte `json:"monitors,omitempty"` // by column
	Rounds   uint64            `json:"rounds"`
	exclusions
	// RowCounts is the driver's latest [Engine.RowCounts], if it has any.
	RowCounts []byte `json:"-"`
}

// A SavedModel is one model's share of a [State].
type SavedModel struct {
	Identity learn.Identity `json:"identity"`
	// Settings spells out all else that decides what is learned from a history. It is
	// empty if the model has only a base.
	Settings string   `json:"settings"`
	Fit      SavedFit `json:"fit"`
	// Base is what was learned from readings that the history does not have.
	Base *SavedFit `json:"base,omitempty"`
	// Outdated is the earliest change to the history that Fit may have missed.
	Outdated  learn.Time `json:"outdated"`
	LastLabel learn.Time `json:"last_label"`
	// Seen is from the earliest reading that the model has had to the latest.
	Seen Span `json:"seen"`
	// ChangeRaised is when the last event about the model's law was raised.
	ChangeRaised learn.Time `json:"change_raised,omitzero"`

	Rows      []byte `json:"rows"` // the estimate pass
	RowCounts Counts `json:"row_counts"`
}

// A SavedFit is a learner, and how far it has read the history.
type SavedFit struct {
	Version     int           `json:"version"` // of the algorithm
	Learner     []byte        `json:"learner"`
	Score       []byte        `json:"score"`
	Counts      Counts        `json:"counts"`
	LastLearned learn.Time    `json:"last_learned"`
	Cursor      learn.Time    `json:"cursor"`
	Period      intake.Period `json:"period"`
	Sampler     []byte        `json:"sampler,omitempty"`
	Screen      []byte        `json:"screen,omitempty"`
	// Before is the learner and the screen's line from before a change of law that may
	// yet be taken back.
	Before *SavedFit `json:"before,omitempty"`
	// Lost is the span of a base's readings, if that is known. Should they be sent
	// again, they are neither learned nor counted a second time.
	Lost Span `json:"lost,omitzero"`
	// Version1Intake holds the lags of a version 1 checkpoint.
	Version1Intake []byte `json:"version_1_intake,omitempty"`
}

// WithoutHistory returns the state of a node whose history has been lost: what it
// has learned becomes the base for the readings to come.
func (s State) WithoutHistory() State {
	s.Models = slices.Clone(s.Models)
	for i, m := range s.Models {
		if m.Fit.Learner == nil {
			continue
		}
		if m.Fit.Cursor < m.LastLabel {
			m.Seen.Until = m.Fit.Cursor // the rest was yet to be learned
		}
		m.Fit.Counts, m.Fit.Lost = m.Fit.Counts.plus(m.RowCounts), m.Seen
		s.Models[i] = SavedModel{Identity: m.Identity, Base: &m.Fit, Seen: m.Seen}
	}
	return s
}

// State returns what [Restore] needs. It shares no memory that the engine changes.
func (e *Engine) State() State {
	s := State{Rounds: e.traffic.Rounds, exclusions: e.exclusions, Monitors: make(map[string][]byte)}
	for _, m := range e.models {
		s.Models = append(s.Models, SavedModel{
			Identity: m.identity, Settings: m.settings(), Fit: m.fit.save(), Base: m.base,
			Outdated: min(m.outdated, m.unseen+1), LastLabel: m.lastLabel, Seen: m.seen, ChangeRaised: m.changeRaised,
			Rows: learn.Save(&m.estimator), RowCounts: m.estimator.counted.Counts,
		})
	}
	s.Models = append(s.Models, e.dormant...)
	for _, w := range e.watches {
		s.Monitors[w.Column()] = w.Save()
	}
	return s
}

func (m *Model) settings() string { return fmt.Sprint(layout, m.spec, m.description.Settings) }

func (f *fit) saveLearner() SavedFit {
	return SavedFit{Version: f.model.description.Algorithm.Version, Learner: learn.Save(f.learner), Score: learn.Save(&f.recent), LastLearned: f.lastLearned}
}

func (f *fit) save() SavedFit {
	s := f.saveLearner()
	s.Counts, s.Cursor, s.Period = f.counts, f.cursor, f.period
	s.Sampler, s.Screen, s.Before = learn.Save(f.sampler), learn.Save(f.screen), f.before
	return s
}

// setLearner gives the fit a saved learner or, if saved is nil, a new one.
func (f *fit) setLearner(saved *SavedFit) (err error) {
	f.recent, f.lastLearned, f.last.x, f.queued = recent{}, learn.Earliest, nil, false
	if saved == nil {
		f.learner, err = f.model.description.New()
		return err
	}
	f.lastLearned = saved.LastLearned
	f.learner, err = f.model.description.Restore(saved.Version, saved.Learner)
	_, f.queued = f.learner.(learn.Stepper) // it may have been saved between two steps
	return cmp.Or(err, learn.Restore(&f.recent, saved.Score))
}

// newFit returns a fit that has read no history, and has no learner yet.
func (m *Model) newFit(period intake.Period) *fit {
	f := &fit{model: m, period: period, screen: m.spec.NewScreen(), cursor: learn.Earliest}
	f.sampler = intake.NewSampler(m.spec, period, f.sampled)
	return f
}

// firstFit returns the fit from which the whole history is learned.
func (m *Model) firstFit() (f *fit, err error) {
	f = m.newFit(m.period)
	if m.base != nil {
		if f.counts = m.base.Counts; m.base.Version1Intake != nil {
			err = f.sampler.Upgrade(m.base.Version1Intake)
		}
	}
	return f, cmp.Or(f.setLearner(m.base), err)
}

func (m *Model) restoreFit(s *SavedFit) (f *fit, err error) {
	if err := s.Period.Check(); err != nil {
		return nil, err
	}
	f = m.newFit(s.Period)
	f.counts, f.cursor, f.before = s.Counts, s.Cursor, s.Before
	if s.Before != nil { // its learner is only checked, so that going back to it cannot fail
		err = cmp.Or(f.setLearner(s.Before), f.screen.ResumeTrial(s.Before.Screen))
	}
	return f, cmp.Or(f.setLearner(s), err, learn.Restore(f.sampler, s.Sampler), learn.Restore(f.screen, s.Screen))
}
