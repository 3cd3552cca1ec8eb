package engine

import (
	"fmt"
	"math"
	"slices"

	"kindred/intake"
	"kindred/learn"
)

// A Model is one of a node's models at work.
type Model struct {
	engine           *Engine
	description      learn.Model // with the ranges of the features
	identity         learn.Identity
	spec             *intake.Spec
	target, features *intake.Picker

	// A new fit starts from base, which is what was learned from readings that the history
	// lacks, or nil. It takes each label for the mean over period.
	base   *SavedFit
	period intake.Period

	fit *fit // the learning pass that serves
	progress
	estimator estimator
	messenger messenger
	channel   *channel

	changeRaised learn.Time // when the last event about its law was
	absent       []string   // the features that the history lacked when it was to be relearned
	fault        fault
}

func newModel(e *Engine, description learn.Model) (*Model, error) {
	spec, err := intake.NewSpec(intake.Config{
		Target: description.Target, Features: description.Features, Ranges: description.Ranges, Scales: description.Scales,
		Stuck: e.config.Stuck, Timing: e.config.Timing,
	})
	if err != nil {
		return nil, err
	}
	description.Features, description.Ranges = spec.Features(), spec.FeatureRanges()
	m := &Model{
		engine: e, description: description, spec: spec, period: spec.Period(),
		target: intake.NewPicker(spec.Columns()[:1]), features: intake.NewPicker(spec.Columns()[1:]),
		progress: progress{seen: noSpan, lastLabel: learn.Earliest, unseen: learn.Latest, outdated: learn.Latest},
	}
	if m.identity, err = description.Identity(); err != nil {
		return nil, err
	}
	if m.fit, err = m.firstFit(); err != nil {
		return nil, err
	}
	m.estimator.start(m)
	m.messenger.model = m
	m.channel = newChannel(e.config.Name, fingerprint(fmt.Sprint(m.identity.Fingerprint(), description.Algorithm.Version)), &m.messenger)
	return m, nil
}

// take passes a reading that has changed the history to both passes. previous is the
// time of the history's latest before it.
func (m *Model) take(r intake.Reading, o Origin, change intake.Change, previous learn.Time) {
	if m.base != nil && m.engine.clock.ahead(m.base.Lost.Until) {
		m.base = new(*m.base)
		m.base.Lost = Span{} // a clock was ahead, so readings in that span may be new
	}
	if m.see(r); change == intake.Added || m.hasLabel(r) || m.hasFeature(r) {
		m.changed(r.Time)
	}
	m.estimator.take(r, o, change)
	if !m.canLearn() {
		return
	}
	if m.fit.cursor == previous && previous < r.Time && !m.engine.exclusions.Unlearned.contain(r.Time) {
		m.fit.read(r) // it is the next, so the history need not be searched
	}
	m.work()
}

func (m *Model) flush() {
	if m.catchingUp() {
		return // the open row is an old one, and the history has the rest of it
	}
	if m.estimator.flush(); m.canLearn() {
		m.work()
	}
}

func (m *Model) hasLabel(r intake.Reading) bool { return intake.Present(m.target.Pick(r)[0]) }

func (m *Model) hasFeature(r intake.Reading) bool {
	return slices.ContainsFunc(m.features.Pick(r), intake.Present)
}

// canLearn reports whether there is a label to learn, and no backlog before it.
func (m *Model) canLearn() bool { return !m.busy() && m.fit.behind(m.fit.cursor) }

// Target returns the column that the model predicts.
func (m *Model) Target() string { return m.description.Target }

// Description returns the model's settings, with the features and their ranges as
// the learner has them. The caller must not change their maps and slices.
func (m *Model) Description() learn.Model { return m.description }

// Identity returns what peers must agree on in order to cooperate.
func (m *Model) Identity() learn.Identity { return m.identity }

// Fingerprint names the model in gossip and in frames.
func (m *Model) Fingerprint() uint64 { return m.channel.fingerprint }

// Columns returns the columns that the model reads, the target first.
func (m *Model) Columns() []string { return m.spec.Columns() }

// Spec returns how the model's readings become its features and labels.
func (m *Model) Spec() *intake.Spec { return m.spec }

// Learner returns the learner that serves, set to the present. Relearning replaces it.
func (m *Model) Learner() learn.Learner {
	m.fit.setTime(m.engine.present())
	return m.fit.learner
}

// Counts returns what has become of the rows.
func (m *Model) Counts() Counts { return m.fit.counts.plus(m.estimator.counted.Counts) }

// Score tallies the recent labels' predictions, with neighbours and without.
func (m *Model) Score() (together, alone Tally) {
	return m.fit.recent.tally(m.fit.counts.Samples + m.fit.counts.Paused)
}

// Period returns what the labels are taken to stand for.
func (m *Model) Period() intake.Period { return m.fit.period }

// LastLabel returns the time of the last label that was learned, if that is known.
func (m *Model) LastLabel() (at learn.Time, ok bool) {
	return m.fit.lastLearned, m.fit.lastLearned != learn.Earliest
}

// Learn predicts a sample and then learns from it, unless y is NaN. It is for
// experiments on algorithms: the sample passes no screen and enters no history.
func (m *Model) Learn(x []float64, y float64) learn.Prediction {
	f := m.fit
	t := max(m.engine.present(), f.lastLearned)
	prediction := f.predict(t, x)
	if !math.IsNaN(y) {
		f.counts.Samples++
		f.recent.add(y, prediction)
		f.adapt(t, x, y)
		for f.queued {
			f.step()
		}
	}
	return prediction
}
