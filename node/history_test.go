package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/netctl/fleet/fleettest"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
	"kindred/transport"
)

func minute(i int) int64 { return time.Date(2024, 1, 1, 0, i, 0, 0, time.UTC).UnixNano() }

// dated gives rows the minutes from first on.
func dated(first int, rows *controlv1.Rows) *controlv1.Rows {
	for i := range len(rows.Values) / len(rows.Columns) {
		rows.Times = append(rows.Times, minute(first+i))
	}
	return rows
}

func inject(t *testing.T, n *Node, rows *controlv1.Rows) *controlv1.InjectResponse {
	return must(n.Inject(t.Context(), &controlv1.InjectRequest{Rows: rows, History: true, Sync: true}))
}

func slope(t *testing.T, n *Node) float64 {
	return must(n.Estimate(t.Context(), nil)).GetWeights()[0].GetValue()
}

func restart(t *testing.T, n *Node, config Config) *Node {
	t.Helper()
	must(0, n.Close())
	return start(t, config)
}

func TestInjectSaysWhatItDidToHistory(t *testing.T) {
	n := start(t, testConfig("a", "auto"))
	inject(t, n, dated(100, readings(1, 2, 50)))
	for _, step := range []struct {
		rows    *controlv1.Rows
		want    *controlv1.InjectResponse
		samples uint64
	}{
		{dated(100, readings(1, 2, 60)), &controlv1.InjectResponse{Unchanged: 50, Added: 10}, 10},
		{dated(0, readings(2, 2, 20)), &controlv1.InjectResponse{Added: 20}, 20},
		{dated(0, readings(3, 2, 5)), &controlv1.InjectResponse{Revised: 5}, 0},
		{dated(0, &controlv1.Rows{Columns: []string{"unread"}, Values: []float64{1, 2}}), &controlv1.InjectResponse{Extended: 2}, 0},
	} {
		got := inject(t, n, step.rows)
		step.want.Counters = &controlv1.Counters{Samples: step.samples}
		if diff := cmp.Diff(step.want, got, protocmp.Transform(), protocmp.IgnoreFields(got, "models")); diff != "" {
			t.Error(diff)
		}
	}
	want := &controlv1.HistoryStatus{Readings: 80, First: new(minute(0)), Last: new(minute(159)), Columns: []string{"a", "b", "unread", "y"}}
	if diff := cmp.Diff(want, must(n.Status(t.Context(), nil)).GetHistory(), protocmp.Transform(), protocmp.IgnoreFields(want, "bytes", "limit_bytes")); diff != "" {
		t.Error(diff)
	}
}

func TestHistoryComesBackInPieces(t *testing.T) {
	const count = valuesPerResponse / 2
	n, rows := start(t, testConfig("a", "lms")), dated(0, readings(1, 2, count))
	rows.Columns = []string{"a", "b", "c"}
	inject(t, n, rows)
	conn := must(transport.Dial(n.Addr(), nil))
	defer conn.Close()
	stream := must(controlv1.NewControlServiceClient(conn).History(t.Context(),
		&controlv1.HistoryRequest{Span: &controlv1.Span{Since: new(minute(1)), Until: new(minute(count - 1))}}))
	var times []int64
	var values []float64
	pieces := 0
	for ; ; pieces++ {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		got := must(reply, err).GetRows()
		times, values = append(times, got.GetTimes()...), append(values, got.GetValues()...)
	}
	if pieces < 2 || !slices.Equal(times, rows.Times[1:count-1]) || !slices.Equal(values, rows.Values[3:3*(count-1)]) {
		t.Errorf("%d pieces held %d times and %d values", pieces, len(times), len(values))
	}
}

