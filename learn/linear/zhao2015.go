package linear

import (
	"cmp"

	"kindred/learn"
)

// Zhao2015 is the rule of Zhao and Sayed, "Distributed clustering and learning
// over networks" (2015): reference [37] of Kong et al. Two nodes link while their
// φ are close. Both ends make the same test on the round's one message, which
// must therefore bring ψ whatever the outcome.
var Zhao2015 = learn.Algorithm{
	Name:    "zhao2015",
	Summary: "diffusion LMS with the distance test of Zhao and Sayed (2015)",
	Params: []learn.Param{
		stepParam,
		{Name: "theta", Doc: "squared distance θ under which two estimates are linked", Default: "0.015", Min: 0, Max: maxSquare},
	},
	New: func(c learn.Config) (learn.Learner, error) {
		z := &zhao2015{agent: newAgent[struct{}](c), theta: c.Float("theta")}
		z.phi = newVector(c)
		return z, nil
	},
}

type zhao2015 struct {
	agent[struct{}]
	theta float64
}

func (z *zhao2015) Share(out []learn.Message) {
	z.agent.Share(out)
	for i := range out {
		out[i].Phi = z.phi
	}
}

func (z *zhao2015) Check(m *learn.Message) error {
	return cmp.Or(learn.CheckLength("φ", m.Phi, len(z.phi)), z.agent.Check(m))
}

func (z *zhao2015) Combine(in []*learn.Message) error {
	z.hear(in)
	for i, m := range in {
		p := &z.Peers[i]
		p.trusted = p.heard && distance2(z.phi, m.Phi) < z.theta
		if p.linked = p.trusted; p.linked {
			p.weight = 1
		}
	}
	z.mix(in, 1)
	return nil
}
