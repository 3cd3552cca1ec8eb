package engine_test

import (
	"fmt"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
)

func labelOf(r intake.Reading) intake.Reading {
	return intake.Reading{Time: r.Time, Columns: yab[:1], Values: r.Values[:1]}
}

func featuresOf(r intake.Reading) intake.Reading {
	return intake.Reading{Time: r.Time, Columns: yab[1:], Values: r.Values[1:]}
}

func checkCounts(t *testing.T, when string, n *node, want engine.Counts) {
	t.Helper()
	if got := n.first().Counts(); got != want {
		t.Errorf("%s: got %+v, want %+v", when, got, want)
	}
}

func TestARowCountsOnceIfItsLabelComesLater(t *testing.T) {
	m, readings := model(t, "lms", "y", "a", "b"), minutes(seeded(1), 0, 30, 2)
	m.Ranges["a"] = learn.Range{Min: -9, Max: 9}
	readings[3].Values[0], readings[5].Values[1], readings[7].Values[1] = nan, nan, 10
	n, want := lone(t, m), engine.Counts{Samples: 27, Unlabelled: 1, Incomplete: 1, OutOfRange: 1}
	for _, part := range []func(intake.Reading) intake.Reading{featuresOf, labelOf} {
		for _, r := range readings {
			n.load(part(r))
		}
	}
	checkCounts(t, "with the labels", n, want)
	for _, r := range readings {
		n.load(intake.Reading{Time: r.Time, Columns: []string{"y", "c"}, Values: []float64{r.Values[0] + 0.01, 1}})
	}
	checkCounts(t, "with the labels revised, and a new column", n, want)
}

func TestARowCountsOnceIfALateSensorLabelsIt(t *testing.T) {
	timing := intake.Timing{Sensors: map[string]intake.Sensor{"y": {Match: time.Minute}, "a": {}, "b": {}}}
	n := newNode(t, engine.Config{Name: "n", Models: []learn.Model{model(t, "lms", "y", "a", "b")}, Timing: timing})
	readings, want := minutes(seeded(1), 0, 30, 2), engine.Counts{Samples: 20, Unlabelled: 10}
	for _, r := range readings {
		n.load(featuresOf(r))
	}
	for i, r := range readings[:20] {
		r.Time = r.Time.Add(time.Duration(i%2) * time.Second)
		n.load(labelOf(r))
	}
	checkCounts(t, "as they came", n, want)
	n.restore(engine.State{})
	checkCounts(t, "relearned", n, want)
}

// Two nodes get the same rows, late labels, revisions and older rows. One of them
// crashes now and then, also while it catches up.
func TestCrashesChangeNoCount(t *testing.T) {
	late := intake.Timing{Sensors: map[string]intake.Sensor{"y": {Match: time.Minute}, "a": {}, "b": {}}}
	for seed := range uint64(20) {
		m, rng := model(t, "lms", "y", "a", "b"), seeded(seed)
		m.Ranges["a"] = learn.Range{Min: -2, Max: 2}
		config := engine.Config{Name: "n", Models: []learn.Model{m}, Timing: []intake.Timing{{}, late}[seed%2]}
		steady, crashing, readings := newNode(t, config), newNode(t, config), minutes(rng, 0, 3000, 2)
		saved, changed := crashing.State(), learn.Latest
		take := func(r intake.Reading) {
			steady.Take(r, file)
			crashing.Take(r, file)
			changed = min(changed, r.Time)
		}
		for i, r := range readings {
			switch earlier := readings[i-rng.IntN(min(i+1, 900))]; rng.IntN(20) {
			case 0:
				continue // it may come later, as an older row
			case 1:
				take(featuresOf(earlier))
			case 2, 3:
				take(labelOf(reading(rng, earlier.Time, 2)))
			}
			take(featuresOf(r))
			switch rng.IntN(1000) {
			case 0:
				saved, changed = crashing.State(), learn.Latest
			case 1, 2, 3:
				if crashing.crash(saved, changed); rng.IntN(2) == 0 {
					take(labelOf(readings[i-rng.IntN(min(i+1, 50))]))
					crashing.crash(saved, changed)
				}
				crashing.work()
			}
		}
		steady.wait(time.Minute)
		crashing.wait(time.Minute)
		checkCounts(t, fmt.Sprint("seed ", seed), crashing, steady.first().Counts())
	}
}
