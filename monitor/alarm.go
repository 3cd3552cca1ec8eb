package monitor

import "math"

// Each score, which is an error in standard deviations, adds to the evidence for a
// fault (Page, 1954).
const (
	// slack is the score that adds nothing. Real stations differ by that for days.
	slack = 1.5
	// clip is the score from which a reading adds no more, unless it is gross.
	clip = 3.5
	// bar is the evidence that raises an alarm. From cautionShare of it the errors no
	// longer count as usual, and from doubtShare the readings are used by nobody.
	bar, cautionShare, doubtShare = 15, 0.3, 0.6
	// gross is the score of which grossRun in a row raise an alarm.
	gross = 8
	// usualPersistence is for how many steps an error lasts in hourly weather. Where
	// it lasts longer, as among readings of every second, each step counts for less.
	usualPersistence = 6
	// The evidence for noise comes from the squares of the scores, or of their changes.
	noiseSlack, noiseClip, noiseBar = 4, 16, 100
	// A large score of one sign must raise High or Low first.
	noiseLevel = 9
	// A run of equal readings is stuck when it is this long, and half as long again
	// as any before, and the companions have moved away by stuckMove deviations.
	stuckRun, stuckMove = 8, 2

	grossRun = 3
	// An alarm ends after calmRun scores in a row under calmScore.
	calmRun, calmScore = 6, 2
	// SilentRun is how many steps without a reading are more than lost messages.
	SilentRun = 3
)

// A tally sums the evidence for one kind of fault since it was last zero.
type tally struct {
	Sum   float64
	Since int64 // the step in which it left zero
	// Count and Total are of the errors since then, or for noise of their squares.
	Count, Total float64
}

func (t *tally) add(step int64, evidence, limit, err float64) {
	if t.Sum == 0 {
		*t = tally{Since: step}
	}
	t.Sum, t.Count, t.Total = min(max(t.Sum+evidence, 0), limit), t.Count+1, t.Total+err
}

// A finding is an event in steps.
type finding struct {
	Kind         Kind // empty if nothing is wrong
	Since        int64
	Count, Total float64 // as in a tally
}

func (f *finding) size() float64 {
	switch {
	case f.Count == 0:
		return 0
	case f.Kind == Noisy:
		return math.Sqrt(f.Total / f.Count)
	}
	return f.Total / f.Count
}

// An observation is what an alarm is told of one step that has a reading.
type observation struct {
	step    int64
	reading float64
	err     float64 // reading minus estimate, or 0
	// score is NaN if the companions can say nothing. expected and deviation are on
	// the tracker's scale.
	score, expected, deviation float64
	errors                     *calibration // nil if the score is NaN
	// unusable is set for a code or a value out of range, and stuck for a run that
	// is too long by the column's own past.
	unusable, stuck bool
	unwitnessed     bool // the companions could judge it, but are away
}

// An alarm decides whether a column's readings have gone wrong.
type alarm struct {
	Found finding

	High, Low, Noise tally
	Gross            tally   // Sum counts the gross scores in a row
	Worst            float64 // score, since the alarm was raised
	LastScore        float64
	Calm             int   // scores in a row
	CalmSince        int64 // the first of them

	Run        tally // Sum counts the equal readings in a row
	RunValue   float64
	RunRange   [2]float64 // of what was expected meanwhile
	LongestRun float64
}

// suspects reports whether the latest reading should be kept from teaching.
func (a *alarm) suspects() bool {
	return a.Found.Kind != "" || a.Gross.Sum > 0 || a.evidence() > doubtShare
}

// evidence returns how near an alarm is, as a share of the bar. That for noise counts
// double, since noise that is learned soon widens its own bounds.
func (a *alarm) evidence() float64 { return max(a.High.Sum/bar, a.Low.Sum/bar, 2*a.Noise.Sum/noiseBar) }

