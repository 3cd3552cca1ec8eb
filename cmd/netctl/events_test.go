package main_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kindred/internal/netctl/demo/town"
	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/fleet/fleettest"
)

func TestAFaultySensorShowsInEveryVerb(t *testing.T) {
	const rows, fault, batch = 200, 180, 5
	var nodes []*fleet.Node
	flags := []string{"--monitor=temp", "--interval=50ms", "--http=127.0.0.1:0"}
	for i := range 4 {
		if nodes = append(nodes, fleettest.Start(t, town.Name(i), flags...)); i == 0 {
			flags = append(flags, "--join="+nodes[0].Gossip)
		}
	}
	first, faulty := nodes[0], nodes[3]
	inject := func(from, to int) {
		var lines []string
		for i := range nodes {
			for row := from; row < to; row++ {
				temp := town.NewSensor(i, 1).Read(row)[town.Temp]
				if nodes[i] == faulty && row >= fault {
					temp += 5
				}
				lines = append(lines, fmt.Sprintf("%s,%s,%.3f", town.Time(row).Format(time.RFC3339), town.Name(i), temp))
			}
		}
		ctl(t, first, "inject", csvFile(t, "time,node,temp", lines)).OK(t)
	}
	feed := func(from, to int) {
		for row := from; row < to; row += batch {
			inject(row, row+batch)
		}
	}
	eventuallyPrints(t, first, `"members":4`, "status", "--json")
	feed(0, fault-10)
	eventuallyPrints(t, faulty, "against n0", "status")
	wantPhrases(t, ctl(t, first, "events", "--all").OK(t)+ctl(t, first, "estimates").OK(t), "No events.", "No models")
	watch := inBackground(t, ctlCommand(t, faulty, "watch", "--recent"))
	watch.await(t, `"monitored":true`)
	feed(fault-10, rows)

	watch.await(t, "n04: temp is high since", `"flag":"high"`)
	var events []struct {
		Node, Column, Kind string
		Start              time.Time
		End                *time.Time
		Size               float64
	}
	ctl(t, first, "events", "--all", "--json").JSON(t, &events)
	if len(events) != 1 || events[0].Node != "n04" || events[0].Start.Sub(town.Time(fault)).Abs() > time.Hour || events[0].End != nil || math.Abs(events[0].Size-5) > 1 {
		t.Errorf("the events are %+v", events)
	}
	wantPhrases(t, ctl(t, first, "doctor").Stdout, "n04: temp has been high since", "[sensor-high]")
	for path, phrase := range map[string]string{"/problems": "sensor-high", "/metrics": `kindred_event_open{column="temp",kind="high",node="n04"} 1`} {
		reply, err := http.Get("http://" + faulty.HTTP + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(reply.Body) // a short one lacks the phrase
		reply.Body.Close()
		wantPhrases(t, string(body), phrase)
	}
}

func TestReplayGivesASilentSensorNoSizeAndNamesItOnce(t *testing.T) {
	var rows []string
	for i, row := range hourly(2024, xyRows(1, 300, 1)) {
		cells := strings.Split(row, ",")
		if rows = append(rows, row+",m"); i >= 250 {
			cells[1] = ""
		}
		rows = append(rows, strings.Join(cells, ",")+",n")
	}
	report := filepath.Join(t.TempDir(), "report.html")
	var got struct{ Events []map[string]any }
	fleettest.Netctl(t, "replay", csvFile(t, "time,raw,b,y,node", rows), "--target=y", "--features=raw,b", "--raw=raw", "--monitor=raw", "--json", "--report="+report).JSON(t, &got)
	if len(got.Events) != 1 {
		t.Fatalf("the events are %v", got.Events)
	}
	if size, given := got.Events[0]["size"]; got.Events[0]["kind"] != "silent" || !given || size != nil {
		t.Errorf("got %v, want a silent event whose size is null", got.Events[0])
	}
	page, err := os.ReadFile(report)
	if err != nil || !strings.Contains(string(page), ">raw, where it fits") {
		t.Errorf("the report's legend does not name the feature once: %v", err)
	}
}
