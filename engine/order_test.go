package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
)

// recording has gaps, codes, and a change of law. Its labels are instants, or means
// over ten minutes that are stamped at their start or end.
func recording(rng *rand.Rand, stamp intake.Stamp) []intake.Reading {
	const rows, period = 900, 10
	readings := slices.Concat(minutes(rng, 0, rows/2, 2), minutes(rng, rows/2, rows, 3))
	means := make([]float64, rows/period+1)
	for i, r := range readings {
		means[i/period+map[intake.Stamp]int{intake.End: 1}[stamp]] += r.Values[0] / period
	}
	for i, r := range readings {
		switch {
		case stamp != intake.Instant && i%period == 0:
			r.Values[0] = means[i/period]
		case stamp != intake.Instant || rng.IntN(3) == 0:
			r.Values[0] = nan
		}
		switch rng.IntN(150) {
		case 0:
			r.Values[1+rng.IntN(2)] = nan
		case 1:
			r.Values[0] *= 1000
		}
	}
	return readings
}

// A delivery gives a node the same readings in some other way than one file.
type delivery func(n *node, rng *rand.Rand, readings []intake.Reading)

func asFilesInAnyOrderWithOverlaps(n *node, rng *rand.Rand, readings []intake.Reading) {
	const size = 100
	for _, i := range rng.Perm(len(readings) / size) {
		for _, r := range readings[max(0, i*size-rng.IntN(size)) : (i+1)*size] {
			n.Take(r, file)
		}
		for range rng.IntN(3) {
			n.Work()
		}
		n.now = n.now.Add(time.Minute)
		n.Tick(n.now)
	}
}

func liveWithRestarts(n *node, rng *rand.Rand, readings []intake.Reading) {
	n.now = start
	for _, r := range readings {
		n.wait(r.Time.Sub(n.now))
		if n.Take(r, live); rng.IntN(100) == 0 {
			n.restart()
		}
	}
}

func withLateAndRevisedLabels(n *node, rng *rand.Rand, readings []intake.Reading) {
	const delay = 45
	for i := range len(readings) + 2*delay {
		if i < len(readings) {
			n.Take(intake.Reading{Time: readings[i].Time, Columns: yab[1:], Values: readings[i].Values[1:]}, live)
		}
		for revision, j := range []int{i - delay, i - 2*delay} {
			if 0 <= j && j < len(readings) {
				label := readings[j].Values[0]
				if revision == 0 && rng.IntN(10) == 0 {
					label += 5
				}
				n.Take(intake.Reading{Time: readings[j].Time, Columns: yab[:1], Values: []float64{label}}, engine.Origin{})
			}
		}
		n.wait(time.Minute)
	}
}

func throughCrashes(n *node, rng *rand.Rand, readings []intake.Reading) {
	const size = 150
	for _, i := range rng.Perm(len(readings) / size) {
		saved := n.State()
		n.load(readings[i*size : (i+1)*size]...)
		n.crash(saved, readings[i*size].Time)
	}
}

func TestTheSameReadingsGiveTheSameModel(t *testing.T) {
	for seed := range uint64(6) {
		algorithm, stamp := []string{"auto", "kong"}[seed%2], intake.Stamp(seed%3)
		rng := seeded(seed)
		readings, m := recording(rng, stamp), model(t, algorithm, "y", "a", "b", "a@1")
		want := lone(t, m)
		if want.load(readings...); want.first().Period().Stamp != stamp {
			t.Fatalf("seed %d: found %v, want %v", seed, want.first().Period(), stamp)
		}
		for name, deliver := range map[string]delivery{
			"files": asFilesInAnyOrderWithOverlaps, "live": liveWithRestarts, "late": withLateAndRevisedLabels, "crashes": throughCrashes,
		} {
			got := lone(t, m)
			deliver(got, seeded(seed), readings)
			got.wait(time.Minute)
			what := fmt.Sprint(name, ", seed ", seed)
			checkSame(t, what, got, want)
			if g, w := got.first().Counts().Rows(), want.first().Counts().Rows(); g != w {
				t.Errorf("%s: %d rows were counted, want %d", what, g, w)
			}
		}
	}
}

func TestALateLabelNeedsNoRelearning(t *testing.T) {
	n, readings := lone(t, model(t, "auto", "y", "a", "b")), minutes(seeded(1), 0, 30, 2)
	for _, r := range readings {
		n.Take(intake.Reading{Time: r.Time, Columns: yab[1:], Values: r.Values[1:]}, file)
	}
	for _, r := range readings {
		if n.Take(r, file); n.Busy() {
			t.Fatalf("the label of %v left work to do", r.Time.UTC())
		}
	}
	if got := n.first().Counts().Samples; got != 30 {
		t.Errorf("%d samples, want 30", got)
	}
}

