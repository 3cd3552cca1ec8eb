package main_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/fleet/fleettest"
)

// wantLearned checks that n has learned these rows of "a,b,y", in order, once each.
func wantLearned(t *testing.T, n *fleet.Node, rows []string) {
	t.Helper()
	control := startXY(t, n.Name, lmsFlags...)
	defer control.Kill()
	ctl(t, control, "inject", csvFile(t, "a,b,y", rows)).OK(t)
	got, want := estimatesOf(t, n)[0], estimatesOf(t, control)[0]
	if got.Samples != len(rows) || !cmp.Equal(got.Weights, want.Weights) {
		t.Errorf("%s has %d samples and weights %v, want %d and %v", n.Name, got.Samples, got.Weights, len(rows), want.Weights)
	}
}

func startDurable(t *testing.T, name string, flags ...string) *fleet.Node {
	t.Helper()
	return startXY(t, name, slices.Concat(lmsFlags, []string{"--data-dir=" + t.TempDir()}, flags)...)
}

func restart(t *testing.T, n *fleet.Node) {
	t.Helper()
	if err := n.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func spoiled(rows []string, i int) []string {
	rows = slices.Clone(rows)
	rows[i] += "x"
	return rows
}

func TestInjectSuccessOutlivesAKill(t *testing.T) {
	n, rows := startDurable(t, "n"), xyRows(1, 10000, 1)
	wantPhrases(t, ctl(t, n, "inject", csvFile(t, "a,b,y", rows)).OK(t), "Sent 10000 rows to node n", "is on disk")
	restart(t, n)
	wantLearned(t, n, rows)
}

func TestInjectAccountsForEveryRow(t *testing.T) {
	n := startXY(t, "n", "--range=a=0:10")
	file := csvFile(t, "a,b,y", []string{"1,2,3", "1,2,", "NA,2,3", "99,2,3", "2,1,mq"})
	want := `[{"node":"n","rows":5,"samples":1,"unlabelled":2,"incomplete":1,"out_of_range":1,"stuck":0,"paused":0,"skipped":0,"repeated":0,"saved":false}]` + "\n"
	if got := ctl(t, n, "inject", "--json", "--missing=mq", file).OK(t); got != want {
		t.Errorf("got %swant %s", got, want)
	}
	wantPhrases(t, ctl(t, n, "inject", "--missing=mq", file).OK(t), "5 rows had been injected before", "Not on disk", "--data-dir")
	if got := estimatesOf(t, n)[0].Samples; got != 2 {
		t.Errorf("%d samples after injecting one twice", got)
	}
}

func TestInjectResumesFromAMendedCopy(t *testing.T) {
	n, rows := startDurable(t, "n"), xyRows(1, 9000, 1)
	bad := csvFile(t, "a,b,y", spoiled(rows, 5000))
	for range 2 {
		ctl(t, n, "inject", bad).Fails(t, 1, bad+", line 5002", `"y"`, "--missing", "after "+bad+", line 5001", "run the same command again")
		restart(t, n)
		wantLearned(t, n, rows[:5000])
	}

	edited := slices.Clone(rows)
	edited[10] = "1,2,3"
	ctl(t, n, "inject", csvFile(t, "a,b,y", edited)).Fails(t, 1, "5000 rows", "not the same", "--from-start")
	ctl(t, n, "inject", csvFile(t, "a,b,y", rows[:100])).Fails(t, 1, "not the same")

	wantPhrases(t, ctl(t, n, "inject", csvFile(t, "a,b,y", rows)).OK(t), "passed over 5000 rows", "Sent 4000 rows")
	wantLearned(t, n, rows)
}

func TestInjectResumesOverSeveralFiles(t *testing.T) {
	// Each file begins with the same row, as the days of a solar panel do.
	day := func(seed uint64) []string { return append([]string{"0,0,0"}, xyRows(seed, 50, 1)...) }
	n, first, third := startXY(t, "n", lmsFlags...), csvFile(t, "a,b,y", day(1)), csvFile(t, "a,b,y", day(3))
	ctl(t, n, "inject", first, csvFile(t, "a,b,z", day(2)), third).Fails(t, 1, `no column "y"`, "after "+first+", line 52")
	ctl(t, n, "inject", first, csvFile(t, "a,b,y", spoiled(day(2), 20)), third).Fails(t, 1, "line 22")
	ctl(t, n, "inject", first, csvFile(t, "a,b,y", day(2)), third).OK(t)
	wantLearned(t, n, slices.Concat(day(1), day(2), day(3)))
}

func TestInjectResumesAfterSignals(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 20000, 1)
	file := csvFile(t, "a,b,y", rows)
	for _, sig := range []os.Signal{os.Kill, os.Interrupt, os.Kill} {
		before := estimatesOf(t, n)[0].Samples
		b := inBackground(t, ctlCommand(t, n, "inject", "--rate=200", file))
		awaitSamples(t, n, before+10)
		if result := b.end(t, sig); sig == os.Interrupt {
			result.Fails(t, 1, "interrupted", fmt.Sprintf("line %d,", estimatesOf(t, n)[0].Samples+1))
		}
	}
	ctl(t, n, "inject", file).OK(t)
	wantLearned(t, n, rows)
}

