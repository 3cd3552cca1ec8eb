package monitor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kindred/learn"
)

func TestBoardsOnTheirOwnTimersAgreeAndStandIn(t *testing.T) {
	for _, loss := range []float64{0, 0.1} {
		truth, r := weather(12, 6, 400), newLive(t, 6)
		r.loss = loss
		r.live(changed(truth, 2, 300, 380, missing), 0, 400)
		if rmse, coverage := r.score(truth, 2, 300, 380); rmse > 1.5*noise || coverage < 0.85 {
			t.Errorf("with %g lost: RMSE %.3f and coverage %.2f", loss, rmse, coverage)
		}
		// Node 0 reads just as a step begins, and so now and then just before.
		for k, s := range r.nodes {
			if k != 2 && slices.ContainsFunc(s.estimates, func(e Estimate) bool { return e.Source != Measured }) || s.step != liveStep {
				t.Errorf("with %g lost: %s has missed a reading, or has the step %v", loss, name(k), s.step)
			}
		}
		r.wantQuiet(2)
		if perReading := float64(r.sent) / (400 * 6 * 5); perReading > 1.1+6*loss {
			t.Errorf("with %g lost: each reading was sent %.2f times to each neighbour", loss, perReading)
		}
	}
}

func TestExactlyOneCompanionSpeaksForADeadBoard(t *testing.T) {
	truth, r := weather(13, 7, 420), newLive(t, 7)
	speaker := func(from, until int) int {
		t.Helper()
		if rmse, _ := r.score(truth, 0, from, until); rmse > 1.6*noise {
			t.Errorf("steps %d to %d: RMSE %.3f", from, until, rmse)
		}
		first := r.about(0, from)[0].Speaker
		if last := r.about(0, until-1)[0].Speaker; last != first {
			t.Errorf("%s began to speak in step %d, and %s went on", first, from, last)
		}
		return slices.IndexFunc(r.nodes, func(s *station) bool { return s.config.Node == first })
	}
	r.live(truth, 0, 300)
	state := r.nodes[0].Save()
	r.nodes[0].dead = true
	r.live(truth, 300, 340)
	first := speaker(300, 338)
	r.nodes[first].dead = true
	r.live(truth, 340, 380)
	second := speaker(341, 378)
	if got := r.nodes[second].Status().SpeakingFor; !slices.Contains(got, name(0)) {
		t.Errorf("%s speaks for %v", name(second), got)
	}

	if err := r.restart(0, state); err != nil {
		t.Fatal(err)
	}
	r.live(truth, 380, 420)
	if speaker(382, 418) >= 0 {
		t.Error("the board is back, and is still spoken for")
	}
	i := slices.IndexFunc(r.nodes[second].events, func(e Event) bool { return e.Node == name(0) })
	if e := r.nodes[second].events[i]; e.Kind != Silent || r.stepOf(e.Start) != 300 || r.stepOf(e.End) < 379 || r.stepOf(e.End) > 381 {
		t.Errorf("got %+v, want silence from step 300 to 380", e)
	}
}

func TestABoardThatAPowerCutKilledIsSpokenFor(t *testing.T) {
	truth, r := weather(14, 5, 400), newLive(t, 5)
	r.live(truth, 0, 300)
	r.nodes[0].dead = true
	for k := 1; k < 5; k++ {
		if err := r.restart(k, r.nodes[k].Save()); err != nil {
			t.Fatal(err)
		}
	}
	r.live(changed(truth, 1, 320, 400, missing), 320, 400)
	for k := range 2 {
		if rmse, _ := r.score(truth, k, 330, 398); rmse > 1.6*noise {
			t.Errorf("%s: RMSE %.3f", name(k), rmse)
		}
	}
}

func TestASpeakerKeepsALongDeadBoardThroughARestart(t *testing.T) {
	const late = 200 + 3*Window/2
	truth, r := weather(22, 2, late+50), newLive(t, 2)
	r.live(truth, 0, 200)
	r.nodes[0].dead = true
	r.live(truth, 200, late)
	if err := r.restart(1, r.nodes[1].Save()); err != nil {
		t.Fatal(err)
	}
	r.live(truth, late, late+50)
	if rmse, _ := r.score(truth, 0, late+10, late+48); rmse > 2*noise || !r.only(1).Open() {
		t.Errorf("RMSE %.3f, and %+v", rmse, r.only(1))
	}
}

