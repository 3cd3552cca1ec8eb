// Package engine is a whole Kindred node as a plain value, after the RawNode of
// etcd's raft. It takes readings, members, frames and the time, and gives back
// frames and estimates. It does no I/O, reads no clock and starts no goroutine, so
// the daemon and the simulator get the same numbers from the same code.
//
// A node's history is the truth, and its models are a cache of it. Each reading is
// stored, and then two passes use it. The estimate pass turns new readings into
// rows and predicts them at once. The learning pass follows behind, through the
// history in order of time, and stops at the latest label. A reading that lands in
// what it has passed, such as a revision, sends it back to a snapshot or to the
// start. So a lone node's model depends on its readings, and not on how they came.
// Each pass joins the readings for itself, since a late label finds them at different
// places.
//
// An Engine is used by one goroutine at a time.
package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/learn"
	"kindred/monitor"
)

// MaxModels bounds a node's work in a round, and its share of gossip's metadata.
const MaxModels = 8

// A Config describes a node.
type Config struct {
	Name   string
	Models []learn.Model
	// Monitor names the columns to stand in for and to raise events about. Ranges and
	// Scales describe them; each model has its own.
	Monitor []string
	Ranges  map[string]learn.Range
	Scales  map[string]learn.Scale
	// Step is the monitors'. Zero means the length of Timing.Period or, with none,
	// the one on which the nodes agree.
	Step time.Duration
	// Hindsight holds stand-ins back until later readings have improved them.
	Hindsight bool
	// Stuck overrides, by column, after how many equal readings it is stuck.
	Stuck  map[string]int
	Timing intake.Timing
	// Interval is the time between a live node's rounds. Zero means lockstep, in
	// which the readings come in order and the time is theirs.
	Interval time.Duration
	// History holds the node's readings. Nil means a new one in memory.
	History intake.History
}

// An Engine is one node.
type Engine struct {
	config  Config
	history intake.History
	models  []*Model
	watches []*watch
	dormant []SavedModel // of models that the config no longer has

	clock      clock
	exclusions exclusions
	estimates  []Estimate
	standIns   []monitor.Estimate
	events     []monitor.Event
	fault      error // the first since Fault was last called

	exchange
}

// New returns an engine that has learned nothing, or says what is wrong with c.
// To start from a history that has readings, use [Restore].
func New(c Config) (*Engine, error) {
	switch n := len(c.Models); {
	case n+len(c.Monitor) == 0:
		return nil, learn.BadSetting("target", "no target: name the column to predict, or those to monitor")
	case n > MaxModels:
		return nil, fmt.Errorf("%d models are over the limit of %d", n, MaxModels)
	}
	e := &Engine{config: c, history: c.History, clock: clock{live: c.Interval > 0}}
	if e.history == nil {
		e.history = new(intake.Memory)
	}
	for _, description := range c.Models {
		if e.Model(description.Target) != nil {
			return nil, fmt.Errorf("two models have the target %q: give each target one model", description.Target)
		}
		m, err := newModel(e, description)
		if err != nil {
			return nil, err
		}
		e.models = append(e.models, m)
		e.channels = append(e.channels, m.channel)
	}
	if err := e.addMonitors(); err != nil {
		return nil, err
	}
	columns := e.Columns()
	for _, name := range slices.Sorted(maps.Keys(c.Stuck)) {
		if !slices.Contains(columns, name) {
			return nil, learn.BadSetting("stuck", "no model reads %q: the columns are %s", name, strings.Join(columns, ", "))
		}
	}
	return e, nil
}

// Name returns the node's name.
func (e *Engine) Name() string { return e.config.Name }

// Models returns the models in the order of the config. The caller must not
// change the slice.
func (e *Engine) Models() []*Model { return e.models }

// Model returns the model of a target, or nil.
func (e *Engine) Model(target string) *Model {
	for _, m := range e.models {
		if m.Target() == target {
			return m
		}
	}
	return nil
}

