package main_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/internal/netctl/fleet/fleettest"
)

// stamped puts a time before each row: from a day of March 2026 on, one for every so many rows.
func stamped(day int, step time.Duration, sharing int, rows []string) []string {
	for i, row := range rows {
		rows[i] = time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC).Add(time.Duration(i/sharing)*step).Format(time.RFC3339) + "," + row
	}
	return rows
}

func TestHistoryGivesTheSameModelAgain(t *testing.T) {
	for name, file := range map[string]string{
		"rows that share stamps": csvFile(t, "time,a,b,y", append(stamped(1, time.Minute, 3, xyRows(1, 90, 1)), "2026-03-02T00:00:00.25Z,1,,")),
		"rows with no time":      csvFile(t, "a,b,y", xyRows(1, 90, 1)),
	} {
		old, fresh := startXY(t, "old", lmsFlags...), startXY(t, "fresh", lmsFlags...)
		ctl(t, old, "inject", file).OK(t)
		table := ctl(t, old, "history").OK(t)
		header, rows, _ := strings.Cut(strings.TrimSpace(table), "\n")
		ctl(t, fresh, "inject", csvFile(t, header, []string{rows})).OK(t)
		want := estimatesOf(t, old)[0]
		if diff := cmp.Diff(want.Weights, estimatesOf(t, fresh)[0].Weights) + cmp.Diff(table, ctl(t, fresh, "history").OK(t)); diff != "" || want.Samples != 90 {
			t.Errorf("%s, %d samples:\n%s", name, want.Samples, diff)
		}
		var replayed struct{ Nodes []estimateJSON }
		ctlWithInput(t, old, ctl(t, old, "history", "--all").OK(t), append([]string{"replay", "-", "--target=y", "--features=a,b", "--json"}, lmsFlags...)...).JSON(t, &replayed)
		if got := replayed.Nodes[0]; got.Node != "old" || !cmp.Equal(want.Weights, got.Weights) {
			t.Errorf("%s: replay gives %+v, want %+v", name, got, want)
		}
	}
}

func TestUnlearnAndUndo(t *testing.T) {
	n := startXY(t, "n", "--algorithm=lms", "--set=mu=0.05")
	ctl(t, n, "inject", csvFile(t, "time,a,b,y", append(stamped(1, time.Minute, 1, xyRows(1, 200, 1)), stamped(2, time.Minute, 1, xyRows(2, 200, 2))...))).OK(t)
	wantSlope := func(want float64) {
		t.Helper()
		if got := estimatesOf(t, n)[0].Weights["a"]; math.Abs(got-want) > 0.05 {
			t.Errorf("the slope is %g, want %g", got, want)
		}
	}
	wantSlope(2)
	wantPhrases(t, ctl(t, n, "unlearn", "--since=2026-03-02").OK(t), "n has unlearned its 200 readings since 2026-03-02T00:00:00Z", "--undo")
	wantSlope(1)
	wantPhrases(t, ctl(t, n, "status").OK(t), "400 readings from 2026-03-01T00:00:00Z to 2026-03-02T03:19:00Z", "unlearned")
	stored := ctl(t, n, "history", "--since=2026-03-02", "--until=2026-03-02T01:10+01:00")
	if lines := strings.Count(stored.OK(t), "\n"); lines != 1+10 || lacking(stored.Stderr, "has unlearned") != nil {
		t.Errorf("history printed %+v", stored)
	}
	ctl(t, n, "unlearn", "--undo").OK(t)
	wantSlope(2)

	ctl(t, n, "unlearn").Fails(t, 2, "--since")
	ctl(t, n, "unlearn", "--since=yesterday").Fails(t, 2, "yesterday", "7d")
	ctl(t, n, "history", "--since=1h", "--until=2d").Fails(t, 2, "is not before")
}

func TestANumberIsSecondsOnlyForRowsWithNoDate(t *testing.T) {
	dated, undated := startXY(t, "dated"), startXY(t, "undated")
	ctl(t, dated, "inject", csvFile(t, "time,a,b,y", stamped(1, time.Hour, 1, xyRows(1, 30, 1)))).OK(t)
	for _, since := range []string{"20260302", "2026030200", "202603020000", "20260302000000", "1772409600"} {
		wantPhrases(t, ctl(t, dated, "unlearn", "--since="+since).OK(t), "its 6 readings since 2026-03-02T00:00:00Z")
	}
	for _, since := range []string{"2026", "202603", "20261340", "202613400000", "90"} {
		ctl(t, dated, "unlearn", "--since="+since).Fails(t, 2, "have dates", "2026-03-01")
	}
	ctl(t, dated, "history", "--all", "--until=2026").Fails(t, 2, "have dates")
	ctl(t, undated, "inject", csvFile(t, "a,b,y", xyRows(1, 2030, 1))).OK(t)
	wantPhrases(t, ctl(t, undated, "unlearn", "--since=2026").OK(t), "its 5 readings")
}

