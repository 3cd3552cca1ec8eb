package linear

import (
	"fmt"

	"kindred/learn"
)

// A weighting is a rule for the weights a or c of equations (2) to (4).
type weighting string

const (
	ownOnly        weighting = "own"
	uniform        weighting = "uniform"
	metropolis     weighting = "metropolis"
	relativeDegree weighting = "relative-degree"
)

// of returns the weight that a node gives a linked neighbour, before scaling to
// a sum of 1, from the sizes of their neighbourhoods, themselves included.
func (r weighting) of(own, other float64) float64 {
	switch r {
	case metropolis:
		return 1 / max(own, other)
	case relativeDegree:
		return other
	default:
		return 1
	}
}

// self returns the weight that a node gives itself, given its others' total.
func (r weighting) self(own, others float64) float64 {
	if r == metropolis {
		return 1 - others
	}
	return r.of(own, own)
}

var (
	combineParam = learn.Param{
		Name: "combine", Doc: "weights a for linked neighbours' estimates", Default: string(uniform), Shared: true,
		Choices: []string{string(uniform), string(metropolis), string(relativeDegree)},
	}
	adaptParam = learn.Param{
		Name: "adapt", Doc: "weights c for samples; all but own send raw readings to linked neighbours", Default: string(ownOnly), Shared: true,
		Choices: []string{string(ownOnly), string(uniform), string(metropolis), string(relativeDegree)},
	}
)

// The layout of Message.Stats in the general form. With the default weights,
// only the step size is sent, and only by the algorithm that needs it.
const (
	statStep   = iota // the sender's μ
	statDegree        // the size of its linked neighbourhood
	statShare         // the weight c that its samples have for the receiver
	generalStats
)

// maxDegree is far over any real neighbourhood, and keeps weights finite.
const maxDegree = 1e6

// A diffuser is an agent that runs the general form of diffusion LMS, equations
// (2) to (4), over its links.
//
// A round has one message, so the sizes of the neighbourhoods and the weights c
// are those of the round before, and neighbours' samples are learned right after
// the combination that brings them: one round later than in equation (2).
type diffuser[P any] struct {
	agent[diffusionPeer[P]]
	a, c     weighting
	width    int     // of a row of samples
	sent     int     // how many of the stats a message carries
	degree   float64 // linked neighbours and the node itself
	ownShare float64 // the weight c of the node's own samples
	batch    []float64
	shared   bool // the batch has been sent
	unshared uint64
}

type diffusionPeer[P any] struct {
	share float64               // the weight c that this node's samples have for it
	stats [generalStats]float64 // as last sent
	rule  P
}

// newDiffuser returns a diffuser that sends at least the first few stats.
func newDiffuser[P any](c learn.Config, stats int) diffuser[P] {
	d := diffuser[P]{
		agent: newAgent[diffusionPeer[P]](c),
		a:     weighting(c.Choice("combine")), c: weighting(c.Choice("adapt")),
		width: c.Features + 1, sent: stats, degree: 1, ownShare: 1,
	}
	if d.a != uniform || d.c != ownOnly {
		d.sent = generalStats
	}
	if d.c != ownOnly {
		d.batch = make([]float64, 0, learn.MaxBatch*d.width)
	}
	return d
}

func (d *diffuser[P]) Adapt(x []float64, y float64) error {
	if err := d.adapt(x, y, d.ownShare); err != nil || d.batch == nil {
		return err
	}
	d.dropSentBatch()
	if len(d.batch) == cap(d.batch) {
		d.unshared++
		return nil
	}
	d.batch = append(append(d.batch, x...), y)
	return nil
}

func (d *diffuser[P]) dropSentBatch() {
	if d.shared {
		d.batch, d.shared = d.batch[:0], false
	}
}

// attach adds to a round's messages what the weights need, and the samples.
func (d *diffuser[P]) attach(out []learn.Message) {
	if d.sent == 0 {
		return
	}
	d.dropSentBatch()
	d.shared = true
	for i := range out {
		p := &d.Peers[i]
		p.memory.stats = [...]float64{statStep: d.mu, statDegree: d.degree, statShare: p.memory.share}
		out[i].Stats = p.memory.stats[:d.sent]
		if p.memory.share > 0 {
			out[i].Samples = d.batch
		}
	}
}

// checkAttached checks the part of a message that attach makes.
func (d *diffuser[P]) checkAttached(m *learn.Message) error {
	if err := learn.CheckLength("the list of statistics", m.Stats, d.sent); err != nil {
		return err
	}
	limits := [generalStats]learn.Range{
		statStep:   {Min: stepParam.Min, Max: stepParam.Max},
		statDegree: {Min: 1, Max: maxDegree},
		statShare:  {Min: 0, Max: 1},
	}
	for i, v := range m.Stats {
		if v < limits[i].Min || v > limits[i].Max {
			return fmt.Errorf("statistic %d is %g, outside %v", i, v, limits[i])
		}
	}
	return nil
}

// diffuse ends a Combine over the links that hear has made.
func (d *diffuser[P]) diffuse(in []*learn.Message) {
	d.degree = 1
	for i := range d.Peers {
		if d.Peers[i].linked {
			d.degree++
		}
	}
	own, _ := d.weigh(d.a, in)
	d.mix(in, own)
	if d.c == ownOnly {
		return
	}
	own, total := d.weigh(d.c, in)
	d.ownShare = own / total
	for i := range d.Peers {
		p := &d.Peers[i]
		p.memory.share = p.weight / total
		if p.linked {
			d.adaptToNeighbour(in[i].Samples, in[i].Stats[statShare])
		}
	}
}

// weigh gives each linked neighbour its weight by the rule. It returns the
// node's own weight and the total.
func (d *diffuser[P]) weigh(rule weighting, in []*learn.Message) (own, total float64) {
	for i := range d.Peers {
		if p := &d.Peers[i]; p.linked {
			p.weight = 1
			if d.sent == generalStats {
				p.weight = rule.of(d.degree, in[i].Stats[statDegree])
			}
			total += p.weight
		}
	}
	own = rule.self(d.degree, total)
	return own, own + total
}

// adaptToNeighbour adds one neighbour's term of equation (2) to w. It passes over samples
// that would make w unstable, so that no neighbour can make this node diverge.
func (d *diffuser[P]) adaptToNeighbour(samples []float64, share float64) {
	mu, maxNorm2 := share*d.mu, d.maxNorm2()
	for ; len(samples) > 0; samples = samples[d.width:] {
		x, y := samples[:d.width-1], samples[d.width-1]
		estimate, power := dotAndPower(d.w, x)
		if gain := mu * (y - estimate); mu*power <= stableGain && gain*gain*power <= maxNorm2 {
			addScaled(d.w, x, gain)
		}
	}
}

func (d *diffuser[P]) Report() learn.Report {
	r := d.agent.Report()
	r.Unshared = d.unshared
	return r
}

func (d *diffuser[P]) Persist(s *learn.State) {
	d.agent.Persist(s)
	s.Uint(&d.unshared)
}
