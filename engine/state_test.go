package engine_test

import (
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
)

func TestChangedSettingsAreRelearned(t *testing.T) {
	readings, ranged := minutes(seeded(1), 0, 200, 2), model(t, "auto", "y", "a", "b")
	ranged.Ranges["a"] = learn.Range{Min: -1, Max: 9}
	for name, changed := range map[string]learn.Model{
		"a new feature": model(t, "auto", "y", "a", "b", "a*b"),
		"their order":   model(t, "auto", "y", "b", "a"),
		"the algorithm": model(t, "fbqdklms", "y", "a", "b"),
		"a range":       ranged,
	} {
		n, want := lone(t, model(t, "auto", "y", "a", "b")), lone(t, changed)
		n.load(readings...)
		want.load(readings...)
		n.config.Models = []learn.Model{changed}
		if r := n.restart()[0]; r.Outcome != engine.Relearned || r.Reason == "" || r.Absent != nil {
			t.Errorf("%s: %+v", name, r)
		}
		checkSame(t, name, n, want)
		if r := n.restart()[0]; r.Outcome != engine.Resumed || n.first().Counts() != want.first().Counts() {
			t.Errorf("%s, at the next start: %+v with %+v", name, r, n.first().Counts())
		}
	}
}

func TestAColumnWithNoHistoryIsNamedAndNothingIsDiscarded(t *testing.T) {
	old, rng := model(t, "lms", "y", "a", "b"), seeded(1)
	n, want := lone(t, old), lone(t, old)
	forgotten, stored := minutes(rng, 0, 50, 2), minutes(rng, 50, 60, 2)
	n.load(forgotten...)
	state := n.State().WithoutHistory()
	n = lone(t, old)
	n.restore(state)

	n.config.Models = []learn.Model{model(t, "lms", "y", "a", "c")}
	if r := n.restart()[0]; !strings.Contains(r.Reason, "history lacks its first 50 samples") {
		t.Errorf("got %+v", r)
	}
	n.load(stored...)
	n.config.Models = []learn.Model{model(t, "lms", "y", "b", "c")}
	if r := n.restart()[0]; !slices.Equal(r.Absent, []string{"c"}) || !slices.Equal(n.codes(), []string{"no-history"}) {
		t.Errorf("got %+v and the problems %v", r, n.codes())
	}

	n.config.Models = []learn.Model{old}
	n.restart()
	want.load(slices.Concat(forgotten, stored)...)
	checkSame(t, "with the first settings again", n, want)
}

