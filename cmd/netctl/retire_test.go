package main_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"kindred/internal/netctl/fleet/fleettest"
)

func TestANodeThatLeftIsNoProblemAndARetiredOneIsForgotten(t *testing.T) {
	nodes := startJoined(t, []string{"a", "b", "dead", "stopped"}, "--monitor=a", "--interval=100ms")
	first := nodes[0]
	// All read the same air until the test ends. A feed ends with its node.
	var feeders sync.WaitGroup
	t.Cleanup(feeders.Wait)
	for _, n := range nodes {
		feed := inBackground(t, ctlCommand(t, n, "inject", "-"))
		feeders.Go(func() {
			_, err := io.WriteString(feed.stdin, "a,b,y\n")
			for tick := time.Tick(200 * time.Millisecond); err == nil && t.Context().Err() == nil; {
				a, b := 10*math.Sin(float64((<-tick).UnixMilli())/2000)+rand.NormFloat64(), rand.NormFloat64()
				_, err = fmt.Fprintf(feed.stdin, "%g,%g,%g\n", a, b, a+b+rand.NormFloat64())
			}
		})
	}
	awaitSamples(t, first, 60)
	doctorSays := func(phrase string, want bool) {
		t.Helper()
		fleettest.Eventually(t, func() error {
			if out := ctl(t, first, "doctor").Stdout; strings.Contains(out, phrase) != want {
				return fmt.Errorf("%q should be there: %v; in:\n%s", phrase, want, out)
			}
			return nil
		})
	}
	ctl(t, first, "retire", "b").Fails(t, 1, "b is alive")
	ctl(t, first, "retire", "nobody").Fails(t, 1, "no member knows of nobody")

	nodes[2].Kill()
	if err := nodes[3].Stop(); err != nil {
		t.Fatal(err)
	}
	eventuallyPrints(t, first, `"lost":true,"left":true`, "members", "--json")
	doctorSays("[lost]", true)
	doctorSays("dead has been silent", true)
	ctl(t, first, "--node=dead", "status").Fails(t, 1, "node dead is lost", "power")
	ctl(t, first, "--node=stopped", "status").Fails(t, 1, "node stopped was stopped on purpose")

	fleettest.Eventually(t, func() error { return lacking(ctl(t, first, "retire", "dead").Stdout, "Retired dead on 2 nodes") })
	doctorSays("dead", false)
	eventuallyPrints(t, first, `"speaks_for":["stopped"]`, "status", "--all", "--json")
	if out := ctl(t, first, "doctor").Stdout; strings.Contains(out, "[lost]") || strings.Contains(out, "[board-silent]") || !strings.Contains(out, "stopped was stopped on purpose") {
		t.Errorf("doctor says:\n%s", out)
	}
}