func TestUnlearningOutlivesARestartAndCanBeUndone(t *testing.T) {
	config := testConfig("a", "lms")
	config.DataDir = t.TempDir()
	n := start(t, config)
	inject(t, n, dated(0, readings(1, 2, 1000)))
	good := slope(t, n)
	inject(t, n, dated(1000, readings(2, 3, 500)))
	bad := slope(t, n)

	request := &controlv1.UnlearnRequest{Span: &controlv1.Span{Since: new(minute(1000))}}
	want := &controlv1.UnlearnResponse{Node: "a", Readings: 500, Unlearned: []*controlv1.Span{{Since: new(minute(1000)), Until: new(minute(1499) + 1)}}}
	if diff := cmp.Diff(want, must(n.Unlearn(t.Context(), request)), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
	if n = restart(t, n, config); slope(t, n) != good || good == bad {
		t.Errorf("the slope is %v, and was %v before the bad rows", slope(t, n), good)
	}
	request.Undo = true
	if left := must(n.Unlearn(t.Context(), request)).GetUnlearned(); len(left) > 0 || slope(t, n) != bad {
		t.Errorf("after the undo the slope is %v, want %v, and the spans are %v", slope(t, n), bad, left)
	}
}

func TestRelearningGoesOnInTheBackground(t *testing.T) {
	const count = 20000
	config := testConfig("a", "lms")
	config.DataDir = t.TempDir()
	n := start(t, config)
	inject(t, n, dated(0, readings(1, 2, count)))
	must(0, n.Close())

	config.Model.Features = []string{"b", "a"}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	n = must(StartContext(impatient, config))
	defer n.Close()
	inject(t, n, nil) // which waits for it
	if e := must(n.Estimate(t.Context(), nil)); e.GetSamples() != count || e.GetRelearning() || math.Abs(e.GetWeights()[1].GetValue()-2) > 0.1 {
		t.Errorf("the estimate is %v", e)
	}

	var done []float64
	must(0, n.tell(t.Context(), func() {
		for n.engine.Invalidate(learn.Earliest); n.engine.Busy(); n.engine.Work() {
			done = append(done, n.progress().GetDone())
		}
	}))
	if !slices.IsSorted(done) || done[0] != 0 || done[len(done)-1] < 0.9 || done[len(done)-1] > 1 {
		t.Errorf("the progress was %.2f", done)
	}
}

func TestASensorsMarkIsKeptWithItsReadings(t *testing.T) {
	config := testConfig("a", "lms")
	config.DataDir = t.TempDir()
	n := start(t, config)
	reading := intake.Reading{Time: learn.Time(minute(0)), Columns: []string{"a"}, Values: []float64{7}}
	must(0, n.TakeMarked(t.Context(), []intake.Reading{reading}, engine.Origin{}, "topic", []byte("mark")))
	n = restart(t, n, config)
	if mark, last := must(n.Mark(t.Context(), "topic")), must(n.Current(t.Context(), nil)).GetReadings(); string(mark) != "mark" || len(last) != 1 || last[0].GetValue() != 7 {
		t.Errorf("the mark is %q, and the readings are %v", mark, last)
	}
}

func TestNodesCooperateModelByModel(t *testing.T) {
	var nodes []*Node
	for i, targets := range [][]string{{"y", "z", "w"}, {"z", "y"}, {"other"}} {
		config := Config{Name: fmt.Sprint("n", i), Interval: 20 * time.Millisecond, Version: fmt.Sprint("v", i)}
		for _, target := range targets {
			config.Models = append(config.Models, testModel("auto", target))
		}
		if i > 0 {
			config.Join = []string{nodes[0].GossipAddr()}
		}
		nodes = append(nodes, start(t, config))
	}
	z := readings(1, -3, 300)
	z.Columns[0] = "z"
	inject(t, nodes[0], dated(0, readings(1, 2, 300)))
	inject(t, nodes[0], dated(0, z))

	// The second has no labels at all.
	request := &controlv1.PredictRequest{Rows: &controlv1.Rows{Columns: []string{"a", "b"}, Values: []float64{2, 0}}, Explain: true}
	fleettest.Eventually(t, func() error {
		got := must(nodes[1].Predict(t.Context(), request)).GetPredictions()
		for i, want := range []float64{-5, 5} {
			var sum float64
			for _, term := range got[i].GetTerms() {
				sum += term.GetValue()
			}
			if got[i].GetColumn() != []string{"z", "y"}[i] || math.Abs(got[i].GetValue()-want) > 0.2 || math.Abs(sum-got[i].GetValue()) > 1e-6 {
				return fmt.Errorf("it predicts %v", got)
			}
		}
		var members []string
		for _, m := range must(nodes[0].Members(t.Context(), nil)).GetMembers() {
			members = append(members, fmt.Sprint(m.GetVersion(), m.GetSharedTargets(), m.GetMismatch()))
		}
		if !slices.Equal(members, []string{"v0[y z w] false", "v1[y z] false", "v2[] true"}) {
			return fmt.Errorf("the members are %q", members)
		}
		return nil
	})
	links, s := must(nodes[0].Links(t.Context(), nil)).GetLinks(), must(nodes[0].Status(t.Context(), nil))
	if len(links) != 2 || links[0].GetTarget() != "y" || links[1].GetTarget() != "z" || s.GetNeighbours() != 1 {
		t.Errorf("the links are %v, and the status %v", links, s)
	}
	if e := must(nodes[0].Estimate(t.Context(), nil)); len(e.GetModels()) != 3 || e.GetTarget() != "y" || e.GetModels()[1].GetLastLabel() != minute(299) {
		t.Errorf("the estimate is %v", e)
	}
}

func TestQueriesAreAnsweredWithinABatch(t *testing.T) {
	const count = 200_000
	config, busy := testConfig("a", "auto"), make(chan bool, 2)
	config.OnBusy = func(b bool) { busy <- b }
	n, injected := start(t, config), make(chan error)
	go func() {
		_, err := n.Inject(t.Context(), &controlv1.InjectRequest{Rows: readings(1, 2, count)})
		injected <- err
	}()
	if !<-busy {
		t.Error("the long work ended before it began")
	}
	samples := must(n.Estimate(t.Context(), nil)).GetSamples()
	if err := <-injected; err != nil || samples == 0 || samples >= count {
		t.Errorf("the query saw %d of %d samples, and the batch ended with %v", samples, count, err)
	}
	if <-busy {
		t.Error("the long work began again")
	}
}

// Each of the reference's rows changes another block, which is more than the store holds at once.
func TestAReferenceForAllOfHistoryIsStoredInPieces(t *testing.T) {
	const count, gap = 100_000, 500
	config := testConfig("a", "lms")
	config.DataDir = t.TempDir()
	n, reference := start(t, config), &controlv1.Rows{Columns: []string{"reference"}}
	inject(t, n, dated(0, readings(1, 2, count)))
	for i := 0; i < count; i += gap {
		reference.Times, reference.Values = append(reference.Times, minute(i)), append(reference.Values, float64(i))
	}
	if got := inject(t, n, reference); got.GetExtended() != count/gap || got.GetAdded()+got.GetUnchanged() != 0 {
		t.Errorf("the reply is %v", got)
	}
	n = restart(t, n, config)
	var stored []float64
	must(0, n.query(t.Context(), func() {
		for r := range n.store.Readings().After(learn.Earliest) {
			stored = append(stored, r.Values[3:]...)
		}
	}))
	if !slices.Equal(stored, reference.Values) {
		t.Errorf("history has %d of the reference's %d values", len(stored), len(reference.Values))
	}
}
