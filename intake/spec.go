// Package intake turns a node's readings into what a model takes. A [Joiner]
// joins readings into rows by their times, and derives the features. A [Sampler]
// gives each label its features: those of its moment, or their means over its
// period. Live nodes and replays both go through them, so they treat the same
// readings alike.
//
// A label is a reading of the target, the column that a model predicts.
//
// The package does no I/O and reads no clock.
package intake

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kindred/intake/screen"
	"kindred/internal/lists"
	"kindred/learn"
)

// A Config describes one model's input.
type Config struct {
	Target string
	// Features are columns, or are derived from them: temp@3 is temp three
	// rows ago, temp^2 its square and temp*rh a product. These combine, as in
	// temp@1^2*rh. Braces protect a column that has such a name: {a*b}.
	Features []string
	// Ranges holds the valid values, by column or feature.
	Ranges map[string]learn.Range
	// Scales names the columns that are angles or counters.
	Scales map[string]learn.Scale
	// Stuck says, by column, how many equal readings in a row are stuck; 0 is
	// never. Other columns are judged by their own past. It may name columns that
	// only other models read, and so may Timing.
	Stuck  map[string]int
	Timing Timing
}

// Limits returns what c says about one column's values.
func (c Config) Limits(name string) (screen.Limits, error) {
	limits := screen.Limits{Valid: Unbounded, Stuck: screen.Automatic}
	if n, ok := c.Stuck[name]; ok {
		if limits.Stuck = n; n < 0 || n == 1 {
			return limits, learn.BadSetting("stuck", "%s cannot be stuck after %d equal readings: give at least 2, or 0 for no check", name, n)
		}
	}
	if r, ok := c.Ranges[name]; ok {
		if !(r.Min < r.Max) {
			return limits, learn.BadSetting("range", "%s has the range %v: give two numbers, the smaller first", name, r)
		}
		limits.Valid = learn.Range{Min: max(r.Min, Unbounded.Min), Max: min(r.Max, Unbounded.Max)}
	}
	return limits, nil
}

// A Spec is a checked [Config]. It never changes.
type Spec struct {
	columns  []columnSpec // the target first
	features []feature
	window   time.Duration
	period   Period // as the user gave it
}

type columnSpec struct {
	name   string
	limits screen.Limits
	scale  learn.Scale
	lags   int // how far back a feature looks

	sensed bool // it comes in messages, so its readings are held
	Sensor
}

func (c *columnSpec) inRange(v float64) bool {
	return c.limits.Valid.Min <= v && v <= c.limits.Valid.Max
}

// Unbounded is the range of whatever has none of its own.
var Unbounded = learn.Range{Min: -learn.MaxMagnitude, Max: learn.MaxMagnitude}

// NewSpec checks c.
func NewSpec(c Config) (*Spec, error) {
	switch length := c.Timing.Period.Length; {
	case c.Target == "":
		return nil, learn.BadSetting("target", "no target: name the column to predict")
	case len(c.Features) == 0:
		return nil, learn.BadSetting("features", "no features: name the columns to predict from")
	case length != 0 && !validPeriod(length):
		return nil, learn.BadSetting("period", "labels cannot be means over %v: give from %v to %v", length, minPeriod, maxPeriod)
	}
	s := &Spec{window: cmp.Or(max(c.Timing.Window, 0), DefaultWindow)}
	if _, err := s.addColumn(c, c.Target); err != nil {
		return nil, err
	}
	if !s.Angular() { // a plain mean of angles means nothing
		s.period = c.Timing.Period
	}
	for _, name := range c.Features {
		if err := s.addFeature(c, name); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Ranges)) {
		if columns := s.Columns(); !slices.Contains(columns, name) && !slices.Contains(c.Features, name) {
			return nil, learn.BadSetting("range", "%q has a range, and the model does not read it: its columns are %s", name, strings.Join(columns, ", "))
		}
	}
	return s, nil
}

// addColumn adds a column unless the spec has it, and returns its index.
func (s *Spec) addColumn(c Config, name string) (int, error) {
	if i := slices.Index(s.Columns(), name); i >= 0 {
		return i, nil
	}
	limits, err := c.Limits(name)
	sensor, sensed := c.Timing.Sensors[name]
	s.columns = append(s.columns, columnSpec{name: name, limits: limits, scale: c.Scales[name], sensed: sensed, Sensor: sensor})
	return len(s.columns) - 1, err
}

// Features returns the names of what a learner gets. They are the config's, except
// that one with an angle has become two.
func (s *Spec) Features() []string {
	return lists.Map(s.features, func(f feature) string { return f.name })
}

// Columns returns the names of the columns that the model reads, the target first.
func (s *Spec) Columns() []string {
	return lists.Map(s.columns, func(c columnSpec) string { return c.name })
}

// Target returns what the screen must know about the samples' labels.
func (s *Spec) Target() screen.Limits {
	limits := s.columns[0].limits
	if s.Angular() {
		limits.Valid = Unbounded // the sampler checks the range before it adds turns
	}
	return limits
}

// NewScreen returns a screen for the model's samples.
func (s *Spec) NewScreen() *screen.Screen {
	sc := screen.New(len(s.features), s.Target())
	for i, f := range s.features {
		if slices.ContainsFunc(f.terms, func(t term) bool { return s.columns[t.column].limits.Stuck != screen.Automatic }) {
			sc.Trust(i)
		}
	}
	return sc
}

// String spells out every setting. Two specs with the same text make the same samples
// from the same readings. Saved models hold it, so they are relearned if its form changes.
func (s *Spec) String() string { return fmt.Sprint(s.columns, s.features, s.window, s.period) }

// Late reports whether labels come apart from the rows, long after them.
func (s *Spec) Late() bool { return s.columns[0].Match > 0 }
