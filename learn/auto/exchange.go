package auto

import (
	"cmp"
	"slices"

	"kindred/learn"
	"kindred/learn/moments"
)

const (
	// reviewRounds is how often links are tested, in rounds or else in labels. They move
	// slowly, and are most of the cost. For eagerRounds after a start, every round is a review.
	reviewRounds, eagerRounds = 4, 30
	// The pools mix for so many of their memories after a label. Soon after a start,
	// when links are often wrong, a memory is only that share of their age.
	memories = 3
	// quarantineRounds is how long a neighbour that made no sense is ignored.
	quarantineRounds = 20
)

// An exchange is what a node sends to its neighbours and takes from them, round by round.
type exchange struct {
	*group
	peers learn.Roster[peer]

	// mixing is for how many more rounds the pools are averaged. It passes from neighbour
	// to neighbour, one less at each hop, so a group comes to rest together. Its messages
	// then stop changing. A node that is cut off keeps what it was told.
	mixing     float64
	connected  bool // some neighbour had a message in the last round
	labelled   bool // the node has had a label in this one
	unreviewed int  // labels, and rounds with none, since the last review

	// As of the last review.
	behind    bool // the neighbours' labels go on long after the node's
	dependent bool // the node has too few labels, or too old, to judge pools by
	standard  standard
	wild      float64 // the mean square beyond which a neighbour's residuals count for less

	out     learn.Message // its Phi is unused, since that differs by neighbour
	message message       // a view of out
	checker *moments.Solver
}

func newExchange(g *group) *exchange {
	x := &exchange{group: g, standard: standard{labels: g.newMoments()}, out: newMessage(g.width), checker: moments.NewSolver(evidenceWidth, true)}
	x.message = view(&x.out, g.width)
	return x
}

// startMixing makes the pools mix, and the next message be written afresh.
func (x *exchange) startMixing() { x.mixing, x.labelled = memories/x.Leak, true }

func (x *exchange) reviewing() bool {
	return x.unreviewed >= reviewRounds || x.age < eagerRounds && x.mixing > 0
}

func (x *exchange) share(out []learn.Message) {
	if !x.labelled {
		x.unreviewed++
	}
	if x.labelled || x.connected && x.mixing > 0 {
		x.lasting.leak(max(memories/(x.age+memories), x.Leak), x.upToDate(x.own.lasting), x.trust)
		x.age, x.solved = min(x.age+1, memories/x.Leak), false
		x.message.write(x.group)
	}
	x.message.head[atMixing] = x.mixing
	mine, lag := period{x.message.head[atFrom], x.message.head[atTo]}, x.Lag*x.gap
	for i := range out {
		p := &x.peers.Peers[i]
		if b := (basis{mine, p.asked, x.own.lasting.Count()}); p.due || p.heard && x.reviewing() && b.outdates(p.basis) {
			x.own.during(p.shared, mine, p.asked, lag)
			p.due, p.basis = false, b
			p.tested.Reset()
		}
		p.sent = findings[p.finding].verdict
		out[i] = learn.Message{Verdict: p.sent, Phi: p.shared.Numbers(), Psi: x.out.Psi, Stats: x.out.Stats}
	}
}

func (x *exchange) combine(in []*learn.Message) {
	review := x.reviewing()
	x.connected = false
	for i, m := range in {
		p := &x.peers.Peers[i]
		if m == nil {
			p.message, p.finding, p.theirs, p.heard, p.trusted, p.source = message{}, unheard, learn.Apart, false, false, false
			continue
		}
		x.connected = true
		if x.examine(p, m, review); p.used() {
			x.mixing = max(x.mixing, min(p.message.head[atMixing], memories/x.Leak))
		}
	}
	if review {
		x.unreviewed, x.solved = 0, false
		x.review()
	}
	// A node that knows nothing has everything to gain from a group at rest.
	empty := x.lasting.Count() == 0
	if x.labelled || x.connected && (x.mixing > 0 || empty) {
		x.mix(review)
		x.mixing, x.labelled, x.solved = max(x.mixing-1, 0), false, false
	}
	if empty && x.lasting.Count() > 0 {
		x.startMixing()
	}
}

// examine reads a neighbour's message, and tests the link if that is due.
func (x *exchange) examine(p *peer, m *learn.Message, review bool) {
	p.message, p.theirs, p.quarantine = view(m, x.width), m.Verdict, max(p.quarantine-1, 0)
	answered := p.heard
	p.asked, p.heard, p.due = period{p.message.head[atFrom], p.message.head[atTo]}, true, !p.heard
	switch {
	case !p.message.possible():
		p.reject()
	case p.quarantine > 0 || !answered:
	case p.finding == unheard || review && (p.tested.Count() == 0 || !slices.Equal(p.tested.Numbers(), m.Phi)):
		p.finding = x.own.compare(p)
		p.tested.Set(p.message.shared)
	}
}

