package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"kindred/learn/moments"
)

// A standard is what a pool's fit must agree with. Pools go round and round, so a
// small error in one node's messages would otherwise build up in them.
type standard struct {
	labels       moments.Moments // none if any pool will do
	least, slack float64         // the best mean square on them, and how much more is allowed
}

func (s *standard) admits(model []float64, leniency float64) bool {
	return s.labels.Count() == 0 || s.labels.MeanSquare(model) <= s.least+leniency*s.slack
}

// review draws the conclusions from the latest findings.
func (x *exchange) review() {
	o := x.own
	x.follow()
	x.behind = x.following()
	if x.dependent = !o.has(youngFreedom) || x.behind; x.dependent {
		x.chooseTrusted()
	} else {
		x.borrowing = false
		x.setStandard()
	}
	x.survey()
	if !x.informed() {
		return
	}
	noise := x.regress(x.Solver, x.trial, x.lasting.Moments, x.lasting.labels())
	x.trust = min(max(noise/temper(o.noise, x.freedom(o.lasting.Count()), noise), 1/x.Trust), x.Trust)
	x.wild = 2 * x.Outlier * max(noise, o.noise, x.peerNoise)
	// A mean of pools that each met the standard should not fail it.
	const leniency = 1.25
	if !x.dependent && !x.standard.admits(x.trial, leniency) {
		x.restart()
	}
}

// survey takes the neighbours' usual gap and noise.
func (x *exchange) survey() {
	var gap average
	var squares, freedom float64
	for i := range x.peers.Peers {
		if p := &x.peers.Peers[i]; p.used() {
			if p.message.head[atGap] > 0 {
				gap.add(math.Log(max(p.message.head[atGap], minGap)), math.Inf(1))
			}
			f := min(max(p.message.head[atFreedom], 0), settledFreedom)
			squares, freedom = squares+f*p.message.head[atNoise], freedom+f
		}
	}
	if own := x.own.logGap; gap.count > 0 {
		x.gap = math.Exp(temper(own.value, own.count/4, gap.value))
	} else if own.count > 0 {
		x.gap = x.own.gap
	}
	if freedom > 0 {
		x.peerNoise = squares / freedom
	}
}

// follow sets the ageing, by equation (4). Each hop from a label takes some time off
// through, and a source must be ahead, so no node comes to follow itself.
func (x *exchange) follow() {
	o, peers := x.own, x.peers.Peers
	for i := range peers {
		if p := &peers[i]; p.used() && x.gap > 0 {
			x.through = max(x.through, min(p.message.head[atThrough], x.now)-x.Lag*x.gap)
		}
	}
	following := x.following() && o.has(settledFreedom) && x.Without != Ageing
	for i := range peers {
		p := &peers[i]
		if p.chosen = following && p.related() && p.message.head[atThrough] > x.through; p.chosen {
			floats.SubTo(p.vote, p.message.phi, p.then)
			if p.finding != sameModel && x.intercept {
				p.vote[x.width-1] -= floats.Dot(p.vote[:x.width-1], p.shift[:x.width-1])
			}
		}
	}
	x.scratch.Set(o.lasting)
	x.scratch.ClearOutput()
	majority(peers, func(p, q *peer) bool {
		return x.scratch.MeanSquare(floats.SubTo(x.trial, p.vote, q.vote)) <= x.CloseGap*o.noise
	})
	// With no source in reach, what is known of the ageing stands.
	if !following {
		clear(x.ageing)
	}
	// The fit to a neighbour's labels of a period errs about as much as it would move in
	// half as long again.
	beyond, half := x.through-o.period().to, x.gap*o.lasting.Count()/2
	share, sources := beyond*beyond/(beyond*beyond+half*half), 0.0
	for i := range peers {
		p := &peers[i]
		if p.source = p.chosen; p.source {
			sources++
			floats.Scale(1-1/sources, x.ageing)
			floats.AddScaled(x.ageing, share/sources, p.vote)
		}
	}
}

