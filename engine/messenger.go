package engine

import (
	"errors"
	"slices"

	"kindred/discovery/overlay"
	"kindred/learn"
)

// A messenger is a model's [participant]: it carries the messages of its learner. An
// exchange is one Share and one Combine of the learner. In a round without one, the
// neighbours are told the same as before.
type messenger struct {
	model   *Model
	inboxes learn.Roster[inbox]
	out     []learn.Message
	in      []*learn.Message

	// The rest is for live nodes.
	learner  learn.Learner // of the last round
	samples  uint64        // that it had learned
	snapshot uint64        // the number of the last one from before any relearning under way
	hops     int           // to the farthest member, if the graph is the user's
	earned   uint64        // exchanges, by all labels so far
	wanted   int           // exchanges, as of the last one
	early    int           // exchanges that should not wait for a round
	settled  bool          // the last exchange changed no message, so another costs nothing
	open     bool          // an exchange has begun
}

// An inbox holds what one neighbour has said. However fast or slow that is, its size
// is bounded.
type inbox struct {
	latest *learn.Message // with the samples that are yet to be learned
	life   int            // rounds for which it stands; 0 if it is lent, and so the sender's
	heard  bool
	met    bool   // a message has been received
	earned uint64 // the messenger's count, as of the last
	// Samples are numbered, so that those which are lost can be counted.
	nextSample, samplesSent uint64
}

func (m *messenger) setFleet(fleet *overlay.Fleet) {
	if m.hops = 0; m.model.engine.live() && fleet.Static() {
		m.hops = fleet.Farthest(m.model.engine.Name())
	}
}

func (m *messenger) setNeighbours(names []string) {
	m.model.Learner().SetNeighbours(names)
	m.inboxes.Set(names, func(string) inbox { return inbox{} })
	m.out, m.in = make([]learn.Message, len(names)), make([]*learn.Message, len(names))
	m.early = max(m.early, 1)
}

// changes counts the exchanges earned by labels that were learned, learned again or taken back.
func (m *messenger) changes() uint64 {
	samples, told := m.model.Counts().Samples, m.samples
	if learner := m.model.Learner(); learner != m.learner {
		m.learner = learner // it has been relearned, and knows no neighbour
		m.model.channel.pace.want(perMeeting)
		told = min(told, m.unrevised())
	}
	m.earned += (max(samples, m.samples) - told) * perHop * uint64(max(m.hops, leastHops))
	if m.samples = samples; m.model.learning() == m.model.fit {
		m.snapshot = m.model.snapshots.taken
	}
	return m.earned
}

// unrevised returns how many samples a relearning has surely left as they were: those
// of the last snapshot that has outlived it.
func (m *messenger) unrevised() uint64 {
	for _, s := range slices.Backward(m.model.snapshots.kept) {
		if s.number <= m.snapshot {
			return s.Counts.Samples
		}
	}
	return 0
}

func (m *messenger) share() {
	if m.model.channel.active || m.settled {
		m.begin()
	}
}

// begin starts an exchange.
func (m *messenger) begin() {
	m.open = true
	if !m.model.engine.live() {
		m.model.Learner().Share(m.out)
		return
	}
	pace, fresh := &m.model.channel.pace, make([]learn.Message, len(m.out))
	m.model.Learner().Share(fresh)
	m.wanted, m.early, m.settled = pace.wanted, max(m.early-1, 0), true
	keep := func(last *[]float64, next []float64) {
		if !slices.Equal(*last, next) {
			*last, m.settled = append((*last)[:0], next...), false
			pace.spend(8 * len(next))
		}
	}
	for i, next := range fresh {
		last := &m.out[i]
		keep(&last.Phi, next.Phi)
		keep(&last.Psi, next.Psi)
		keep(&last.Stats, next.Stats)
		last.Verdict, last.Samples = next.Verdict, next.Samples
	}
}

func (m *messenger) write(i int, part *Part) {
	b, out := &m.inboxes.Peers[i], &m.out[i]
	if !m.open {
		out.Samples = nil
	}
	part.Message, part.FirstSample, part.Wanted = out, b.samplesSent, uint32(m.wanted)
	b.samplesSent += m.rows(out.Samples)
}

func (m *messenger) features() int { return len(m.model.description.Features) }

func (m *messenger) rows(samples []float64) uint64 {
	if len(samples) == 0 {
		return 0
	}
	return uint64(len(samples) / (m.features() + 1))
}

func (m *messenger) receive(i int, part *Part, rounds int) error {
	in := part.Message
	if in == nil {
		return errors.New("its part has no estimates")
	}
	if err := learn.Validate(m.model.Learner(), m.features(), in); err != nil {
		return err
	}
	b, c, dropped := &m.inboxes.Peers[i], m.model.channel, &m.model.engine.traffic.SamplesDropped
	if b.met && part.FirstSample > b.nextSample {
		*dropped += part.FirstSample - b.nextSample
	}
	b.met, b.nextSample = true, part.FirstSample+m.rows(in.Samples)
	if b.latest == nil {
		if c.pace.want(perMeeting); !c.planner.Trial(i) {
			m.early = perMeeting
			c.pace.want(int(min(m.earned-b.earned, maxWanted))) // for the labels that it has missed
		}
	} else if waiting := b.latest.Samples; len(waiting) > 0 {
		fits := min(len(in.Samples), learn.MaxBatch*(m.features()+1)-len(waiting))
		*dropped += m.rows(in.Samples[fits:])
		in.Samples = append(waiting, in.Samples[:fits]...)
	}
	b.latest, b.life, b.earned = in, rounds+1, m.earned
	// Averaging works only if all take part. One less at each hop lets them stop together.
	c.pace.want(int(min(part.Wanted, maxWanted)) - 1)
	return nil
}

func (m *messenger) lend(i int, part *Part) {
	b := &m.inboxes.Peers[i]
	b.latest, b.life = part.Message, 0
}

func (m *messenger) combine() {
	if m.open {
		m.end()
	}
	for i := range m.inboxes.Peers {
		b := &m.inboxes.Peers[i]
		if b.heard = b.latest != nil; !b.heard {
			continue
		}
		if b.life--; b.life <= 0 {
			b.latest = nil
			m.model.channel.pace.want(2) // of which this round may take one
		}
	}
}

// end ends an exchange.
func (m *messenger) end() {
	for i := range m.in {
		m.in[i] = m.inboxes.Peers[i].latest
	}
	m.model.fit.noteFault(m.model.Learner().Combine(m.in))
	m.open = false
	for i := range m.in {
		if b := &m.inboxes.Peers[i]; b.life > 0 {
			b.latest.Samples = nil
		}
	}
}

func (m *messenger) heard(i int) bool { return m.inboxes.Peers[i].heard }

func (m *messenger) linked(i int) bool { return m.model.Learner().Linked(i) }

// Neighbours returns the model's neighbours in name order, which is that of the
// learner's indices. The caller must not change the slice.
func (m *Model) Neighbours() []string { return m.channel.routes.Names }

// Links describes the model's neighbours, in the same order.
func (m *Model) Links() []Link { return m.channel.links() }

// AppendLinked appends the neighbours with which the model has a mutual link.
func (m *Model) AppendLinked(names []string) []string {
	for i, name := range m.Neighbours() {
		if m.messenger.linked(i) {
			names = append(names, name)
		}
	}
	return names
}

// Sent returns what the model told each of its neighbours in the last round.
func (m *Model) Sent() []learn.Message { return m.messenger.out }