func (p *peer) reject() {
	p.finding, p.quarantine = unsound, quarantineRounds
	p.tested.Reset()
}

// mix averages the pools with those of the neighbours. Whatever is taken in is
// checked in every round: a sound φ does not vouch for ψ, nor one round for the next.
// Between reviews the trends are checked only as a sum, which costs far less.
func (x *exchange) mix(review bool) {
	for i := range x.peers.Peers {
		p := &x.peers.Peers[i]
		s, pooled := &p.message, p.open() && (p.trusted || !x.dependent && p.finding == sameModel && p.theirs == learn.Same)
		if !pooled && !p.related() {
			continue
		}
		slow := pooled || p.source
		if pooled && !x.fitPool(p) || review && !x.credibleTrends(s, slow) {
			p.reject()
			continue
		}
		if pooled {
			if slow = s.lasting.Count() == 0 || x.standard.admits(p.vote, 1); slow {
				x.lasting.take(s.lasting, min(s.lasting.Count(), x.own.maxLabels()))
			}
		}
		// Neighbours that are no nearer to a label than this node would only thin the trend out.
		if slow && (!x.behind || s.head[atThrough] > x.through) {
			x.takeTrend(&x.slow, p, s.slow, s.head[atSlowSeen])
		}
		x.takeTrend(&x.fast, p, s.fast, s.head[atFastSeen])
		if review {
			x.pooled.take(s.evidence, min(s.evidence.Count(), x.Evidence))
		}
	}
	x.lasting.average()
	for _, trend := range [...]*trendPool{&x.slow, &x.fast} {
		if trend.average(); !review && trend.size > 1 && !x.credible(trend.Moments) {
			trend.Reset()
			x.unreviewed = reviewRounds // which finds the neighbour at fault
		}
	}
	if review {
		x.pooled.average()
		x.pooled.leak(reviewRounds*x.Leak, x.evidence, 1)
	}
}

// takeTrend adds a neighbour's residuals to a pool, as far as they are of its time.
func (x *exchange) takeTrend(into *trendPool, p *peer, m moments.Moments, seen float64) {
	gap := x.gap
	if m.Count() > 0 && (into.Count() == 0 || seen > into.seen && seen <= x.now+x.Lag*gap) {
		into.restate(seen, gap)
	}
	labels := min(m.Count(), into.limit()) * into.left(seen, gap)
	if power := m.Product(x.width-1, x.width-1); power > x.wild && x.wild > 0 {
		labels *= x.wild / power
	}
	if p.finding > sameModel { // its sensors may read higher or lower in the same air
		x.scratch.Set(m)
		x.scratch.Shift(p.shift)
		m = x.scratch
	}
	into.take(m, labels)
}

// credibleTrends reports whether real labels could have given a neighbour's fast trend,
// its evidence and, if that is asked, its slow trend.
func (x *exchange) credibleTrends(s *message, slow bool) bool {
	var size float64
	for i := range evidenceWidth {
		size += s.evidence.Product(i, i)
	}
	const rounding = 1.001
	return size <= x.Outlier*rounding && x.checker.Sound(s.evidence) && x.credible(s.fast) && (!slow || x.credible(s.slow))
}

// begin starts the pools from what the node has learned alone.
func (x *exchange) begin() {
	x.restart()
	x.gap = cmp.Or(x.gap, x.own.gap)
	x.forgetEvidence()
	x.pooled.restart(x.evidence)
	x.startMixing()
}

// inheritEvidence starts the gains from the record of the node's time alone, in which
// the group's slow trend would have been its own. The prior would give a node whose
// law stands still a trend that is only noise.
func (x *exchange) inheritEvidence() {
	x.evidence.Set(x.own.evidence)
	x.evidence.Copy(GroupSlow, OwnSlow)
	x.scored = x.own.scored
	x.pooled.restart(x.evidence)
}

// learn takes one of the node's own labels, and overwrites the row.
func (x *exchange) learn(row []float64, restarted bool) {
	x.group.learn(row)
	if x.unreviewed++; restarted {
		clear(x.ageing)
		x.fast.Reset()
		x.begin()
	} else if x.own.withheld {
		x.restart()
	}
	x.startMixing()
}
