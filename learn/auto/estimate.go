package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"kindred/learn"
	"kindred/learn/moments"
)

// A row of evidence holds each trend's value, and then the error that they should explain.
const evidenceWidth = trends + 1

// A perTrend holds one number for each trend.
type perTrend [trends]float64

// An estimate is equation (1): lasting weights plus trends, each of which counts as
// far as it is recent and has predicted the errors of the lasting weights so far.
type estimate struct {
	base   []float64       // the lasting weights
	solver *moments.Solver // holds the factors of the fit behind them
	trend  [trends][]float64
	seen   perTrend // the time of each trend's last label

	evidence moments.Moments // in units of the noise
	scored   float64         // how many labels have gone into it
	belief   moments.Moments // the evidence that sets the gains, which may include neighbours'
	row      [evidenceWidth]float64

	cached weighting // most calls ask about the same time as the last; fitting a trend clears it
}

// A weighting is how an estimate's trends count at one time.
type weighting struct {
	now, gap     float64
	fades, gains perTrend
	// left is the share of the lasting weights' squared error that the trends leave, and
	// least the share that they would leave had none faded. Each is 0 until worked out.
	left, least float64

	// The last forecast, and where it was made. Learning a label asks for it again.
	x        []float64
	forecast forecast
}

var unfaded = perTrend{1, 1, 1, 1}

func newEstimate(f *fitter) estimate {
	e := estimate{base: f.newModel(), solver: f.newSolver(), evidence: moments.New(evidenceWidth)}
	e.belief = e.evidence
	for i := range e.trend {
		e.trend[i] = f.newModel()
	}
	return e
}

// fitTrend fits trend i to the residuals under base of labels that are as recent as
// seen, and of which so many nodes each have m: equation (5).
func (f *fitter) fitTrend(e *estimate, i int, m moments.Moments, nodes float64, base []float64, seen float64) {
	e.cached.left, e.cached.least = 0, 0
	if t := f.Trends[i]; f.Without != Parts[i] {
		f.shrink(e.trend[i], m, base, t.Prior/nodes, t.Stiffness)
		e.seen[i] = seen
	}
}

// at returns the weighting at time now. It is valid until the next call.
func (e *estimate) at(t *Tuning, now, gap float64) *weighting {
	o := &e.cached
	if t.Without == Fading {
		gap = 0
	}
	if o.left > 0 && o.now == now && o.gap == gap {
		return o
	}
	var fades perTrend
	for i := range fades {
		fades[i] = fade(now-e.seen[i], gap, t.Trends[i].Life)
	}
	if o.now, o.gap, o.x = now, gap, o.x[:0]; o.left == 0 || o.fades != fades {
		o.fades = fades
		o.gains, o.left = e.solveGains(t, fades)
	}
	return o
}

// faded returns by what factor fading has raised the variance of the last weighting.
func (e *estimate) faded(t *Tuning) float64 {
	o := &e.cached
	if o.fades == unfaded {
		return 1
	}
	if o.least == 0 {
		_, o.least = e.solveGains(t, unfaded)
	}
	return o.left / o.least
}

// fade returns what is left at some age of something that lives for so many gaps. It
// is whole for one gap, the age at which trends are scored, and if the gap is unknown.
func fade(age, gap, life float64) float64 {
	if age = math.Abs(age); age <= gap+minGap || gap == 0 {
		return 1
	}
	const gone = 20 // lives, after which 2 parts in 10⁹ are left
	if lives := (age/gap - 1) / life; lives < gone {
		return math.Exp(-lives)
	}
	return 0
}

// solveGains solves equation (6). It also returns the share of the lasting weights'
// squared error that the trends leave.
func (e *estimate) solveGains(t *Tuning, fades perTrend) (gains perTrend, left float64) {
	var a [evidenceWidth]perTrend // the lower triangle, with the right-hand side under it
	var expected, odds perTrend
	n := e.belief.Count()
	for i := range trends {
		for j := range i {
			a[i][j] = n * fades[i] * fades[j] * e.belief.Product(i, j)
		}
		expected[i] = fades[i] * t.Trends[i].Gain
		a[i][i] = max(n*e.belief.Product(i, i), 0) + t.GainPrior
		a[trends][i] = n*fades[i]*e.belief.Product(trends, i) + t.GainPrior*expected[i]
	}
	// Elimination gives what each trend adds to those before it, and its Bayes factor.
	whole, left := n*e.belief.Product(trends, trends)+t.GainPrior, 1.0
	for k := range trends {
		a[k][k] = max(a[k][k], t.GainPrior) // which only rounding could undercut
		explained := a[trends][k]*a[trends][k]/a[k][k] - t.GainPrior*expected[k]*expected[k]
		odds[k] = math.Exp(min(explained/2, 100)) * math.Sqrt(t.GainPrior/a[k][k])
		left -= explained / whole
		for i := k + 1; i <= trends; i++ {
			for j := k + 1; j <= min(i, trends-1); j++ {
				a[i][j] -= a[i][k] * a[j][k] / a[k][k]
			}
		}
	}
	// Average over the models that have the first 0, 1, 2, ... trends.
	for k := trends - 2; k >= 0; k-- {
		odds[k] *= 1 + odds[k+1]
	}
	odds[0] /= 1 + n/t.Doubt
	present := 1.0
	for k := range trends {
		present *= odds[k] / (1 + odds[k])
		gains[k] = present * a[trends][k]
	}
	for k := trends - 1; k >= 0; k-- {
		for i := k + 1; i < trends; i++ {
			gains[k] -= a[i][k] * gains[i]
		}
		gains[k] /= a[k][k]
	}
	return gains, min(max(left, 1e-3), 1)
}

// value applies the estimate to x.
func (e *estimate) value(gains perTrend, x []float64) float64 {
	value := moments.Apply(e.base, x)
	for i, trend := range e.trend {
		value += gains[i] * moments.Apply(trend, x)
	}
	return value
}

// combine sets model to the one that value applies.
func (e *estimate) combine(gains perTrend, model []float64) {
	copy(model, e.base)
	for i, trend := range e.trend {
		floats.AddScaled(model, gains[i], trend)
	}
}

// score adds the evidence of a label that no trend has seen, and leaves it in e.row.
func (e *estimate) score(t *Tuning, fades perTrend, x []float64, y, noise float64) {
	for i, trend := range e.trend {
		e.row[i] = fades[i] * moments.Apply(trend, x)
	}
	e.row[trends] = y - moments.Apply(e.base, x)
	floats.Scale(1/math.Hypot(math.Sqrt(noise), floats.Norm(e.row[:], 2)/math.Sqrt(t.Outlier)), e.row[:])
	e.scored++
	e.evidence.Add(e.row[:], 1)
	e.evidence.Cap(e.memory(t))
}

// memory returns how many labels' evidence is worth keeping.
func (e *estimate) memory(t *Tuning) float64 {
	return min(settledFreedom+t.EvidenceShare*e.scored, t.Evidence)
}

func (e *estimate) forgetEvidence() {
	e.evidence.Reset()
	e.scored = 0
}

func (e *estimate) persist(s *learn.State) {
	e.evidence.Persist(s)
	s.Size(&e.scored)
}
