package kernel

import (
	"cmp"
	"errors"
	"math"

	"kindred/learn"
)

const (
	// maxReading is the magnitude past which a number is no reading. Samples within
	// it keep a stable dictionary far below maxError.
	maxReading = 1e60
	// maxError is the error that only an unstable dictionary makes. Its square,
	// and its product with any squared width, are still finite.
	maxError = 1e80

	// maxMembers bounds the size of a neighbourhood in saved state.
	maxMembers = 1 << 20
)

var errDiverged = learn.BadSetting("set", "%w: lower eta, or use rule=sound", learn.ErrDiverged)

// A learner is one node of any of the four algorithms.
//
// Except under fullStep, a rule mixes a node's sample with its neighbours', so
// the latest sample is held, staged in the dictionary, until Combine. One that
// is followed by another before then is learned by itself.
type learner struct {
	eta      float64
	rule     rule
	diffuses bool
	ranges   []learn.Range

	model *dictionary
	test  *linkTest // nil if every neighbour is trusted
	peers learn.Roster[peer]

	members    int     // n: this node and those it trusted in the last round
	experience float64 // how many rounds' worth of samples the model has had
	joining    bool
	spikes     uint64
	unshared   uint64

	batch   []float64 // this round's own samples, for the neighbours
	shared  bool      // batch has been sent, and is to be emptied
	request [1]float64

	rows   [][]float64 // scratch
	mean   []float64   // scratch
	inside []float64   // scratch
}

type peer struct {
	score    score
	heard    bool
	accepted bool // what we last told it
	linked   bool
	trusted  bool // linked, and this round's samples pass the test too

	waiting []float64 // its samples that are yet to be learned, up to a batch

	asks       bool // it wants a dictionary
	experience float64
}

func usable(u []float64, y float64) bool {
	for _, v := range u {
		if math.Abs(v) > maxReading {
			return false
		}
	}
	return math.Abs(y) <= maxReading
}

// Predict takes an input outside its range at the edge, since far from every
// centre the sum of kernels is 0 whatever the target.
func (l *learner) Predict(x []float64) learn.Prediction {
	for i, r := range l.ranges {
		l.inside[i] = max(r.Min, min(x[i], r.Max))
	}
	x = l.inside
	p := learn.Point(l.model.value(x))
	for _, held := range l.model.staged {
		p.Value += l.ownStep() * held.err * l.model.kernel(held.u, x)
	}
	if l.test != nil {
		p.Alone = l.test.alone.value(x)
	}
	return p
}

func (l *learner) Adapt(x []float64, y float64) error {
	if !usable(x, y) {
		l.spikes++
		return nil
	}
	l.experience++
	err := l.model.commit(l.ownStep(), l.members)
	if l.test != nil {
		err = cmp.Or(err, l.test.adapt(x, y, l.eta))
	}
	e := l.model.stage(x, y)
	if l.rule == fullStep || len(l.peers.Names) == 0 || !(math.Abs(e) < maxError) {
		err = cmp.Or(l.model.commit(l.ownStep(), l.members), err)
	}
	if l.rule == literalErrors {
		y = e
	}
	l.enqueue(x, y)
	return err
}

func (l *learner) enqueue(x []float64, last float64) {
	l.startBatch()
	switch {
	case !l.diffuses || len(l.peers.Names) == 0:
	case len(l.batch) == learn.MaxBatch*(len(x)+1):
		l.unshared++
	default:
		l.batch = append(append(l.batch, x...), last)
	}
}

func (l *learner) startBatch() {
	if l.shared {
		l.batch, l.shared = l.batch[:0], false
	}
}

func (l *learner) SetNeighbours(names []string) {
	l.peers.Set(names, func(string) peer { return peer{} })
	l.members = min(l.members, len(names)+1)
}

func (l *learner) Share(out []learn.Message) {
	clear(out)
	if !l.diffuses {
		return
	}
	l.startBatch()
	l.shared, l.request[0] = true, l.experience
	for i := range out {
		m, p := &out[i], &l.peers.Peers[i]
		m.Samples = l.batch
		if p.accepted = l.test.accepts(p.score); p.accepted {
			m.Verdict = learn.Same
		}
		if l.joining {
			m.Stats = l.request[:]
		}
		if l.offers(p) {
			m.Phi, m.Psi = l.model.offer()
		}
	}
}

func (l *learner) Check(m *learn.Message) error {
	if len(m.Stats) > 1 || len(m.Stats) == 1 && m.Stats[0] < 0 {
		return errors.New("its request for a dictionary is not one count")
	}
	return l.model.checkOffer(m)
}

func (l *learner) Combine(in []*learn.Message) error {
	if !l.diffuses {
		return nil
	}
	l.members = 1
	for i, m := range in {
		p := &l.peers.Peers[i]
		if l.receive(p, m); !p.trusted {
			p.waiting = p.waiting[:0]
			continue
		}
		l.members++
		width := l.model.features + 1
		fits := min(len(m.Samples), learn.MaxBatch*width-len(p.waiting))
		p.waiting = append(p.waiting, m.Samples[:fits]...)
		l.unshared += uint64((len(m.Samples) - fits) / width)
	}
	err := l.learnRound()
	l.join(in)
	return err
}

// receive updates p from its message.
func (l *learner) receive(p *peer, m *learn.Message) {
	p.heard, p.linked, p.trusted, p.asks = m != nil, false, false, false
	if m == nil {
		return
	}
	if p.asks = len(m.Stats) > 0; p.asks {
		p.experience = m.Stats[0]
	}
	if l.test != nil {
		l.test.observe(&p.score, m.Samples)
	}
	p.linked = p.accepted && m.Verdict != learn.Apart
	p.trusted = p.linked && l.test.accepts(p.score)
}

func (l *learner) Linked(i int) bool { return l.peers.Peers[i].linked }

func (l *learner) Weights() []float64 { return nil }

func (l *learner) Report() learn.Report {
	r := learn.Report{Centres: len(l.model.entries), Spikes: l.spikes, Unshared: l.unshared}
	var compared, fits bool
	for _, p := range l.peers.Peers {
		reason := "klms learns alone"
		if l.diffuses {
			reason = l.test.reason(p)
		}
		r.Reasons = append(r.Reasons, reason)
		compared = compared || p.score.count == scoreMemory
		fits = fits || p.linked
	}
	r.Unlike = compared && !fits
	return r
}

// Persist saves the stand-alone dictionary's place even when there is none, so
// that the link test can be turned on or off without losing the model.
func (l *learner) Persist(s *learn.State) {
	l.model.Persist(s)
	s.Int(&l.members, maxMembers)
	l.members = max(l.members, 1)
	s.Float(&l.experience)
	s.Uint(&l.spikes)
	s.Uint(&l.unshared)
	l.joining = l.joining && l.experience < joinExperience

	test := l.test
	if test == nil {
		test = &linkTest{alone: newDictionary(l.model.shape)}
	}
	test.alone.Persist(s)
	s.Float(&test.own.mean)
	s.Int(&test.own.count, scoreMemory)
}
