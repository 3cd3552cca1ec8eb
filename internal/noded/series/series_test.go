package series

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
	"kindred/learn/algorithms"
	controlv1 "kindred/proto/kindred/control/v1"
)

var (
	start = learn.TimeOf(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	nan   = math.NaN()
)

func answer(t *testing.T, r *controlv1.SeriesRequest, readings, standIns intake.History, models ...*engine.Model) *controlv1.SeriesResponse {
	t.Helper()
	q, err := NewQuery(r, "self")
	if err != nil {
		t.Fatal(err)
	}
	for more := true; more; {
		more = q.Step(readings, standIns, models)
	}
	return q.Response()
}

func TestBucketsHoldReadingsAndTheStandInsOfOneNode(t *testing.T) {
	readings, standIns := new(intake.Memory), new(intake.Memory)
	for second, v := range map[time.Duration]float64{-1: 99, 0: 1, 5: 2, 9: 6, 10: nan, 29: 4, 30: 99} {
		readings.Put(intake.Reading{Time: start.Add(second * time.Second), Columns: []string{"x"}, Values: []float64{v}})
	}
	standIns.Put(intake.Reading{
		Time: start.Add(10 * time.Second), Values: []float64{3, 2, 5, 7, 6, 9},
		Columns: []string{"self/x.value", "self/x.low", "self/x.high", "dead/pm2.5.value", "dead/pm2.5.low", "dead/pm2.5.high"},
	})
	flat := func(all []*controlv1.Series) map[string][][]float64 {
		out := make(map[string][][]float64)
		for _, s := range all {
			out[s.Column] = [][]float64{s.Mean, s.Low, s.High}
		}
		return out
	}
	request := &controlv1.SeriesRequest{Since: int64(start), Step: int64(10 * time.Second), Buckets: 3}
	own := answer(t, request, readings, standIns)
	request.Node = "dead"
	dead := answer(t, request, readings, standIns)
	want := []map[string][][]float64{
		{"x": {{3, nan, 4}, {1, nan, 4}, {6, nan, 4}}},
		{"x": {{nan, 3, nan}, {nan, 2, nan}, {nan, 5, nan}}},
		{},
		{"pm2.5": {{nan, 7, nan}, {nan, 6, nan}, {nan, 9, nan}}},
	}
	got := []map[string][][]float64{flat(own.Readings), flat(own.StandIns), flat(dead.Readings), flat(dead.StandIns)}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestEstimatesCoverEveryBucketWhetherRowsAreDenseOrSparse(t *testing.T) {
	auto, _ := algorithms.Find(algorithms.Default)
	history := new(intake.Memory)
	e, err := engine.New(engine.Config{
		Name: "self", History: history, Interval: time.Second,
		Models: []learn.Model{{Algorithm: auto, Target: "y", Features: []string{"x", "x@1"}, Intercept: true}},
	})
	if err != nil {
		t.Fatal(err)
	}
	const minutes = 12 * stepReadings
	e.Tick(start.Add(minutes * time.Minute))
	for i := range minutes {
		x := 10 + 5*math.Sin(float64(i)/200) + 0.1*math.Sin(float64(i*i))
		e.Take(intake.Reading{Time: start.Add(time.Duration(i) * time.Minute), Columns: []string{"y", "x"}, Values: []float64{2*x + 0.01*math.Cos(float64(i*i)), x}}, engine.Origin{Whole: true})
	}
	for e.Busy() {
		e.Work()
	}
	for step, buckets := range map[time.Duration]uint32{time.Minute: 300, 5 * time.Hour: 40} {
		got := answer(t, &controlv1.SeriesRequest{Since: int64(start.Add(time.Hour)), Step: int64(step), Buckets: buckets}, history, new(intake.Memory), e.Models()...)
		y, estimate := got.Readings[1], got.Estimates[0]
		for i := 1; i < int(buckets); i++ { // the first row has no lag
			if !(math.Abs(estimate.Mean[i]-y.Mean[i]) < 0.5 && estimate.Low[i] < estimate.Mean[i] && estimate.Mean[i] < estimate.High[i]) {
				t.Fatalf("bucket %d of %v has the mean %g, and the estimate %g (%g to %g)", i, step, y.Mean[i], estimate.Mean[i], estimate.Low[i], estimate.High[i])
			}
		}
	}
}

func TestAbsurdRequestsAreRefused(t *testing.T) {
	for _, r := range []*controlv1.SeriesRequest{
		{Step: 1}, {Step: 1, Buckets: MaxBuckets + 1}, {Buckets: 1}, {Step: math.MaxInt64, Buckets: 2}, {Since: math.MinInt64, Step: 1, Buckets: 1},
	} {
		if _, err := NewQuery(r, "self"); err == nil {
			t.Errorf("%v was taken", r)
		}
	}
}
