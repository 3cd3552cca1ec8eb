package linear

import "kindred/learn"

// Khawatmi2017 is the rule of Khawatmi, Sayed and Zoubir, "Decentralized
// clustering and linking by networked agents" (2017): reference [38] of Kong et
// al. A node trusts the neighbours whose φ has mostly been close to its own w, and
// w is the mean of the trusted φ. Trust need not be mutual.
var Khawatmi2017 = learn.Algorithm{
	Name:    "khawatmi2017",
	Summary: "LMS averaged over the trusted neighbours of Khawatmi et al. (2017)",
	Params: []learn.Param{
		stepParam,
		{Name: "alpha", Doc: "squared distance α up to which an estimate counts as close", Default: "0.015", Min: 0, Max: maxSquare},
		{Name: "nu", Doc: "forgetting factor ν of the level of trust", Default: "0.98", Min: 0, Max: 1},
		{Name: "gamma", Doc: "level of trust γ from which a neighbour is used", Default: "0.5", Min: 0, Max: 1},
	},
	New: func(c learn.Config) (learn.Learner, error) {
		k := &khawatmi2017{
			agent: newAgent[float64](c), before: newVector(c),
			alpha: c.Float("alpha"), nu: c.Float("nu"), gamma: c.Float("gamma"),
		}
		k.phi = newVector(c)
		return k, nil
	},
}

type khawatmi2017 struct {
	agent[float64]   // remembers the level of trust f in each neighbour
	alpha, nu, gamma float64
	before           []float64 // w after the last round
}

func (k *khawatmi2017) Share(out []learn.Message) {
	for i := range out {
		out[i] = learn.Message{Verdict: k.Peers[i].verdict(), Phi: k.phi}
	}
}

func (k *khawatmi2017) Check(m *learn.Message) error {
	return learn.CheckLength("φ", m.Phi, len(k.phi))
}

func (k *khawatmi2017) Combine(in []*learn.Message) error {
	k.hear(in)
	for i, m := range in {
		p := &k.Peers[i]
		if p.heard {
			near := distance2(m.Phi, k.before) <= k.alpha
			p.memory = k.nu*p.memory + (1-k.nu)*float64(count(near))
		}
		if p.trusted = p.heard && p.memory >= k.gamma; p.trusted {
			p.weight = 1
		}
	}
	k.mean(k.phi, 1, func(i int) []float64 { return in[i].Phi })
	copy(k.before, k.w)
	return nil
}

func (k *khawatmi2017) Persist(s *learn.State) {
	k.agent.Persist(s)
	persistVector(s, k.before)
}
