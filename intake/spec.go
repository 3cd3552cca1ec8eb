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

	"kindred/intake/screen"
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
	timing   Timing // without Sensors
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

// A feature is the product of its terms.
type feature struct {
	name  string
	terms []term
	valid learn.Range
}

type term struct {
	column, lag int
	wave        wave
}

// Unbounded is the range of whatever has none of its own.
var Unbounded = learn.Range{Min: -learn.MaxMagnitude, Max: learn.MaxMagnitude}

// NewSpec checks c.
func NewSpec(c Config) (*Spec, error) {
	if c.Target == "" {
		return nil, learn.BadSetting("target", "no target: name the column to predict")
	}
	if len(c.Features) == 0 {
		return nil, learn.BadSetting("features", "no features: name the columns to predict from")
	}
	s := &Spec{timing: Timing{Window: cmp.Or(max(c.Timing.Window, 0), DefaultWindow), Period: c.Timing.Period}}
	if length := s.timing.Period.Length; length != 0 && (length < minPeriod || length > maxPeriod) {
		return nil, learn.BadSetting("period", "labels cannot be means over %v: give from %v to %v", length, minPeriod, maxPeriod)
	}
	s.addColumn(c.Target)
	for _, name := range c.Features {
		if err := s.addFeature(name); err != nil {
			return nil, err
		}
	}
	for i := range s.columns {
		column := &s.columns[i]
		column.scale = c.Scales[column.name]
		column.Sensor, column.sensed = c.Timing.Sensors[column.name]
		var err error
		if column.limits, err = c.Limits(column.name); err != nil {
			return nil, err
		}
	}
	if err := s.setRanges(c.Ranges); err != nil {
		return nil, err
	}
	if s.Angular() {
		s.timing.Period = Period{} // a plain mean of angles means nothing
	}
	given := s.features
	s.features = nil
	for _, f := range given {
		parts, err := s.expand(f)
		if err != nil {
			return nil, err
		}
		s.features = append(s.features, parts...)
	}
	return s, nil
}

// Features returns the names of what a learner gets. They are the config's, except
// that one with an angle has become two.
func (s *Spec) Features() []string {
	names := make([]string, len(s.features))
	for i := range s.features {
		names[i] = s.features[i].name
	}
	return names
}

// Columns returns the names of the columns that the model reads, the target first.
func (s *Spec) Columns() []string {
	names := make([]string, len(s.columns))
	for i := range s.columns {
		names[i] = s.columns[i].name
	}
	return names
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

// String spells out every setting. Two specs with the same text make the same
// samples from the same readings.
func (s *Spec) String() string {
	return fmt.Sprint(s.columns, s.features, s.timing.Window, s.timing.Period)
}

// Late reports whether labels come apart from the rows, long after them.
func (s *Spec) Late() bool { return s.columns[0].Match > 0 }

func (s *Spec) findColumn(name string) int {
	return slices.IndexFunc(s.columns, func(c columnSpec) bool { return c.name == name })
}

func (s *Spec) addColumn(name string) int {
	if i := s.findColumn(name); i >= 0 {
		return i
	}
	s.columns = append(s.columns, columnSpec{name: name})
	return len(s.columns) - 1
}

func (s *Spec) addFeature(name string) error {
	factors, err := parseFeature(name)
	if err != nil {
		return err
	}
	f := feature{name: name, valid: Unbounded}
	for _, factor := range factors {
		i := s.addColumn(factor.column)
		if i == 0 && factor.lag == 0 {
			return learn.BadSetting("features", "%q is both the target and a feature, in %q: remove it from the features, or use its previous reading, %[1]s@1", factor.column, name)
		}
		s.columns[i].lags = max(s.columns[i].lags, factor.lag)
		f.terms = append(f.terms, term{column: i, lag: factor.lag})
	}
	s.features = append(s.features, f)
	return nil
}

func (s *Spec) setRanges(ranges map[string]learn.Range) error {
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		if s.findColumn(name) >= 0 {
			continue
		}
		limits, err := Config{Ranges: ranges}.Limits(name)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(s.features, func(f feature) bool { return f.name == name })
		if i < 0 {
			return learn.BadSetting("range", "%q has a range, and the model does not read it: its columns are %s", name, strings.Join(s.Columns(), ", "))
		}
		s.features[i].valid = limits.Valid
	}
	return nil
}

// FeatureRanges returns the range of each feature that has one, its own or one
// that follows from its columns'. It is what [learn.Model.Ranges] should hold.
func (s *Spec) FeatureRanges() map[string]learn.Range {
	ranges := make(map[string]learn.Range)
	for _, f := range s.features {
		r := f.valid
		if r == Unbounded {
			r = s.productRange(f.terms)
		}
		if Unbounded.Min < r.Min && r.Max < Unbounded.Max {
			ranges[f.name] = r
		}
	}
	return ranges
}

// productRange multiplies the terms' ranges by interval arithmetic.
func (s *Spec) productRange(terms []term) learn.Range {
	product := learn.Range{Min: 1, Max: 1}
	for _, t := range terms {
		r := s.columns[t.column].limits.Valid
		if t.wave != plain {
			r = learn.Range{Min: -1, Max: 1}
		}
		if r.Min == Unbounded.Min || r.Max == Unbounded.Max {
			return Unbounded
		}
		a, b, c, d := product.Min*r.Min, product.Min*r.Max, product.Max*r.Min, product.Max*r.Max
		product = learn.Range{Min: min(a, b, c, d), Max: max(a, b, c, d)}
	}
	if len(terms) == 2 && terms[0] == terms[1] {
		product.Min = max(product.Min, 0) // a square
	}
	return product
}
