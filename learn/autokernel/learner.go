// Package autokernel is the non-linear estimator that needs no tuning.
//
// Each node fits a sparse curve to its own samples, over a basis of polynomials
// and Gaussian kernels that all nodes share. Neighbours exchange their curves'
// coefficients, test them on their own samples, and average those that pass. A
// prediction mixes that average with the default linear estimator's:
//
//	line(x) + share · (curve(x) + drift(x) − line(x))
//
// The drift is a second linear estimator, fitted to the curve's errors. So both
// sides follow change, and have an interval, by the code of package auto.
package autokernel

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kindred/learn"
	"kindred/learn/auto"
)

// Algorithm is the non-linear estimator that needs no tuning.
var Algorithm = learn.Algorithm{
	Name:        "auto-kernel",
	Summary:     "non-linear estimator that picks its own kernels and links; needs only the features' ranges",
	NeedsRanges: true,
	New:         func(c learn.Config) (learn.Learner, error) { return newLearner(c), nil },
	Version:     1,
	Upgrade:     upgrade,
}

// A linear is a learner of package auto.
type linear interface {
	learn.Learner
	learn.Timed
	learn.ChangeDetector
}

func newLinear(c learn.Config) linear {
	l, _ := auto.Algorithm.New(c) // it takes any config
	return l.(linear)
}

type learner struct {
	config learn.Config
	// Until a driver gives a time, labels are taken to be a second apart.
	timed          bool
	now, lastLabel learn.Time

	line       linear
	own        own
	neighbours neighbours
	share      share
	backlog    []label // those that came while the own curve was being refitted

	drift      linear  // has no neighbours
	driftNoise float64 // the own curve's when the drift began

	// Scratch.
	x          []float64
	here, edge point
	packed     []float64
	checked    learn.Message
	in         []*learn.Message
}

type label struct {
	at learn.Time
	x  []float64
	y  float64
}

func newLearner(c learn.Config) *learner {
	n := c.Features
	l := &learner{
		config: c, line: newLinear(c), own: newOwn(n), neighbours: newNeighbours(n), share: newShare(n),
		x: make([]float64, n), here: newPoint(n), edge: newPoint(n),
	}
	l.restartDrift()
	return l
}

func (l *learner) restartDrift() {
	c := l.config
	c.Intercept = true
	l.drift, l.driftNoise = newLinear(c), l.own.fit.noise
	l.drift.SetTime(l.now)
}

func (l *learner) SetTime(t learn.Time) {
	l.timed = true
	l.setTime(t)
}

func (l *learner) setTime(t learn.Time) {
	l.now = t
	l.line.SetTime(t)
	l.drift.SetTime(t)
}

// locate moves l.here as near to x as the ranges allow, and reports whether that is x.
func (l *learner) locate(x []float64) (inside bool) {
	inside = true
	for i, r := range l.config.Ranges {
		l.x[i] = 2*((clamp(x[i], r.Min, r.Max)-r.Min)/(r.Max-r.Min)) - 1
		inside = inside && r.Min <= x[i] && x[i] <= r.Max
	}
	l.here.moveTo(l.x)
	return inside
}

// features returns a point in the user's units, until the next use of l.x.
func (l *learner) features(at *point) []float64 {
	for i, r := range l.config.Ranges {
		l.x[i] = r.Min + (at.u[i]+1)/2*(r.Max-r.Min)
	}
	return l.x
}

// An estimate is what each part of the learner predicts.
type estimate struct {
	line, drift learn.Prediction
	// The node's own curve, the average with its neighbours', and the better mix of
	// those two. Each is NaN if there is none.
	own, average, curve float64
}

// estimate predicts at l.here.
func (l *learner) estimate() estimate {
	x := l.features(&l.here)
	e := estimate{line: l.line.Predict(x), drift: l.drift.Predict(x), own: math.NaN(), average: math.NaN(), curve: math.NaN()}
	n, anchor := &l.neighbours, e.line.Value
	n.votes = n.votes[:0]
	var own *curve
	if l.own.fit.fitted() {
		own = &l.own.fit.curve
		n.votes = append(n.votes, l.vote(own, e.line))
		e.own, anchor = n.votes[0].value, n.votes[0].value
	}
	for p := range n.voters {
		n.votes = append(n.votes, l.vote(&p.curve, e.line))
	}
	if len(n.votes) > 0 {
		var typical *curve
		e.average, typical = n.votes.average(own, anchor)
		if e.curve = e.average; own != nil {
			e.curve = e.own + l.share.neighbours.value(1)*(e.average-e.own)
		}
		if math.IsNaN(e.drift.Margin) { // too few labels here
			e.drift = learn.Prediction{Margin: typical.marginRatio * e.line.Margin}
		}
	}
	return e
}

