package main_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/fleet/fleettest"
)

// hourly puts a time before each row, from the start of a year on.
func hourly(year int, rows []string) []string {
	dated := make([]string, len(rows))
	for i, row := range rows {
		dated[i] = time.Date(year, 1, 1, i, 0, 0, 0, time.UTC).Format(time.DateTime) + "," + row
	}
	return dated
}

// cut keeps some of each row's cells.
func cut(rows []string, columns ...int) (kept []string) {
	for _, row := range rows {
		cells, chosen := strings.Split(row, ","), []string{}
		for _, column := range columns {
			chosen = append(chosen, cells[column])
		}
		kept = append(kept, strings.Join(chosen, ","))
	}
	return kept
}

// An outcomeJSON is what scripts read from inject --json.
type outcomeJSON struct{ Rows, Added, Unchanged, Extended, Revised, Refused int }

func wantOutcome(t *testing.T, n *fleet.Node, want outcomeJSON, args ...string) {
	t.Helper()
	var got []outcomeJSON
	ctl(t, n, append([]string{"inject", "--json"}, args...)...).JSON(t, &got)
	if diff := cmp.Diff([]outcomeJSON{want}, got); diff != "" {
		t.Errorf("inject %s (-want +got):\n%s", args, diff)
	}
}

func TestInjectLearnsDatedRowsOnceInAnyOrder(t *testing.T) {
	const header = "time,a,b,y"
	earlier, later := xyRows(1, 200, 1), xyRows(2, 200, 3) // the law changes between them
	rows := slices.Concat(hourly(2024, earlier), hourly(2025, later))
	old, overlapping := csvFile(t, header, rows[:250]), csvFile(t, header, rows[150:])

	together := startXY(t, "together", lmsFlags...)
	wantOutcome(t, together, outcomeJSON{Rows: 400, Added: 400}, overlapping, old)
	wantLearned(t, together, slices.Concat(earlier, later))

	apart := startXY(t, "apart", lmsFlags...)
	ctlWithInput(t, apart, csvText(header, rows[150:]), "inject", "-").OK(t)
	wantOutcome(t, apart, outcomeJSON{Rows: 250, Added: 150, Unchanged: 100}, old)
	wantPhrases(t, ctl(t, apart, "inject", old).OK(t), "0 learned from", "Already there, and not learned again: 250 rows")
	wantLearned(t, apart, slices.Concat(earlier, later))
}

func TestInjectLearnsRowsWithWrongDatesOnce(t *testing.T) {
	const header = "time,a,b,y"
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 70, 1)
	dated := slices.Concat(hourly(1970, rows[:20]), hourly(2024, rows[20:40]), hourly(2099, rows[40:]))
	file := csvFile(t, header, dated[:60])
	first := ctl(t, n, "inject", file)
	wantPhrases(t, first.OK(t)+first.Stderr, "60 learned from", "such as 1970-01-01 00:00:00", "such as 2099-01-01 00:00:00")
	wantPhrases(t, ctl(t, n, "inject", file).OK(t), "not learned again: 60 rows", ": 0 learned from")
	ctl(t, n, "inject", csvFile(t, header, dated)).OK(t) // the file has grown
	wantLearned(t, n, rows)
}

func TestInjectKnowsRowsThatWereAheadOnceTheirDatesHaveCome(t *testing.T) {
	n, rows := startDurable(t, "n"), xyRows(1, 20, 1)
	fleettest.Binary(t, "netctl") // building it takes longer than soon
	const soon, day = 3 * time.Second, 24 * time.Hour
	valid, dated := time.Now().Add(soon), slices.Clone(rows)
	for i := range dated { // only the first comes within a day of the clock
		dated[i] = valid.Add(day+time.Duration(i)*time.Hour).Format(time.RFC3339) + "," + rows[i]
	}
	file := csvFile(t, "time,a,b,y", dated)
	wantOutcome(t, n, outcomeJSON{Rows: 20, Added: 20}, file)
	restart(t, n)
	fleettest.Eventually(t, func() error {
		if time.Now().Before(valid) {
			return errors.New("the first row is still over a day ahead")
		}
		return nil
	})
	wantOutcome(t, n, outcomeJSON{Rows: 20, Unchanged: 20}, file)
	wantLearned(t, n, rows)
}

