package replay

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/discovery/overlay"
	"kindred/internal/netctl/fleet/fleettest"
	"kindred/internal/settings"
	"kindred/learn/algorithms"
)

// sameEitherWay replays in one process and through daemons.
func sameEitherWay(t *testing.T, c setup) *Summary {
	t.Helper()
	want, trace := replay(t, c), load(t, c.Trace)
	c.Processes = daemons(t)
	if diff := cmp.Diff(want, replay(t, c), alike) + cmp.Diff(trace, load(t, c.Trace)); diff != "" {
		t.Errorf("-simulator +daemons:\n%s", diff)
	}
	if started := len(c.Processes.Nodes()); started != len(want.Nodes) {
		t.Errorf("%d daemons ran for %d nodes", started, len(want.Nodes))
	}
	checkEnded(t, c)
	return want
}

func checkEnded(t *testing.T, c setup) {
	t.Helper()
	for _, node := range c.Processes.Nodes() {
		if node.Running() {
			t.Errorf("node %s is still running", node.Name)
		}
	}
}

func TestDaemonsEqualTheSimulator(t *testing.T) {
	// There are gaps, a spike, a round of two rows and one of none.
	text := readings(3, 140, 2, func(node, round int, r []float64) {
		if (round+node)%11 == 0 {
			r[round%3] = math.NaN()
		}
		if round == 50 {
			r[2] = 30
		}
	}) + "7,n01,1,0.5,0.5\n7.5,n00,0,0.5,0.5\n"
	for _, algorithm := range algorithms.All() {
		t.Run(algorithm.Name, func(t *testing.T) {
			c := configure(t, text)
			c.Model.Algorithm, c.Model.Features, c.Model.Range = algorithm.Name, []string{"a", "b", "a@1"}, []string{"b=-9:9"}
			c.Labels.Fraction = 0.9
			sameEitherWay(t, c)
		})
	}
}

func TestDaemonsEqualTheSimulatorWithTrialSlots(t *testing.T) {
	s := sameEitherWay(t, configure(t, readings(16, 90, 4, nil)))
	var names []string
	for _, n := range s.Nodes {
		names = append(names, n.Node)
	}
	fixed := overlay.Default(names)
	if !slices.ContainsFunc(s.Nodes, func(n NodeSummary) bool {
		return slices.ContainsFunc(n.Linked, func(peer string) bool { return !slices.Contains(fixed.Fixed(n.Node), peer) })
	}) {
		t.Error("no link came from a trial slot")
	}
}

func TestDaemonsGetEverySetting(t *testing.T) {
	c := configure(t, apart(3, 150))
	c.Model.Target, c.Model.Features, c.Model.Monitor, c.Model.Window = "", nil, []string{"a"}, time.Second
	c.Model.Models = []settings.Model{{Target: "y", Features: []string{"a"}}, {Target: "a", Features: []string{"a@1"}, Algorithm: "atc"}}
	c.Labels.First = 50
	sameEitherWay(t, c)

	c = configure(t, readings(3, 150, 1, nil))
	c.Labels.Late = 5 * time.Second
	sameEitherWay(t, c)
}

func TestADaemonThatDivergesEndsTheReplay(t *testing.T) {
	c := configure(t, readings(3, 200, 1, func(node, _ int, r []float64) { r[2] += float64(node / 2 * 100) }))
	c.Model.Algorithm, c.Processes = "kong", daemons(t)
	if _, err := Run(t.Context(), c.parsed(t)); err == nil || !strings.HasPrefix(err.Error(), "node n02: the estimate diverged") {
		t.Errorf("got %v", err)
	}
	checkEnded(t, c)
	checkEmpty(t, filepath.Dir(c.Trace))
}

func TestInterruptLeavesNothingBehind(t *testing.T) {
	c := configure(t, readings(3, 50_000, 1, nil))
	c.Model.Algorithm, c.Processes = "kong", daemons(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	done := make(chan error, 1)
	go func() {
		_, err := Run(ctx, c.parsed(t))
		done <- err
	}()
	fleettest.Eventually(t, func() error {
		if len(c.Processes.Nodes()) < 3 {
			return errors.New("the daemons have not started")
		}
		return nil
	})
	interrupt()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	checkEnded(t, c)
	checkEmpty(t, filepath.Dir(c.Trace))
}
