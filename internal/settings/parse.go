package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/cli"
	"kindred/internal/lists"
	"kindred/learn"
	"kindred/learn/algorithms"
)

// Parsed are settings in the terms of the libraries.
type Parsed struct {
	// Models each have the ranges of their own columns and features.
	Models  []learn.Model
	Monitor []string
	// Ranges are those that were given for all models, and for monitored columns.
	Ranges map[string]learn.Range
	Stuck  map[string]int
	Scales map[string]learn.Scale
	Timing intake.Timing
	// Quantities describes, by target, the entries of models that have a unit or class.
	Quantities map[string]Quantity
	// Columns are all that the models and the monitor read, the targets first.
	Columns []string
}

// Engine returns the config of an engine with these settings, but for its name,
// its interval and its history.
func (p Parsed) Engine() engine.Config {
	return engine.Config{Models: p.Models, Monitor: p.Monitor, Ranges: p.Ranges, Scales: p.Scales, Stuck: p.Stuck, Timing: p.Timing}
}

// Unmonitored returns the settings of the models alone.
func (p Parsed) Unmonitored() Parsed {
	var read []string
	for _, m := range p.Models {
		columns, _ := columnsOf(m) // as it did for Parse
		read = append(read, columns...)
	}
	p.Monitor, p.Ranges, p.Stuck = nil, nil, maps.Clone(p.Stuck)
	maps.DeleteFunc(p.Stuck, func(column string, _ int) bool { return !slices.Contains(read, column) })
	return p
}

// Parse checks s. Its errors are usage errors. Whether a model suits its algorithm
// is left to [learn.Model.New], so that a caller can add ranges first.
func (s *Settings) Parse() (Parsed, error) {
	var p Parsed
	for _, step := range []func(*Settings) error{p.parseLimits, p.parseScales, p.parseModels, p.parseMonitor, p.parseTiming, p.checkColumns} {
		if err := step(s); err != nil {
			return Parsed{}, cli.Misuse(err)
		}
	}
	return p, nil
}

func (p *Parsed) parseLimits(s *Settings) (err error) {
	if p.Ranges, err = parseRanges(s.Range); err == nil {
		p.Stuck, err = parseStuck(s.Stuck)
	}
	return err
}

func (p *Parsed) parseScales(s *Settings) error {
	for scale, columns := range map[learn.Scale][]string{learn.Angle: s.Angle, learn.Counter: s.Counter} {
		for _, name := range lists.Distinct(trimmed(columns)) {
			if p.Scales[name] != "" {
				return fmt.Errorf("%q is in both --angle and --counter: remove it from one", name)
			}
			p.setScale(name, scale)
		}
	}
	return nil
}

func (p *Parsed) setScale(column string, scale learn.Scale) {
	if p.Scales == nil {
		p.Scales = make(map[string]learn.Scale)
	}
	p.Scales[column] = scale
}

// scalesOf returns the scales of a model's columns. A target whose range is one
// full turn is an angle.
func (p *Parsed) scalesOf(m learn.Model, columns []string) (scales map[string]learn.Scale) {
	if p.Scales[m.Target] == "" && m.Ranges[m.Target] == (learn.Range{Max: 360}) {
		p.setScale(m.Target, learn.Angle)
	}
	scales = maps.Clone(p.Scales)
	maps.DeleteFunc(scales, func(name string, _ learn.Scale) bool { return !slices.Contains(columns, name) })
	return scales
}

func (p *Parsed) parseModels(s *Settings) error {
	single := s.Target != "" || len(s.Features) > 0
	switch {
	case single && len(s.Models) > 0:
		return errors.New("models is in place of target and features: make those an entry of models, or remove models")
	case single:
		return p.addModel(s, Model{Target: s.Target, Features: s.Features})
	case len(s.Models)+len(s.Monitor) == 0:
		return errors.New("no target: name the column to predict with --target, or the columns to watch with --monitor")
	}
	for i, m := range s.Models {
		if err := p.addModel(s, m); err != nil {
			return fmt.Errorf("models, entry %d: %w", i+1, err)
		}
	}
	if len(s.Set) > 0 && !slices.ContainsFunc(p.Models, func(m learn.Model) bool { return m.Algorithm.Name == s.Algorithm }) {
		return fmt.Errorf("--set is for %s, which no model runs: put it in the entry of models that it is meant for", s.Algorithm)
	}
	return nil
}