// A sensor whose clock is stuck, or starts over, can repeat both a date and its values.
func TestInjectLosesNoRowWithAWrongDate(t *testing.T) {
	const header = "time,a,b,y"
	for _, year := range []int{1970, 2099, 9999} {
		n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 5, 1)
		dated := hourly(year, rows)
		repeating := slices.Concat(dated[:1], dated, dated)
		for _, file := range []string{csvFile(t, header, repeating[:6]), csvFile(t, header, repeating)} {
			ctl(t, n, "inject", file).OK(t)
		}
		wantOutcome(t, n, outcomeJSON{Rows: 11, Unchanged: 11}, csvFile(t, header, repeating))
		wantOutcome(t, n, outcomeJSON{Rows: 5, Added: 5}, csvFile(t, header, dated), "--from-start")
		for range 2 {
			wantPhrases(t, ctlWithInput(t, n, csvText(header, repeating), "inject", "-").OK(t), ": 11 learned from")
		}
		if got := estimatesOf(t, n)[0].Samples; got != 11+5+2*11 {
			t.Errorf("in %d there are %d samples", year, got)
		}
	}
}

func TestInjectTakesNoTwoBoxesForOne(t *testing.T) {
	nodes := startJoined(t, []string{"home", "p", "q"})
	dir := t.TempDir()
	p, q := filepath.Join(dir, "p.csv"), filepath.Join(dir, "q.csv")
	for i, name := range []string{p, q} {
		if err := os.WriteFile(name, []byte(csvText("time,a,b,y", hourly(2024, xyRows(uint64(i), 20, 1)))), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ctl(t, nodes[0], "inject", p, q).Fails(t, 1, "--node-name '{node}'", "--node-name home")
	ctl(t, nodes[0], "inject", p, q, "--node-name={node}").OK(t)
	for i, want := range []int{0, 20, 20} {
		if got := estimatesOf(t, nodes[i])[0]; got.Samples != want {
			t.Errorf("%s has %d samples, want %d", got.Node, got.Samples, want)
		}
	}
	reference := csvFile(t, "time,y", []string{"2024-01-01 00:00,1"})
	ctl(t, nodes[0], "inject", reference, "--only=p,q").Fails(t, 1, "--join FILE=p,q")
	wantPhrases(t, ctl(t, nodes[0], "inject", "--join="+reference+"=p,q").OK(t), "2 rows")
}

func TestInjectSendsNothingOfAFileThatMixesDevices(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 20, 1)
	var mixed []string
	for _, device := range []string{",roof", ",shed"} {
		for _, row := range hourly(2024, rows) {
			mixed = append(mixed, row+device)
		}
	}
	file := csvFile(t, "time,a,b,y,device", mixed)
	ctl(t, n, "inject", file).Fails(t, 1, "--node-column device", "--where 'device=roof'")
	ctlWithInput(t, n, csvText("a,b,y,device", []string{",,,roof", "1,2,3,shed"}), "inject", "-").Fails(t, 1, "line 3", "--node-column device")
	wantOutcome(t, n, outcomeJSON{Rows: 20, Added: 20}, file, "--where=device=shed")
	wantLearned(t, n, rows)
}

// A board with no clock of its own logs a few rows in 1970 after each start.
func TestInjectGoesOnWhenALogGainsMoreWrongDates(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 24, 1)
	dated := hourly(2024, rows[:20])
	first := append([]string{"1970-01-01 00:00:10," + rows[20], "1970-01-01 00:01:10," + rows[21]}, dated[:10]...)
	second := append([]string{"1970-01-01 00:00:12," + rows[22], "1970-01-01 00:01:12," + rows[23]}, dated[10:]...)
	ctl(t, n, "inject", csvFile(t, "time,a,b,y", first)).OK(t)
	grown := csvFile(t, "time,a,b,y", slices.Concat(first, second))
	wantOutcome(t, n, outcomeJSON{Rows: 24, Added: 12, Unchanged: 12}, grown)
	wantOutcome(t, n, outcomeJSON{Rows: 24, Unchanged: 24}, grown)
	if got := estimatesOf(t, n)[0].Samples; got != 24 {
		t.Errorf("%d samples, want 24", got)
	}
}