func TestEveryVerbFollowsSeveralModels(t *testing.T) {
	config := csvFile(t, "models:", []string{"  - {target: y, features: [a, b]}", "  - {target: z, features: [a]}"})
	both := fleettest.Start(t, "both", "--config="+config, "--interval=100ms")
	one := startXY(t, "one", "--join="+both.Gossip)
	rows := xyRows(1, 200, 1)
	ctl(t, one, "inject", csvFile(t, "a,b,y", rows)).OK(t)
	for i, row := range rows {
		var a float64
		_, _ = fmt.Sscanf(row, "%g", &a) // xyRows wrote it
		rows[i] += fmt.Sprintf(",%.4f", 3*a+10+0.01*math.Sin(float64(i)))
	}
	ctl(t, both, "inject", csvFile(t, "a,b,y,z", rows)).OK(t)

	eventuallyPrints(t, one, "Group 1: both, one", "links", "--all")
	eventuallyPrints(t, one, "Checked 2 nodes and found no problem", "doctor")
	var estimates []struct{ Node, Target string }
	if ctl(t, one, "estimates", "--all", "--json").JSON(t, &estimates); fmt.Sprint(estimates) != "[{both y} {both z} {one y}]" {
		t.Errorf("the estimates are %v", estimates)
	}
	wantPhrases(t, ctl(t, both, "estimates").OK(t), "y:\nNODE", "\nz:\nNODE")
	wantPhrases(t, ctl(t, both, "estimates", "--formula").OK(t), "y = ", "\nz = ")
	wantPhrases(t, ctl(t, one, "--node=both", "status").OK(t), "y from a, b, by auto", "z from a, by auto")
	ctl(t, one, "--node=third", "status").Fails(t, 1, `no member is named "third"`, "both, one")

	var predictions []struct {
		Target     string
		Prediction float64
		Terms      map[string]float64
	}
	ctl(t, both, "predict", "--json", "--explain", "a=2").JSON(t, &predictions)
	if p := predictions[0]; len(predictions) != 1 || p.Target != "z" || math.Abs(p.Terms["a"]-6) > 0.1 || math.Abs(p.Terms["a"]+p.Terms["intercept"]-p.Prediction) > 1e-9 {
		t.Errorf("got %+v", predictions)
	}
	wantPhrases(t, ctl(t, both, "predict", "--explain", "a=2", "b=1").OK(t), "y on both:", "z on both:", "SHARE")
	wantPhrases(t, ctl(t, both, "predict", csvFile(t, "a,b", []string{"2,1"})).OK(t), "note,column\n2,both,", ",y\n2,both,", ",z\n")
	wantPhrases(t, ctl(t, both, "predict", "--target=z", csvFile(t, "a", []string{"2"})).OK(t), ",z\n")
	wantPhrases(t, ctl(t, both, "predict", "A=4000", "B=1").OK(t), "far from its usual values")
	ctl(t, both, "predict", "--target=w", "a=2").Fails(t, 2, "only of y, z")

	watch := inBackground(t, ctlCommand(t, both, "watch", "--recent"))
	watch.await(t, `"target":"y"`, `"target":"z"`)
}

func TestEstimatesSayWhatTheFleetHasFoundOut(t *testing.T) {
	nodes := startJoined(t, []string{"p", "q", "bare", "half"})
	for i, gain := range []float64{1, 1, 0, 0.5} {
		var rows []string
		for j := range 400 {
			a, label := 10+5*math.Sin(float64(j*j+i)), ""
			if gain > 0 && j < 280 {
				label = fmt.Sprintf("%.4f", gain*2*a+0.1*math.Cos(float64(7*j*j+i)))
			}
			rows = append(rows, fmt.Sprintf("%.4f,%.4f,%s", a, math.Sin(float64(3*j*j)), label))
		}
		ctl(t, nodes[i], "inject", csvFile(t, "time,a,b,y", stamped(1, time.Hour, 1, rows))).OK(t)
	}
	fleettest.Eventually(t, func() error {
		return lacking(ctl(t, nodes[0], "estimates", "--all").Stdout, "5 days", "follows p, q", "Group 2 gives half of what group 1 gives.", "The feature b adds nothing")
	})
	// A node can follow two others a round before they have linked.
	fleettest.Eventually(t, func() error {
		return lacking(ctl(t, nodes[0], "links", "--all").OK(t), "follows", "Group 1: bare, p, q")
	})
}

func TestTheFoundPeriodIsTold(t *testing.T) {
	n := fleettest.Start(t, "n", "--target=y", "--features=a")
	var rows []string
	var sum float64
	for i := range 6 * 200 {
		a, label := 10+5*math.Sin(float64(i*i)), ""
		if i%6 == 0 && i > 0 {
			label, sum = fmt.Sprintf("%.4f", sum/6), 0
		}
		rows, sum = append(rows, fmt.Sprintf("%.4f,%s", a, label)), sum+a
	}
	ctl(t, n, "inject", csvFile(t, "time,a,y", stamped(1, 10*time.Minute, 1, rows))).OK(t)
	for _, verb := range []string{"status", "estimates"} {
		wantPhrases(t, ctl(t, n, verb).OK(t), "means of 1 h, stamped at the end (found)")
	}
}
