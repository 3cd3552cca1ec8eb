package linear

import "kindred/learn"

// Zhao2012 is the adaptive combination rule of Zhao and Sayed, "Clustering via
// diffusion adaptation over networks" (2012): reference [34] of Kong et al. It
// weighs each ψ by the inverse of its average squared distance γ from the last w.
var Zhao2012 = learn.Algorithm{
	Name:    "zhao2012",
	Summary: "diffusion LMS with the adaptive weights of Zhao and Sayed (2012)",
	Params: []learn.Param{
		stepParam,
		{Name: "nu", Doc: "weight ν of the latest distance in its average", Default: "0.1", Min: 0, Max: 1},
	},
	New: func(c learn.Config) (learn.Learner, error) {
		return &zhao2012{agent: newAgent[meanDistance](c), nu: c.Float("nu"), before: newVector(c)}, nil
	},
}

type zhao2012 struct {
	agent[meanDistance]
	nu     float64
	own    float64   // the node's own γ
	before []float64 // w after the last round
}

// A meanDistance is a neighbour's γ. It starts at the node's own.
type meanDistance struct {
	gamma float64
	begun bool
}

func (z *zhao2012) Combine(in []*learn.Message) error {
	z.hear(in)
	// With no sample ψ is w, and the node's own γ would fade to nothing.
	nu, start := z.nu, z.own
	if z.combined {
		nu = 0
	}
	z.own += nu * (distance2(z.psi, z.before) - z.own)
	z.mixByDistance(in, z.own, func(i int) float64 {
		s := &z.Peers[i].memory
		if !s.begun {
			*s = meanDistance{gamma: start, begun: true}
		}
		s.gamma += nu * (distance2(in[i].Psi, z.before) - s.gamma)
		return s.gamma
	})
	copy(z.before, z.w)
	return nil
}

func (z *zhao2012) Persist(s *learn.State) {
	z.agent.Persist(s)
	s.Size(&z.own)
	persistVector(s, z.before)
}
