package intake

import (
	"math"
	"slices"

	"kindred/intake/screen"
	"kindred/learn"
)

// maxWaiting bounds the labels that wait for rows. It is reached only if labels
// come far more often than their period or their match allows for.
const maxWaiting = 256

type label struct {
	time  learn.Time
	value float64
}

// A Sampler turns readings, which it must get in order of time, into samples: one
// for each label. A label that has no features gives a sample whose flaw is
// [screen.Missing]. Each sample is valid until the next.
type Sampler struct {
	spec   *Spec
	joiner *Joiner
	emit   func(screen.Sample)

	period   Period // in force
	means    *means // nil unless labels are means
	detector detector
	turns    unwrapper // empty unless the target is an angle

	last      Row     // the latest that has every feature, if labels come late
	unmatched []label // late labels that wait for the row after them
	unended   []label // labels that wait for the end of their period
	horizon   learn.Time
}

// NewSampler returns a sampler that takes each label for the given period, and
// passes its samples to emit.
func NewSampler(spec *Spec, period Period, emit func(screen.Sample)) *Sampler {
	s := &Sampler{
		spec: spec, joiner: NewJoiner(spec), emit: emit, period: period,
		detector: newDetector(spec),
		last:     Row{X: make([]float64, len(spec.features)), Flaw: screen.Missing},
		horizon:  learn.Earliest,
	}
	if spec.Angular() {
		s.turns = make(unwrapper, len(spec.features)+1)
	}
	if period.Stamp != Instant {
		s.means = newMeans(len(spec.features), period.Length)
	}
	return s
}

// Found returns what the labels so far appear to stand for. If that is not the
// sampler's period, the readings should go through a new one.
func (s *Sampler) Found() Period { return s.detector.found }

// Horizon returns the time up to which the samples so far rest on there being no
// other readings than those given.
func (s *Sampler) Horizon() learn.Time { return s.horizon }

// Waiting reports whether a label waits for later readings.
func (s *Sampler) Waiting() bool {
	return s.joiner.columns[0].fresh || len(s.unmatched)+len(s.unended) > 0
}

// Reach says that the next reading is of time t. That may settle the labels that
// wait, so that a caller who has no more labels need not add the reading.
func (s *Sampler) Reach(t learn.Time) {
	if !s.Waiting() {
		return
	}
	if s.joiner.open && s.joiner.expired(t) {
		s.closeRow()
	}
	if !s.joiner.open {
		s.match(t, nil)
		s.endPeriods(t)
	}
}

// Add takes in the next reading.
func (s *Sampler) Add(r Reading) {
	s.horizon = max(s.horizon, r.Time)
	values := s.joiner.pick(r)
	if s.spec.Late() && Present(values[0]) {
		s.unmatched = append(s.unmatched, label{r.Time, values[0]})
	}
	s.joiner.add(r.Time, values, s.row)
	s.Reach(r.Time)
}

// Flush gives the labels of single moments the features that there are, for a
// caller who expects no more readings soon.
func (s *Sampler) Flush() {
	if s.joiner.columns[0].fresh {
		s.closeRow()
	}
	s.match(learn.Latest, nil)
}

func (s *Sampler) closeRow() {
	s.horizon = max(s.horizon, s.joiner.deadline())
	s.joiner.Flush(s.row)
}

// row deals with the labels up to a row's time, and then counts it in the means.
func (s *Sampler) row(r Row) {
	switch own := (label{s.joiner.columns[0].times.last, r.Y}); {
	case s.spec.Late() && r.X != nil:
		s.match(r.Time, &r)
		s.last.Time, s.last.Flaw = r.Time, r.Flaw
		copy(s.last.X, r.X)
	case s.spec.Late() || math.IsNaN(r.Y):
	case r.unpaired:
		s.label(own, Row{Time: r.Time, Flaw: screen.Missing})
	default:
		s.label(own, r)
	}
	s.endPeriods(r.Time)
	if r.fresh && r.Flaw == screen.Sound {
		s.detector.row(r.X)
		if s.means != nil {
			s.means.add(r.Time, r.X)
		}
	}
}