// Columns returns the columns that the node reads, the first model's target first.
func (e *Engine) Columns() []string {
	var columns []string
	for _, m := range e.models {
		columns = append(columns, m.Columns()...)
	}
	return lists.Distinct(append(columns, e.config.Monitor...))
}

// An Origin says how a reading came.
type Origin struct {
	// Live is set if the reading is of the present, and not of a file or a backlog.
	Live bool
	// Whole is set if it is a row of a table, and so waits for no other columns.
	Whole bool
	// Unstamped is set if it has no time of its own, and takes that of its arrival.
	Unstamped bool
}

// Take stores a reading, estimates the rows that it completes, and learns from
// their labels. It keeps r.Columns, and not r.Values. What takes long is left for
// [Engine.Work].
func (e *Engine) Take(r intake.Reading, o Origin) intake.Change {
	previous := e.history.Latest()
	r.Time = e.clock.place(r.Time, o, previous)
	for _, m := range e.models {
		m.estimator.beforeStore(r)
	}
	change := e.history.Put(r)
	if change == intake.Unchanged {
		return change
	}
	e.clock.unflushed, e.clock.flushAt = true, e.clock.now.Add(cmp.Or(e.config.Timing.Window, intake.DefaultWindow))
	e.outdateDormant(r.Time)
	for _, w := range e.watches {
		w.Take(r, o.Live)
	}
	for _, m := range e.models {
		m.take(r, o, change, previous)
	}
	return change
}

// Tick tells the engine the time. A live node's driver calls it with its clock
// before every other call, and at [Engine.Deadline]. In lockstep it is the time of
// the round.
func (e *Engine) Tick(now learn.Time) {
	e.clock.set(now)
	for _, w := range e.watches {
		w.Tick(now)
	}
	if deadline, ok := e.Deadline(); ok && now >= deadline {
		e.Flush()
	}
	for _, m := range e.models {
		if e.live() {
			m.snapshots.take(m.learning(), e.clock.elapsed)
		}
		m.fit.setTime(e.present())
	}
}

// Deadline returns when a live node gives up waiting for the rest of a row.
func (e *Engine) Deadline() (at learn.Time, ok bool) {
	return e.clock.flushAt, e.clock.unflushed && e.live()
}

// Flush makes do with the readings that there are: it closes the open rows, and
// learns from the labels that wait for one.
func (e *Engine) Flush() {
	e.clock.unflushed = false
	for _, m := range e.models {
		m.flush()
	}
}

// Work does a small step of the learning that is outstanding, and reports
// whether more is. Meanwhile the models as they were go on estimating.
func (e *Engine) Work() (busy bool) {
	if i := slices.IndexFunc(e.models, (*Model).busy); i >= 0 {
		e.models[i].work()
	}
	return e.Busy()
}

// Busy reports whether [Engine.Work] has anything to do.
func (e *Engine) Busy() bool { return slices.ContainsFunc(e.models, (*Model).busy) }

// Estimates returns those made since it was last called, one for each model and
// row. They are valid until the next call to the engine.
func (e *Engine) Estimates() []Estimate {
	estimates := e.estimates
	e.estimates = e.estimates[:0]
	return estimates
}

// Fault returns the first error of a learner since it was last called, or nil.
func (e *Engine) Fault() error {
	err := e.fault
	e.fault = nil
	return err
}

func (e *Engine) live() bool { return e.clock.live }

// present returns the time that weights and predictions are for: that of the
// latest reading, so that they do not depend on when the readings were loaded.
func (e *Engine) present() learn.Time {
	switch latest := e.history.Latest(); {
	case e.clock.ahead(latest) && e.exclusions.Unlearned.contain(latest):
		return e.clock.now
	case latest != learn.Earliest:
		return latest
	case e.live():
		return 0
	}
	return e.clock.now
}
