package learn_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kindred/learn"
)

// model returns a valid model whose algorithm stores its Config in *seen.
func model(seen *learn.Config) learn.Model {
	return learn.Model{
		Algorithm: learn.Algorithm{
			Name: "probe",
			Params: []learn.Param{
				{Name: "step", Default: "0.5", Min: 0, Max: 1},
				{Name: "size", Default: "10", Min: 1, Max: 100, Integer: true, Shared: true},
				{Name: "rule", Default: "mean", Choices: []string{"mean", "median"}},
			},
			NeedsRanges: true,
			New:         func(c learn.Config) (learn.Learner, error) { *seen = c; return nil, nil },
		},
		Target: "y", Features: []string{"a", "b"}, Intercept: true,
		Ranges:   map[string]learn.Range{"a": {Min: 0, Max: 1}, "b": {Min: -5, Max: 5}, "y": {Min: 0, Max: 9}},
		Settings: map[string]string{},
	}
}

func TestNewPassesSettingsAndDefaults(t *testing.T) {
	var c learn.Config
	m := model(&c)
	m.Settings["size"], m.Settings["rule"] = "2e1", "median"
	if _, err := m.New(); err != nil {
		t.Fatal(err)
	}
	got := []any{c.Features, c.Intercept, c.Ranges, c.Float("step"), c.Int("size"), c.Choice("rule")}
	want := []any{2, true, []learn.Range{{Min: 0, Max: 1}, {Min: -5, Max: 5}}, 0.5, 20, "median"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadModelsAreExplained(t *testing.T) {
	var many []string
	for i := range learn.MaxFeatures + 1 {
		many = append(many, strconv.Itoa(i))
	}
	for want, spoil := range map[string]func(*learn.Model){
		"no algorithm":                          func(m *learn.Model) { m.Algorithm = learn.Algorithm{} },
		"no target":                             func(m *learn.Model) { m.Target = "" },
		"no features":                           func(m *learn.Model) { m.Features = nil },
		"65 features are over the limit of 64":  func(m *learn.Model) { m.Features = many },
		"extra comma":                           func(m *learn.Model) { m.Features[1] = "" },
		`"y" is both the target and a feature`:  func(m *learn.Model) { m.Features[1] = "y" },
		`"a" twice`:                             func(m *learn.Model) { m.Features[1] = "a" },
		"fit no intercept":                      func(m *learn.Model) { m.Features[1] = learn.InterceptName },
		"step=2: give a number from 0 to 1":     func(m *learn.Model) { m.Settings["step"] = "2" },
		"step=NaN: give a number":               func(m *learn.Model) { m.Settings["step"] = "NaN" },
		"step=fast: give a number":              func(m *learn.Model) { m.Settings["step"] = "fast" },
		"size=1.5: give a whole number":         func(m *learn.Model) { m.Settings["size"] = "1.5" },
		"rule=mode: choose one of mean, median": func(m *learn.Model) { m.Settings["rule"] = "mode" },
		"it has rule, size, step":               func(m *learn.Model) { m.Settings["mu"] = "1" },
		"it needs none":                         func(m *learn.Model) { m.Settings["mu"], m.Algorithm.Params = "1", nil },
		"b has none":                            func(m *learn.Model) { delete(m.Ranges, "b") },
		"range a=1:1":                           func(m *learn.Model) { m.Ranges["a"] = learn.Range{Min: 1, Max: 1} },
		"range a=0:+Inf":                        func(m *learn.Model) { m.Ranges["a"] = learn.Range{Min: 0, Max: math.Inf(1)} },
	} {
		m := model(new(learn.Config))
		spoil(&m)
		_, newErr := m.New()
		_, idErr := m.Identity()
		for _, err := range []error{newErr, idErr} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "--") {
				t.Errorf("got %v, want %q and no flag", err, want)
			}
		}
	}
}

func TestWeightNames(t *testing.T) {
	m := model(nil)
	if got := m.WeightNames(); !slices.Equal(got, []string{"a", "b", "intercept"}) {
		t.Errorf("got %v", got)
	}
	if m.Intercept = false; !slices.Equal(m.WeightNames(), m.Features) {
		t.Errorf("with no intercept: got %v", m.WeightNames())
	}
}

func identity(t *testing.T, change func(*learn.Model)) learn.Identity {
	t.Helper()
	m := model(nil)
	change(&m)
	id, err := m.Identity()
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestIdentityHoldsOnlyWhatPeersMustAgreeOn(t *testing.T) {
	ours := identity(t, func(*learn.Model) {})
	for _, c := range []struct {
		change func(*learn.Model)
		want   string
	}{
		{func(m *learn.Model) { m.Settings["step"] = "0.1" }, ""},
		{func(m *learn.Model) { m.Settings["size"] = "10.0" }, ""},
		{func(m *learn.Model) { m.Ranges["y"] = learn.Range{Min: 3, Max: 4} }, ""},
		{func(m *learn.Model) { m.Settings["size"] = "11" }, "its setting size is 11, not 10"},
		{func(m *learn.Model) { m.Ranges["a"] = learn.Range{Min: 0, Max: 2} }, "its range of a is 0:2, not 0:1"},
		{func(m *learn.Model) { slices.Reverse(m.Features) }, "its features are b,a, not a,b"},
		{func(m *learn.Model) { m.Algorithm.Name = "lms" }, "its algorithm is lms, not probe"},
		{func(m *learn.Model) { m.Target, m.Intercept = "z", false }, "its intercept is false, not true; its target is z, not y"},
		{func(m *learn.Model) { m.Algorithm.Params = nil }, "it has other settings, as another version of Kindred might"},
	} {
		theirs := identity(t, c.change)
		if got := ours.Difference(theirs); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if same := ours.Fingerprint() == theirs.Fingerprint(); same != (c.want == "") {
			t.Errorf("%q: the fingerprints agree: %v", c.want, same)
		}
	}
}

func TestFingerprintKeepsKeysAndValuesApart(t *testing.T) {
	if (learn.Identity{"a": "1;b=2"}).Fingerprint() == (learn.Identity{"a": "1", "b": "2"}).Fingerprint() {
		t.Error("two identities have one fingerprint")
	}
}
