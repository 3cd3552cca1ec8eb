package intake_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kindred/intake"
	"kindred/learn"
)

func spec(t testing.TB, c intake.Config) *intake.Spec {
	t.Helper()
	s, err := intake.NewSpec(c)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFeatureNames(t *testing.T) {
	for feature, want := range map[string][]string{
		"PM2.5":             {"PM2.5"},
		"PM2.5@2^2":         {"PM2.5"},
		"a*b@1*a":           {"a", "b"},
		"Temp (C) * RH [%]": {"Temp (C)", "RH [%]"},
		"sun (W/m^2)":       {"sun (W/m^2)"},
		"sun W/m^2":         {"sun W/m^2"},
		"sun W/m^2^2":       {"sun W/m^2"},
		"dust ug/m^3":       {"dust ug/m^3"},
		"torque [N*m]@1":    {"torque [N*m]"},
		"temp@2m":           {"temp@2m"},
		"L*":                {"L*"},
		"{a*b}":             {"a*b"},
		"{probe@1}@1":       {"probe@1"},
		"{a}":               {"{a}"},
		"y@1":               {},
	} {
		got := spec(t, intake.Config{Target: "y", Features: []string{feature}}).Columns()
		if diff := cmp.Diff(append([]string{"y"}, want...), got); diff != "" {
			t.Errorf("columns of %q (-want +got):\n%s", feature, diff)
		}
	}
}

func TestBadConfig(t *testing.T) {
	x := []string{"x"}
	for want, c := range map[string]intake.Config{
		"no target":            {Features: x},
		"empty name":           {Target: "y", Features: []string{""}},
		"both the target and":  {Target: "y", Features: []string{"x*y"}},
		"at most 10000 rows":   {Target: "y", Features: []string{"x@99999999999999999999"}},
		"the smaller first":    {Target: "y", Features: x, Ranges: map[string]learn.Range{"x": {Min: 2, Max: 1}}},
		"its columns are y, x": {Target: "y", Features: x, Ranges: map[string]learn.Range{"z": {Max: 1}}},
		"means over 1ns":       {Target: "y", Features: x, Timing: intake.Timing{Period: intake.Period{Length: 1}}},
		"multiplies angles":    {Target: "y", Features: []string{"x^2"}, Scales: map[string]learn.Scale{"x": learn.Angle}},
		"at least 2":           {Target: "y", Features: x, Stuck: map[string]int{"x": 1}},
	} {
		if _, err := intake.NewSpec(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestFeatureRanges(t *testing.T) {
	p := spec(t, intake.Config{
		Target:   "y",
		Features: []string{"a", "a@2", "a^2", "b^2", "a*b", "a*a@1", "a*c", "c^2"},
		Ranges:   map[string]learn.Range{"a": {Min: -2, Max: 3}, "b": {Min: 4, Max: 5}, "c^2": {Min: 0, Max: 7}},
	})
	want := map[string]learn.Range{
		"a": {Min: -2, Max: 3}, "a@2": {Min: -2, Max: 3}, "a^2": {Min: 0, Max: 9}, "b^2": {Min: 16, Max: 25},
		"a*b": {Min: -10, Max: 15}, "a*a@1": {Min: -6, Max: 9}, "c^2": {Min: 0, Max: 7},
	}
	if diff := cmp.Diff(want, p.FeatureRanges()); diff != "" {
		t.Errorf("ranges (-want +got):\n%s", diff)
	}
}
