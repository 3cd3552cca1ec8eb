package linear_test

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"kindred/discovery/overlay"
	"kindred/learn"
	"kindred/learn/linear"
	peerv1 "kindred/proto/kindred/peer/v1"
)

// readExample returns the rows of one file of the worked example, less its header.
func readExample(t *testing.T, name string) [][]string {
	t.Helper()
	f, err := os.Open("../../testdata/kong-example/" + name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestKongGivesTheWorkedExample(t *testing.T) {
	names := []string{"n0", "n1", "n2", "n3", "n4", "n5"}
	var edges []overlay.Edge
	for _, row := range readExample(t, "edges.csv") {
		edges = append(edges, overlay.Edge{A: row[0], B: row[1]})
	}
	n := newNetwork(t, linear.Kong, nil, names, edges...)
	samples, trace := readExample(t, "samples.csv"), readExample(t, "expected-trace.csv")
	if len(samples) != 300*len(names) {
		t.Fatalf("the example has %d rows", len(samples))
	}
	expect := func(row []string, column int, got float64) {
		t.Helper()
		if !(math.Abs(got-number(t, row[column])) <= 1e-9) {
			t.Fatalf("column %d of %v: got %v", column, row, got)
		}
	}
	for first := 0; first < len(samples); first += len(names) {
		for i := range names {
			row := samples[first+i]
			x := []float64{number(t, row[3]), number(t, row[4])}
			expect(trace[first+i], 3, n.Learner(i).Predict(x).Value)
			if err := n.Learner(i).Adapt(x, number(t, row[2])); err != nil {
				t.Fatal(err)
			}
		}
		if err := n.Exchange(); err != nil {
			t.Fatal(err)
		}
		for i := range names {
			row := trace[first+i]
			if got := strings.Join(n.Linked(i), "|"); got != row[4] {
				t.Fatalf("links of %v: got %q", row, got)
			}
			expect(row, 5, n.Learner(i).Weights()[0])
			expect(row, 6, n.Learner(i).Weights()[1])
		}
	}
}

func TestKongLinksANewcomerOnlyOfItsOwnKind(t *testing.T) {
	names, slopes := []string{"a", "alike", "other"}, []float64{1, 1, 1.5}
	const trials = 50
	var wrong int
	for seed := range uint64(trials) {
		n := newNetwork(t, linear.Kong, nil, names)
		n.seed(seed)
		n.play(300, slopes...)
		n.SetFleet(overlay.Default(names))
		var met []string
		for range 60 {
			n.play(1, slopes...)
			met = append(met, n.Linked(0)...)
		}
		if !slices.Contains(met, "alike") {
			t.Errorf("seed %d: alike was never linked", seed)
		}
		if slices.Contains(met, "other") {
			wrong++
		}
	}
	if wrong > trials/10 {
		t.Errorf("the other kind was linked in %d of %d trials", wrong, trials)
	}
}

func TestKongVotesOnlyOnLabels(t *testing.T) {
	n := newNetwork(t, linear.Kong, nil, pair, overlay.Complete(pair)...)
	n.play(300, 1, 1)
	l := n.Learner(0)
	alone, votes := l.Predict([]float64{1, 1}).Alone, l.Report().Reasons[0]
	n.play(100)
	if l.Predict([]float64{1, 1}).Alone != alone || l.Report().Reasons[0] != votes || !l.Linked(0) {
		t.Errorf("%q became %q, and φ moved or the link broke", votes, l.Report().Reasons[0])
	}
}

func TestKongMessageFitsIn200Bytes(t *testing.T) {
	l := newLearner(t, linear.Kong, 8, true)
	l.SetNeighbours(pair[:1])
	for range 30 { // with no error there is no vote against
		if err := l.Adapt(make([]float64, 8), 0); err != nil {
			t.Fatal(err)
		}
	}
	out := make([]learn.Message, 1)
	l.Share(out)
	m := out[0]
	frame := &peerv1.Frame{Round: math.MaxUint64, Parts: []*peerv1.Part{{
		Fingerprint: 1, Epoch: math.MaxUint32, Links: overlay.MaxNeighbours, Keep: true,
		Estimates: &peerv1.Estimates{Verdict: peerv1.Verdict(m.Verdict), Phi: m.Phi, Psi: m.Psi, Stats: m.Stats, Samples: m.Samples},
	}}}
	size := proto.Size(frame)
	t.Log(size, "bytes")
	if size > 200 || len(m.Psi) != 9 {
		t.Errorf("%d bytes with %d weights in ψ", size, len(m.Psi))
	}
}
