package intake_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

var (
	nan   = math.NaN()
	start = learn.TimeOf(time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC))
	yab   = []string{"y", "a", "b"}
)

func second(i int) learn.Time { return start.Add(time.Duration(i) * time.Second) }

// script parses readings that are set apart by commas, each a time and some COL=VALUE.
func script(t *testing.T, text string) (readings []intake.Reading) {
	t.Helper()
	for line := range strings.SplitSeq(text, ",") {
		words := strings.Fields(line)
		after, err := time.ParseDuration(words[0])
		if err != nil {
			t.Fatal(err)
		}
		r := intake.Reading{Time: start.Add(after)}
		for _, pair := range words[1:] {
			name, number, _ := strings.Cut(pair, "=")
			v, err := strconv.ParseFloat(number, 64)
			if err != nil {
				t.Fatal(err)
			}
			r.Columns, r.Values = append(r.Columns, name), append(r.Values, v)
		}
		readings = append(readings, r)
	}
	return readings
}

func sensors(columns ...string) intake.Timing {
	timing := intake.Timing{Sensors: map[string]intake.Sensor{}}
	for _, name := range columns {
		timing.Sensors[name] = intake.Sensor{}
	}
	return timing
}

func TestRowsOfATable(t *testing.T) {
	j := intake.NewJoiner(spec(t, intake.Config{
		Target:   "y",
		Features: []string{"a", "a@1", "b^2", "a*b"},
		Ranges:   map[string]learn.Range{"a": {Min: 0, Max: 10}, "a*b": {Min: -50, Max: 50}},
	}))
	for i, step := range []struct {
		values, x []float64
		flaw      screen.Flaw
	}{
		{[]float64{1, 2, 3}, nil, screen.Missing}, // no lag yet
		{[]float64{2, 4, -3}, []float64{4, 2, 9, -12}, screen.Sound},
		{[]float64{nan, 6, 1}, []float64{6, 4, 1, 6}, screen.Sound},
		{[]float64{3, 11, 1}, []float64{11, 6, 1, 11}, screen.OutOfRange},
		{[]float64{4, 1, 1}, []float64{1, 11, 1, 1}, screen.OutOfRange}, // through its lag
		{[]float64{5, 9, 9}, []float64{9, 1, 81, 81}, screen.OutOfRange},
		{[]float64{6, 0, 1e308}, nil, screen.Missing},
		{[]float64{7, math.Inf(1), 1}, nil, screen.Missing},
		{[]float64{8, 1, 1}, nil, screen.Missing},
		{[]float64{9, 2, 1}, []float64{2, 1, 1, 2}, screen.Sound},
		{[]float64{nan, nan, nan}, nil, screen.Missing},
		{[]float64{9, 3, 1}, nil, screen.Missing}, // its lag is the empty row
	} {
		r, rows := intake.Reading{Time: second(i), Columns: yab, Values: step.values}, 0
		check := func(got intake.Row) {
			rows++
			want := intake.Row{Time: r.Time, X: step.x, Y: step.values[0], Recent: step.values[0], Flaw: step.flaw}
			if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.IgnoreUnexported(got)); diff != "" {
				t.Fatalf("row %d (-want +got):\n%s", i, diff)
			}
		}
		j.Peek(intake.Reading{Columns: yab, Values: []float64{1, 7, 7}})
		check(j.Peek(r))
		j.Add(r, check)
		if j.Flush(check); rows != 2 {
			t.Fatalf("reading %d made %d rows", i, rows-1)
		}
	}
}

func TestJoiningByTime(t *testing.T) {
	for _, c := range []struct {
		name, script, want string
		timing             intake.Timing
	}{
		{"a burst in any order is one row", "0s a=1, 10ms y=2, 20ms b=3, 60s y=4, 60.1s b=3, 60.2s a=6", "2[1 3] 4[6 3]", sensors(yab...)},
		{"a stall among readings faster than the jitter splits no row", "0s a=1 b=1, 1ms y=1, 5ms a=2 b=2, 6ms y=2, 10ms a=3 b=3, 35ms y=3",
			"1[1 1] 2[2 2] 3[3 3]", sensors(yab...)},
		{"slow features are held, and the target never", "0s b=100, 1s a=1, 2s a=2, 2.1s y=7, 3s a=3, 4s y=8",
			"NaN[] NaN[1 100] 7[2 100] NaN[3 100] 8[3 100]", sensors(yab...)},
		{"a dead feature is let go", "0s a=1 b=2, 60s a=3 b=4, 230s y=5, 250s y=6", "NaN[1 2] NaN[3 4] 5[3 4] 6[]", sensors(yab...)},
		{"other models' readings make no row", "0s y=1 a=1 b=2, 5s c=3, 9s c=4", "1[1 2]", sensors(yab...)},
		{"a table's slow column serves until the next is due", "0m a=1 b=1, 1m a=2, 2m a=3 b=2, 3m a=4, 4m a=5, 5m a=6",
			"NaN[1 1] NaN[] NaN[3 2] NaN[4 2] NaN[] NaN[]", intake.Timing{}},
	} {
		j := intake.NewJoiner(spec(t, intake.Config{Target: "y", Features: yab[1:], Timing: c.timing}))
		var rows []string
		emit := func(r intake.Row) { rows = append(rows, fmt.Sprintf("%v%v", r.Y, r.X)) }
		for _, r := range script(t, c.script) {
			j.Add(r, emit)
		}
		if j.Flush(emit); strings.Join(rows, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, rows, c.want)
		}
	}
}