func TestInjectResumesEachNodeAfterACrash(t *testing.T) {
	p := startDurable(t, "p", "--checkpoint-interval=1s")
	q := startDurable(t, "q", "--checkpoint-interval=1s", "--join="+p.Gossip)
	forP, forQ := xyRows(1, 10000, 1), xyRows(2, 10000, 3)
	var rows []string
	for i := range forP {
		rows = append(rows, "p,"+forP[i], "q,"+forQ[i])
	}
	file := csvFile(t, "node,a,b,y", rows)

	b := inBackground(t, ctlCommand(t, p, "inject", "--rate=200", file))
	awaitSamples(t, q, 150) // past a checkpoint, so that q keeps some and loses some
	q.Kill()
	b.wait().Fails(t, 1, "node q", "goes on from what it has kept")

	restart(t, q)
	eventuallyPrints(t, q, `"members":2,`, "status", "--json")
	ctl(t, q, "inject", file).OK(t)
	wantLearned(t, p, forP)
	wantLearned(t, q, forQ)
}

func TestInjectSendsAStreamAsItArrives(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 30, 1)
	b := inBackground(t, ctlCommand(t, n, "inject", "-"))
	b.send(t, "a,b,y\n")
	for i, row := range rows[:3] {
		b.send(t, row+"\n")
		awaitSamples(t, n, i+1)
	}
	b.end(t, os.Interrupt).Fails(t, 1, "standard input, line 4", "--resume")

	ctlWithInput(t, n, csvText("a,b,y", rows), "inject", "-").Fails(t, 1, "--resume", "--from-start")
	ctlWithInput(t, n, csvText("a,b,y", rows[:20]), "inject", "--resume", "-").OK(t)
	ctl(t, n, "inject", "--resume", csvFile(t, "a,b,y", rows)).OK(t) // finished, and since grown
	ctlWithInput(t, n, `{"a": 1, "y": 3, "b": 2}`, "inject", "-").OK(t)
	wantLearned(t, n, append(rows, "1,2,3"))
}

func TestInjectFromStartIgnoresAnEarlierRun(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 30, 1)
	ctl(t, n, "inject", csvFile(t, "a,b,y", spoiled(rows, 10))).Fails(t, 1)
	ctl(t, n, "inject", "--from-start", csvFile(t, "a,b,y", rows)).OK(t)
	wantLearned(t, n, slices.Concat(rows[:10], rows))
}

func TestInjectPutsAFileInTimeOrder(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 28, 1)
	var timed []string
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(rows)) {
		timed = append(timed, fmt.Sprintf("2024-02-%02d 12:00,%s", i+1, rows[i]))
	}
	ctl(t, n, "inject", csvFile(t, "time,a,b,y", spoiled(timed, 20))).Fails(t, 1, "line 22", "none of it was sent")
	ctl(t, n, "inject", csvFile(t, "time,a,b,y", timed)).OK(t)
	wantLearned(t, n, rows)
}

