package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindred/intake"
	"kindred/internal/lists"
)

// Columns are those that a node reads.
type Columns struct {
	// Targets need no sensor: their readings may come from files.
	Targets []string
	// Others are the features' columns and the monitored ones.
	Others []string
}

func (c Columns) all() []string { return lists.Distinct(slices.Concat(c.Targets, c.Others)) }

// A binding ties a name in a sensor's messages to a column.
type binding struct {
	name, column string
	target       bool
	unread       bool // by any model or monitor
}

// isInput reports whether the column is a feature, or is monitored and no target.
func (b binding) isInput() bool { return !b.target && !b.unread }

// Timing says, by column, how the engine is to join the sensors' readings.
func (c Config) Timing(columns Columns) (map[string]intake.Sensor, error) {
	bindings, err := c.bind(columns)
	timing := make(map[string]intake.Sensor)
	for i, own := range bindings {
		joining := intake.Sensor{Hold: c.Sensors[i].Hold}
		if c.Sensors[i].Late {
			joining.Match = c.Sensors[i].match()
		}
		for _, b := range own {
			if !b.unread {
				timing[b.column] = joining
			}
		}
	}
	return timing, err
}

// bind returns each sensor's bindings. No column has two sensors.
func (c Config) bind(columns Columns) ([][]binding, error) {
	all := columns.all()
	bindings := make([][]binding, len(c.Sensors))
	owners := make(map[string]int) // the entry that gives each column, from 1
	add := func(i int, name, column string) {
		owners[column] = i + 1
		bindings[i] = append(bindings[i], binding{name, column, slices.Contains(columns.Targets, column), !slices.Contains(all, column)})
	}
	rest := -1 // the sensor that names no column
	for i, s := range c.Sensors {
		names := s.names(all)
		if len(names) == 0 {
			if rest >= 0 {
				return nil, fmt.Errorf("sensors, entries %d and %d: say what each gives, with column or values", rest+1, i+1)
			}
			rest = i
		}
		for _, column := range slices.Sorted(maps.Keys(names)) {
			if owners[column] > 0 {
				return nil, fmt.Errorf("sensors, entries %d and %d both give %q: remove it from one", owners[column], i+1, column)
			}
			add(i, cmp.Or(names[column], column), column)
		}
	}
	for _, column := range all {
		if owners[column] > 0 || len(c.Sensors) == 0 {
			continue
		}
		for _, other := range slices.Sorted(maps.Keys(owners)) {
			if !slices.Contains(all, other) && plainName(other) == plainName(column) {
				return nil, fmt.Errorf("sensors, entry %d gives %q, and the node reads %q: spell them alike", owners[other], other, column)
			}
		}
		if rest >= 0 {
			add(rest, column, column)
		} else if slices.Contains(columns.Others, column) {
			return nil, fmt.Errorf("sensors: none gives %q: add it to the column, values or fields of one", column)
		}
	}
	for i, s := range c.Sensors {
		if err := s.checkBindings(bindings[i], columns); err != nil {
			return nil, fmt.Errorf("sensors, entry %d: %w", i+1, err)
		}
	}
	return bindings, nil
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// plainName removes the differences between pm_ref, pm-ref and pmRef.
func plainName(name string) string { return strings.ToLower(separators.Replace(name)) }

// names returns, by column, the name of its value in the sensor's messages. Of
// its fields it takes those that are read or, if none is, them all.
func (s Sensor) names(read []string) map[string]string {
	if s.Column != "" {
		return map[string]string{s.Column: s.Column}
	} else if len(s.Values) > 0 {
		return s.Values
	}
	isRead := func(field string) bool { return slices.Contains(read, field) }
	names := make(map[string]string)
	for _, field := range s.Fields {
		if isRead(field) || !slices.ContainsFunc(s.Fields, isRead) && field != s.Time {
			names[field] = field
		}
	}
	return names
}

func (s Sensor) checkBindings(bindings []binding, columns Columns) error {
	switch {
	case len(bindings) == 0:
		return fmt.Errorf("it gives no column of its own: the node reads %s; name any other with column or values", strings.Join(columns.all(), ", "))
	case len(bindings) > maxColumns:
		return fmt.Errorf("it gives over %d columns", maxColumns)
	case s.Late && slices.ContainsFunc(bindings, binding.isInput):
		return fmt.Errorf("a late reference gives only the target, %s: say so with values", strings.Join(columns.Targets, " or "))
	case len(bindings) > 1 && (s.Scale != 0 || s.Offset != 0):
		return fmt.Errorf("scale and offset are for a sensor that gives one column, and this gives %d", len(bindings))
	}
	return nil
}
