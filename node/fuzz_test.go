package node

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/intake"
	"kindred/learn/algorithms"
	peerv1 "kindred/proto/kindred/peer/v1"
	"kindred/transport"
)

// restore returns an engine that is one of the pair "me" and "peer".
func restore(name, algorithm string, state engine.State) (*engine.Engine, engine.Resumption) {
	e, resumptions, err := engine.Restore(testConfig(name, algorithm).withDefaults().engine(nil), state)
	if err != nil {
		panic(err)
	}
	e.SetFleet(overlay.Default([]string{"me", "peer"}))
	e.Advance()
	return e, resumptions[0]
}

func teach(e *engine.Engine, rng *rand.Rand, rows int) {
	for range rows {
		e.Take(intake.Reading{Time: 1, Columns: e.Columns(), Values: reading(rng, 2)}, engine.Origin{Whole: true})
	}
	for e.Work() {
	}
}

// FuzzPeerFrame checks that no frame makes a node publish, or save, what is not finite.
func FuzzPeerFrame(f *testing.F) {
	all := algorithms.All()
	for i, a := range all {
		peer, _ := restore("peer", a.Name, engine.State{})
		teach(peer, rand.New(rand.NewPCG(3, 3)), 30)
		f.Add(uint8(i), must(proto.Marshal(transport.Encode(&peer.Share()[0], nil))))
	}
	f.Fuzz(func(t *testing.T, algorithm uint8, wire []byte) {
		var frame peerv1.Frame
		if proto.Unmarshal(wire, &frame) != nil {
			return
		}
		name, rng := all[int(algorithm)%len(all)].Name, rand.New(rand.NewPCG(4, 4))
		e, _ := restore("me", name, engine.State{})
		for round := range uint64(8) {
			teach(e, rng, 4)
			frame.Round = round + 1
			e.Receive(engine.Peer{Name: "peer"}, new(transport.Decode(&frame)))
			e.Share()
			e.Combine()
		}
		if p := e.Models()[0].Learner().Predict([]float64{1, 1}); !intake.Present(p.Value) {
			t.Errorf("the prediction is %g", p.Value)
		}
		if _, r := restore("me", name, e.State()); r.Outcome != engine.Resumed {
			t.Errorf("the node can no longer be saved: %s", r.Reason)
		}
	})
}

// FuzzState checks that any state gives a node that can learn, publish only finite
// numbers, and save again.
func FuzzState(f *testing.F) {
	rng := rand.New(rand.NewPCG(5, 5))
	e, _ := restore("me", algorithms.Default, engine.State{})
	for range 3 {
		f.Add(must(json.Marshal(e.State())))
		teach(e, rng, 40)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		var state engine.State
		if json.Unmarshal(payload, &state) != nil {
			return
		}
		e, _ := restore("me", algorithms.Default, state)
		for range 2 {
			for _, w := range weights(e.Models()[0]) {
				if !intake.Present(w.GetValue()) {
					t.Fatalf("it publishes %v", w)
				}
			}
			teach(e, rand.New(rand.NewPCG(6, 6)), 40)
		}
		must(json.Marshal(e.State()))
	})
}
