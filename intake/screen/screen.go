package screen

import (
	"math"
	"slices"

	"kindred/learn"
	"kindred/learn/moments"
)

// outlierDecay is what an ordinary sample leaves of the count of outliers.
const outlierDecay = 0.7

// A Screen judges one model's samples by a line through the earlier ones. A sample whose
// label is far from that line is an outlier. The screen holds a doubtful sample back
// until later ones show what it was:
//
//   - a spike, if ordinary samples follow;
//   - a change of law, if outliers that differ follow;
//   - a stuck sensor, if one side of the model repeats while the other moves.
//
// At the start, and after a change, there is no line yet. Such samples are passed
// on at once and then reviewed together: see [Screen.Revise].
type Screen struct {
	target *Column
	// features follows the runs among the samples, and cusums test each feature's
	// current run, and then the target's.
	features []runs
	cusums   []cusum

	line     line
	onTrial  bool // a change of law may yet be taken back
	former   line // from before that change
	held     window
	review   review
	outliers float64 // how many have come lately
	// Likely error codes: the labels of rejected outliers, and their most unusual features.
	codes, featureCodes lastValues
}

// New returns a screen that has seen nothing.
func New(features int, target Limits) *Screen {
	return &Screen{
		target:   NewColumn(target),
		features: slices.Repeat([]runs{{limit: Automatic}}, features),
		cusums:   make([]cusum, features+1),
		line:     newLine(features),
		former:   newLine(features),
		review:   review{open: true, earlier: moments.New(features + 1), modes: make([]float64, features+1), scratch: make([]float64, windowSize(features)+changeRun)},
	}
}

// Trust leaves it to a feature's column to say when it is stuck, as the user asked.
func (s *Screen) Trust(feature int) { s.features[feature].limit = 0 }

// Judge says what the screen makes of a new row, for the estimate that is
// published at once. y is NaN if the row has no label. It changes nothing.
func (s *Screen) Judge(x []float64, y float64) (features, target Flaw) {
	features, target, _ = s.judge(Sample{X: x, Y: y})
	return features, target
}

// judge also returns the label's error, or 0 if there is nothing to measure it by.
func (s *Screen) judge(sample Sample) (features, target Flaw, miss float64) {
	x, y := sample.X, sample.Y
	features, target = sample.Flaw, s.target.Judge(y)
	for i, v := range x {
		if r := &s.features[i]; r.provedStuck && r.repeats(v) {
			features = Stuck
		}
	}
	if features > Spike || target > Spike || tooLarge(y) || s.review.open {
		return features, target, 0
	}
	miss = s.miss(x, y)
	outlier := s.line.outlier(x, miss, s.line.noise())
	if !outlier && features == Sound && target == Sound {
		return Sound, Sound, miss
	}
	switch rare, confirmed := s.line.leverage(x, y, s.line.noise()); {
	case confirmed:
		return Sound, Sound, 0
	case rare && (outlier || features == Spike):
		return Spike, target, miss
	case outlier && s.line.blamesFeatures(x, y):
		return Spike, Sound, miss
	case outlier || rare && target == Spike:
		return Sound, Spike, miss
	}
	return Sound, Sound, miss
}

// miss returns a sample's error. There is none in a label that is saturated: at the
// end of its span, with the prediction beyond it.
func (s *Screen) miss(x []float64, y float64) float64 {
	prediction, labels := s.line.predict(x), s.target.span
	if y == labels.hi && prediction > y || y == labels.lo && prediction < y {
		return 0
	}
	return s.line.miss(x, y)
}

// Add takes in the next sample, whose numbers are finite unless it is Missing. Each
// sample goes to emit once, with its verdict, and the sound ones in order of time.
// It does not keep sample.X, and nor may emit.
//
// If Add returns true, some samples that were passed as sound were not, or the
// reverse. The caller then starts its learner afresh or, during a trial, goes back
// to the one from before it, and calls [Screen.Revise].
func (s *Screen) Add(sample Sample, emit func(Sample)) (revised bool) {
	// No line can overturn what the target's column finds, unless that is a spike.
	if flaw := s.target.Judge(sample.Y); flaw > Spike {
		sample.Flaw = max(sample.Flaw, flaw)
	}
	switch {
	case sample.Flaw > Stuck || tooLarge(sample.Y) || slices.ContainsFunc(sample.X, tooLarge):
		sample.Flaw = max(sample.Flaw, Spike)
		s.target.Add(sample.Y)
		emit(sample)
	case s.review.open:
		return s.addToReview(sample, emit)
	default:
		s.addByLine(sample, emit)
	}
	return false
}

