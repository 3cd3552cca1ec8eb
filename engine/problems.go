package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"kindred/intake/screen"
	"kindred/learn"
)

const (
	// unusableRun is more rows than a lag or a sensor's hiccup spoils.
	unusableRun = 100
	// Input has stopped after quietTime without a row, and after quietFactor times
	// the longest gap so far, so that a feeder that comes daily is soon accepted.
	quietTime   = 2 * time.Hour
	quietFactor = 3
	// A learner's fault is reported for so many further samples, or for so long. A
	// step size that is too large strikes again well within either.
	faultSamples = 1000
	faultTime    = 24 * time.Hour
)

// A Problem is something wrong that a person can mend.
type Problem struct {
	Code   string // a stable word for scripts
	Cause  string
	Remedy string
	// Column names the monitored column that it is about, if it is.
	Column string
	// Board names the dead board that it is about, if it is.
	Board string
}

// An activity notices when a model's input stops, or stops being usable. It begins
// anew at each start.
type activity struct {
	flaw     screen.Flaw // of the last row
	unusable uint64      // how many rows in a row were, up to that one

	last, longestGap time.Duration // by the engine's elapsed time
}

func (p *activity) row(flaw screen.Flaw, elapsed time.Duration) {
	if p.flaw, p.unusable = flaw, p.unusable+1; flaw == screen.Sound {
		p.unusable = 0
	}
	p.longestGap, p.last = max(p.longestGap, elapsed-p.last), elapsed
}

var flawWords = map[screen.Flaw]string{screen.Spike: "absurd", screen.Stuck: "stuck", screen.OutOfRange: "out of range", screen.Missing: "incomplete"}

// Problems returns those of the readings and of the learners. Those of neighbours
// show in [Model.Links].
func (e *Engine) Problems() (problems []Problem) {
	problems = e.timeProblems()
	for _, m := range e.models {
		for _, p := range m.problems() {
			if len(e.models) > 1 {
				p.Cause = "for " + m.Target() + ", " + p.Cause
			}
			problems = append(problems, p)
		}
	}
	for _, w := range e.watches {
		problems = append(problems, w.problems(e.config.Name)...)
	}
	return append(problems, e.skewProblems(problems)...)
}

func (e *Engine) timeProblems() (problems []Problem) {
	c := &e.clock
	add := func(cause, remedy string) {
		problems = append(problems, Problem{Code: "wrong-time", Cause: cause, Remedy: remedy})
	}
	if c.elapsed < c.wrongUntil {
		stamp := c.wrong.UTC().Format(time.RFC3339)
		if c.wrong == learn.Latest {
			stamp = "over a century ahead"
		}
		add("a reading was stamped "+stamp+", and was given the next place in history instead", "set the clock of the board, or of whatever stamps its readings")
	}
	if latest := e.present(); c.ahead(latest) {
		for first := range e.history.After(c.now.Add(maxAhead)) {
			add("the history goes on to "+latest.UTC().Format(time.RFC3339)+", which is ahead of the node's clock",
				"set the clock; if it is right now and was ahead then, run `netctl unlearn --since "+first.Time.UTC().Format(time.RFC3339)+"`")
			break
		}
	}
	return problems
}

func (m *Model) problems() (problems []Problem) {
	add := func(code, cause, remedy string) {
		problems = append(problems, Problem{Code: code, Cause: cause, Remedy: remedy})
	}
	checkInput := "check that the input has " + strings.Join(m.Columns(), ", ") + ", in the units of --range"
	counts, activity := m.Counts(), &m.estimator.activity
	switch silence := m.engine.clock.elapsed - activity.last; {
	case len(m.absent) > 0 && counts.Samples+counts.Unlabelled == 0:
		add("no-history", "the history has no readings of "+strings.Join(m.absent, ", ")+", so the model starts from nothing",
			"inject past readings that have it, or wait for new labels; the earlier settings would bring the earlier model back")
	case m.busy():
	case counts.Rows() == 0 && len(m.engine.config.Timing.Sensors) > 0:
		add("no-data", "the node has had no rows", "wait for its sensors to report, or check them; a broker's ACL can withhold a topic with no error")
	case counts.Rows() == 0:
		add("no-data", "the node has had no rows", "feed it with `netctl inject`, or give it a source in its config file")
	case counts.Samples+counts.Unlabelled+counts.Paused == 0:
		add("no-data",
			fmt.Sprintf("no row was usable: %d lacked a feature, %d were out of range and %d were stuck", counts.Incomplete, counts.OutOfRange, counts.Stuck),
			checkInput)
	case silence > quietTime && silence > quietFactor*activity.longestGap:
		add("no-data", fmt.Sprintf("no row has come for %v", silence.Round(time.Minute)), "check the node's sensors, or whatever feeds it")
	case activity.unusable >= unusableRun:
		add("unusable-rows", fmt.Sprintf("the last %d rows were not learned from; the latest was %s", activity.unusable, flawWords[activity.flaw]),
			checkInput+", and that no sensor is stuck")
	}
	if fault := m.Fault(); fault != nil {
		add("learner-fault", fault.Error(), "change the setting that it names, or use the default algorithm")
	}
	if m.Learner().Report().Unlike {
		add("unlike-peers", "the node's readings obey another model than those of every peer that it has tried",
			"check its sensor, its units and where it is placed; it learns alone meanwhile")
	}
	return problems
}

// A fault is a learner's last error, with the count of samples and the engine's elapsed
// time up to which it is reported.
type fault struct {
	err     error
	samples uint64
	until   time.Duration
}

func (f *fit) noteFault(err error) {
	if e := f.model.engine; err != nil {
		f.counts.Faults++
		f.model.fault = fault{err, f.counts.Samples + faultSamples, e.clock.elapsed + faultTime}
		e.fault = cmp.Or(e.fault, err)
	}
}

// Fault returns the learner's last error, unless it is long past.
func (m *Model) Fault() error {
	if m.fit.counts.Samples > m.fault.samples || m.engine.clock.elapsed > m.fault.until {
		return nil
	}
	return m.fault.err
}
