package linear

import (
	"cmp"
	"fmt"

	"kindred/learn"
)

// Kong is the clustering algorithm of Kong et al. (2018), their Table 1. A node
// asks whether one LMS step on its own data would improve a neighbour's φ. If
// it nearly always would, the neighbour obeys another model.
var Kong = learn.Algorithm{
	Name:    "kong",
	Summary: "diffusion LMS with the clustering test of Kong et al. (2018)",
	Params: []learn.Param{
		stepParam,
		{Name: "alpha", Doc: "forgetting factor α of the test's averages", Default: "0.95", Min: 0, Max: 1},
		{Name: "L", Doc: "how many past votes count", Default: "30", Min: 1, Max: 10000, Integer: true},
		{Name: "p", Doc: "share of votes against a neighbour beyond which the link is cut", Default: "0.9", Min: 0, Max: 1},
		combineParam,
		adaptParam,
	},
	New: newKong,
}

type kong struct {
	diffuser[candidate]
	alpha     float64
	window    int     // L
	tolerated int     // the most votes against that leave a link: L·p
	power     float64 // the average of ‖u‖², equation (16)
	own       misfit
}

// A misfit averages the errors ε that one node's φ makes on this node's samples.
type misfit struct {
	square   float64   // of ε², equation (17)
	gradient []float64 // of uε, equation (18)
}

// A candidate is a neighbour under test.
type candidate struct {
	current bool // phi is recent, so the test runs
	phi     []float64
	mu      float64
	misfit
	votes   []bool // the last L outcomes of inequality (19), in a ring
	oldest  int
	against int // how many of them are true
}

func newKong(c learn.Config) (learn.Learner, error) {
	// The allowance keeps a product such as 100 × 0.57 from rounding down.
	const allowance = 1e-9
	k := &kong{
		diffuser:  newDiffuser[candidate](c, statStep+1),
		alpha:     c.Float("alpha"),
		window:    c.Int("L"),
		tolerated: int(c.Float("L")*c.Float("p") + allowance),
		own:       misfit{gradient: newVector(c)},
	}
	k.phi = newVector(c)
	return k, nil
}

// update takes in the error of phi on one sample, and returns ‖gradient‖².
func (m *misfit) update(phi, x []float64, y, alpha float64) (norm float64) {
	e := y - dot(phi, x)
	m.square = alpha*m.square + (1-alpha)*e*e
	for j, g := range m.gradient {
		u := 1.0
		if j < len(x) {
			u = x[j]
		}
		g = alpha*g + (1-alpha)*e*u
		m.gradient[j] = g
		norm += g * g
	}
	return norm
}

func (k *kong) Adapt(x []float64, y float64) error {
	k.test(x, y)
	err := k.diffuser.Adapt(x, y)
	if err != nil {
		k.power, k.own.square = 0, 0
		clear(k.own.gradient)
		for i := range k.Peers {
			k.Peers[i].trusted, k.Peers[i].memory.rule.current = false, false
		}
	}
	return err
}

// test casts one vote on each neighbour and sets its flag, equations (15) to (20).
func (k *kong) test(x []float64, y float64) {
	_, power := dotAndPower(k.phi, x)
	k.power = k.alpha*k.power + (1-k.alpha)*power
	explained := k.own.update(k.phi, x, y, k.alpha)
	noise := k.own.square // equation (15)
	if k.power > 0 {
		noise -= explained / k.power
	}
	for i := range k.Peers {
		c := &k.Peers[i].memory.rule
		if !c.current {
			continue
		}
		gradient := c.update(c.phi, x, y, k.alpha)
		c.vote(c.square > c.mu/2*gradient+(1+c.mu/2*k.power)*noise) // inequality (19)
		k.Peers[i].trusted = c.against <= k.tolerated               // equation (20)
	}
}

func (c *candidate) vote(against bool) {
	c.against += count(against) - count(c.votes[c.oldest])
	c.votes[c.oldest] = against
	if c.oldest++; c.oldest == len(c.votes) {
		c.oldest = 0
	}
}

func count(vote bool) int {
	if vote {
		return 1
	}
	return 0
}

// begin starts a neighbour's test with every vote against it. Its averages start
// as copies of the node's own: from zero, any newcomer would seem to fit well
// until they had filled.
func (k *kong) begin(c *candidate) {
	c.current, c.square, c.against = true, k.own.square, k.window
	copy(c.gradient, k.own.gradient)
	for i := range c.votes {
		c.votes[i] = true
	}
}

func (k *kong) SetNeighbours(names []string) {
	k.diffuser.SetNeighbours(names)
	for i := range k.Peers {
		c := &k.Peers[i].memory.rule
		if c.votes != nil {
			continue
		}
		size := len(k.phi)
		vectors := make([]float64, 2*size)
		c.phi, c.gradient, c.mu, c.votes = vectors[:size], vectors[size:], k.mu, make([]bool, k.window)
		// Before the first sample, every φ is taken to be zero, as in Table 1.
		if k.power == 0 {
			k.begin(c)
		}
	}
}

// Share sends everyone φ, μ and the flag, and ψ only where the flag is set.
func (k *kong) Share(out []learn.Message) {
	copy(k.psi, k.w)
	for i := range out {
		out[i] = learn.Message{Phi: k.phi}
		if k.Peers[i].trusted {
			out[i].Verdict, out[i].Psi = learn.Same, k.psi
		}
	}
	k.attach(out)
}

func (k *kong) Check(m *learn.Message) error {
	psi := len(k.psi)
	if m.Verdict != learn.Same {
		psi = 0
	}
	return cmp.Or(learn.CheckLength("φ", m.Phi, len(k.phi)), learn.CheckLength("ψ", m.Psi, psi), k.checkAttached(m))
}

func (k *kong) Combine(in []*learn.Message) error {
	k.hear(in)
	for i, m := range in {
		p := &k.Peers[i]
		c := &p.memory.rule
		if !p.heard {
			p.trusted, c.current = false, false
			continue
		}
		if !c.current {
			k.begin(c)
		}
		copy(c.phi, m.Phi)
		c.mu = m.Stats[statStep]
	}
	k.diffuse(in)
	return nil
}

func (k *kong) Report() learn.Report {
	r := k.diffuser.Report()
	for i, p := range k.Peers {
		if p.heard {
			r.Reasons[i] += fmt.Sprintf(" (%d of %d votes against, %d allowed)", p.memory.rule.against, k.window, k.tolerated)
		}
	}
	return r
}

func (k *kong) Persist(s *learn.State) {
	k.diffuser.Persist(s)
	s.Size(&k.power, &k.own.square)
	persistVector(s, k.own.gradient)
}