// observe takes in a step. If a fault has ended, it returns the first sound step.
func (a *alarm) observe(o observation) (ended int64) {
	frozen := a.followRun(o)
	a.weigh(o)
	if a.Found.Kind == Noisy {
		o.err *= o.err
	}
	switch f := &a.Found; {
	case f.Kind == Stuck && !frozen:
		a.reset()
		return o.step
	case f.Kind != Stuck && frozen:
		*f = finding{Stuck, a.Run.Since, a.Run.Count, a.Run.Total}
	case f.Kind == "":
		*f = a.verdict()
	case f.Kind != Stuck && a.calmed(o):
		a.reset()
		return a.CalmSince
	case f.Kind != High && f.Kind != Low || o.unusable || math.Abs(o.score) >= calmScore:
		f.Count, f.Total = f.Count+1, f.Total+o.err
	}
	return o.step
}

func (a *alarm) reset() {
	*a = alarm{Run: a.Run, RunValue: a.RunValue, RunRange: a.RunRange, LongestRun: a.LongestRun, CalmSince: a.CalmSince}
}

// followRun reports whether the reading is stuck.
func (a *alarm) followRun(o observation) bool {
	if o.reading != a.RunValue || a.Run.Sum == 0 {
		if a.Found.Kind == "" && a.RunValue != 0 {
			a.LongestRun = max(a.LongestRun, a.Run.Sum)
		}
		a.Run, a.RunValue, a.RunRange = tally{}, o.reading, [2]float64{math.Inf(1), math.Inf(-1)}
	}
	a.Run.add(o.step, 1, math.Inf(1), o.err)
	if o.stuck || a.Found.Kind == Stuck && a.Run.Sum > 1 {
		return true
	}
	if !present(o.score) || o.unusable {
		return false
	}
	a.RunRange = [2]float64{min(a.RunRange[0], o.expected), max(a.RunRange[1], o.expected)}
	// Zero is where sunlight, rain and power honestly rest, and can only be low.
	return o.reading != 0 && a.Run.Sum >= max(stuckRun, 1.5*a.LongestRun) &&
		a.RunRange[1]-a.RunRange[0] > stuckMove*o.deviation && math.Abs(o.score) > calmScore
}

func (a *alarm) weigh(o observation) {
	if o.unusable || math.Abs(o.score) > gross {
		if a.Gross.Total*o.err < 0 {
			a.Gross = tally{}
		}
		a.Gross.add(o.step, 1, grossRun, o.err)
	} else {
		a.Gross = tally{}
	}
	if !present(o.score) {
		return
	}
	score, weight := min(max(o.score, -clip), clip), min(1, usualPersistence/o.errors.persistence())
	a.High.add(o.step, weight*(score-slack), bar, o.err)
	a.Low.add(o.step, weight*(-score-slack), bar, o.err)
	scatter := max(square(o.score-a.LastScore)/o.errors.Jump, min(weight*square(score), noiseLevel))
	a.Noise.add(o.step, min(scatter, noiseClip)-noiseSlack, noiseBar, square(o.err))
	a.LastScore = o.score
}

func (a *alarm) verdict() finding {
	from := func(kind Kind, t tally) finding { return finding{kind, t.Since, t.Count, t.Total} }
	switch {
	case a.Gross.Sum >= grossRun && a.Gross.Total >= 0:
		return from(High, a.Gross)
	case a.Gross.Sum >= grossRun:
		return from(Low, a.Gross)
	case a.High.Sum >= bar:
		return from(High, a.High)
	case a.Low.Sum >= bar:
		return from(Low, a.Low)
	case a.Noise.Sum >= noiseBar:
		return from(Noisy, a.Noise)
	}
	return finding{}
}

// calmed reports whether the readings have been sound for long enough.
func (a *alarm) calmed(o observation) bool {
	if present(o.score) {
		a.Worst = max(a.Worst, math.Abs(o.score))
	}
	switch {
	// After a gross fault, a far smaller error shows that it is over.
	case o.unusable || math.Abs(o.score) >= min(max(a.Worst/3, calmScore), clip):
		a.Calm = 0
	case a.Run.Sum > 1: // a dead solar panel agrees with the others all night
	case o.unwitnessed:
	default:
		if a.Calm++; a.Calm == 1 {
			a.CalmSince = o.step
		}
	}
	return a.Calm >= calmRun && (a.Found.Kind != Noisy || a.Noise.Sum == 0 || o.errors == nil)
}
