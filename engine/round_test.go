package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/learn"
)

// member returns a node whose neighbours are the other names.
func member(t testing.TB, name string, m learn.Model, names ...string) *node {
	n := newNode(t, engine.Config{Name: name, Models: []learn.Model{m}})
	n.SetFleet(overlay.Default(names))
	n.Advance()
	return n
}

// share returns copies of the node's frames, by neighbour.
func (n *node) share() map[string]*engine.Frame { return n.copies(n.Share()) }

func (n *node) copies(shared []engine.Frame) map[string]*engine.Frame {
	frames := make(map[string]*engine.Frame)
	for i, frame := range shared {
		frame.Parts = slices.Clone(frame.Parts)
		for j, part := range frame.Parts {
			frame.Parts[j].Message = new(part.Message.Clone())
		}
		frames[n.Neighbours()[i]] = &frame
	}
	return frames
}

type letter struct {
	from  string
	frame *engine.Frame
}

// A wire loses, repeats, delays and reorders frames.
type wire struct {
	rng     *rand.Rand
	pending map[string][]letter
}

func newWire(seed uint64) *wire { return &wire{seeded(seed), map[string][]letter{}} }

func (w *wire) send(from, to string, frame *engine.Frame) {
	for range w.rng.IntN(3) {
		w.pending[to] = append(w.pending[to], letter{from, frame})
	}
}

func (w *wire) deliver(to *node) {
	queue := w.pending[to.Name()]
	w.rng.Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })
	due := len(queue) - w.rng.IntN(len(queue)/2+1)
	for _, l := range queue[:due] {
		to.Receive(engine.Peer{Name: l.from, Boot: 1}, l.frame)
	}
	w.pending[to.Name()] = queue[due:]
}

func (w *wire) round(n *node) {
	w.deliver(n)
	frames := n.share()
	for _, to := range n.Neighbours() {
		w.send(n.Name(), to, frames[to])
	}
	n.Combine()
}

func TestGroupsAreFoundOverAnUnreliableWire(t *testing.T) {
	names := []string{"a1", "a2", "a3", "b1", "b2", "b3"}
	slopes := map[byte]float64{'a': 2, 'b': -1}
	for seed := range uint64(4) {
		for _, algorithm := range []string{"auto", "kong"} {
			t.Run(fmt.Sprint(algorithm, seed), func(t *testing.T) {
				w := newWire(seed)
				var nodes []*node
				for _, name := range names {
					nodes = append(nodes, member(t, name, model(t, algorithm, "y", "a", "b"), names...))
				}
				const rounds, settled = 700, 500
				var right, wrong int
				for round := range rounds {
					for _, n := range nodes {
						n.Take(reading(w.rng, minute(round), slopes[n.Name()[0]]), file)
						w.round(n)
						for _, peer := range n.first().AppendLinked(nil) {
							if round >= settled && peer[0] == n.Name()[0] {
								right++
							} else if round >= settled {
								wrong++
							}
						}
					}
				}
				if possible := (rounds - settled) * len(names) * 2; wrong > 0 || right < possible*2/3 {
					t.Errorf("%d of %d right links held, and %d wrong ones", right, possible, wrong)
				}
				for _, n := range nodes {
					checkNear(t, "the slope of "+n.Name(), n.first().Learner().Weights()[0], slopes[n.Name()[0]], 0.05)
					if n.Traffic().Refused == 0 {
						t.Errorf("%s counted no repeated frame", n.Name())
					}
				}
			})
		}
	}
}

func TestNodesCooperateModelByModel(t *testing.T) {
	y, b := model(t, "atc", "y", "a", "b"), model(t, "atc", "b", "a")
	var nodes []*node
	var members []engine.Member
	for _, c := range []engine.Config{{Name: "both", Models: []learn.Model{b, y}}, {Name: "y", Models: []learn.Model{y}}, {Name: "b", Models: []learn.Model{b}}} {
		n := newNode(t, c)
		nodes, members = append(nodes, n), append(members, engine.Member{Member: overlay.Member{Name: c.Name}, Fingerprints: n.Fingerprints()})
	}
	w := newWire(1)
	for _, n := range nodes {
		n.SetMembers(members)
	}
	for round := range 1000 {
		nodes[0].Take(reading(w.rng, minute(round), 2), file)
		for _, n := range nodes {
			w.round(n)
		}
	}
	got := fmt.Sprint(nodes[0].Model("y").AppendLinked(nil), nodes[0].Model("b").AppendLinked(nil), nodes[1].Neighbours())
	if got != "[y] [b] [both]" {
		t.Errorf("the links and neighbours are %s", got)
	}
	checkNear(t, "the prediction of the node with no labels", nodes[1].at(1, 0), 3, 0.1)
}