// match gives late labels their nearest rows, as far as that is known at time t.
// next is the row of that time, or nil.
func (s *Sampler) match(t learn.Time, next *Row) {
	for len(s.unmatched) > 0 {
		l, nearest, within := s.unmatched[0], Row{Flaw: screen.Missing}, s.spec.columns[0].Match
		if d := distance(l.time, s.last.Time); s.last.Flaw != screen.Missing && d <= within {
			nearest, within = s.last, d-1
		}
		switch deadline := l.time.Add(within); {
		case t > deadline:
			s.horizon = max(s.horizon, deadline)
		case next != nil && l.time <= t:
			nearest = *next
		case len(s.unmatched) < maxWaiting:
			return
		}
		s.unmatched = slices.Delete(s.unmatched, 0, 1)
		s.label(l, nearest)
	}
}

// label takes a label and the row of its moment. No later row is in the means yet.
func (s *Sampler) label(l label, r Row) {
	switch {
	case !s.spec.columns[0].inRange(l.value):
		if s.spec.Angular() {
			r.Flaw = max(r.Flaw, screen.OutOfRange)
		}
	case !s.spec.Angular():
		s.detector.label(l, r, s.joiner)
	case r.X != nil:
		s.turns.add(r.X, l.value)
		l.value = s.Unwrap(r.X, l.value)
	}
	switch s.period.Stamp {
	case Instant:
		if !s.spec.Late() {
			l.time = r.Time // which is that of its estimate
		}
		s.emit(screen.Sample{Time: l.time, X: r.X, Y: l.value, Flaw: r.Flaw})
	case Start:
		s.unended = append(s.unended, label{l.time.Add(s.period.Length), l.value})
	case End:
		s.emitMean(l)
	}
}

// Unwrap returns a label as a sample with the features x would have it. An angle
// may gain or lose whole turns, and is NaN if it is out of range.
func (s *Sampler) Unwrap(x []float64, y float64) float64 {
	switch {
	case !s.spec.Angular():
		return y
	case !s.spec.columns[0].inRange(y):
		return math.NaN()
	}
	return s.spec.Near(y, s.turns.expected(x))
}

func (s *Sampler) endPeriods(t learn.Time) {
	for len(s.unended) > 0 && (s.unended[0].time <= t || len(s.unended) >= maxWaiting) {
		s.horizon = max(s.horizon, s.unended[0].time-1)
		s.emitMean(s.unended[0])
		s.unended = slices.Delete(s.unended, 0, 1)
	}
}

// emitMean emits the sample of the period that ends at the label's time. It is
// dated in the middle.
func (s *Sampler) emitMean(l label) {
	sample := screen.Sample{Time: l.time.Add(-s.period.Length / 2), Y: l.value}
	var rows float64
	if sample.X, rows = s.means.before(l.time); !enough(rows, s.period.Length, s.joiner.step()) {
		sample.X, sample.Flaw = nil, screen.Missing
	}
	s.emit(sample)
}

// Persist implements [learn.Persister], for samplers of the same period.
func (s *Sampler) Persist(state *learn.State) {
	s.joiner.Persist(state)
	s.detector.persist(state)
	s.turns.persist(state)
	if s.means != nil {
		s.means.persist(state)
	}
	state.Time(&s.last.Time)
	state.Floats(s.last.X)
	s.last.Flaw.Persist(state)
	persistLabels(state, &s.unmatched, maxWaiting)
	if s.period.Stamp == Start {
		persistLabels(state, &s.unended, 2*maxWaiting)
	}
	state.Time(&s.horizon)
}

func persistLabels(s *learn.State, labels *[]label, limit int) {
	n := len(*labels)
	if s.Int(&n, limit); s.Restoring() {
		*labels = make([]label, n)
	}
	for i := range *labels {
		s.Time(&(*labels)[i].time)
		s.Float(&(*labels)[i].value)
	}
}
