// Package auto is the default estimator: least squares that needs no tuning and no
// scaling, pooled among the nodes that obey the same model, and kept right over time.
// Its equations are in docs/auto.md, and are cited here by number.
//
// It has the shape of Kong et al. (2018), with statistics in place of weights. A
// node's own labels give the stand-alone estimate φ (own). Labels of the same period
// decide the link flags t (links). Linked nodes average pools ψ (exchange). The
// combined estimate w is the pool's fit, the node's difference from it (group), and
// trends that fade with time (estimate).
package auto

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

// Algorithm is the default estimator.
var Algorithm = Tuned(Defaults())

// Tuned returns the estimator with other constants.
func Tuned(t Tuning) learn.Algorithm {
	return learn.Algorithm{
		Name:    "auto",
		Summary: "pooled least squares that needs no tuning or scaling",
		New:     func(c learn.Config) (learn.Learner, error) { return newLearner(c, t), nil },
		Version: 1,
		Upgrade: upgrade,
	}
}

type learner struct {
	*fitter
	own      *own
	group    *group
	exchange *exchange
	interval interval

	at        learn.Time // that the present call is about
	timed     bool       // the driver sets it; otherwise each label is a second after the last
	networked bool       // the node has had a neighbour; until then the group is left idle
	// carried holds the weights from version 0, which stand until there is a newer label.
	carried []float64

	row []float64 // scratch, as long as a sample or a model
}

func newLearner(c learn.Config, t Tuning) *learner {
	f := newFitter(c.Features, c.Intercept, t)
	o := newOwn(f)
	g := newGroup(o)
	return &learner{fitter: f, own: o, group: g, exchange: newExchange(g), row: f.newModel()}
}

func (l *learner) SetTime(t learn.Time) { l.at, l.group.now, l.timed = t, seconds(t), true }

// estimate returns the estimate that the node publishes.
func (l *learner) estimate() *estimate {
	if !l.networked {
		return &l.own.estimate
	}
	l.group.solve()
	return &l.group.estimate
}

// gap returns the usual time between labels, or 0 if that is unknown.
func (l *learner) gap() float64 {
	if l.networked {
		return l.group.gap
	}
	return l.own.gap
}

// noise returns the variance about the lasting weights, or 0 while there is no telling.
func (l *learner) noise() float64 {
	switch {
	case l.own.has(minFreedom):
		return l.own.noise
	case l.networked && l.group.informed():
		return l.group.noise
	case l.own.has(1):
		return l.own.noise
	}
	return 0
}

func (l *learner) Predict(x []float64) learn.Prediction {
	for i, v := range x {
		l.row[i] = min(max(v, -maxReading), maxReading)
	}
	x = l.row[:len(x)]
	f := l.forecast(x)
	p := learn.Prediction{Value: f.value, Alone: f.value, Margin: f.margin}
	if o := l.own; l.networked {
		p.Alone = o.value(o.at(&l.Tuning, l.group.now, o.gap).gains, x)
	}
	if l.carried != nil {
		p.Value = moments.Apply(l.carried, x)
	}
	return p
}

func (l *learner) Adapt(x []float64, y float64) error {
	o, g, t, row := l.own, l.group, &l.Tuning, l.row
	if row[copy(row, x)] = y; !possible(row, maxReading) {
		return nil
	}
	if !l.timed {
		g.now = math.Floor(max(o.last, 0)) + 1
		l.at = learn.Time(g.now * 1e9)
	}
	l.carried = nil
	if f := l.forecast(x); !math.IsNaN(f.margin) {
		l.interval.observe(f, y)
	}
	if o.has(youngFreedom) && o.lasting.Count() < intervalLabels {
		// A young node's errors on another scale than its noise came from neighbours that it has left.
		l.interval.variance.value = min(l.interval.variance.value, t.NoiseRatio*o.noise)
	}
	if o.has(minFreedom) {
		o.score(t, o.at(t, g.now, o.gap).fades, x, y, o.noise)
	}
	if l.networked && g.informed() {
		g.score(t, g.at(t, g.now, g.gap).fades, x, y, l.noise())
		g.pooled.Add(g.row[:], 1)
		g.pooled.Cap(g.memory(t))
	}
	restarted := o.learn(row, l.at)
	if restarted {
		l.interval.variance = average{}
	}
	if l.networked {
		l.exchange.learn(row, restarted)
	}
	return nil
}

func (l *learner) SetNeighbours(names []string) {
	l.exchange.peers.Set(names, func(string) peer { return newPeer(l.fitter) })
	if !l.networked && len(names) > 0 {
		l.networked = true
		l.exchange.begin()
		l.exchange.inheritEvidence()
	}
}

func (l *learner) Share(out []learn.Message) {
	if l.networked {
		l.exchange.share(out)
	}
}

func (l *learner) Check(m *learn.Message) error { return checkShape(m, &l.exchange.out) }

func (l *learner) Combine(in []*learn.Message) error {
	if l.networked {
		l.exchange.combine(in)
	}
	if l.group.fast.Count() > 0 {
		l.carried = nil
	}
	return nil
}

func (l *learner) Linked(i int) bool { return l.exchange.peers.Peers[i].linked() }

func (l *learner) Weights() []float64 {
	e := l.estimate()
	e.combine(e.at(&l.Tuning, l.group.now, l.gap()).gains, l.row)
	copy(l.row, l.carried)
	return l.row[:int(l.weights)]
}

func (l *learner) Persist(s *learn.State) {
	l.own.persist(s)
	l.group.persist(s)
	l.interval.persist(s)
	s.Bool(&l.networked)
	carried := l.carried != nil
	if s.Bool(&carried); s.Restoring() && carried {
		l.carried = l.newModel()
	}
	s.Numbers(l.carried)
	if s.Restoring() {
		l.group.now = max(l.own.last, l.group.fast.seen)
		l.own.solve()
		l.exchange.startMixing()
	}
}
