package fill

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/internal/netctl/offline"
	"kindred/internal/settings"
)

const noise = 0.1

var (
	monitoring  = settings.Settings{Monitor: []string{"y"}}
	calibrating = settings.Settings{Target: "y", Features: []string{"x"}, Algorithm: "auto", Intercept: true}
)

func hour(h int) string { return time.Date(2024, 1, 1, h, 0, 0, 0, time.UTC).Format(time.RFC3339) }

func air(h int) float64 { return 20 + 8*math.Sin(float64(h)/30) + 3*math.Sin(float64(h*h)) }

// stations returns a table in which each node reads the air as y, and half of it as
// x. edit may change the two, and a row with neither is left out.
func stations(nodes, hours int, edit func(node, h int, y, x *float64)) string {
	random, text := rand.New(rand.NewPCG(1, 2)), []string{"time,node,y,x"}
	for h := range hours {
		for node := range nodes {
			y, x := air(h)+noise*random.NormFloat64(), air(h)/2+noise/10*random.NormFloat64()
			if edit(node, h, &y, &x); !math.IsNaN(y) || !math.IsNaN(x) {
				text = append(text, fmt.Sprintf("%s,n%d,%.4f,%.4f", hour(h), node, y, x))
			}
		}
	}
	return strings.Join(text, "\n")
}