func (p *Parsed) addModel(s *Settings, spelled Model) (err error) {
	m := learn.Model{
		Target:    strings.TrimSpace(spelled.Target),
		Features:  trimmed(spelled.Features),
		Intercept: *cmp.Or(spelled.Intercept, &s.Intercept),
	}
	if i := slices.IndexFunc(p.Models, func(other learn.Model) bool { return other.Target == m.Target }); i >= 0 {
		return fmt.Errorf("entry %d has the target %q too: a column can have only one model", i+1, m.Target)
	}
	if m.Algorithm, err = algorithms.Find(cmp.Or(spelled.Algorithm, s.Algorithm)); err != nil {
		return err
	}
	if m.Algorithm.Name == s.Algorithm {
		spelled.Set = slices.Concat(s.Set, spelled.Set)
	}
	if m.Settings, err = parseParameters(spelled.Set); err != nil {
		return err
	}
	if m.Ranges, err = parseRanges(spelled.Range); err != nil {
		return err
	}
	columns, err := columnsOf(m)
	if err != nil {
		return err
	}
	for name, r := range p.Ranges {
		if _, own := m.Ranges[name]; !own && (slices.Contains(columns, name) || slices.Contains(m.Features, name)) {
			m.Ranges[name] = r
		}
	}
	m.Scales = p.scalesOf(m, columns)
	if spelled.Quantity != (Quantity{}) {
		if p.Quantities == nil {
			p.Quantities = make(map[string]Quantity)
		}
		p.Quantities[m.Target] = spelled.Quantity
	}
	p.Columns = lists.Distinct(slices.Concat(p.Columns[:len(p.Models)], columns[:1], p.Columns[len(p.Models):], columns[1:]))
	p.Models = append(p.Models, m)
	return nil
}

// columnsOf returns the columns that a model reads, its target first.
func columnsOf(m learn.Model) ([]string, error) {
	pipeline, err := intake.NewSpec(intake.Config{Target: m.Target, Features: m.Features, Ranges: m.Ranges})
	if err != nil {
		return nil, err
	}
	return pipeline.Columns(), nil
}

func (p *Parsed) parseMonitor(s *Settings) error {
	p.Monitor = lists.Distinct(trimmed(s.Monitor))
	if slices.Contains(p.Monitor, "") {
		return errors.New("--monitor has an empty name: remove the extra comma")
	}
	p.Columns = lists.Distinct(append(p.Columns, p.Monitor...))
	return nil
}

func (p *Parsed) parseTiming(s *Settings) error {
	p.Timing = intake.Timing{Window: s.Window, Period: intake.Period{Length: s.Period}}
	switch s.Stamp {
	case "":
	case intake.Start.String():
		p.Timing.Period.Stamp = intake.Start
	case intake.End.String():
		p.Timing.Period.Stamp = intake.End
	default:
		return fmt.Errorf("--stamp %q: give start or end", s.Stamp)
	}
	switch {
	case s.Period < 0:
		return fmt.Errorf("--period %v: give a positive time, such as 1h", s.Period)
	case s.Window < 0:
		return errors.New("window: give a positive time, such as 2s")
	}
	holds, errHold := parseTimes("hold", s.Hold)
	matches, errMatch := parseTimes("match", s.Match)
	for _, column := range slices.Concat(slices.Collect(maps.Keys(holds)), slices.Collect(maps.Keys(matches))) {
		p.AddSensor(column, intake.Sensor{Hold: holds[column], Match: matches[column]})
	}
	return cmp.Or(errHold, errMatch)
}

// AddSensor says how a column's readings are joined to the others'. What sensor
// leaves at zero stays as it was.
func (p *Parsed) AddSensor(column string, sensor intake.Sensor) {
	if p.Timing.Sensors == nil {
		p.Timing.Sensors = make(map[string]intake.Sensor)
	}
	old := p.Timing.Sensors[column]
	p.Timing.Sensors[column] = intake.Sensor{Hold: cmp.Or(sensor.Hold, old.Hold), Match: cmp.Or(sensor.Match, old.Match)}
}

// checkColumns refuses a setting for a column that nothing reads, which is
// likely to be misspelled.
func (p *Parsed) checkColumns(*Settings) error {
	check := func(setting string, names []string) error {
		for _, name := range names {
			if !slices.Contains(p.Columns, name) {
				return fmt.Errorf("%s names %q, which the model does not read: its columns are %s", setting, name, strings.Join(p.Columns, ", "))
			}
		}
		return nil
	}
	ranged := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Ranges)), func(name string) bool {
		return slices.ContainsFunc(p.Models, func(m learn.Model) bool { return slices.Contains(m.Features, name) })
	})
	return cmp.Or(check("--range", ranged),
		check("--stuck", slices.Sorted(maps.Keys(p.Stuck))),
		check("--angle or --counter", slices.Sorted(maps.Keys(p.Scales))),
		check("hold or match", slices.Sorted(maps.Keys(p.Timing.Sensors))))
}

func trimmed(names []string) []string { return lists.Map(names, strings.TrimSpace) }