// A recorder is a learner that keeps the samples that reach its Combine.
type recorder struct {
	learn.Learner
	heard []float64
}

func (r *recorder) Check(*learn.Message) error { return nil }

func (r *recorder) Combine(in []*learn.Message) error {
	if in[0] != nil {
		for sample := range slices.Chunk(in[0].Samples, 3) {
			r.heard = append(r.heard, sample[0])
		}
	}
	return nil
}

func TestSharedSamplesAreLearnedOnceOrCounted(t *testing.T) {
	for seed := range uint64(20) {
		w, m, r := newWire(seed), model(t, "lms", "y", "a", "b"), new(recorder)
		lms := m.Algorithm.New
		m.Algorithm.New = func(c learn.Config) (_ learn.Learner, err error) { r.Learner, err = lms(c); return r, err }
		n := member(t, "me", m, "me", "peer")
		var sent uint64
		frame := func(round uint64) *engine.Frame {
			part := engine.Part{Fingerprint: n.Fingerprints()[0], FirstSample: sent, Message: new(learn.Message)}
			for range w.rng.IntN(learn.MaxBatch) {
				part.Message.Samples = append(part.Message.Samples, float64(sent), 0, 0)
				sent++
			}
			return &engine.Frame{Round: round, Parts: []engine.Part{part}}
		}
		peer := engine.Peer{Name: "peer", Boot: 1}
		n.Receive(peer, frame(1))
		for round := uint64(2); round < 100; round++ {
			w.send("peer", "me", frame(round))
			if w.deliver(n); w.rng.IntN(2) == 0 {
				n.Share()
				n.Combine()
			}
		}
		n.Receive(peer, frame(100))
		for range 2 {
			n.Share()
			n.Combine()
		}
		if !slices.IsSorted(r.heard) || len(slices.Compact(slices.Clone(r.heard))) != len(r.heard) {
			t.Errorf("seed %d: a sample was learned twice or out of order", seed)
		}
		if learned, dropped := uint64(len(r.heard)), n.Traffic().SamplesDropped; learned+dropped != sent || dropped == 0 {
			t.Errorf("seed %d: %d learned and %d dropped of %d sent", seed, learned, dropped, sent)
		}
	}
}

func TestASilentNeighbourIsForgotten(t *testing.T) {
	m := model(t, "atc", "y", "a", "b")
	n := member(t, "a", m, "a", "b")
	n.Receive(engine.Peer{Name: "b"}, member(t, "b", m, "a", "b").share()["a"])
	for age := range learn.MaxAge + 2 {
		n.Share()
		n.Combine()
		if link := n.first().Links()[0]; link.Linked != (age <= learn.MaxAge) || link.Heard() != link.Linked {
			t.Errorf("got %+v with a message %d rounds old", link, age)
		}
	}
}

func TestMalformedFramesAreRefusedAndCounted(t *testing.T) {
	for name, spoil := range map[string]func(*learn.Message){
		"NaN":          func(m *learn.Message) { m.Phi[0] = nan },
		"infinity":     func(m *learn.Message) { m.Phi[0] = math.Inf(-1) },
		"1e308":        func(m *learn.Message) { m.Phi[0] = 1e308 },
		"short":        func(m *learn.Message) { m.Phi = m.Phi[1:] },
		"part sample":  func(m *learn.Message) { m.Samples = []float64{1} },
		"unknown flag": func(m *learn.Message) { m.Verdict = 255 },
	} {
		m, from := model(t, "kong", "y", "a", "b"), engine.Peer{Name: "peer"}
		n, frame := member(t, "me", m, "me", "peer"), member(t, "peer", m, "me", "peer").share()["me"]
		spoil(frame.Parts[0].Message)
		n.Receive(from, frame)
		frame.Round, frame.Parts[0].Message = 2, nil
		n.Receive(from, frame)
		n.Share()
		n.Combine()
		if link := n.first().Links()[0]; n.Traffic().Refused != 2 || link.Heard() || link.Refusal == nil {
			t.Errorf("%s: %d refused, and %+v", name, n.Traffic().Refused, link)
		}
	}
}