func configure(t *testing.T, text string, s settings.Settings) Config {
	t.Helper()
	dir := t.TempDir()
	in := filepath.Join(dir, "in.csv")
	parsed, err := s.Parse()
	if err := errors.Join(err, os.WriteFile(in, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
	return Config{Job: offline.Job{Files: []string{in}, Settings: parsed}, Out: filepath.Join(dir, "out.csv"), Events: filepath.Join(dir, "events.csv")}
}

func read(t *testing.T, path string) [][]string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// A filled table has its rows, the header first.
type filled [][]string

func fill(t *testing.T, c Config) filled {
	t.Helper()
	if _, err := Run(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	return read(t, c.Out)
}

func (f filled) cell(h int, node, column string) string {
	i := slices.IndexFunc(f, func(row []string) bool { return row[0] == hour(h) && row[1] == node })
	return f[i][slices.Index(f[0], column)]
}

func (f filled) number(h int, node, column string) float64 {
	if v, err := strconv.ParseFloat(f.cell(h, node, column), 64); err == nil {
		return v
	}
	return math.NaN()
}

// rmse scores the first node's values of y against the air, and an offset, over some hours.
func (f filled) rmse(from, to int, offset func(h int) float64) float64 {
	var squares float64
	for h := from; h < to; h++ {
		squares += math.Pow(f.number(h, "n0", "y.value")-air(h)-offset(h), 2)
	}
	return math.Sqrt(squares / float64(to-from))
}

func none(int) float64 { return 0 }

func TestTheTableKeepsToItsContract(t *testing.T) {
	c := configure(t, `note,when,station,y,x,y.value
=1+1,2024-01-01 00:00,a,1,4,old
,2024-01-01 01:00,a,,5,
late,2024-01-01 02:00,b,2,6,
,2024-01-01 02:00,b,4,,
,2024-01-01 02:00,a,99,6,
,2024-01-01 04:00,b,2,6,
`, settings.Settings{Monitor: []string{"y"}, Range: []string{"y=0:50"}})
	c.Table.NodeColumn, c.Table.TimeColumns = "station", []string{"when"}
	var got []string
	for _, row := range fill(t, c) {
		got = append(got, strings.Join(append(row[:6:6], row[9]), ","))
	}
	if diff := cmp.Diff([]string{
		"time,node,y,note,x,y.value.input,y.source",
		hour(0) + ",a,1,'=1+1,4,old,reading",
		hour(1) + ",a,,,5,,estimate",
		hour(2) + ",a,99,,6,,replaced",
		hour(2) + ",b,3,late,6,,reading",
		hour(3) + ",a,,,,,estimate",
		hour(3) + ",b,,,,,estimate",
		hour(4) + ",a,,,,,estimate",
		hour(4) + ",b,2,,6,,reading",
	}, got); diff != "" {
		t.Error(diff)
	}
	if header := strings.Join(read(t, c.Out)[0][6:], ","); header != "y.value,y.low,y.high,y.source,y.flag" {
		t.Error(header)
	}
	if header := strings.Join(read(t, c.Events)[0], ","); header != "node,column,kind,start,raised,end,size" {
		t.Error(header)
	}
}

func TestADeadBoardIsFilledAndADriftIsFlagged(t *testing.T) {
	c := configure(t, stations(6, 500, func(node, h int, y, x *float64) {
		if node == 0 && h/50 == 6 {
			*y, *x = math.NaN(), math.NaN()
		} else if node == 1 && h >= 450 {
			*y += 4
		}
	}), monitoring)
	for _, c.Causal = range []bool{true, false} {
		f := fill(t, c)
		if rmse := f.rmse(300, 350, none); !(rmse < 3*noise) || f.cell(320, "n0", "y.source") != "estimate" || f.cell(320, "n0", "y.flag") != "silent" {
			t.Errorf("causal %v: the stand-in has an RMSE of %v, and the flag %q", c.Causal, rmse, f.cell(320, "n0", "y.flag"))
		}
		// A reading that is only high may be true, so it stays, beside the estimate.
		if f.cell(470, "n1", "y.flag") != "high" || f.number(470, "n1", "y.value") != f.number(470, "n1", "y") || !(f.number(470, "n1", "y.high") < air(470)+2) {
			t.Errorf("causal %v: got %v", c.Causal, f[470*6+2])
		}
		events := read(t, c.Events)[1:]
		if len(events) != 2 || strings.Join(events[0][:4], " ") != "n0 y silent "+hour(300) || events[0][5] == "" || events[0][6] != "" ||
			strings.Join(events[1][:4], " ") != "n1 y high "+hour(450) || events[1][5] != "" || events[1][6] == "" {
			t.Errorf("causal %v: the events are %v", c.Causal, events)
		}
	}
}

func TestACausalRowDoesNotDependOnLaterOnes(t *testing.T) {
	both := calibrating
	both.Monitor = []string{"x"}
	gaps := func(node, h int, y, x *float64) {
		switch (h/10 + node) % 7 {
		case 6:
			*y = math.NaN()
		case 4:
			*x = math.NaN()
		}
	}
	short, long := configure(t, stations(3, 200, gaps), both), configure(t, stations(3, 400, gaps), both)
	short.Causal, long.Causal = true, true
	first, second := fill(t, short), fill(t, long)
	if diff := cmp.Diff(first, second[:len(first)]); diff != "" {
		t.Error(diff)
	}
	if got := second.number(395, "n0", "y.low"); second.cell(395, "n0", "x.source") != "estimate" || !(math.Abs(got-air(395)) < 2) {
		t.Errorf("with a stand-in for its feature, the model's interval begins at %v for %v", got, air(395))
	}
}

func TestHindsightUsesLaterLabels(t *testing.T) {
	drift := func(h int) float64 { return min(max(float64(h-400)/100, 0), 1) }
	c := configure(t, stations(1, 900, func(_, h int, y, _ *float64) {
		if *y += drift(h); h < 50 || h/100 == 4 {
			*y = math.NaN()
		}
	}), calibrating)
	later := fill(t, c)
	c.Causal = true
	causal := fill(t, c)
	if rmse := later.rmse(0, 50, none); !(rmse < 2*noise) || causal.cell(49, "n0", "y.value") != "" {
		t.Errorf("before the first label the RMSE is %v in hindsight, and the causal value %q", rmse, causal.cell(49, "n0", "y.value"))
	}
	if with, without := later.rmse(400, 500, drift), causal.rmse(400, 500, drift); !(with < 0.9*without) {
		t.Errorf("in a gap the RMSE is %v in hindsight, and %v without", with, without)
	}
}

func TestSmokeGivesAFlaggedEstimateAndAnErrorCodeNone(t *testing.T) {
	const spike, code, smoke, impossible = 150, 200, 300, 350
	s := calibrating
	s.Range = []string{"x=0:1000"}
	c := configure(t, stations(1, 400, func(_, h int, y, x *float64) {
		switch h {
		case spike:
			*y, *x = math.NaN(), 500
		case code, code + 1, code + 2:
			*y, *x = math.NaN(), 999.9
		case smoke, smoke + 1:
			*y, *x = math.NaN(), float64(h)
		case impossible:
			*y, *x = math.NaN(), -9999
		}
	}), s)
	for _, c.Causal = range []bool{true, false} {
		f := fill(t, c)
		refused, flagged := []int{spike, code, code + 1, code + 2}, []int{smoke, smoke + 1}
		if c.Causal { // the first hour of smoke could still be a spike
			refused, flagged = append(refused, smoke), flagged[1:]
		}
		for _, h := range refused {
			if f.cell(h, "n0", "y.value") != "" {
				t.Errorf("causal %v: from a lone or repeated outlier, got %v", c.Causal, f[1+h])
			}
		}
		for _, h := range flagged {
			if got := f.number(h, "n0", "y.value"); !(math.Abs(got-2*float64(h)) < 10) || f.cell(h, "n0", "y.flag") != "suspect" || f.cell(h, "n0", "y.source") != "estimate" {
				t.Errorf("causal %v: in the smoke, got %v", c.Causal, f[1+h])
			}
		}
		if row := f[1+impossible]; strings.Join(row[4:], " ") != "   estimate suspect" || f.cell(smoke+2, "n0", "y.flag") != "" {
			t.Errorf("causal %v: got %v for a feature out of range, and %v after the smoke", c.Causal, row, f[smoke+3])
		}
	}
}

func TestAFaultOfAMonitoredFeatureFlagsTheEstimates(t *testing.T) {
	const from, until = 400, 480
	s := calibrating
	s.Monitor = []string{"x"}
	for name, gain := range map[string]float64{"halved": 0.5, "dead": 0} {
		c := configure(t, stations(4, 600, func(node, h int, y, x *float64) {
			if node == 0 && h >= 300 {
				*y = math.NaN()
			}
			if node == 0 && from <= h && h < until {
				*x *= gain
			}
		}), s)
		for _, c.Causal = range []bool{true, false} {
			f, first := fill(t, c), from
			if c.Causal {
				first += 2 // it takes three readings to tell
			}
			for h := first; h < until; h++ {
				if right := math.Abs(f.number(h, "n0", "y.value")-air(h)) < 5*noise; !right && f.cell(h, "n0", "y.flag") != "suspect" {
					t.Fatalf("%s, causal %v: hour %d has %s with no flag, and the truth is %.1f", name, c.Causal, h, f.cell(h, "n0", "y.value"), air(h))
				}
			}
			if before, after := f.cell(from-20, "n0", "y.flag"), f.cell(until+20, "n0", "y.flag"); before+after != "" {
				t.Errorf("%s, causal %v: sound hours have the flags %q and %q", name, c.Causal, before, after)
			}
		}
	}
}

func TestHindsightDoesNotUseASpikeThatWasReplaced(t *testing.T) {
	const spike = 300
	s := calibrating
	s.Monitor = []string{"x"}
	c := configure(t, stations(4, 600, func(node, h int, y, x *float64) {
		if node == 0 && h == spike {
			*y, *x = math.NaN(), 9999
		}
	}), s)
	later := fill(t, c)
	c.Causal = true
	got, want := later.number(spike, "n0", "y.value"), fill(t, c).number(spike, "n0", "y.value")
	if source := later.cell(spike, "n0", "x.source"); source != "replaced" || !(math.Abs(got-want) < 3*noise) {
		t.Errorf("x is %s, and y is %v in hindsight and %v without", source, got, want)
	}
}

// Late in a long fill in hindsight, one round has several steps.
func TestEveryStepOfALongRoundIsFilledAndJudged(t *testing.T) {
	const hours, dead, high = 2101, 1900, 2003
	c := configure(t, stations(4, hours, func(node, h int, y, x *float64) {
		if node == 0 && (h/50 == dead/50 || h > hours-5) {
			*y, *x = math.NaN(), math.NaN()
		} else if node == 1 && h >= high {
			*y += 4
		}
	}), monitoring)
	f := fill(t, c)
	if gap, end := f.rmse(dead, dead+50, none), f.rmse(hours-4, hours, none); !(max(gap, end) < 3*noise) {
		t.Errorf("the RMSE is %v in a gap, and %v at the end", gap, end)
	}
	if events := read(t, c.Events)[1:]; len(events) != 3 || strings.Join(events[1][:5], " ") != "n1 y high "+hour(high)+" "+hour(high+2) {
		t.Errorf("the events are %v", events)
	}
}

func TestALoneNodeSaysSo(t *testing.T) {
	s, err := Run(t.Context(), configure(t, stations(1, 100, func(int, int, *float64, *float64) {}), monitoring))
	if err != nil || !strings.Contains(s.Text(), "wide intervals") || s.Columns[0].Readings != 100 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAFailureLeavesNothing(t *testing.T) {
	const good = "time,y,x\n2024-01-01 00:00,1,\n2024-01-01 00:01,2,\n"
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for cause, change := range map[string]func(*Config){
		"--out":             func(c *Config) { c.Out = "" },
		"overwritten":       func(c *Config) { c.Out = c.Files[0] },
		"two outputs":       func(c *Config) { c.Events = c.Out },
		"make its folder":   func(c *Config) { c.Events += "/events.csv" },
		`no column "z"`:     func(c *Config) { *c = configure(t, good, settings.Settings{Monitor: []string{"z"}}) },
		`a reading of "x"`:  func(c *Config) { *c = configure(t, good, settings.Settings{Monitor: []string{"x"}}) },
		"with a wrong time": func(c *Config) { *c = configure(t, good+"2094-01-01 00:00,3,\n", monitoring) },
		"context canceled":  func(*Config) {},
	} {
		c, ctx := configure(t, good, monitoring), t.Context()
		if change(&c); cause == context.Canceled.Error() {
			ctx = interrupted
		}
		_, err := Run(ctx, c)
		if left, _ := os.ReadDir(filepath.Dir(c.Files[0])); err == nil || !strings.Contains(err.Error(), cause) || len(left) != 1 {
			t.Errorf("got %v and the files %v, want %q", err, left, cause)
		}
	}
}
