package evaluation

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kindred/learn"
)

func TestWhichTargetsApply(t *testing.T) {
	for _, c := range []struct {
		model Model
		want  string
	}{
		{Model{Target: "PM2.5"}, "PM2.5"},
		{Model{Target: "pm_ref"}, "PM2.5"},
		{Model{Target: "reference", Raw: "pm25_raw"}, "PM2.5"},
		{Model{Target: "dust", DeviceClass: "pm25", Unit: "µg/m³"}, "PM2.5"},
		{Model{Target: "ref_O3"}, "ozone"},
		{Model{Target: "o3", Unit: "µg/m³"}, ""},
		{Model{Target: "pm10", Raw: "pm25"}, ""},
		{Model{Target: "pm_10"}, ""},
		{Model{Target: "pm", DeviceClass: "pm10"}, ""},
		{Model{Target: "no3"}, ""},
		{Model{Target: "rpm"}, ""},
	} {
		var got string
		if s := c.model.standard(); s != nil {
			got = s.Pollutant
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.model, got, c.want)
		}
	}
}

func TestEitherErrorMeetsItsTarget(t *testing.T) {
	classes := func(s standard) (classes []string) {
		for _, c := range judge([]cell{{Value: 0.75}, {Value: 0.7}, {Value: -5.1}, {Value: 8}, {Value: 29}, {}}, s.accuracy) {
			classes = append(classes, c.Class)
		}
		return classes
	}
	if diff := cmp.Diff([]string{met, met, missed, "", met, ""}, classes(standards[0])) +
		cmp.Diff([]string{missed, missed, missed, missed, "", ""}, classes(standards[1])); diff != "" {
		t.Error(diff)
	}
}

func TestAMeanNeedsThreeQuartersOfItsLabels(t *testing.T) {
	n := Node{Spacing: 15 * time.Minute}
	for _, quarter := range []int{0, 1, 3, 4, 5} {
		n.Pairs = append(n.Pairs, Pair{Time: learn.Time(time.Duration(quarter) * n.Spacing), Reference: float64(quarter), Estimate: 1})
	}
	if means := n.means(time.Hour); len(means) != 1 || math.Abs(means[0].Reference-4.0/3) > 1e-12 {
		t.Errorf("got %v", means)
	}
	if n.Spacing = day; n.means(time.Hour) != nil {
		t.Error("daily labels have hourly means")
	}
}

func TestPrecisionIsOnlyForNodesAtOneReference(t *testing.T) {
	at := func(name string, level float64) Node {
		return Node{Name: name, Pairs: []Pair{{Time: 1, Reference: level}, {Time: 2, Reference: 2}, {Time: 3, Reference: 3}}}
	}
	if got := sites([]Node{at("a", 1), at("far", 9), at("b", 1), {Name: "idle"}}); len(got) != 1 || len(got[0]) != 2 || got[0][1].Name != "b" {
		t.Errorf("got %v", got)
	}
}