func TestAClockThatIsOffIsNamedAndNotUsed(t *testing.T) {
	truth, r := weather(15, 5, 500), newLive(t, 5)
	given := changed(truth, 1, 250, 300, missing)
	r.live(given, 0, 200)
	r.nodes[0].ahead = time.Hour
	r.live(given, 200, 302)
	if rmse, _ := r.score(truth, 1, 250, 300); rmse > 1.6*noise {
		t.Errorf("RMSE %.3f beside it", rmse)
	}
	if own, other := r.nodes[0].Diagnose(), r.nodes[1].Diagnose(); own.Skew != time.Hour || other.Skew != 0 || len(other.Skewed) != 1 || other.Skewed[name(0)] != time.Hour {
		t.Errorf("the node finds %+v, and its neighbour %+v", own, other)
	}

	r.nodes[0].ahead = 0
	r.live(changed(truth, 0, 450, 500, missing), 302, 500)
	r.nodes[0].estimates = slices.DeleteFunc(r.nodes[0].estimates, func(e Estimate) bool { return e.Stale })
	if rmse, _ := r.score(truth, 0, 450, 495); rmse > 1.6*noise || r.nodes[0].Diagnose().Skew != 0 {
		t.Errorf("once the clock is right: RMSE %.3f, and %+v", rmse, r.nodes[0].Diagnose())
	}
	r.wantQuiet(0, 1)
}

func TestHistoryThatIsLoadedNodeByNodeServesAtOnce(t *testing.T) {
	const loaded = 3000
	truth, r := weather(16, 4, loaded+60), newLive(t, 4)
	r.now = r.timeOf(loaded)
	for k := range r.nodes {
		// The last node gets the later half first.
		for i := range loaded {
			step := (i + k/3*(loaded-100)) % loaded
			if r.take(k, r.timeOf(step), truth[k][step], false); i%1000 == 0 {
				r.round()
			}
		}
		r.round()
	}
	r.live(changed(changed(truth, 0, loaded+2, loaded+60, missing), 3, loaded+2, loaded+60, missing), loaded, loaded+60)
	for _, k := range []int{0, 3} {
		if rmse, _ := r.score(truth, k, loaded+2, loaded+55); rmse > 1.6*noise {
			t.Errorf("%s: RMSE %.3f", name(k), rmse)
		}
	}
	r.wantQuiet(0, 3)
}

// An inject reaches the nodes some rounds apart, or else one long after the other.
func TestAFaultIsFoundInHistoryThatIsLoadedAtOnce(t *testing.T) {
	given := changed(weather(23, 4, 430), 0, 370, 430, func(_ int, v float64) float64 { return v + 5 })
	for _, apart := range []int{1, 100} {
		r := newRig(t, 4, time.Hour, Config{Interval: 50 * time.Millisecond})
		r.now = r.timeOf(10_000)
		load := func(from, until, apart int) {
			for k := range r.nodes {
				for step := from; step < until; step++ {
					r.take(k, r.timeOf(step), given[k][step], false)
				}
				for range apart {
					r.round()
				}
			}
			for range 100 {
				r.round()
			}
		}
		load(0, 370, apart)
		for k, s := range r.nodes {
			if d := s.Diagnose(); d.Uninformed || len(s.Status().Companions) != 3 {
				t.Errorf("%d apart: %s has %+v and %+v", apart, name(k), d, s.Status())
			}
		}
		load(370, 430, 2)
		if e := r.only(0); e.Kind != High || r.stepOf(e.Start) != 370 {
			t.Errorf("%d apart: got %+v", apart, e)
		}
		r.wantQuiet(0)
	}
}

func TestASlowBoardTakesTheStepOfTheOthers(t *testing.T) {
	truth, r := weather(17, 4, 300), newLive(t, 4)
	r.live(changed(truth, 1, 0, 300, func(step int, v float64) float64 {
		if step%4 != 0 {
			return nan
		}
		return v
	}), 0, 300)
	if rmse, _ := r.score(truth, 1, 250, 295); rmse > 2*noise || r.nodes[1].step != liveStep {
		t.Errorf("RMSE %.3f with a step of %v", rmse, r.nodes[1].step)
	}
	for _, e := range r.nodes[1].events {
		if r.stepOf(e.Start) > 20 {
			t.Errorf("it keeps its time, and has %+v", e)
		}
	}
}

func TestALoneNodeFindsItsSensorSilentByTheClock(t *testing.T) {
	r := newLive(t, 1)
	r.live(changed(weather(18, 1, 120), 0, 100, 120, missing), 0, 120)
	if e := r.only(0); e.Kind != Silent || r.stepOf(e.Start) != 100 || !e.Open() || len(r.about(0, 117)) != 1 {
		t.Errorf("got %+v and %+v", e, r.about(0, 117))
	}
}

func TestAnOpenAlarmOutlivesARestart(t *testing.T) {
	given, r := changed(weather(19, 5, 400), 0, 250, 350, func(_ int, v float64) float64 { return v + 2 }), newLive(t, 5)
	r.live(given, 0, 290)
	state := r.nodes[0].Save()
	r.live(given, 290, 300)
	if err := r.restart(0, state); err != nil {
		t.Fatal(err)
	}
	r.live(given, 300, 400)
	if e := r.only(0); e.Kind != High || r.stepOf(e.End) != 350 {
		t.Errorf("got %+v, want high until step 350", e)
	}
	r.score(given, 0, 280, 299) // none is published twice
}