func TestTheOldModelServesWhileANewOneIsLearned(t *testing.T) {
	n, rng := lone(t, model(t, "lms", "y", "a", "b")), seeded(1)
	n.load(minutes(rng, 0, 3000, 2)...)
	before := n.at(1, 0)
	n.Take(reading(rng, minute(-1), 2), file)
	steps := 0
	for ; n.Work(); steps++ {
		checkNear(t, "the prediction", n.at(1, 0), before, 0)
	}
	if samples := n.first().Counts().Samples; steps < 3 || samples != 3001 {
		t.Errorf("%d samples after %d steps, want 3001 after several", samples, steps)
	}
}

func TestARefitIsLeftToWork(t *testing.T) {
	m, readings := model(t, "auto-kernel", "y", "a", "b"), minutes(seeded(1), 0, 300, 2)
	stepped, atOnce, steps := lone(t, m), lone(t, m), 0
	for _, r := range readings {
		for stepped.Take(r, file); stepped.Busy(); steps++ {
			stepped.Work()
		}
	}
	atOnce.load(readings...)
	if checkSame(t, "in steps", stepped, atOnce); steps == 0 {
		t.Error("Take did all the work")
	}
}

func TestARefitGoesOnAfterARestart(t *testing.T) {
	m := model(t, "auto-kernel", "y", "a", "b")
	steady, restarted, restarts := lone(t, m), lone(t, m), 0
	for _, r := range minutes(seeded(1), 0, 300, 2) {
		r.Values[0] += r.Values[1] * r.Values[1]
		steady.load(r)
		if restarted.Take(r, file); restarted.Busy() {
			restarts++
			restarted.restart()
			if checkSame(t, fmt.Sprint("after restart ", restarts), restarted, steady); t.Failed() {
				return
			}
		}
	}
	if restarts == 0 {
		t.Error("there was no refit")
	}
}

func TestALongBurstOfWrongLabelsIsTakenBack(t *testing.T) {
	for _, algorithm := range []string{"auto", "lms", "auto-kernel"} {
		for _, burst := range []int{6, 20} {
			m, rng := model(t, algorithm, "y", "a", "b"), seeded(uint64(burst))
			before, wrong, after := minutes(rng, 0, 200, 2), minutes(rng, 200, 200+burst, 2), minutes(rng, 300, 310, 2)
			for _, r := range wrong {
				r.Values[0] = 20 + 100*rng.Float64()
			}
			got, want := lone(t, m), lone(t, m)
			got.load(slices.Concat(before, wrong)...)
			got.restart()
			got.load(after...)
			want.load(slices.Concat(before, after)...)
			checkNear(t, algorithm+"'s prediction", got.at(1, 0), want.at(1, 0), 1e-6)
			if counts := got.first().Counts(); counts.Spikes != uint64(burst) || counts.Samples != uint64(210+burst) {
				t.Errorf("%s, after a burst of %d: %+v", algorithm, burst, counts)
			}
		}
	}
}

func TestANewSlopeIsKeptWhereItAgreesWithTheOld(t *testing.T) {
	n, rng := lone(t, model(t, "auto", "y", "a", "b")), seeded(1)
	n.load(minutes(rng, 0, 200, 2)...)
	for i := range 25 {
		a, b := 1+rng.Float64(), rng.NormFloat64()
		if i >= 15 {
			a = 0.01 * rng.Float64()
		}
		n.load(intake.Reading{Time: minute(200 + i), Columns: yab, Values: []float64{5*a - b + 1 + 0.1*rng.NormFloat64(), a, b}})
	}
	checkNear(t, "the prediction", n.at(1, 0), 6, 0.3)
}

func TestUnlearningAndPausing(t *testing.T) {
	m, rng := model(t, "lms", "y", "a", "b"), seeded(1)
	before, bad, after := minutes(rng, 0, 100, 2), minutes(rng, 100, 200, 2.2), minutes(rng, 200, 210, 2)
	without, with := lone(t, m), lone(t, m)
	without.load(slices.Concat(before, after)...)
	with.load(slices.Concat(before, bad, after)...)
	badSpan := engine.Span{Since: minute(100), Until: minute(199)}

	unlearned := lone(t, m)
	unlearned.load(slices.Concat(before, bad)...)
	unlearned.Unlearn(engine.Span{Since: minute(100), Until: today})
	unlearned.restart()
	unlearned.load(after...)
	checkSame(t, "unlearned", unlearned, without)
	if got := unlearned.Unlearned(); !slices.Equal(got, []engine.Span{badSpan}) {
		t.Errorf("the unlearned spans are %v", got)
	}

	paused := lone(t, m)
	paused.load(before...)
	paused.Pause(true)
	paused.load(bad...)
	paused.restart()
	paused.Pause(false)
	paused.load(after...)
	paused.Invalidate(start)
	paused.work()
	checkSame(t, "paused", paused, without)
	if got := paused.first().Counts().Paused; got != 100 || paused.Paused() {
		t.Errorf("%d rows were paused, want 100 and an end to it", got)
	}

	for name, n := range map[string]*node{"unlearning undone": unlearned, "pause undone": paused} {
		n.Relearn(badSpan)
		n.work()
		checkSame(t, name, n, with)
	}
}