func TestTheFirstRowAfterAPauseMayComeInAnyOrder(t *testing.T) {
	var text string
	for i := range 10 {
		text += fmt.Sprintf("%dms a=1, %dms b=2, %dms y=3, ", 10*i, 10*i+1, 10*i+2)
	}
	for _, retained := range []string{"5s y=6, 5.001s a=4, 5.002s b=5", "5s b=5, 5.1s y=6, 5.2s a=4"} {
		j := intake.NewJoiner(spec(t, intake.Config{Target: "y", Features: yab[1:], Timing: sensors(yab...)}))
		var rows []string
		for _, r := range script(t, text+retained) {
			j.Add(r, func(r intake.Row) { rows = append(rows, fmt.Sprintf("%v%v", r.Y, r.X)) })
		}
		if got := strings.Join(rows[10:], " "); got != "6[4 5]" {
			t.Errorf("%s: got %s, want one row", retained, got)
		}
	}
}

func TestATargetOnItsOwnTimerServesUntilItIsOverdue(t *testing.T) {
	for text, want := range map[string]string{
		"0s a=1, 30s y=5, 60s a=1, 90s y=6, 120s a=1, 240s a=1, 300s a=1": "[NaN 5 5 6 6 6 NaN]",
		"0s a=1 y=5, 1s a=1 y=6, 2s a=1":                                  "[5 6 NaN]",
	} {
		j := intake.NewJoiner(spec(t, intake.Config{Target: "y", Features: []string{"a"}, Timing: sensors("y", "a")}))
		var recent []float64
		emit := func(r intake.Row) { recent = append(recent, r.Recent) }
		for _, r := range script(t, text) {
			j.Add(r, emit)
		}
		if j.Flush(emit); fmt.Sprint(recent) != want {
			t.Errorf("%s: got %v, want %s", text, recent, want)
		}
	}
}

func TestAnglesAndCountersAsFeatures(t *testing.T) {
	s := spec(t, intake.Config{Target: "y", Features: []string{"a*b"}, Scales: map[string]learn.Scale{"a": learn.Angle, "b": learn.Counter}})
	if got := strings.Join(s.Features(), " "); got != "sin(radians(a))*b cos(radians(a))*b" {
		t.Errorf("the features are %s", got)
	}
	j := intake.NewJoiner(s)
	var rows []string
	for _, r := range script(t, "0s y=0 a=0 b=10, 1s y=0 a=90 b=12, 2s y=0 a=0 b=1, 3s y=0 a=360 b=4") {
		j.Add(r, func(r intake.Row) { rows = append(rows, strings.ReplaceAll(fmt.Sprintf("%.0f", r.X), "-0", "0")) })
	}
	if got, want := strings.Join(rows, ""), "[][2 0][][0 3]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACountersIncreaseOverLostReadingsIsMissing(t *testing.T) {
	s := spec(t, intake.Config{Target: "y", Features: []string{"a"}, Scales: map[string]learn.Scale{"a": learn.Counter}})
	for text, want := range map[string]string{
		"0m y=0 a=1, 1m y=0 a=2, 2m y=0 a=4, 4m y=0 a=9, 5m y=0 a=12":              "[][1][2][][3]",
		"0ns y=0 a=1, 1ns y=0 a=2, 2ns y=0 a=4, 1s y=0 a=9":                        "[][1][2][5]",       // two batches
		"0m y=0 a=1, 9m y=0 a=2, 11m y=0 a=4, 16m y=0 a=9, 40m y=0 a=12, 41m a=16": "[][1][2][5][3][4]", // no regular ones
	} {
		j, got := intake.NewJoiner(s), ""
		emit := func(r intake.Row) { got += fmt.Sprint(r.X) }
		for _, r := range script(t, text) {
			j.Add(r, emit)
		}
		if j.Flush(emit); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestARestartChangesNoRow(t *testing.T) {
	s := spec(t, intake.Config{Target: "y", Features: []string{"y@1", "a@3*b"}, Stuck: map[string]int{"a": 3}, Timing: sensors("b")})
	steady, restarted := intake.NewJoiner(s), intake.NewJoiner(s)
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		r := intake.Reading{Time: second(i), Columns: yab, Values: []float64{rng.Float64(), float64(rng.IntN(2)), []float64{1, 2, nan}[rng.IntN(3)]}}
		var want, got string
		steady.Add(r, func(r intake.Row) { want += fmt.Sprint(r) })
		if restarted.Add(r, func(r intake.Row) { got += fmt.Sprint(r) }); got != want {
			t.Fatalf("reading %d: got %s, want %s", i, got, want)
		}
		state := learn.Save(restarted)
		restarted = intake.NewJoiner(s)
		if err := learn.Restore(restarted, state); err != nil {
			t.Fatal(err)
		}
	}
}

func TestJoiningDoesNotAllocate(t *testing.T) {
	j := intake.NewJoiner(spec(t, intake.Config{Target: "y", Features: []string{"a@2", "a*b"}}))
	r := intake.Reading{Time: start, Columns: yab, Values: []float64{1, 2, 3}}
	if n := testing.AllocsPerRun(100, func() { r.Time++; j.Add(r, func(intake.Row) {}) }); n != 0 {
		t.Errorf("Add allocates %v times", n)
	}
}
