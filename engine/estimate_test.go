package engine_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

func TestEstimatesStayWithinTheTargetsRange(t *testing.T) {
	m := model(t, "auto", "y", "a", "b")
	m.Ranges["y"] = learn.Range{Min: -8, Max: 9}
	n := lone(t, m)
	n.load(minutes(seeded(1), 0, 200, 2)...)
	n.Estimates()
	n.load(intake.Reading{Time: minute(200), Columns: yab, Values: []float64{99, 4, -2}})
	if e := n.Estimates()[0]; e.Value != 9 || e.High != 9 || !(e.Low < 9) || !math.IsNaN(e.Reading) || n.first().Counts().OutOfRange != 1 {
		t.Errorf("got %+v and %+v", e, n.first().Counts())
	}
}

func TestAnEstimateNamesItsFlawedColumn(t *testing.T) {
	n := lone(t, model(t, "lms", "y", "a", "b"))
	n.load(minutes(seeded(1), 0, 200, 2)...)
	n.Estimates()
	n.load(intake.Reading{Time: minute(200), Columns: yab, Values: []float64{nan, -9999, 1}}, reading(seeded(1), minute(201), 2))
	if e := n.Estimates(); e[0].FlawedColumn != "a" || e[0].FlawedValue != -9999 || e[0].FeatureFlaw != screen.Spike || e[1].FlawedColumn != "" || e[1].Suspect() {
		t.Errorf("got %+v", e)
	}
}

func TestARowWaitsForItsColumnsUntilTheDeadline(t *testing.T) {
	n := lone(t, model(t, "lms", "y", "a", "b"))
	n.Take(intake.Reading{Time: n.now, Columns: yab[1:], Values: []float64{1, 2}}, live)
	deadline, ok := n.Deadline()
	if len(n.Estimates()) > 0 || !ok {
		t.Fatal("the row did not wait for its label")
	}
	n.Tick(deadline)
	if got := n.Estimates(); len(got) != 1 || !got[0].Live || !got[0].Uninformed {
		t.Errorf("got %+v", got)
	}
}

func TestAnAngleIsLearnedAcrossNorth(t *testing.T) {
	turn := func(v float64) float64 { return math.Mod(v+720, 360) }
	for name, law := range map[string]func(a, b float64) float64{
		"a vane that is 8° off":   func(a, _ float64) float64 { return a + 8 },
		"a vane that is reversed": func(a, _ float64) float64 { return a + 180 },
		"a tilt about north":      func(_, b float64) float64 { return 10 * b },
	} {
		m, rng := model(t, "auto", "y", "a", "b"), seeded(1)
		m.Scales = map[string]learn.Scale{"y": learn.Angle}
		n := lone(t, m)
		for i := range 200 {
			a, b := 360*rng.Float64(), rng.NormFloat64()
			n.load(intake.Reading{Time: minute(i), Columns: yab, Values: []float64{turn(law(a, b) + rng.NormFloat64()), a, b}})
		}
		checkNear(t, name, n.at(339, -1), turn(law(339, -1)), 1.5)
		checkNear(t, name, n.at(357, 1), turn(law(357, 1)), 1.5)
	}
}

func TestRecallEstimatesPastRows(t *testing.T) {
	n, readings := lone(t, model(t, "auto", "y", "a", "b")), minutes(seeded(1), 0, 200, 2)
	n.load(readings...)
	var score engine.Tally
	for e := range n.first().Recall(minute(49)) {
		score.Add(e.Label, e.Value, e.Margin)
	}
	if score.Count() != 150 || score.RMSE() > 0.15 || score.Coverage() < 0.85 {
		t.Errorf("%d rows with an RMSE of %g and a coverage of %g", score.Count(), score.RMSE(), score.Coverage())
	}
}

func TestTheScoreLeavesOutFirstGuessesAndCountsWrongSigns(t *testing.T) {
	m := lone(t, model(t, "lms", "y", "a")).first()
	for i := range 100 {
		m.Learn([]float64{float64(1 - 2*(i%2))}, float64(1-2*(i%2)))
	}
	together, alone := m.Score()
	if together.Count() != 50 || together.RMSE() > 0.3 || together.ErrorRate() != 0 || alone != together {
		t.Errorf("got %+v and %+v", together, alone)
	}
	together.Add(-1, 2, nan)
	checkNear(t, "the error rate", together.ErrorRate(), 1.0/51, 1e-12)
	if together.Add(2, 2, nan); !math.IsNaN(together.ErrorRate()) {
		t.Errorf("labels that are no classes have the error rate %g", together.ErrorRate())
	}
}

func TestInputThatGoesBadOrStopsIsAProblem(t *testing.T) {
	n, rng := lone(t, model(t, "lms", "y", "a", "b")), seeded(1)
	want := func(when string, codes ...string) {
		t.Helper()
		if got := n.codes(); !slices.Equal(got, codes) {
			t.Errorf("%s, the problems are %v, want %v", when, got, codes)
		}
	}
	feed := func(rows int, scale float64) {
		for range rows {
			r := reading(rng, n.now, 2)
			r.Values[1] *= scale
			n.load(r)
		}
	}
	wait := func(hours int) {
		for range hours {
			n.wait(time.Hour)
		}
	}
	want("at first", "no-data")
	feed(1, 1)
	feed(99, nan)
	want("after a hiccup")
	feed(1, nan)
	want("once a feature stays missing", "unusable-rows")
	feed(1, 1)
	want("when it is back")
	for i := 0; i < 100 && n.Fault() == nil; i++ {
		n.first().Learn([]float64{1e6, 1e6}, 1)
	}
	want("after a fault", "learner-fault")
	wait(25)
	want("a day after the last row", "no-data")
	feed(1, 1)
	wait(25)
	want("once rows are known to come daily")
}