func TestLostReadingsThatAreSentAgainCountOnce(t *testing.T) {
	m, rng := model(t, "auto", "y", "a", "b"), seeded(1)
	older, lost, newer := minutes(rng, 0, 20, 2), minutes(rng, 20, 70, 2), minutes(rng, 70, 80, 2)
	lost[0].Values[0], lost[49].Values[0] = nan, nan
	before, n := lone(t, m), lone(t, m)
	before.load(lost...)
	n.restore(before.State().WithoutHistory())
	n.load(lost...)
	checkSame(t, "sent again", n, before)
	n.restart()
	n.load(slices.Concat(newer, older)...)
	if got, want := n.first().Counts(), (engine.Counts{Samples: 78, Unlabelled: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLostReadingsOfAClockThatWasAheadHideNoNewOnes(t *testing.T) {
	m, rng := model(t, "lms", "y", "a", "b"), seeded(1)
	before, n := lone(t, m), lone(t, m)
	before.wait(1000 * time.Hour)
	before.load(reading(rng, start, 2), reading(rng, before.now, 2))
	n.restore(before.State().WithoutHistory())
	if n.load(reading(rng, today, 2)); n.first().Counts().Samples != 3 {
		t.Errorf("got %+v, want 3 samples", n.first().Counts())
	}
	n.now = before.now
	n.restart()
	n.load(reading(rng, today, 2)) // a revision, so that it is learned anew
	checkCounts(t, "once the lost readings' time has come", n, engine.Counts{Samples: 3})
}

func TestLostReadingsInALocalTimeThatIsAheadCountOnce(t *testing.T) {
	m := model(t, "lms", "y", "a", "b")
	before, n, lost := lone(t, m), lone(t, m), reading(seeded(1), today.Add(14*time.Hour), 2)
	before.load(lost)
	n.restore(before.State().WithoutHistory())
	n.load(lost)
	checkCounts(t, "sent again", n, engine.Counts{Samples: 1})
}

// A meteredHistory counts the readings that are read from it.
type meteredHistory struct {
	intake.Memory
	read int
}

func (h *meteredHistory) After(t learn.Time) iter.Seq[intake.Reading] {
	return func(yield func(intake.Reading) bool) {
		h.Memory.After(t)(func(r intake.Reading) bool { h.read++; return yield(r) })
	}
}

func TestNoCallReadsALongHistory(t *testing.T) {
	m, history, readings := model(t, "lms", "y", "a", "b@1"), new(meteredHistory), minutes(seeded(1), 0, 9001, 2)
	for i, r := range readings[:9000] {
		if i >= 3000 {
			r.Values[0] = nan
		}
		history.Put(r)
	}
	n, want := lone(t, m), lone(t, m)
	want.load(readings...)
	n.config.History = history
	do := func(call func()) {
		t.Helper()
		history.read = 0
		if call(); history.read > 1100 {
			t.Fatalf("one call read %d readings", history.read)
		}
	}
	finish := func() {
		for n.Busy() {
			do(func() { n.Work() })
		}
	}
	do(func() { n.Engine, _, _ = engine.Restore(n.config, engine.State{}) })
	do(func() { n.Take(readings[9000], live) })
	do(func() { n.Engine, _, _ = engine.Restore(n.config, n.State()) })
	finish()
	do(func() { n.Invalidate(start) })
	do(func() { n.Unlearn(engine.Span{Since: minute(10), Until: today}) })
	finish()
	do(func() { n.Relearn(engine.Span{Since: start, Until: today}) })
	finish()
	if checkSame(t, "at the end", n, want); n.first().Counts() != want.first().Counts() {
		t.Errorf("got %+v, want %+v", n.first().Counts(), want.first().Counts())
	}
}

// checkServesWhileRelearning lets a relearning begin, and asks for a new row's estimate.
func checkServesWhileRelearning(t *testing.T, n *node, at learn.Time) {
	t.Helper()
	for range 10 {
		n.Work()
	}
	n.Take(intake.Reading{Time: at, Columns: yab, Values: []float64{3, 1, 0}}, live)
	estimates := n.Estimates()
	if len(estimates) != 1 || !n.Busy() {
		t.Fatalf("got %d estimates, want one from before the relearning has ended", len(estimates))
	}
	checkNear(t, "the estimate", estimates[0].Value, 3, 0.2)
}

func TestTheOldModelServesWhileARevisionFromBeforeACrashIsLearned(t *testing.T) {
	n, rng := lone(t, model(t, "lms", "y", "a", "b")), seeded(1)
	n.load(minutes(rng, 0, 3000, 2)...)
	saved := n.State()
	n.load(append(minutes(rng, 3000, 4000, 2), reading(rng, start, 2))...)
	n.Engine, _, _ = engine.Restore(n.config, saved)
	n.Invalidate(start)
	checkServesWhileRelearning(t, n, minute(4000))
	if n.work(); n.first().Counts() != (engine.Counts{Samples: 4001}) {
		t.Errorf("got %+v, want 4001 samples", n.first().Counts())
	}
}

func TestTheOldModelServesWhileNewRangesAreLearned(t *testing.T) {
	m, rng := model(t, "auto", "y", "a", "b"), seeded(1)
	n := lone(t, m)
	n.load(minutes(rng, 0, 3000, 2)...)
	saved := n.State()
	m.Ranges["a"] = learn.Range{Min: -1, Max: 9}
	n.Engine, _, _ = engine.Restore(n.config, saved)
	checkServesWhileRelearning(t, n, minute(3000))
	if n.restart(); n.first().Counts().OutOfRange == 0 {
		t.Errorf("a restart ended the relearning: %+v", n.first().Counts())
	}
}

func TestAStoredRowIsNotEstimatedAgainAfterAStart(t *testing.T) {
	n, rng := lone(t, model(t, "lms", "y", "a", "b")), seeded(1)
	for _, r := range minutes(rng, 0, 2000, 2) {
		n.Take(featuresOf(r), file)
	}
	n.Engine, _, _ = engine.Restore(n.config, engine.State{})
	n.Tick(n.now)
	n.Take(reading(rng, minute(2000), 2), live)
	n.wait(time.Second)
	for _, e := range n.Estimates() {
		if e.Time < minute(2000) {
			t.Errorf("the row of %v was estimated", e.Time.UTC())
		}
	}
	checkCounts(t, "having caught up", n, engine.Counts{Samples: 1, Unlabelled: 2000})
}

func TestDamagedStateIsRelearned(t *testing.T) {
	n := lone(t, model(t, "auto", "y", "a", "b"))
	n.load(minutes(seeded(1), 0, 100, 2)...)
	before, state := n.at(1, 1), n.State()
	state.Models[0].Fit.Learner = state.Models[0].Fit.Learner[:9]
	if r := n.restore(state)[0]; !r.Damaged || r.Outcome != engine.Relearned {
		t.Errorf("got %+v", r)
	}
	checkNear(t, "the prediction", n.at(1, 1), before, 1e-9)
}

func TestBadConfigs(t *testing.T) {
	y := model(t, "auto", "y", "a")
	for want, c := range map[string]engine.Config{
		"no target":                      {},
		`two models have the target "y"`: {Models: []learn.Model{y, y}},
		"over the limit":                 {Models: slices.Repeat([]learn.Model{y}, engine.MaxModels+1)},
		`no model reads "z"`:             {Models: []learn.Model{y}, Stuck: map[string]int{"z": 5}},
	} {
		if _, err := engine.New(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