func TestInjectSortsTheRestOfAFileThatBeginsInOrder(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 5000, 1)
	dated := hourly(2024, rows)
	dated[11] = strings.Replace(dated[11], " 11:", " 10:", 1) // a second row with one stamp
	wantOutcome(t, n, outcomeJSON{Rows: 5000, Added: 5000}, csvFile(t, "time,a,b,y", slices.Concat(dated[:11], dated[20:4900], dated[11:20], dated[4900:])))
	wantLearned(t, n, rows)
}

func TestInjectJoinsAReferenceAndItsRevision(t *testing.T) {
	n, rows := startXY(t, "n", lmsFlags...), xyRows(1, 60, 1)
	dated := hourly(2024, rows)
	sensor := csvFile(t, "time,a,b", cut(dated, 0, 1, 2))
	ctl(t, n, "inject", sensor).Fails(t, 1, `no column "y"`)
	ctl(t, n, "inject", csvFile(t, "time,a,y", cut(dated, 0, 1, 3))).Fails(t, 1, `no column "b"`)
	wantOutcome(t, n, outcomeJSON{Rows: 60, Added: 60}, sensor, csvFile(t, "time,y", cut(dated[:30], 0, 3)))

	provisional := append(cut(dated[30:59], 0, 3), cut(dated[59:], 0)[0]+",0.25")
	wantOutcome(t, n, outcomeJSON{Rows: 30, Extended: 30}, csvFile(t, "time,y", provisional))
	final := cut(dated[50:], 0, 3)
	wantOutcome(t, n, outcomeJSON{Rows: 10, Unchanged: 9, Revised: 1}, csvFile(t, "time,y", final))
	wantLearned(t, n, rows)
}

func TestInjectSendsEveryNumberToModelsAndMonitors(t *testing.T) {
	config := filepath.Join(t.TempDir(), "noded.yaml")
	text := "models:\n- {target: y, features: [a, b]}\n- {target: b, features: [a]}\ntables:\n  rename: ref=y\n"
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	models := fleettest.Start(t, "models", "--config="+config)
	monitor := fleettest.Start(t, "monitor", "--monitor=VOLTS", "--join="+models.Gossip)
	var rows []string
	for _, row := range hourly(2024, xyRows(1, 20, 1)) {
		rows = append(rows, row+",models,3.3,ok", row+",monitor,4.4,ok")
	}
	file := csvFile(t, "time,a,b,ref,node,volts,note", rows)
	wantPhrases(t, ctl(t, models, "inject", "--config="+config, "--only=monitor", file).OK(t), "Sent 20 rows to node monitor, for monitoring.")
	wantPhrases(t, ctl(t, models, "inject", "--config="+config, "--only=models", file).OK(t), "20 for y, 20 for b")
	wantPhrases(t, ctl(t, models, "history").OK(t), "volts", "3.3")
	wantPhrases(t, ctl(t, monitor, "history").OK(t), "VOLTS", "4.4")
	wantOutcome(t, monitor, outcomeJSON{Rows: 1, Added: 1}, csvFile(t, "time,volts", []string{"2024-02-01,4.5"}))
}

func TestInjectJoinsALongTable(t *testing.T) {
	n := startXY(t, "n")
	var rows []string
	for column, entity := range []string{"a", "b", "y"} {
		for i, value := range cut(xyRows(1, 200, 2), column) {
			rows = append(rows, fmt.Sprintf("%s,%s,%d.%d", entity, value, 1700000000+60*i, column))
		}
	}
	ctl(t, n, "inject", csvFile(t, "entity_id,state,last_changed", rows)).OK(t)
	if got := estimatesOf(t, n)[0]; got.Samples != 200 || math.Abs(got.Weights["a"]-2) > 0.05 {
		t.Errorf("%d samples, and the weights %v", got.Samples, got.Weights)
	}
}

func TestInjectGivesAStreamWithNoDatesItsArrival(t *testing.T) {
	n := startXY(t, "n")
	result := ctlWithInput(t, n, "time,a,b,y\n12:30:00,1,2,3\n12:30:00,2,3,4\n", "inject", "-")
	wantPhrases(t, result.OK(t)+result.Stderr, "2 learned from", "time of its arrival", "has no date")
}

func TestInjectSaysThatAZoneIsNotKnown(t *testing.T) {
	n, file := startXY(t, "n"), csvFile(t, "Date (CET),a,b,y", hourly(2024, xyRows(1, 3, 1)))
	wantPhrases(t, ctl(t, n, "inject", file).Stderr, "read as UTC", "--zone")
}