// chooseTrusted is for a node that has too few labels, or too old, to judge pools by. It
// takes those of the largest set of neighbours that agree. Only nodes that are also
// young take a young node's pool, so it is no bridge between groups.
func (x *exchange) chooseTrusted() {
	peers, young := x.peers.Peers, !x.own.has(youngFreedom)
	// With no neighbour of its own kind, a similar source's pool is better than none: the
	// node's difference is measured against it.
	x.borrowing = !young && !slices.ContainsFunc(peers, func(p peer) bool { return p.linked() })
	for i := range peers {
		p := &peers[i]
		borrowed := x.borrowing && p.source && p.finding <= closeModel
		p.chosen = p.open() && (p.linked() || borrowed || young && p.finding <= sameModel) && x.fitPool(p)
		if p.chosen && young && x.refutes(p) {
			if p.chosen = false; p.trusted {
				x.restart()
				x.fast.Reset()
			}
		}
	}
	near := func(p, q *peer) bool {
		m := p.message.lasting
		return x.freedom(m.Count()) < youngFreedom || m.MeanSquare(q.vote) <= (1+x.CloseGap)*m.MeanSquare(p.vote)+x.rounding(m)
	}
	leader := majority(peers, func(p, q *peer) bool { return near(p, q) && near(q, p) })
	for i := range peers {
		peers[i].trusted = peers[i].chosen
	}
	s := &x.standard
	if s.labels.Reset(); leader != nil && x.freedom(leader.message.lasting.Count()) >= youngFreedom {
		s.labels.Set(leader.message.lasting)
		s.least = s.labels.MeanSquare(leader.vote)
		s.slack = x.CloseGap*s.least + x.rounding(s.labels)
	}
}

// refutes reports whether even a young node's few labels rule out a peer's pool, as they
// do one in another unit. Labels of zero say nothing of a unit.
func (x *exchange) refutes(p *peer) bool {
	size := func(m moments.Moments) float64 { return m.Product(x.width-1, x.width-1) }
	mine, theirs, pool := size(x.own.lasting), size(p.message.shared), p.message.lasting
	switch {
	case mine == 0:
		return false
	case theirs > 0 && p.message.head[atFreedom] < youngFreedom:
		// The pool of two young nodes can fit both in any units.
		few := min(x.own.lasting.Count(), p.message.shared.Count())
		return max(mine, theirs) > x.NoiseRatio*(1+settledFreedom/(few*few*few))*min(mine, theirs)
	case x.freedom(pool.Count()) < youngFreedom:
		return false
	}
	noise := pool.MeanSquare(p.vote) + x.rounding(pool)
	limit := min(x.NoiseRatio*max(mine, noise), wildError*noise)
	return noise > wildError*mine || x.own.lasting.MeanSquare(p.vote) > limit
}

// setStandard holds pools to the labels that the node has first hand: its own, and
// those that linked neighbours report.
func (x *exchange) setStandard() {
	o, s := x.own, &x.standard
	s.labels.Set(o.lasting)
	for i := range x.peers.Peers {
		p := &x.peers.Peers[i]
		if p.trusted = false; p.open() && p.linked() && p.finding == sameModel && p.asked.to >= o.last-x.Lag*x.gap {
			s.labels.Merge(p.message.shared, min(p.message.shared.Count(), o.lasting.Count()))
		}
	}
	x.Fit(x.trial, s.labels, 0)
	freedom := x.freedom(s.labels.Count())
	s.least = s.labels.MeanSquare(x.trial)
	s.slack = threshold(x.weights, x.LinkDeviations+1, freedom)*o.watch.Inflation()*s.least/freedom + x.rounding(s.labels)
}

// fitPool sets a peer's vote to the fit to its lasting pool, and reports whether real
// rows could have given that.
func (x *exchange) fitPool(p *peer) bool {
	m := p.message.lasting
	squared := m.Count() * m.Count()
	return bounded(m) && x.Fit(p.vote, m, 0.1/(1+squared*squared)) // a ridge for the first few labels only
}
