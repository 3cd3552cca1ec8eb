package auto

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// The gaps between labels, and the correlation of their errors, are averaged over
	// so many labels. That correlation is believed up to 0.95, which gives maxInflation.
	averagedLabels = 300
	maxInflation   = 39
	// minGap, in seconds, is over the spacing of rows that share a stamp.
	minGap = 1e-6
	// longGapWeight makes the usual gap a quarter of the mean, for labels that come at random.
	longGapWeight = 0.12
)

func seconds(t learn.Time) float64 { return float64(t) / 1e9 }

// own is what a node knows from its own labels alone.
type own struct {
	*fitter
	record record
	watch  Watch
	run    block      // the labels of the watch's run, which are not yet in the record
	began  learn.Time // that of its first
	change change
	// withheld is set while the run's labels are too wild to count among the lasting ones.
	withheld bool

	lasting    moments.Moments // the labels under the present law, those under watch included
	slow, fast moments.Moments // the same, discounted by their age
	last       float64         // the time of the last label
	logGap     average         // of the time between labels
	gap        float64         // the usual time between labels, or 0 if that is unknown

	// What solve makes of these. The estimate's lasting weights are φ.
	estimate
	noise float64 // the variance about φ
}

func newOwn(f *fitter) *own {
	return &own{
		fitter: f, record: newRecord(f.width), run: block{labels: f.newMoments()}, change: change{before: f.newMoments(), after: f.newMoments()},
		lasting: f.newMoments(), slow: f.newMoments(), fast: f.newMoments(), estimate: newEstimate(f),
	}
}

// has reports whether the node has so many more labels than weights.
func (o *own) has(freedom float64) bool { return o.freedom(o.lasting.Count()) >= freedom }

// period returns when the lasting labels were given.
func (o *own) period() period {
	p := o.record.period()
	if run := o.run; run.labels.Count() > 0 && run.from-p.to <= o.Lag*o.gap {
		p.to = run.to
	}
	return p
}

// during sets m to the labels to compare with those that a neighbour has from a period.
// They are those of the time that the two have in common, if that is much.
func (o *own) during(m moments.Moments, mine, theirs period, slack float64) {
	common := period{max(mine.from, theirs.from), min(mine.to, theirs.to)}
	if common.length() >= min(mine.length(), theirs.length())/4 {
		theirs = common
	}
	if common.length() >= mine.length()-slack {
		m.Set(o.lasting)
		return
	}
	o.record.during(m, theirs)
	if run := o.run; run.from <= theirs.to+slack && !o.withheld {
		m.Merge(run.labels, run.labels.Count())
	}
	if theirs.length() == 0 && o.freedom(m.Count()) < minFreedom {
		m.Set(o.lasting) // theirs have no times, as after an upgrade
	}
}

// learn takes in a label, and reports whether the trends have begun again, because the
// law has changed or a glitch has ended.
func (o *own) learn(row []float64, at learn.Time) (restarted bool) {
	gaps := o.advance(seconds(at))
	o.slow.Scale(math.Exp(-gaps / o.Trends[OwnSlow].Memory))
	o.fast.Scale(math.Exp(-gaps / o.Trends[OwnFast].Memory))
	dropped := o.observe(row, at)
	o.slow.Add(row, 1)
	o.fast.Add(row, 1)
	if !o.withheld {
		o.lasting.Add(row, 1)
		o.confirm(row)
	}
	o.withhold()
	if restarted = o.adoptRun() || dropped; restarted {
		o.slow.Set(o.lasting)
		o.slow.Cap(o.Trends[OwnSlow].Memory)
		o.fast.Reset()
		o.fast.Add(row, 1)
		o.forgetEvidence()
	}
	if o.retract(); o.run.labels.Count() == 0 && o.record.expire() {
		o.record.sum(o.lasting)
		o.change.before.Reset()
	}
	o.solve()
	return restarted
}

// advance notes the time of a label, and returns how many gaps have passed: at least
// one. The usual gap is a mean of logarithms in which long gaps count for less, so
// it is near the spacing of the rows when labels are scarce, and an outage or a jump
// of the clock hardly moves it.
func (o *own) advance(t float64) (gaps float64) {
	elapsed := t - o.last
	if o.last = t; o.fast.Count() == 0 || elapsed < minGap {
		return 1
	}
	step := math.Log(elapsed) - o.logGap.value
	if step > 0 && o.logGap.count > 0 {
		step *= longGapWeight
	}
	o.logGap.add(o.logGap.value+step, averagedLabels)
	o.gap = math.Exp(o.logGap.value)
	return max(elapsed/o.gap, 1)
}

// solve brings φ and the stand-alone trends up to date.
func (o *own) solve() {
	o.noise = o.regress(o.solver, o.base, o.lasting, o.lasting.Count())
	o.ridge(o.solver, o.base, o.lasting, o.noise, o.lasting.Count())
	o.design.Set(o.lasting)
	o.design.ClearOutput()
	o.fitOwnTrends(&o.estimate)
	o.seen[GroupSlow], o.seen[GroupFast] = o.last, o.last // they are zero, so need not fade
}

// fitOwnTrends fits the node's latest labels about an estimate's lasting weights.
func (o *own) fitOwnTrends(e *estimate) {
	o.fitTrend(e, OwnSlow, o.slow, 1, e.base, o.last)
	for i, w := range e.base {
		o.trial[i] = w + e.trend[OwnSlow][i]
	}
	o.fitTrend(e, OwnFast, o.fast, 1, o.trial, o.last)
}

func (o *own) persist(s *learn.State) {
	o.record.persist(s)
	o.watch.Persist(s)
	o.run.persist(s)
	s.Bool(&o.withheld)
	s.Time(&o.began)
	o.change.persist(s)
	o.estimate.persist(s)
	o.lasting.Persist(s)
	o.slow.Persist(s)
	o.fast.Persist(s)
	s.Size(&o.logGap.count, &o.gap)
	s.Number(&o.last, &o.logGap.value)
}
