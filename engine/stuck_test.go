package engine_test

import (
	"math/rand/v2"
	"testing"

	"kindred/monitor"
)

func TestAStuckColumnIsAnEvent(t *testing.T) {
	for column, name := range yab[:2] {
		n, rng := lone(t, model(t, "auto", "y", "a", "b"), model(t, "auto", "b", "a")), rand.New(rand.NewPCG(1, 2))
		var events []monitor.Event
		for i := range 600 {
			r := reading(rng, minute(i), 2)
			if i >= 200 && name == "a" {
				r.Values[0] = nan // the box has been moved
			}
			if 250 <= i && i < 550 {
				r.Values[column] = 0
			}
			n.Take(r, file)
			n.work()
			for _, e := range n.Estimates() {
				if sound := name == "y" && e.Reading == 0 || name == "a" && !e.Suspect(); sound && e.Model == n.first() && 300 <= i && i < 550 {
					t.Fatalf("%s: row %d passed as sound", name, i)
				}
			}
			if events = append(events, n.Events()...); i == 400 {
				n.restart()
			}
		}
		if len(events) != 2 || !events[0].Open() || events[0].Raised > minute(300) {
			t.Fatalf("%s: %+v", name, events)
		}
		want := monitor.Event{Node: "n", Column: name, Kind: monitor.Stuck, Start: minute(250), Raised: events[0].Raised, End: minute(550)}
		if events[1] != want {
			t.Errorf("got %+v, want %+v", events[1], want)
		}
	}
}
