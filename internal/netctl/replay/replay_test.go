package replay

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSummaryOfAFleetWithTwoKindsAndAFaultySensor(t *testing.T) {
	c := configure(t, readings(9, 400, 2, func(node, _ int, r []float64) {
		if node == 8 {
			r[0] *= -10
		}
	}))
	s := replay(t, c)
	if diff := cmp.Diff([][]string{{"n00", "n02", "n04", "n06"}, {"n01", "n03", "n05", "n07"}}, s.Groups); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(s.Unlike, []string{"n08"}) || s.Nodes[1].Group != 2 || s.Nodes[8].Group != 0 {
		t.Errorf("unlike %v, nodes %+v", s.Unlike, s.Nodes)
	}
	if got, want := *s.Together.RMSE, rmseFrom(cells(t, c.Trace), 41); math.Abs(got-want) > 1e-12 || s.Scored != 9*360 {
		t.Errorf("RMSE %v over %d rows, but the trace gives %v", got, s.Scored, want)
	}
	if coverage := *s.Together.Coverage; coverage < 0.9 || coverage > 0.99 || s.Together.ErrorRate != nil {
		t.Errorf("coverage %v, error rate %v", coverage, s.Together.ErrorRate)
	}

	c.Edges = save(t, "edges.csv", "a,b\n")
	if apart := replay(t, c); *apart.Together.RMSE != *s.Alone.RMSE || len(apart.Groups) > 0 || apart.Verdict != Same {
		t.Errorf("with no edges:\n%s\nbut alone was %v", apart.Text(), *s.Alone.RMSE)
	}
}

func TestVerdicts(t *testing.T) {
	scarce := configure(t, readings(10, 200, 1, nil))
	scarce.Labels.Fraction = 0.05
	trusting := configure(t, readings(6, 300, 2, nil))
	trusting.Model.Algorithm = "atc"
	for _, test := range []struct {
		config  setup
		verdict Verdict
		phrase  string
	}{
		{scarce, Helps, "helps this fleet"},
		{trusting, Hurts, "hurts this fleet"},
		{configure(t, readings(1, 50, 1, nil)), Unknown, "--node-column"},
		{configure(t, readings(1, 200, 1, nil)), Unknown, "The model is good"},
		{configure(t, readings(1, 200, 1, func(_, round int, r []float64) { r[0] += float64(round%7 - 3) })), Unknown, "The model is poor"},
		{configure(t, readings(2, 1, 1, nil)), Unknown, "too few labels"},
		{configure(t, readings(2, 50, 1, func(_, _ int, r []float64) { r[0] = 0 })), Same, "the same as alone"},
	} {
		s := replay(t, test.config)
		if _, err := json.Marshal(s); err != nil || s.Verdict != test.verdict || !strings.Contains(s.Text(), test.phrase) {
			t.Errorf("got %s and %v, want %s and %q:\n%s", s.Verdict, err, test.verdict, test.phrase, s.Text())
		}
	}
}

