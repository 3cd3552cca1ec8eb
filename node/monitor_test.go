package node

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/fleet/fleettest"
	"kindred/internal/noded/store"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

func TestADeadSensorHasAStandInAndAnEventThatIsKept(t *testing.T) {
	const step, past = 200 * time.Millisecond, 400
	var nodes []*Node
	var config Config
	for _, name := range []string{"b", "c", "a"} {
		config = Config{Name: name, Monitor: []string{"pm"}, Interval: 20 * time.Millisecond, DataDir: t.TempDir(), Timing: intake.Timing{Period: intake.Period{Length: step}}}
		if nodes != nil {
			config.Join = []string{nodes[0].GossipAddr()}
		}
		nodes = append(nodes, start(t, config))
	}
	a, random := nodes[2], rand.New(rand.NewPCG(1, 1))
	next, air := learn.TimeOf(time.Now().Truncate(step).Add(-past*step)), make(map[int64]float64)
	// catchUp gives the nodes their readings up to the present.
	catchUp := func(nodes ...*Node) {
		for ; next < learn.TimeOf(time.Now()); next = next.Add(step) {
			air[int64(next)] = 20 + 5*random.NormFloat64()
			for _, n := range nodes {
				r := intake.Reading{Time: next, Columns: []string{"pm"}, Values: []float64{air[int64(next)] + 0.1*random.NormFloat64()}}
				must(0, n.Take(t.Context(), []intake.Reading{r}, engine.Origin{Live: true}))
			}
		}
	}
	fleettest.Eventually(t, func() error {
		if catchUp(nodes...); len(must(a.Status(t.Context(), nil)).GetMonitors()[0].GetCompanions()) == 0 {
			return errors.New("it has no companions")
		}
		return nil
	})
	fleettest.Eventually(t, func() error {
		catchUp(nodes[:2]...)
		p := must(a.Current(t.Context(), nil)).GetPredictions()
		if len(p) != 1 || p[0].GetSource() != "estimate" || p[0].GetFlag() != "silent" || p[0].GetHistory() || math.Abs(p[0].GetValue()-air[p[0].GetTime()]) > 0.5 || p[0].GetMargin() > 2 {
			return fmt.Errorf("the stand-ins are %v", p)
		}
		return nil
	})
	errDone := errors.New("done")
	_ = a.Subscribe(t.Context(), true, func(r *controlv1.WatchResponse) error {
		if !slices.ContainsFunc(r.GetEvents(), func(e *controlv1.Event) bool { return e.GetKind() == "silent" && e.End == nil }) {
			t.Errorf("a watcher has the events %v", r.GetEvents())
		}
		return errDone
	})

	open := func() int { return len(must(a.Events(t.Context(), nil)).GetEvents()) }
	if a = restart(t, a, config); open() != 1 || !slices.Contains(problemCodes(t, a), "sensor-silent") {
		t.Errorf("after a restart, %d events are open, and the problems are %v", open(), problemCodes(t, a))
	}
	reader := &controlv1.Problem{Code: "sensor-silent", Column: "pm", Cause: "the reader's"}
	must(0, a.AddProbe(t.Context(), func() []*controlv1.Problem { return []*controlv1.Problem{reader} }))
	silent := lists.Filter(must(a.Status(t.Context(), nil)).GetProblems(), func(p *controlv1.Problem) bool { return p.GetCode() == reader.GetCode() })
	if len(silent) != 1 || silent[0].GetCause() != reader.GetCause() {
		t.Errorf("the dead sensor is listed as %v, want the reader's problem alone", silent)
	}
	if columns := must(ask(t.Context(), a, func() ([]string, error) { return a.store.StandIns().Columns(), nil })); !slices.Contains(columns, "a/pm.value") {
		t.Errorf("the stored stand-ins are %v", columns)
	}
	config.Monitor = []string{"temp"}
	if a = restart(t, a, config); open() != 0 || len(must(a.Events(t.Context(), &controlv1.EventsRequest{All: true})).GetEvents()) == 0 {
		t.Errorf("with pm no longer monitored, %d events are open", open())
	}
}

func TestAnAlarmIsSavedAtOnce(t *testing.T) {
	config := Config{Name: "a", Monitor: []string{"pm"}, Interval: 20 * time.Millisecond, DataDir: t.TempDir(), Stuck: map[string]int{"pm": 5}}
	n, first := start(t, config), learn.TimeOf(time.Now().Truncate(time.Minute).Add(-time.Hour))
	for i := range 40 {
		r := intake.Reading{Time: first.Add(time.Duration(i) * time.Minute), Columns: []string{"pm"}, Values: []float64{float64(min(i, 20))}}
		must(0, n.Take(t.Context(), []intake.Reading{r}, engine.Origin{}))
		if i == 10 { // a monitor judges only what comes after it has found its step
			fleettest.Eventually(t, func() error {
				if status := must(n.Status(t.Context(), nil)).GetMonitors()[0]; status.GetStepSeconds() == 0 {
					return fmt.Errorf("the monitor is %v", status)
				}
				return nil
			})
		}
	}
	fleettest.Eventually(t, func() error {
		state, history, err := store.Inspect(config.DataDir)
		if err != nil {
			return err
		}
		saved, _, err := engine.Restore(config.withDefaults().engine(history), state.Engine)
		if err == nil && len(saved.OpenEvents()) != 1 {
			err = fmt.Errorf("the saved state has the events %v", saved.OpenEvents())
		}
		return err
	})
}

func TestAStuckLabelStaysOpenThroughARestart(t *testing.T) {
	config := testConfig("a", "auto")
	config.DataDir = t.TempDir()
	n, rows := start(t, config), readings(1, 2, 400)
	for i := 300; i < 400; i++ {
		rows.Values[i*len(rows.GetColumns())+slices.Index(rows.GetColumns(), "y")] = 0.5
	}
	inject(t, n, dated(0, rows))
	if open := must(restart(t, n, config).Events(t.Context(), nil)).GetEvents(); len(open) != 1 || open[0].GetKind() != "stuck" {
		t.Errorf("the open events are %v", open)
	}
}
