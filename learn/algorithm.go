package learn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Algorithm is a named way to make learners. It declares its own parameters,
// which is all that settings, help and validation need.
type Algorithm struct {
	Name    string
	Summary string // one line, for help
	Params  []Param

	// NeedsRanges is set if New reads [Config.Ranges]. The ranges are then
	// required, and are part of what peers must agree on.
	NeedsRanges bool
	// SharesSamples is set if, by default, raw readings go to neighbours.
	SharesSamples bool

	New func(Config) (Learner, error)

	// Version counts the changes to the layout of the learner's messages and
	// saved state. Nodes cooperate only at the same version.
	Version int
	// Upgrade returns a learner from the state that an earlier version saved. It
	// may be nil if Version is 0.
	Upgrade func(c Config, version int, state []byte) (Learner, error)
}

// A Param is one setting of an algorithm: a number, or one of a few words.
type Param struct {
	Name    string
	Doc     string
	Default string

	Choices  []string // the words allowed; nil for a number
	Min, Max float64  // a number's bounds, both allowed
	Integer  bool

	// Shared is set if peers can cooperate only when they agree on the value,
	// as for anything that gives messages or saved state their meaning.
	Shared bool
}

// canonical checks a value and returns the one spelling that peers compare.
func (p Param) canonical(text string) (string, error) {
	if p.Choices != nil {
		if !slices.Contains(p.Choices, text) {
			return "", fmt.Errorf("%s=%s: choose one of %s", p.Name, text, strings.Join(p.Choices, ", "))
		}
		return text, nil
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(p.Min <= v && v <= p.Max) || (p.Integer && v != float64(int64(v))) {
		kind := "a number"
		if p.Integer {
			kind = "a whole number"
		}
		return "", fmt.Errorf("%s=%s: give %s from %g to %g", p.Name, text, kind, p.Min, p.Max)
	}
	return formatNumber(v), nil
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// A Range is the closed interval in which a column's values are expected.
type Range struct{ Min, Max float64 }

// String returns the range as MIN:MAX.
func (r Range) String() string { return formatNumber(r.Min) + ":" + formatNumber(r.Max) }

// A Config is a checked [Model], as an algorithm's New sees it.
type Config struct {
	Features  int
	Intercept bool
	Ranges    []Range // one for each feature if the algorithm needs them

	settings map[string]string
}

// Choice returns the value of a declared parameter.
func (c Config) Choice(name string) string {
	value, ok := c.settings[name]
	if !ok {
		panic("learn: undeclared parameter " + name)
	}
	return value
}

// Float returns the value of a declared numeric parameter.
func (c Config) Float(name string) float64 {
	v, err := strconv.ParseFloat(c.Choice(name), 64)
	if err != nil {
		panic("learn: parameter " + name + " is not a number")
	}
	return v
}

// Int returns the value of a declared whole-number parameter.
func (c Config) Int(name string) int { return int(c.Float(name)) }
