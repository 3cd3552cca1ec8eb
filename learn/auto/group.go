package auto

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"kindred/learn"
	"kindred/learn/moments"
)

// A group is what a node knows with the help of its neighbours.
type group struct {
	*fitter
	own *own
	now float64 // the time that the present call is about

	lasting    pool // ψ: the labels of the nodes that have the same model
	slow, fast trendPool
	pooled     pool    // of the evidence for the gains
	age        float64 // rounds since the lasting pool began

	// These are as of the last review of the neighbours.
	ageing    []float64 // how the law has moved since the node's own labels (4)
	through   float64   // the time up to which the neighbours' labels tell of that
	gap       float64   // the usual time between labels, theirs and its own, or 0
	peerNoise float64   // the variance about their own fits, or 0
	borrowing bool      // the node follows its neighbours, and is linked to none
	trust     float64   // the weight of an own label in the pools

	// What solve makes of all that, when it is next needed.
	estimate
	solved  bool
	noise   float64         // the variance about the fit to the lasting pool
	current moments.Moments // scratch: see upToDate
}

func newGroup(o *own) *group {
	f := o.fitter
	g := &group{
		fitter: f, own: o, lasting: newPool(f.width), pooled: newPool(evidenceWidth),
		slow:   trendPool{pool: newPool(f.width), memory: f.Trends[GroupSlow].Memory},
		fast:   trendPool{pool: newPool(f.width), memory: f.Trends[GroupFast].Memory},
		ageing: f.newModel(), trust: 1, estimate: newEstimate(f), current: f.newMoments(),
	}
	g.belief = moments.New(evidenceWidth)
	return g
}

// informed reports whether the lasting pool has any idea of its noise.
func (g *group) informed() bool { return g.freedom(g.lasting.labels()) >= minFreedom }

// following reports whether the neighbours' labels go on long after the node's.
func (g *group) following() bool { return g.through > g.own.period().to }

// learn adds one of the node's own labels to the pools, and overwrites the row. The
// estimate is that from before the label.
func (g *group) learn(row []float64) {
	informed := g.informed()
	g.gap = cmp.Or(g.gap, g.own.gap)
	g.lasting.Add(row, g.trust)
	if row[g.width-1] -= moments.Apply(g.base, row[:g.width-1]); informed && math.Abs(row[g.width-1]) <= maxReading {
		g.slow.add(row, g.trust, g.own.last, g.gap)
		g.fast.add(row, g.trust, g.own.last, g.gap)
	}
	g.solved = false
}

// restart begins the pools of the same model again, from the node's own labels.
func (g *group) restart() {
	g.lasting.restart(g.upToDate(g.own.lasting))
	g.slow.restart(g.own.slow)
	g.slow.Subtract(g.own.base)
	g.slow.seen, g.age, g.trust, g.solved = g.own.last, 0, 1, false
}

// upToDate returns labels of the node's period as they would be now, by equation (4).
// The result is valid until the next call.
func (g *group) upToDate(m moments.Moments) moments.Moments {
	if floats.Norm(g.ageing, 1) == 0 {
		return m
	}
	floats.ScaleTo(g.trial, -1, g.ageing)
	g.current.Set(m)
	g.current.Subtract(g.trial)
	return g.current
}

// solve brings the estimate up to date with the pools and the node's own labels.
func (g *group) solve() {
	if g.solved {
		return
	}
	g.solved = true
	o, e := g.own, &g.estimate
	labels := g.lasting.labels()
	g.noise = g.regress(e.solver, e.base, g.lasting.Moments, labels)
	if !o.has(youngFreedom) && g.peerNoise > 0 && g.noise > g.CloseGap*g.peerNoise {
		labels = min(labels, g.lasting.size) // in a pool of unlike nodes, each counts once
	}
	g.ridge(e.solver, e.base, g.lasting.Moments, g.noise, labels)
	stiffness := 1.0
	if g.intercept && labels < g.weights && o.lasting.Count() < 2 && twoPoints(g.lasting.Moments) {
		clear(e.base)
		e.base[g.width-1], stiffness = g.lasting.Mean(g.width-1), 1e12 // so the difference has no slopes either
	}
	g.design.Set(o.lasting)
	g.design.Merge(g.lasting.Moments, g.lasting.labels())
	g.design.ClearOutput()
	if mine := g.upToDate(o.lasting); mine.Count() > 0 && g.Without != Difference {
		// Unlike sensors differ most in their offsets. Their slopes are better taken from
		// the pool wherever the node's own labels span little of what the pool's do.
		if g.borrowing {
			stiffness *= 3 * float64(g.width-1)
		}
		g.shrink(g.trial, mine, e.base, g.differencePrior(mine), stiffness)
		floats.Add(e.base, g.trial)
	}

	clear(g.trial)
	g.fitTrend(e, GroupSlow, g.slow.Moments, g.slow.size, g.trial, g.slow.seen)
	floats.ScaleTo(g.trial, fade(g.fast.seen-g.slow.seen, g.gap, g.Trends[GroupSlow].Life), e.trend[GroupSlow])
	g.fitTrend(e, GroupFast, g.fast.Moments, g.fast.size, g.trial, g.fast.seen)
	o.fitOwnTrends(e)
	// Without the node's own part, the gain of the group's trend also holds once its labels stop.
	floats.AddScaled(e.trend[GroupFast], -g.ownShare(), e.trend[OwnFast])

	// Each neighbour's pool holds the evidence of its own neighbours too.
	const reach = 2
	e.belief.Set(e.evidence)
	e.belief.Merge(g.pooled.Moments, reach*g.pooled.Count()*(g.pooled.size-1))
}

// ownShare returns about how much of the fast pool is the node's own labels.
func (g *group) ownShare() float64 {
	// Labels one gap apart add up to half a label more than the memory.
	own := g.trust * g.fast.left(g.own.last, g.gap) * min(g.own.fast.Count(), g.fast.memory+0.5)
	if own == 0 {
		return 0
	}
	return own / max(g.fast.labels(), own)
}

// differencePrior returns how many rows the group's fit, which is in g.base, counts
// for against the node's own labels: κ of equation (3).
func (g *group) differencePrior(mine moments.Moments) float64 {
	o, n := g.own, mine.Count()
	freedom, within := g.freedom(n), cmp.Or(g.peerNoise, g.noise/(2*g.CloseGap))
	// A pool that fits far worse than its members' own models is of unlike nodes.
	assumed := (g.Difference + max(g.noise/within-g.CloseGap, 0)) / (1 + n*n/(g.DifferenceLabels*g.DifferenceLabels))
	// Slow errors look like a difference for longer than successive errors can tell. But
	// where the pool is borrowed, the link test has already found one.
	inflation := o.watch.Inflation()
	if !g.borrowing {
		inflation *= inflation
	}
	noise := temper(o.noise, freedom, within)
	excess := (n*mine.MeanSquare(g.base) - freedom*o.noise) / noise
	// Real errors have heavy tails, which a few labels cannot tell from a difference.
	chance := threshold(g.weights, g.DifferenceDeviations, math.Inf(1)) * (1 + 2*g.DifferenceLabels/(freedom+1))
	return g.weights * inflation / (assumed + max(excess-inflation*chance, 0)/n)
}

func (g *group) persist(s *learn.State) {
	for _, part := range []interface{ persist(*learn.State) }{&g.lasting, &g.slow, &g.fast, &g.pooled, &g.estimate} {
		part.persist(s)
	}
	s.Size(&g.age, &g.gap, &g.peerNoise, &g.trust)
	s.Number(&g.through)
	s.Numbers(g.ageing)
	s.Bool(&g.borrowing)
}
