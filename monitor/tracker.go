package monitor

import (
	"math"
	"slices"
)

const (
	// staticShare is how much of a stand-in comes from the regression on its own
	// step alone. The autoregression is fitted to look one step ahead, and in a long
	// outage the mix of the two beats either.
	staticShare = 0.4
	// evenness is how little a rough step's weight falls; see [weightOf].
	evenness = 3
	// roughnessRate smooths the roughness for that weight over a few steps.
	roughnessRate = 0.3
	// The law is fitted again after maxRefitGap rows at most. The latest count most
	// when the subject's values stop or are doubted, so it then takes them in sooner.
	maxRefitGap, outageRefitGap = 32, 4
	// leastDeviation is a share of the column's own deviation. Sensors side by side agree
	// so well that a tenth of a degree would else raise an alarm.
	leastDeviation = 0.06
	// warmUp is how many steps the filter needs to forget how it started.
	warmUp = 16
)

// weightOf returns how much a step counts, so that a storm does not outweigh weeks of calm.
func weightOf(roughness float64) float64 { return (1 + evenness) / (evenness + roughness) }

// A tracker estimates one station's column, the subject, from its companions' and
// from any inputs of its own.
type tracker struct {
	Members []member // the inputs, the companions, and last the subject
	Law     autoregression
	Errors  calibration
	Memory  float64 // in steps
	// Basis is how many of the subject's values chose the members and their scales.
	Basis int

	at        int64 // the last step that the filters have had
	windowEnd int64 // the last that train learns
	// The informed filter has all the trusted values. The blind one never has the
	// subject's, as in an endless outage. The witness has only the companions'.
	informed, blind, witness filter
	unfitted                 float64 // rows
	outage                   int     // steps since the subject's last trusted value
	gate                     gate
	smoothRoughness          float64
	z                        []float64
}

// A filter is a belief that moves on step by step.
type filter struct{ now, before belief }

func (f *filter) advance(law *autoregression, z []float64) *belief {
	f.now, f.before = f.before, f.now
	law.advance(&f.now, &f.before, z, 1)
	return &f.now
}

// A forecast is what a tracker expects of its subject in one step, on its scale.
type forecast struct {
	roughness float64
	suspect   bool // the subject's value may be the start of a fault

	// These come from the three filters.
	mean, variance             float64
	blind, blindVariance       float64
	witnessed, witnessVariance float64
	// deviation is the standard error of witnessed, or 0 if too few companions were present.
	deviation float64
	// blind is a blend of these two: the filter's own, and the prediction of the subject's model.
	alone, modelled float64
}

// newTracker returns one that has yet to learn the window of the steps that have ended,
// or nil if the subject has no trusted value there.
func (m *Monitor) newTracker(subject member, companions []member, inputs []series) *tracker {
	through := m.closed
	count, first := subject.series.count(through)
	if count == 0 {
		return nil
	}
	subject.Scale = scaleOf(subject.series, through, m.angle())
	t := &tracker{
		Memory: float64(m.steps(memory, leastMemory, mostMemory)), Basis: count, Errors: newCalibration(),
		at: first - 1, windowEnd: through, smoothRoughness: 1,
	}
	for i := range inputs {
		s := &inputs[i]
		t.Members = append(t.Members, member{Scale: scaleOf(s, through, false), series: s})
	}
	for _, c := range companions {
		c.align(&subject, through)
		t.Members = append(t.Members, c)
	}
	t.Members = append(t.Members, subject)
	t.Law = newAutoregression(len(t.Members), len(companions)+1)
	return t
}

// train learns at most so many more steps of the window, and reports whether that is all.
func (t *tracker) train(steps int64) bool {
	t.run(min(t.at+steps, t.windowEnd), true)
	return t.at == t.windowEnd
}

// restart runs the filters afresh up to a step.
func (t *tracker) restart(through int64) {
	from := through - warmUp
	for s := t.subject().series; from > max(s.First, through-Window) && !present(s.trusted(from)); {
		from--
	}
	t.informed, t.blind, t.witness, t.at = filter{}, filter{}, filter{}, from-1
	t.run(through, false)
}

// run takes the filters on through a step.
func (t *tracker) run(through int64, learn bool) {
	for step := t.at + 1; step <= through; step++ {
		t.update(t.predict(step), t.subject().series.trusted(step), learn)
	}
}

// refit fits the law again if it has learned so many rows since the last time.
func (t *tracker) refit(rows float64) {
	if t.Law.dynamic == nil || t.unfitted >= rows {
		t.Law.forget(math.Pow(1-1/t.Memory, t.unfitted))
		t.Law.fit()
		t.unfitted = 0
	}
}