func TestInjectReportsDivergence(t *testing.T) {
	n := startXY(t, "n", "--algorithm=lms")
	file := csvFile(t, "a,b,y", slices.Repeat([]string{"1013,55,20"}, 200))
	ctl(t, n, "inject", file).Fails(t, 1, "node n", "diverged", "mu")
	ctl(t, n, "inject", "--resume", file).Fails(t, 1, "diverged") // the rows are not passed over
}

func TestInjectBadInput(t *testing.T) {
	n := startXY(t, "n")
	good, features := csvFile(t, "a,b,y", []string{"1,2,3"}), csvFile(t, "a,b", []string{"1,2"})
	named := csvFile(t, "node,a,b,y", []string{"ghost,1,2,3", "N,4,5,6"})
	ctl(t, n, "inject").Fails(t, 2, "name a file")
	ctl(t, n, "inject", "--rate=-1", good).Fails(t, 2, "--rate")
	ctl(t, n, "inject", "--resume", "--from-start", good).Fails(t, 2, "resume")
	ctl(t, n, "inject", good, filepath.Join(t.TempDir(), "absent.csv")).Fails(t, 1, "no file", "absent.csv")
	ctl(t, n, "inject", t.TempDir()).Fails(t, 1, "folder")
	ctl(t, n, "inject", features).Fails(t, 1, `no column "y"`)
	ctl(t, n, "inject", named).Fails(t, 1, "line 2", `"ghost"`, "--node-column none")
	ctl(t, n, "inject", "--only=m", named).Fails(t, 1, "no row is for m")
	ctl(t, n, append([]string{"inject"}, strings.Fields(strings.Repeat("x ", 1001))...)...).Fails(t, 2, "limit of 1000")
	if got := estimatesOf(t, n)[0].Samples; got != 0 {
		t.Errorf("%d samples from bad input", got)
	}

	// The remedies work.
	wantPhrases(t, ctl(t, n, "inject", "--unlabelled", features).OK(t), "1 row had no target")
	wantPhrases(t, ctl(t, n, "inject", "--only=n", named).OK(t), "Sent 1 row to node n")
	wantPhrases(t, ctl(t, n, "inject", "--node-column=none", named).OK(t), "Sent 2 rows to node n")
}

func TestInjectStopsAtAnotherMembersRowWithNoNodeColumn(t *testing.T) {
	t.Parallel()
	nodes := startJoined(t, []string{"north", "south"}, lmsFlags...)
	rows := xyRows(1, 3, 1)
	file := csvFile(t, "Station,a,b,y", []string{"north," + rows[0], "South," + rows[1], "north," + rows[2]})
	ctl(t, nodes[0], "inject", file).Fails(t, 1, "line 3", `"South" is another member`, "--node-column Station")
	ctl(t, nodes[0], "inject", file, "--node-column=Station").OK(t)
	wantLearned(t, nodes[0], []string{rows[0], rows[2]})
	wantLearned(t, nodes[1], rows[1:2])
}

// A stream that is still open has had no save.
func TestRowsAreCountedAsBeforeAfterAKill(t *testing.T) {
	rows := hourly(2024, xyRows(1, 60, 1))
	for name, c := range map[string]struct {
		header string
		rows   []string
		want   []string
	}{
		"late labels": {"time,y", cut(rows[20:35], 0, 3), []string{`"samples":15,`, `"unlabelled":25,`}},
		"older rows":  {"time,a,b", cut(rows[:20], 0, 1, 2), []string{`"samples":0,`, `"unlabelled":60,`}},
	} {
		t.Run(name, func(t *testing.T) {
			n := startDurable(t, "n")
			ctl(t, n, "inject", "--unlabelled", csvFile(t, "time,a,b", cut(rows[20:], 0, 1, 2))).OK(t)
			stream := inBackground(t, ctlCommand(t, n, "inject", "--unlabelled", "-"))
			stream.send(t, csvText(c.header, c.rows))
			counted := func() error { return lacking(ctl(t, n, "status", "--json").Stdout, c.want...) }
			fleettest.Eventually(t, counted)
			stream.send(t, c.rows[0]+"7777\n") // a revision, which is sent once the journal has the rest
			eventuallyPrints(t, n, "7777", "history")
			restart(t, n)
			if err := counted(); err != nil {
				t.Error(err)
			}
		})
	}
}
