package monitor

import (
	"slices"
	"testing"
	"time"
)

// withDeadBoard returns a fleet whose node 0 has died, at the start of step 70, and the
// node that speaks for it.
func withDeadBoard(t *testing.T, truth [][]float64, step time.Duration) (*rig, *station) {
	r := newRig(t, len(truth), step, Config{Interval: liveInterval})
	r.live(truth, 0, 65)
	r.nodes[0].dead = true
	r.live(truth, 65, 70)
	speaker := r.about(0, 68)[0].Speaker
	return r, r.nodes[slices.IndexFunc(r.nodes, func(s *station) bool { return s.config.Node == speaker })]
}

// published returns who has given a live estimate of a step of node 0.
func (r *rig) published(step int) (speakers []string) {
	for _, e := range r.about(0, step) {
		if !e.Stale {
			speakers = append(speakers, e.Speaker)
		}
	}
	return speakers
}

func TestANewSpeakerHasTheLastEstimateAndDoesNotPublishItAgain(t *testing.T) {
	truth := weather(24, 5, 75)
	r, first := withDeadBoard(t, truth, time.Minute)
	death := 70*60 + 20 // after the step's readings
	r.liveRounds(truth, 70*60, death)
	first.dead = true
	r.liveRounds(truth, death, 75*60)
	if all := r.about(0, 70); len(all) != 2 {
		t.Errorf("the step of the handover has %+v, want an estimate on each speaker", all)
	}
	for step := 70; step < 75; step++ {
		if speakers := r.published(step); len(speakers) != 1 {
			t.Errorf("step %d was published by %v", step, speakers)
		}
	}
}

func TestASpeakerThatStallsCausesNoSecondEstimate(t *testing.T) {
	const end = 80
	truth := weather(25, 5, end)
	for phase := range 5 {
		for _, stall := range []int{3, 6, 7, 9, 12, 20, 45} {
			r, first := withDeadBoard(t, truth, liveStep)
			start := 70*5 + phase
			r.liveRounds(truth, 70*5, start)
			first.dead = true
			r.liveRounds(truth, start, start+stall)
			first.dead = false
			r.liveRounds(truth, start+stall, end*5)
			missed := 0
			for step := 69; step < end-1; step++ {
				if speakers := r.published(step); len(speakers) > 1 {
					t.Errorf("after %d rounds' stall from round %d, step %d was published by %v", stall, phase, step, speakers)
				} else if speakers == nil {
					missed++
				}
			}
			if missed > 1 {
				t.Errorf("after %d rounds' stall from round %d, %d steps have no estimate", stall, phase, missed)
			}
		}
	}
}