// predict moves on to a step, without the subject's value. update gives that.
func (t *tracker) predict(step int64) (f forecast) {
	if step != t.at+1 {
		t.restart(step - 1)
	}
	t.at = step
	t.refit(min(1+t.Law.Rows/8, maxRefitGap))
	f.roughness, f.modelled = t.read(step), t.modelled(step)
	t.z[len(t.z)-1] = math.NaN()
	t.outage++
	t.smoothRoughness += roughnessRate * (f.roughness - t.smoothRoughness)

	f.mean, f.variance = t.informed.advance(&t.Law, t.z).subject()
	f.blind, f.blindVariance = t.blind.advance(&t.Law, t.z).subject()
	shift := t.shift(&t.blind.now)
	f.alone = f.blind + shift
	f.mean += settled(t.outage) * (shift + t.Errors.bias(t.outage))
	f.mean, f.blind = t.Errors.blend(f.mean, f.modelled), t.Errors.blend(f.alone, f.modelled)

	f.witnessed, f.witnessVariance = f.alone, f.blindVariance
	if inputs := t.z[:len(t.Members)-t.Law.Stations]; len(inputs) > 0 {
		for i := range inputs {
			inputs[i] = math.NaN()
		}
		f.witnessed, f.witnessVariance = t.witness.advance(&t.Law, t.z).subject()
		f.witnessed += t.shift(&t.witness.now)
	}
	if t.gate.companions >= minWitnesses {
		// Far from all that it has learned from, the law is less sure than it claims.
		f.deviation = max(t.Errors.deviation(f.witnessVariance*f.roughness), leastDeviation*max(1, math.Abs(f.witnessed)/2))
	}
	return f
}

// shift returns how far the static law moves a belief's estimate.
func (t *tracker) shift(b *belief) float64 {
	mean, _ := b.subject()
	return staticShare * (t.Law.regress(b) - mean)
}

// standIn is predict for a new step, and also returns the estimate and its bounds.
func (t *tracker) standIn(step int64) (f forecast, value, low, high float64) {
	if t.outage > 0 {
		t.refit(outageRefitGap)
	}
	f = t.predict(step)
	value, low, high = t.interval(step, f.mean, f.variance*f.roughness, t.outage)
	return f, value, low, high
}

// modelled returns the prediction of the subject's own model on its scale, or NaN.
func (t *tracker) modelled(step int64) float64 {
	first := &t.Members[0]
	if v := first.series.trusted(step); len(t.Members) > t.Law.Stations && math.Abs(first.Scale.to(v)) <= farOut {
		return t.subject().Scale.to(v)
	}
	return math.NaN()
}

// interval returns an estimate and its bounds in the subject's unit.
func (t *tracker) interval(step int64, mean, variance float64, outage int) (value, low, high float64) {
	margin, sc := t.Errors.margin(variance, outage), t.subject().Scale
	// A column that has a root has never been negative, and is not unless a companion is.
	least := math.Inf(-1)
	if low = sc.from(mean - margin); low < 0 && sc.Knee != 0 && !slices.ContainsFunc(t.companions(), func(m member) bool { return m.series.trusted(step) < 0 }) {
		least = 0
	}
	return max(sc.from(mean), least), max(low, least), max(sc.from(mean+margin), least)
}

// update gives the step its subject's value, or NaN, and may learn from it.
func (t *tracker) update(f forecast, value float64, learn bool) {
	if !present(value) {
		return
	}
	z := t.subject().Scale.to(value)
	t.informed.now.observe(z)
	if learn {
		if !t.idle() {
			t.Errors.learn(f, z, t.outage)
			t.gate.learn(t.stations(), t.Errors.Count)
		}
		t.Law.learn(&t.informed.now, weightOf(t.smoothRoughness))
		t.unfitted++
	}
	t.outage = 0
}

// idle reports whether no station has moved in the step, as solar panels do not at
// night. Such a step says nothing about how large errors are.
func (t *tracker) idle() bool {
	return !slices.ContainsFunc(t.stations(), func(s member) bool {
		return math.Abs(s.series.trusted(t.at)-s.series.trusted(t.at-1)) > 0
	}) && t.outage == 1 && t.Law.Stations > 1
}

// peek returns the estimate for a step to come from what has arrived so far.
func (t *tracker) peek(step int64) (value, low, high float64) {
	b, roughness := &t.informed.now, 1.0
	for s := max(t.at+1, step-warmUp); s <= step; s++ {
		if roughness = t.read(s); s == step {
			t.z[len(t.z)-1] = math.NaN()
		}
		next := new(belief)
		t.Law.advance(next, b, t.z, 1)
		b = next
	}
	mean, variance := b.subject()
	return t.interval(step, t.Errors.blend(mean, t.modelled(step)), variance*roughness, t.outage+1)
}