// vote returns a curve's vote at l.here. Past the edge of its samples, a curve
// goes on with the slopes of the line, whose prediction here is given.
func (l *learner) vote(c *curve, line learn.Prediction) vote {
	v := vote{curve: c, trust: c.trust(l.here.u)}
	if c.covers(l.here.u) {
		v.value = c.value(&l.here)
		return v
	}
	for feature, u := range l.here.u {
		l.x[feature] = c.nearest(feature, u)
	}
	l.edge.moveTo(l.x)
	there := l.line.Predict(l.features(&l.edge))
	rise := line.Value - there.Value
	if c == &l.own.fit.curve {
		rise = line.Alone - there.Alone
	}
	v.value = c.value(&l.edge) + rise
	return v
}

func (l *learner) Predict(x []float64) learn.Prediction {
	l.locate(x)
	together, alone := l.share.value(l.neighbours.prior()), l.share.value(0)
	if together == 0 && alone == 0 {
		return l.line.Predict(l.features(&l.here))
	}
	e := l.estimate()
	p := e.line
	if !math.IsNaN(e.own) {
		p.Alone += alone * (l.share.adjust(e.own, e) - p.Alone)
	}
	if !math.IsNaN(e.curve) {
		p.Value += together * (l.share.adjust(e.curve, e) - p.Value)
		p.Margin += together * (e.drift.Margin - p.Margin)
	}
	return p
}

func (l *learner) Adapt(x []float64, y float64) error {
	l.Queue(x, y)
	l.finish()
	return nil
}

// finish takes every step that is left.
func (l *learner) finish() {
	for more := true; more; {
		more = l.Step()
	}
}

func (l *learner) Queue(x []float64, y float64) {
	if !l.locate(x) || !(math.Abs(y) <= maxReading) {
		return
	}
	if !l.timed {
		l.setTime(l.lastLabel.Add(time.Second))
	}
	if l.lastLabel = l.now; l.own.busy() || len(l.backlog) > 0 {
		l.backlog = append(l.backlog, label{l.now, slices.Clone(x), y})
		return
	}
	l.learn(x, y)
}

func (l *learner) Step() bool {
	switch {
	case l.own.busy():
		if refitted, changed := l.own.step(); refitted {
			l.adoptRefit(changed)
		}
	case differsMuch(float64(l.own.fit.seen), l.neighbours.reviewed):
		l.neighbours.review(&l.own)
	case len(l.backlog) > 0:
		next := l.backlog[0]
		l.backlog = l.backlog[1:]
		defer l.setTime(l.now)
		l.setTime(next.at)
		l.locate(next.x)
		l.learn(next.x, next.y)
	default:
		return false
	}
	return true
}

// learn takes in the label at l.here, which is x.
func (l *learner) learn(x []float64, y float64) {
	if e := l.estimate(); !math.IsNaN(e.own) {
		l.share.observe(e, x, y, l.vote(&l.share.oldCurve, e.line).value, &l.own)
		_ = l.drift.Adapt(x, y-e.curve) // auto has no errors
		l.own.fit.setMarginRatio(e.line.Margin)
	}
	l.own.learn(&l.here, y, l.now)
	_ = l.line.Adapt(x, y)
}

// adoptRefit brings the other parts up to date with a curve that has new terms.
func (l *learner) adoptRefit(changed bool) {
	f := &l.own.fit
	if changed {
		l.share.recent, l.share.neighbours, l.neighbours.reviewed = gain{}, gain{}, 0
	}
	l.line.SetTime(learn.Latest) // where only the lasting weights are left
	l.share.freeze(&f.curve, l.line.Weights())
	l.line.SetTime(l.now)
	// The errors of a young curve say nothing about those of a far better one.
	const better = 4
	if l.driftNoise = max(l.driftNoise, f.noise); changed || l.driftNoise > better*f.noise && f.seen < testRows {
		l.restartDrift()
	}
}

func (l *learner) Weights() []float64 { return nil }

// LastChange goes by the curve where that counts, since a line that follows a
// curve's tangent changes all the time.
func (l *learner) LastChange() (at learn.Time, size float64) {
	if at, size = l.line.LastChange(); l.share.favoursCurve() || size == 0 {
		return l.own.changed, l.own.changeSize
	}
	return at, size
}

func (l *learner) Report() learn.Report {
	r := l.line.Report()
	r.Centres = len(l.own.fit.terms)
	if l.share.favoursCurve() {
		r.Redundant = l.own.fit.unused()
	}
	apart := 0
	for i, p := range l.neighbours.Peers {
		if p.hops == 0 {
			r.Reasons[i] = cmp.Or(findings[p.finding].reason, r.Reasons[i])
		}
		if p.sent == learn.Apart {
			apart++
		}
	}
	r.Unlike = apart > 0 && apart == len(l.neighbours.Peers)
	return r
}

func (l *learner) Persist(s *learn.State) {
	for len(l.backlog) > 0 {
		l.Step()
	}
	l.line.Persist(s)
	l.drift.Persist(s)
	s.Float(&l.driftNoise)
	l.own.persist(s)
	l.neighbours.persist(s)
	l.share.persist(s)
	if s.Time(&l.lastLabel); s.Restoring() {
		l.setTime(l.lastLabel)
	}
}
