package linear

import "kindred/learn"

// An agent is what every cooperating algorithm has in common. Each embeds one
// and adds its own rule for whom to trust, with a P for what that rule
// remembers about a neighbour. That memory is not saved: after a restart every
// neighbour is a newcomer.
type agent[P any] struct {
	filter
	w   []float64 // the estimate: w after Combine, ψ after Adapt
	psi []float64 // ψ as it was last shared
	phi []float64 // nil if the rule has no use for φ

	// combineFirst makes a round combine-then-adapt. Over many rounds the steps
	// alternate just as in adapt-then-combine, so the only difference is that
	// the node publishes ψ, and keeps the combination for its next step.
	combineFirst bool
	combined     bool // no sample has come since the last Combine

	learn.Roster[peer[P]]
}

// A peer is an agent's view of one neighbour.
type peer[P any] struct {
	heard   bool // its last message is recent and of a sensible size
	trusted bool // this node's flag t for it
	linked  bool // both flags were set at the last Combine
	// weight is its part in the next mean, in proportion to the others'.
	weight float64
	memory P
}

func newAgent[P any](c learn.Config) agent[P] {
	return agent[P]{filter: filter{mu: c.Float("mu")}, w: newVector(c), psi: newVector(c)}
}

func (a *agent[P]) Predict(x []float64) learn.Prediction {
	p := learn.Point(dot(a.Weights(), x))
	if a.phi != nil {
		p.Alone = dot(a.phi, x)
	}
	return p
}

func (a *agent[P]) Weights() []float64 {
	if a.combineFirst && a.combined {
		return a.psi
	}
	return a.w
}

func (a *agent[P]) Adapt(x []float64, y float64) error { return a.adapt(x, y, 1) }

// adapt steps φ by equation (5) and ψ by the node's own term of equation (2),
// in which its sample has the given weight.
func (a *agent[P]) adapt(x []float64, y, weight float64) error {
	a.combined = false
	err := a.step(a.w, x, y, weight)
	if err == nil && a.phi != nil {
		err = a.step(a.phi, x, y, 1)
	}
	if err != nil {
		clear(a.w)
		clear(a.phi)
	}
	return err
}

func (a *agent[P]) SetNeighbours(names []string) {
	a.Set(names, func(string) peer[P] { return peer[P]{} })
}

// Share sends everyone ψ and the flag.
func (a *agent[P]) Share(out []learn.Message) {
	copy(a.psi, a.w)
	for i := range out {
		out[i] = learn.Message{Verdict: a.Peers[i].verdict(), Psi: a.psi}
	}
}

func (a *agent[P]) Check(m *learn.Message) error { return learn.CheckLength("ψ", m.Psi, len(a.w)) }

func (p *peer[P]) verdict() learn.Verdict {
	if p.trusted {
		return learn.Same
	}
	return learn.Apart
}

// hear begins a Combine. It notes whose messages can be used, and makes a link
// where both ends have set their flags, equation (21).
func (a *agent[P]) hear(in []*learn.Message) {
	maxNorm2 := a.maxNorm2()
	for i, m := range in {
		p := &a.Peers[i]
		p.heard = m != nil && norm2(m.Phi) <= maxNorm2 && norm2(m.Psi) <= maxNorm2
		p.linked = p.heard && p.trusted && m.Verdict == learn.Same
		p.weight = 0
	}
}

// mix ends a Combine with equation (3): w becomes the weighted mean of the
// node's own ψ and its neighbours'.
func (a *agent[P]) mix(in []*learn.Message, ownWeight float64) {
	a.mean(a.psi, ownWeight, func(i int) []float64 { return in[i].Psi })
}

// mean sets w to the weighted mean of own and of what theirs gives for each
// neighbour that has a weight.
func (a *agent[P]) mean(own []float64, ownWeight float64, theirs func(i int) []float64) {
	w, total := a.w, ownWeight
	for j := range w {
		w[j] = ownWeight * own[j]
	}
	for i := range a.Peers {
		if weight := a.Peers[i].weight; weight > 0 {
			addScaled(w, theirs(i), weight)
			total += weight
		}
	}
	for j := range w {
		w[j] /= total
	}
	a.combined = true
}

func (a *agent[P]) Linked(i int) bool { return a.Peers[i].linked }

func (a *agent[P]) Report() learn.Report {
	reasons := make([]string, len(a.Peers))
	for i, p := range a.Peers {
		switch {
		case p.linked:
			reasons[i] = "each trusts the other's estimate"
		case !p.heard:
			reasons[i] = "no recent estimate of a sensible size"
		case p.trusted:
			reasons[i] = "it has not accepted this node's estimate"
		default:
			reasons[i] = "its estimate has not passed this node's test"
		}
	}
	return learn.Report{Reasons: reasons}
}

func (a *agent[P]) Persist(s *learn.State) {
	a.persist(s)
	s.Bool(&a.combined)
	persistVector(s, a.w)
	persistVector(s, a.psi)
	persistVector(s, a.phi)
}