func TestTraceAndBaselineByHand(t *testing.T) {
	c := configure(t, `time,node,y,a
10,p,4,1
9,p,2,1
9.0,=q,NA,2
10,p,,3
11,p,9,null
12,p,6,1
12,=q,inf,1e300
8,dead,1,
EOF
`)
	c.Model.Algorithm, c.Model.Features, c.Model.Intercept, c.Model.Set = "lms", []string{"a"}, false, []string{"mu=0.5"}
	c.Edges = save(t, "edges.csv", "a,b\np,dead\n")
	s := replay(t, c)
	want := `time,node,target,prediction,linked,w.a,low,high
9.0,'=q,,0,,0,,
9,p,2,0,,1,,
10,p,4,1,,2.5,,
10,p,,7.5,,2.5,,
12,p,6,2.5,,4.25,,
`
	if diff := cmp.Diff(want, load(t, c.Trace)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(Counts{Rows: 8, Labelled: 3, MissingTarget: 2, MissingFeature: 3}, s.Counts); diff != "" {
		t.Error(diff)
	}
	// The label 4 follows 2, and 6 follows 4. Least squares says 2, and then 3.
	if s.Rounds != 4 || *s.LastLabel.RMSE != 2 || *s.LeastSquares.RMSE != math.Sqrt((4+9)/2.0) || !strings.Contains(s.Text(), "no usable row: dead.") {
		t.Error(s.Text())
	}
}

func TestWithoutTimesEachFileIsANodeAndEachRowARound(t *testing.T) {
	c := configure(t, "")
	c.Files = []string{save(t, "west.csv", "y,a,b\n1,1,1\n2,,2\n3,3,3\n"), "-"}
	c.Stdin = strings.NewReader("b,a,y\n1,1,5\n")
	replay(t, c)
	var got []string
	for _, row := range cells(t, c.Trace)[1:] {
		got = append(got, strings.Join(row[:3], " "))
	}
	if diff := cmp.Diff([]string{"1 stdin 5", "1 west 1", "3 west 3"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNeitherRowOrderNorCoresChangeTheNumbers(t *testing.T) {
	text := readings(130, 140, 3, nil)
	c := configure(t, text)
	c.Labels.Fraction = 0.5
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want, trace := replay(t, c), load(t, c.Trace)

	runtime.GOMAXPROCS(4)
	lines := slices.Collect(strings.Lines(text))
	header, rows := lines[0], lines[1:]
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	c.Files = []string{save(t, "1.csv", header+strings.Join(rows[:999], "")), save(t, "2.csv", header+strings.Join(rows[999:], ""))}
	if diff := cmp.Diff(want, replay(t, c), alike); diff != "" || load(t, c.Trace) != trace {
		t.Errorf("the trace or the summary differs:\n%s", diff)
	}
}

func TestLabelFraction(t *testing.T) {
	c := configure(t, readings(4, 500, 1, nil))
	all := replay(t, c)
	c.Labels.Fraction = 0.1
	some := replay(t, c)
	if kept := 2000 - some.Counts.Withheld; kept < 150 || kept > 250 || some.Scored != all.Scored {
		t.Errorf("kept %d labels; scored %d rows of %d", kept, some.Scored, all.Scored)
	}
	if got, want := *some.Together.RMSE, rmseFrom(cells(t, c.Trace), 51); math.Abs(got-want) > 1e-12 || *some.Alone.RMSE <= *all.Alone.RMSE {
		t.Errorf("the trace gives %v:\n%s", want, some.Text())
	}
	if c.Labels.Seed++; *replay(t, c).Together.RMSE == *some.Together.RMSE {
		t.Error("the seed changes nothing")
	}
	c.Model.Features = append(c.Model.Features, "y@1")
	if lagged := replay(t, c); lagged.Scored > 250 || *lagged.Together.RMSE > 10 || len(cells(t, c.Trace)) > 250 {
		t.Errorf("withheld labels came back as features:\n%s", lagged.Text())
	}
}

func TestFlawedRowsAreCountedAndNotScored(t *testing.T) {
	c := configure(t, readings(3, 1000, 1, func(node, round int, r []float64) {
		switch {
		case node == 0 && round%100 == 50:
			r[0] = 999.9
		case node == 1 && round%100 == 50:
			r[1] = -9999
		case node == 1 && round == 777:
			r[0] = 1e300
		case node == 2 && round == 300:
			r[2] = 11
		case node == 2 && round >= 990:
			r[0], r[1] = r[0]-r[1]+1, 1
		}
	}))
	c.Model.Range, c.Model.Stuck = []string{"b=-10:10"}, []string{"a=4"}
	s := replay(t, c)
	if diff := cmp.Diff(Counts{Rows: 3000, Labelled: 2991, OutOfRange: 2, Stuck: 7, Spikes: 20}, s.Counts); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]int{"y": 11, "a": 17, "b": 1}, s.Rejected); diff != "" {
		t.Error(diff)
	}
	if *s.Together.RMSE > 1.2*noise || *s.LastLabel.RMSE > 2.5 {
		t.Error(s.Text())
	}
}

func TestALateJoinersFirstRowDoesNotSwampTheScore(t *testing.T) {
	s := replay(t, configure(t, readings(2, 2000, 1, func(node, round int, r []float64) {
		if r[0] += 1013; node == 1 && round < 1000 {
			r[1] = math.NaN()
		}
	})))
	if *s.Alone.RMSE > 1 || *s.LastLabel.RMSE > 2.5 {
		t.Error(s.Text())
	}
}

func TestKnowingNothingIsNoPredictionOfZero(t *testing.T) {
	c := configure(t, readings(2, 300, 1, func(_, _ int, r []float64) { r[0] += 1013 }))
	for _, labels := range []Labels{{Fraction: 1}, {Fraction: 0.02}, {Fraction: 1, Late: time.Minute}} {
		c.Labels = labels
		s := replay(t, c)
		for _, r := range []Result{s.Together, s.Alone, s.LastLabel} {
			if warmUp := r.WarmUp.RMSE; *r.RMSE > 10 || warmUp != nil && *warmUp > 10 {
				t.Errorf("%+v: %s is far off:\n%s", labels, r.Name, s.Text())
			}
		}
		if labels.Fraction == 1 && labels.Late == 0 && s.Warming != 2*29 {
			t.Errorf("the warm-up has %d labels", s.Warming)
		}
	}
}

func TestANodeThatNeverHadALabelIsNotComparedWithZero(t *testing.T) {
	c := configure(t, readings(3, 600, 1, func(node, round int, r []float64) {
		if r[0] += 1013; node == 2 && round < 300 {
			r[0] = math.NaN()
		}
	}))
	c.Labels.Until = "200"
	s := replay(t, c)
	for _, r := range []Result{s.Together, s.Alone, s.LeastSquares, s.Pooled} {
		if *r.AfterStop.RMSE > 1.2*noise {
			t.Errorf("%s is far off:\n%s", r.Name, s.Text())
		}
	}
	if n := s.Nodes[2]; n.HeldOut != 300 || n.Together.AfterStop.RMSE == nil || n.Alone.AfterStop.RMSE != nil || s.HeldOut != 1100 {
		t.Errorf("%d labels are held out, and the node with none has %+v", s.HeldOut, n)
	}
	if text := strings.Join(strings.Fields(s.Text()), " "); s.VerdictAfterStop != Same || !strings.Contains(text, "are not compared: n02.") {
		t.Error(s.Text())
	}
}

func TestKernelModelOnSigns(t *testing.T) {
	c := configure(t, readings(3, 400, 1, func(node, round int, r []float64) {
		if r[0], r[2] = math.Copysign(1, math.Abs(r[1])-0.7), 5; node == 0 && round == 99 {
			r[1] = 999.9
		}
	}))
	c.Model.Algorithm, c.Model.Features, c.Compare = "fbqdklms", []string{"a", "b", "a^2"}, []string{"auto"}
	s := replay(t, c)
	if *s.Together.ErrorRate > 0.1 || *s.LastLabel.ErrorRate < 0.4 || s.Together.Centres == 0 || s.Nodes[0].Centres == 0 || !strings.Contains(s.Text(), "ERROR RATE") {
		t.Error(s.Text())
	}
	if _, high, _ := strings.Cut(s.Ranges["a"], ":"); !(number(high) < 5) || s.Ranges["b"] != "2.5:7.5" {
		t.Errorf("ranges %v", s.Ranges)
	}
	if header := cells(t, c.Trace)[0]; !slices.Equal(header, strings.Fields("time node target prediction linked low high")) {
		t.Errorf("header %v", header)
	}
}

func TestDivergence(t *testing.T) {
	c := configure(t, readings(3, 200, 1, func(_, _ int, r []float64) { r[2] += 100 }))
	c.Compare, c.Model.Set = []string{"kong", "fbqdklms"}, []string{"budget=7"}
	s := replay(t, c)
	if kong, kernel := s.Compared[0], s.Compared[1]; !strings.Contains(kong.Stopped, "diverged") || kong.RMSE != nil || kernel.Centres != 7 || *s.Together.RMSE > 2*noise {
		t.Error(s.Text())
	}

	c = configure(t, load(t, c.Files[0]))
	c.Model.Algorithm, c.Compare = "kong", []string{"auto"}
	s, err := Run(t.Context(), c.parsed(t))
	if err == nil || s == nil || s.Compared[0].RMSE == nil || !strings.Contains(s.Text(), "No verdict") {
		t.Errorf("got %+v and %v, want an error and the others' scores", s, err)
	}
	checkEmpty(t, filepath.Dir(c.Trace))
}

func TestPlots(t *testing.T) {
	c, dir := configure(t, readings(4, 150, 2, nil)), t.TempDir()
	c.Plots, c.Compare = []string{filepath.Join(dir, "a.png"), filepath.Join(dir, "a.svg")}, []string{"lms"}
	replay(t, c)
	if !strings.HasPrefix(load(t, c.Plots[0]), "\x89PNG") {
		t.Error("not a PNG")
	}
	for _, label := range []string{"auto alone", "last label (off the scale)", "lms", "RMSE in y", "group 2 (2 nodes)", "n03"} {
		if !strings.Contains(load(t, c.Plots[1]), ">"+label+"<") {
			t.Errorf("the SVG lacks %q", label)
		}
	}
}