func (s *Screen) addByLine(sample Sample, emit func(Sample)) {
	features, target, miss := s.judge(sample)
	sample.Flaw = max(features, target)
	repeated := s.target.runs.repeats(sample.Y)
	frozen := s.frozenFor(sample.X) > ties && slices.ContainsFunc(s.features, func(r runs) bool { return r.quantity() })
	odd, holding, proved := s.testRuns(sample, miss)
	s.follow(sample)
	switch {
	case proved || sample.Flaw == Stuck:
		s.held.push(sample, repeated)
		s.release(Stuck, emit)
	case sample.Flaw == Sound && !holding:
		s.release(Sound, emit)
		s.outliers = decay(s.outliers, outlierDecay)
		// A feature that was constant from the start may have been warming up.
		if s.review.closed == 1 && s.line.startsToVary(sample.X) {
			s.reopen()
			s.held.push(sample, repeated)
		}
		s.pass(sample, repeated, emit)
	default:
		s.held.push(sample, repeated)
		if s.held.recurs(len(sample.X), sample.Y) {
			s.codes.add(sample.Y)
		}
		// Only an outlier that is new on both sides counts towards a new law.
		value, _ := s.line.farthest(sample.X)
		code := s.codes.has(sample.Y) || features == Spike && s.featureCodes.has(value)
		if sample.Flaw == Spike && !odd && !frozen && !code {
			s.outliers++
		}
		if s.lawChanged() {
			s.change(emit)
		} else if s.full() {
			s.release(Sound, emit)
		}
	}
}

// lawChanged reports whether there have been enough outliers for a change of law.
func (s *Screen) lawChanged() bool { return math.Round(s.outliers) >= changeRun }

// frozenFor returns for how many samples in a row, x included, no feature has changed.
func (s *Screen) frozenFor(x []float64) uint64 {
	length := uint64(math.MaxUint64)
	for i, v := range x {
		if !s.features[i].repeats(v) {
			return 1
		}
		length = min(length, s.features[i].length+1)
	}
	return length
}

func (s *Screen) follow(sample Sample) {
	for i, v := range sample.X {
		s.features[i].add(v)
	}
	s.target.Add(sample.Y)
}

// release passes on the held samples, each with its own flaw or at least the given one.
func (s *Screen) release(least Flaw, emit func(Sample)) {
	for _, h := range s.held {
		if h.Flaw = max(h.Flaw, least); h.Flaw == Spike && s.line.rejects(h.Sample) {
			value, _ := s.line.farthest(h.X)
			s.codes.add(h.Y)
			s.featureCodes.add(value)
		}
		s.pass(h.Sample, h.repeated, emit)
	}
	s.held = s.held[:0]
}

// pass gives a sample its verdict. The line learns nothing from a label that only
// repeats, so neither a night nor a dead sensor can narrow or bend it.
func (s *Screen) pass(sample Sample, repeated bool, emit func(Sample)) {
	if sample.Flaw == Sound && !repeated {
		s.line.learn(sample.X, sample.Y)
	}
	emit(sample)
}

// Persist implements [learn.Persister].
func (s *Screen) Persist(state *learn.State) {
	s.target.Persist(state)
	for i := range s.features {
		s.features[i].persist(state)
	}
	for i := range s.cusums {
		d := &s.cusums[i]
		state.Float(&d.origin)
		state.Bool(&d.abrupt)
		state.Bool(&d.holding)
		state.Float(&d.evidence)
	}
	s.line.Persist(state)
	s.persistWindow(state)
	state.Float(&s.outliers)
	s.codes.persist(state)
	s.featureCodes.persist(state)
	state.Bool(&s.review.open)
	state.Uint(&s.review.closed)
	state.Floats(s.review.earlier.Numbers())
}
