package auto

import (
	"kindred/learn"
	"kindred/learn/moments"
)

func upgrade(c learn.Config, _ int, state []byte) (learn.Learner, error) {
	r := released{config: c}
	err := learn.Restore(&r, state)
	return r.learner, err
}

type released struct {
	config  learn.Config
	learner learn.Learner
}

func (r *released) Persist(s *learn.State) { r.learner = Released(r.config, s) }

// Released reads the state that version 0 saved from s, which is being restored, and
// returns a learner that predicts the same and goes on from its labels. Those have no
// times, and are placed at time zero.
func Released(c learn.Config, s *learn.State) learn.Learner {
	l := newLearner(c, Defaults())
	o, g, r := l.own, l.group, reader{s, l.fitter}
	set := moments.Len(l.width)

	r.Skip(4) // the guard
	var rows int
	s.Int(&rows, 16)
	r.Skip(rows*l.width + set)
	o.lasting.Persist(s)
	r.Skip(3*set + 1 + 2 + 4) // the recent labels, the noise and the rival
	w := &o.watch
	s.Size(&w.lagged.count, &w.squared.value, &w.squared.count)
	s.Number(&w.last, &w.lagged.value)
	alone := r.blend(3)

	g.lasting.Persist(s)
	r.Skip(3*set + moments.Len(7))
	var neighbours int
	s.Int(&neighbours, maxPoolSize)
	r.Skip(4 + 2 + 6 + l.width + 7) // the other pools' sizes, the noise, the gains and the pace
	together := r.blend(6)

	l.interval.persist(s)
	alone, together = r.reflex(alone), r.reflex(together)
	batch := l.newMoments()
	batch.Persist(s)
	s.Bool(&l.networked)

	o.lasting.Merge(batch, batch.Count())
	if o.lasting.Count() > 0 {
		o.record.add(block{labels: o.lasting}, false)
	}
	o.solve()
	if l.carried = alone; l.networked {
		g.lasting.Merge(batch, batch.Count())
		l.carried, g.lasting.size, g.age = together, float64(neighbours+1), memories/l.Leak
		l.exchange.startMixing()
	}
	return l
}

// A reader reads the parts of version 0's state.
type reader struct {
	*learn.State
	*fitter
}

// blend returns the weights of a base model with so many corrections.
func (r reader) blend(corrections int) []float64 {
	gains, model, offset := make([]float64, corrections), r.newModel(), 0.0
	r.Skip(moments.Len(corrections+1) + r.width)
	r.Numbers(gains)
	r.Numbers(model)
	r.Skip((corrections - 1) * r.width)
	r.Number(&offset)
	r.Skip(1)
	model[r.width-1] += gains[corrections-1] * offset
	return model
}

// reflex returns the weights that stood in for a blend's after a sudden change, if any
// did, and else the blend's.
func (r reader) reflex(blend []float64) []float64 {
	model := r.newModel()
	var shocks, glitch, lead, unused float64
	r.Skip(moments.Len(r.width) + r.width)
	r.Numbers(model)
	r.Number(&unused, &shocks, &glitch, &unused, &unused, &lead, &unused)
	if shocks >= 3 && shocks > glitch && lead > 0 {
		return model
	}
	return blend
}
