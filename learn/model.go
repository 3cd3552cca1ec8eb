package learn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaxFeatures is the most features that a model can have. Least-squares
// statistics grow with its square, and must fit in one message.
const MaxFeatures = 64

// InterceptName labels the constant term among a linear model's weights.
const InterceptName = "intercept"

// A Model is the user's description of what to learn, and how.
type Model struct {
	Algorithm Algorithm
	Target    string
	Features  []string
	Intercept bool
	Ranges    map[string]Range  // by column or feature name
	Settings  map[string]string // the algorithm's parameters, by name
	Scales    map[string]Scale  // by column, for those that are not plain numbers
}

// A Scale says how a column's numbers are to be read.
type Scale string

// The scales.
const (
	Angle   Scale = "angle"   // degrees, so that 359 is beside 0
	Counter Scale = "counter" // a running total, of which the model sees each increase
)

// New returns a learner that has seen nothing, or says what is wrong with m.
func (m Model) New() (Learner, error) {
	config, err := m.config()
	if err != nil {
		return nil, err
	}
	return m.Algorithm.New(config)
}

// Restore returns a learner from state that [Save] gave at the stated
// [Algorithm.Version].
func (m Model) Restore(version int, state []byte) (Learner, error) {
	config, err := m.config()
	switch a := m.Algorithm; {
	case err != nil:
		return nil, err
	case version < a.Version && a.Upgrade != nil:
		return a.Upgrade(config, version, state)
	case version != a.Version:
		return nil, fmt.Errorf("the state is of version %d of %s, and this is version %d", version, a.Name, a.Version)
	}
	learner, err := m.Algorithm.New(config)
	if err != nil {
		return nil, err
	}
	return learner, Restore(learner, state)
}

// WeightNames labels the result of a linear learner's Weights.
func (m Model) WeightNames() []string {
	names := slices.Clone(m.Features)
	if m.Intercept {
		names = append(names, InterceptName)
	}
	return names
}

// Identity returns what peers must agree on in order to cooperate.
func (m Model) Identity() (Identity, error) {
	config, err := m.config()
	if err != nil {
		return nil, err
	}
	id := Identity{
		"algorithm": m.Algorithm.Name,
		"target":    m.Target,
		"features":  strings.Join(m.Features, ","),
		"intercept": strconv.FormatBool(m.Intercept),
	}
	for i, r := range config.Ranges {
		id["range of "+m.Features[i]] = r.String()
	}
	for column, scale := range m.Scales {
		id["scale of "+column] = string(scale)
	}
	for _, p := range m.Algorithm.Params {
		if p.Shared {
			id["setting "+p.Name] = config.settings[p.Name]
		}
	}
	return id, nil
}

func (m Model) config() (Config, error) {
	if err := m.checkNames(); err != nil {
		return Config{}, err
	}
	settings, err := m.settings()
	if err != nil {
		return Config{}, err
	}
	ranges, err := m.featureRanges()
	if err != nil {
		return Config{}, err
	}
	return Config{Features: len(m.Features), Intercept: m.Intercept, Ranges: ranges, settings: settings}, nil
}

func (m Model) checkNames() error {
	switch n := len(m.Features); {
	case m.Algorithm.New == nil:
		return errors.New("the model has no algorithm")
	case m.Target == "":
		return BadSetting("target", "no target: name the column to predict")
	case n == 0:
		return BadSetting("features", "no features: name the columns to predict from")
	case n > MaxFeatures:
		return BadSetting("features", "%d features are over the limit of %d", n, MaxFeatures)
	}
	for i, name := range m.Features {
		switch {
		case name == "":
			return BadSetting("features", "a feature has an empty name: remove the extra comma")
		case name == m.Target:
			return BadSetting("features", "%q is both the target and a feature", name)
		case slices.Contains(m.Features[:i], name):
			return BadSetting("features", "the features name %q twice", name)
		case name == InterceptName && m.Intercept:
			return BadSetting("intercept", "a feature named %q would hide the constant term: fit no intercept", name)
		}
	}
	return nil
}

// settings returns the value of every declared parameter.
func (m Model) settings() (map[string]string, error) {
	values := make(map[string]string, len(m.Algorithm.Params))
	for _, p := range m.Algorithm.Params {
		text, given := m.Settings[p.Name]
		if !given {
			text = p.Default
		}
		value, err := p.canonical(text)
		if err != nil {
			return nil, BadSetting("set", "%w", err)
		}
		values[p.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(m.Settings)) {
		if _, ok := values[name]; ok {
			continue
		}
		known := "it needs none"
		if len(values) > 0 {
			known = "it has " + strings.Join(slices.Sorted(maps.Keys(values)), ", ")
		}
		return nil, BadSetting("set", "%s: %s has no such parameter; %s", name, m.Algorithm.Name, known)
	}
	return values, nil
}

func (m Model) featureRanges() ([]Range, error) {
	if !m.Algorithm.NeedsRanges {
		return nil, nil
	}
	ranges := make([]Range, len(m.Features))
	for i, name := range m.Features {
		r, ok := m.Ranges[name]
		if !ok {
			return nil, &SettingError{Setting: "range", Want: name + "=MIN:MAX", Err: fmt.Errorf("%s needs the range of every feature, and %s has none", m.Algorithm.Name, name)}
		}
		if !(-MaxMagnitude <= r.Min && r.Min < r.Max && r.Max <= MaxMagnitude) {
			return nil, BadSetting("range", "the range %s=%v is not two finite numbers, the smaller first", name, r)
		}
		ranges[i] = r
	}
	return ranges, nil
}
