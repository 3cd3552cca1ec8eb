package auto

import (
	"math"
	"slices"

	"kindred/learn"
)

const (
	missRate = 0.05
	// followedAge is how much time counts towards a calibration's age while it follows others.
	followedAge = 0.1
	// intervalLabels is short, as real errors are large for hours and then small.
	// That memory grows by only intervalGrowth with each label, or a young model's large
	// errors would keep the interval wide for hundreds of labels.
	intervalLabels, intervalGrowth = 30, 0.2
	// stretchStep sets how fast the interval corrects its own coverage.
	stretchStep            = 0.03
	minStretch, maxStretch = -0.5, 2
)

// An interval follows the size of recent errors. It widens on each miss and narrows
// on each hit, so that its coverage is right whatever their distribution.
type interval struct {
	variance average // of the recent errors, each over its forecast's doubt
	stretch  float64 // how much wider than for normal errors it is, as a fraction
}

func (v *interval) observe(f forecast, y float64) {
	err, step := y-f.value, -missRate
	if math.Abs(err) > f.margin {
		step++
	}
	v.stretch = min(max(v.stretch+stretchStep*step, minStretch), maxStretch)
	v.variance.add(min(err*err/f.doubt, maxSquare), min(max(v.variance.count+intervalGrowth, 2), intervalLabels))
}

func (v *interval) persist(s *learn.State) {
	s.Size(&v.variance.value, &v.variance.count)
	s.Number(&v.stretch)
}

// A forecast is a prediction with its interval.
type forecast struct {
	value  float64
	margin float64 // NaN while the noise is unknown
	doubt  float64 // its variance over that of a fresh prediction among the data
}

func (l *learner) forecast(x []float64) forecast {
	e := l.estimate()
	trends := e.at(&l.Tuning, l.group.now, l.gap())
	if !slices.Equal(x, trends.x) {
		trends.x, trends.forecast = append(trends.x[:0], x...), l.newForecast(e, trends, x)
	}
	return trends.forecast
}

// newForecast predicts at x, with the interval of equation (9).
func (l *learner) newForecast(e *estimate, trends *weighting, x []float64) forecast {
	o, g, v, gap := l.own, l.group, &l.interval, l.gap()
	f := forecast{value: e.value(trends.gains, x), margin: math.NaN(), doubt: 1}
	noise := l.noise()
	if noise == 0 {
		return f
	}
	rows, labels := o.lasting, o.lasting.Count()
	if l.networked {
		rows, labels = g.lasting.Moments, g.lasting.labels()
	}
	distance := min(e.solver.Leverage(rows, x), maxSquare)
	f.doubt = (1 + distance/max(labels, 1)) * e.faded(&l.Tuning)
	recent := v.variance.value * (1 + v.stretch) * (1 + v.stretch) * f.doubt

	// The part of an error that comes in runs is taken to be common to the group, and to
	// go on wandering. Even independent errors may hide a little of it.
	inflation, aged := o.watch.Inflation(), 0.0
	if span := gap * rows.Count(); span > 0 {
		age := math.Abs(g.now - o.last)
		if g.through > o.last { // its neighbours' labels tell of most of it
			age = max(g.now-g.through, 0) + followedAge*(g.through-o.last)*min(o.lasting.Count(), 1)
		}
		aged = l.Wander * (1.02 - 1/inflation) * math.Log1p(age/span)
	}
	lasting := noise * (trends.left + distance*(1/max(labels, 1)+(inflation-1)/max(rows.Count(), 1)+aged/l.weights))

	fresh := fade(g.now-o.last, gap, intervalLabels) * v.variance.count / (v.variance.count + 1)
	const normal = 1.96
	student := normal + 3/max(l.freedom(labels), 1)
	f.margin = student * math.Sqrt(fresh*recent+(1-fresh)*lasting)
	return f
}
