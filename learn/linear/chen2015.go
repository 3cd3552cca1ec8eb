package linear

import (
	"math"

	"kindred/learn"
)

// Chen2015 is the rule of Chen, Richard and Sayed, "Diffusion LMS over multitask
// networks" (2015): reference [35] of Kong et al. It takes one more normalised
// step q from ψ as a guess at w°, and weighs each ψ by the inverse of its squared
// distance from that guess.
var Chen2015 = learn.Algorithm{
	Name:    "chen2015",
	Summary: "diffusion LMS with the adaptive weights of Chen et al. (2015)",
	Params: []learn.Param{
		stepParam,
		{Name: "xi", Doc: "ξ, added to the gradient's length before dividing by it", Default: "0.01", Min: 1e-30, Max: 1e30},
	},
	New: func(c learn.Config) (learn.Learner, error) { return newChen2015(c, false), nil },
}

// Chen2015CTA is [Chen2015] in combine-then-adapt order, after the same authors'
// "Adaptive clustering for multitask diffusion networks" (2015): reference [36].
var Chen2015CTA = learn.Algorithm{
	Name:    "chen2015-cta",
	Summary: "chen2015 in combine-then-adapt order",
	Params:  Chen2015.Params,
	New:     func(c learn.Config) (learn.Learner, error) { return newChen2015(c, true), nil },
}

type chen2015 struct {
	agent[struct{}]
	xi    float64
	ahead []float64 // μq, from the last sample
	guess []float64 // ψ + μq
}

func newChen2015(c learn.Config, combineFirst bool) *chen2015 {
	l := &chen2015{agent: newAgent[struct{}](c), xi: c.Float("xi"), ahead: newVector(c), guess: newVector(c)}
	l.combineFirst = combineFirst
	return l
}

func (c *chen2015) Adapt(x []float64, y float64) error {
	clear(c.ahead)
	if err := c.agent.Adapt(x, y); err != nil {
		return err
	}
	estimate, power := dotAndPower(c.w, x)
	e := y - estimate
	addScaled(c.ahead, x, c.mu*e/(math.Abs(e)*math.Sqrt(power)+c.xi)) // q = ue/(‖ue‖ + ξ)
	return nil
}

func (c *chen2015) Combine(in []*learn.Message) error {
	c.hear(in)
	copy(c.guess, c.psi)
	addScaled(c.guess, c.ahead, 1)
	c.mixByDistance(in, norm2(c.ahead), func(i int) float64 { return distance2(c.guess, in[i].Psi) })
	return nil
}

func (c *chen2015) Persist(s *learn.State) {
	c.agent.Persist(s)
	persistVector(s, c.ahead)
}