func TestWithoutItsStateANodeGoesOnFromHistory(t *testing.T) {
	truth, r := weather(20, 4, 400), newLive(t, 4)
	r.live(truth, 0, 300)
	if state := r.nodes[0].Save(); r.restart(0, state[:len(state)/2]) == nil {
		t.Error("half a state was accepted")
	}
	r.live(changed(truth, 0, 303, 400, missing), 300, 400)
	if rmse, _ := r.score(truth, 0, 303, 395); rmse > 1.6*noise {
		t.Errorf("RMSE %.3f", rmse)
	}
}

func TestNoMessageThatPassesItsCheckDoesHarm(t *testing.T) {
	truth, r, rng := weather(21, 5, 400), newLive(t, 5), rand.New(rand.NewPCG(21, 0))
	given := changed(truth, 1, 300, 400, missing)
	r.live(given, 0, 250)
	r.nodes[0].dead = true
	accepted := 0
	for step := 250; step < 400; step++ {
		here := int64(r.now) / int64(liveStep)
		far := func() int64 {
			return []int64{0, here, here + 1, here - 2000, here + 1e6, math.MinInt64, math.MaxInt64}[rng.IntN(7)]
		}
		for range 20 {
			m := Message{
				Clock: []learn.Time{r.now, r.now, learn.Earliest, math.MaxInt64}[rng.IntN(4)], Interval: time.Duration(far()),
				Step: []time.Duration{liveStep, liveStep, 0, 1, day}[rng.IntN(5)], Since: uint64(far()), Revision: uint64(far()),
				First: far(), Through: far(), Resend: true, Have: uint64(far()), Speakers: []string{"nobody", name(1)},
			}
			for range rng.IntN(4) {
				m.Values = append(m.Values, []float64{nan, 0, 1e89, -1e6, math.Inf(1)}[rng.IntN(5)])
			}
			if m.Check() == nil {
				accepted++
				r.nodes[1].Receive(0, &m)
			}
		}
		r.live(given, step, step+1)
	}
	if rmse, _ := r.score(truth, 1, 300, 395); rmse > 2*noise || accepted < 300 {
		t.Errorf("RMSE %.3f after %d messages", rmse, accepted)
	}
}

func TestABulkLoadIsEstimatedAFewStepsAtATime(t *testing.T) {
	const steps = 3 * Window
	r := newRig(t, 1, time.Hour, Config{Interval: liveInterval, Step: time.Hour})
	s, total := r.nodes[0], 0
	check := func() {
		t.Helper()
		made := len(s.Estimates())
		if total += made; made > stepsAtOnce {
			t.Fatalf("one call made %d estimates", made)
		}
	}
	r.now = r.timeOf(2 * steps)
	for step, v := range weather(1, 1, steps)[0] {
		r.take(0, r.timeOf(step), v, false)
		check()
	}
	s.Combine()
	for check(); s.Behind(); check() {
		s.CatchUp()
	}
	if total != steps {
		t.Errorf("%d steps have %d estimates", steps, total)
	}
}

func TestANewTrackerLearnsAFewStepsAtATime(t *testing.T) {
	const steps = 300
	truth, r := weather(1, 4, steps+20), newLive(t, 4)
	r.live(truth, 0, steps)
	s := r.nodes[0]
	old, calls := s.tracker, 0
	s.void = true
	for s.Combine(); s.Behind(); s.CatchUp() {
		if _, _, ok := s.StandIn(r.timeOf(steps + 1)); !ok || s.tracker != old {
			t.Fatalf("after %d calls, the old tracker no longer stands in", calls)
		}
		calls++
	}
	if s.tracker == old || calls < steps/stepsAtOnce-1 {
		t.Errorf("after %d calls, replaced: %t", calls, s.tracker != old)
	}
	r.live(truth, steps, steps+20)
	if rmse, _ := r.score(truth, 0, steps-10, steps+15); rmse > 2*noise {
		t.Errorf("RMSE %.3f", rmse)
	}
}

// As after a restart or in a split network, the only companions that are heard have the same fault.
func TestAFewFaultyNodesDoNotClearEachOtherWhileTheRestAreAway(t *testing.T) {
	const faulty = 3
	given, r := weather(26, 9, 400), newLive(t, 9)
	for k := range faulty {
		given = changed(given, k, 250, 350, func(_ int, v float64) float64 { return v + 4 })
	}
	r.live(given, 0, 270)
	for _, away := range []bool{true, false} {
		for _, s := range r.nodes[faulty:] {
			s.dead = away
		}
		from := r.stepOf(r.now) + 1
		r.live(given, from, from+20)
	}
	r.live(given, 310, 400)
	own := slices.DeleteFunc(r.nodes[0].events, func(e Event) bool { return e.Node != name(0) })
	if len(own) != 1 || own[0].Kind != High || r.stepOf(own[0].End) != 350 {
		t.Errorf("got %+v, want high until step 350", own)
	}
}
