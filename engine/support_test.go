package engine_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
	"kindred/learn/algorithms"
)

var (
	nan   = math.NaN()
	start = learn.TimeOf(time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC))
	today = start.Add(365 * 24 * time.Hour)
	yab   = []string{"y", "a", "b"}
	file  = engine.Origin{Whole: true}
	live  = engine.Origin{Live: true}
)

func minute(i int) learn.Time { return start.Add(time.Duration(i) * time.Minute) }

func model(t testing.TB, algorithm, target string, features ...string) learn.Model {
	t.Helper()
	a, err := algorithms.Find(algorithm)
	if err != nil {
		t.Fatal(err)
	}
	m := learn.Model{Algorithm: a, Target: target, Features: features, Intercept: true, Ranges: map[string]learn.Range{}}
	for _, name := range features {
		if a.NeedsRanges {
			m.Ranges[name] = learn.Range{Min: -9, Max: 9}
		}
	}
	return m
}

// A node is a live engine whose driver has nothing else to do.
type node struct {
	*engine.Engine
	t      testing.TB
	config engine.Config
	now    learn.Time
}

func newNode(t testing.TB, c engine.Config) *node {
	t.Helper()
	c.Interval, c.History = time.Second, new(intake.Memory)
	n := &node{t: t, config: c, now: today}
	n.restore(engine.State{})
	return n
}

func lone(t testing.TB, models ...learn.Model) *node {
	return newNode(t, engine.Config{Name: "n", Models: models})
}

// restore starts the node again, with its present config and history.
func (n *node) restore(state engine.State) []engine.Resumption {
	n.t.Helper()
	decoded := engine.State{RowCounts: state.RowCounts}
	text, err := json.Marshal(state)
	if err == nil {
		err = json.Unmarshal(text, &decoded)
	}
	if err != nil {
		n.t.Fatal(err)
	}
	e, resumptions, err := engine.Restore(n.config, decoded)
	if err != nil {
		n.t.Fatal(err)
	}
	n.Engine = e
	n.Tick(n.now)
	n.work()
	return resumptions
}

func (n *node) restart() []engine.Resumption { return n.restore(n.State()) }

// crash starts the node again from an earlier state, since which its history has
// changed from some time on. It leaves the catching up to do.
func (n *node) crash(saved engine.State, changed learn.Time) {
	n.t.Helper()
	saved.RowCounts = n.RowCounts()
	var err error
	if n.Engine, _, err = engine.Restore(n.config, saved); err != nil {
		n.t.Fatal(err)
	}
	n.Invalidate(changed)
	n.Tick(n.now)
}

func (n *node) work() {
	for n.Work() {
	}
}

func (n *node) wait(d time.Duration) {
	n.now = n.now.Add(d)
	n.Tick(n.now)
	n.work()
}

// load gives the node a file, and lets it settle.
func (n *node) load(readings ...intake.Reading) {
	for _, r := range readings {
		n.Take(r, file)
	}
	n.wait(10 * time.Second)
}

func (n *node) first() *engine.Model { return n.Models()[0] }

func (n *node) at(a, b float64) float64 {
	estimate, _ := n.first().Predict(intake.Reading{Columns: yab[1:], Values: []float64{a, b}})
	return estimate.Value
}

func (n *node) codes() (codes []string) {
	for _, p := range n.Problems() {
		codes = append(codes, p.Code)
	}
	return codes
}

// reading has y = slope·a − b + 1 and a little noise.
func reading(rng *rand.Rand, t learn.Time, slope float64) intake.Reading {
	a, b := rng.NormFloat64(), rng.NormFloat64()
	return intake.Reading{Time: t, Columns: yab, Values: []float64{slope*a - b + 1 + 0.1*rng.NormFloat64(), a, b}}
}

// minutes returns a reading for each minute from one up to another.
func minutes(rng *rand.Rand, from, to int, slope float64) (readings []intake.Reading) {
	for i := from; i < to; i++ {
		readings = append(readings, reading(rng, minute(i), slope))
	}
	return readings
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func checkNear(t testing.TB, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %g, want %g ± %g", what, got, want, within)
	}
}

// checkSame compares two nodes' first models.
func checkSame(t testing.TB, what string, got, want *node) {
	t.Helper()
	for _, x := range [][2]float64{{0, 0}, {1, 0}, {0, 1}} {
		checkNear(t, what+": a prediction", got.at(x[0], x[1]), want.at(x[0], x[1]), 1e-6)
	}
	if g, w := got.first(), want.first(); g.Counts().Samples != w.Counts().Samples || g.Period() != w.Period() {
		t.Errorf("%s: %d samples of %v, want %d of %v", what, g.Counts().Samples, g.Period(), w.Counts().Samples, w.Period())
	}
}
