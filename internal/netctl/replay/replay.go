// Package replay runs recorded readings through a network of engines, and says how
// good their models are, and whether they are better together than alone.
//
// The files become a recording: each node's readings and true labels, and the times
// of the rounds. A run plays those rounds with one algorithm, together or alone, with
// the labels going on or stopping. Its estimates are then scored against the true labels.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"kindred/internal/cli"
	"kindred/internal/netctl/chart"
	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/offline"
	"kindred/internal/netctl/output"
	"kindred/internal/settings"
	"kindred/internal/table"
	"kindred/learn"
)

// A Config describes a replay.
type Config struct {
	offline.Job
	Labels Labels
	// Processes, if not nil, runs the nodes of the run that is traced.
	Processes *fleet.Fleet
	// Compare names further algorithms to score.
	Compare []string
	// Raw names the features that are in their target's unit, or is [table.None].
	// If it is empty they are guessed.
	Raw []string

	Trace, Report string   // the files to write, or ""
	Plots         []string // the pictures to draw
}

// check refuses, before any work, what is wrong with the flags of a replay itself.
func (c Config) check() error {
	if err := c.Labels.check(); err != nil {
		return cli.Misuse(err)
	}
	for _, name := range c.Raw {
		if name != table.None && !slices.ContainsFunc(c.Settings.Models, func(m learn.Model) bool { return slices.Contains(m.Features, name) }) {
			return cli.Misuse(fmt.Errorf("--raw names %q, which is no feature: name one, or give none", name))
		}
	}
	for _, path := range c.Plots {
		if err := chart.CheckPath(path); err != nil {
			return cli.Misuse(err)
		}
	}
	if len(c.Settings.Models) == 0 && len(c.Plots)+len(c.Compare) > 0 {
		return cli.Misuse(errors.New("--plot and --compare are about models: add --target and --features"))
	}
	return c.CheckPaths([]string{"prediction", "linked"}, append([]string{c.Trace, c.Report}, c.Plots...)...)
}

// Run replays the files. If the chosen algorithm stops and there are others to
// compare, it returns their summary as well as the error.
func Run(ctx context.Context, c Config) (*Summary, error) {
	all, err := variants(c.Settings, c.Compare)
	if err = cmp.Or(err, c.check()); err != nil {
		return nil, err
	}
	rec, err := record(ctx, c, all)
	if err != nil {
		return nil, err
	}
	x := newExperiment(rec)
	if c.Trace != "" {
		if x.traced.trace, err = newTrace(rec); err != nil {
			return nil, err
		}
		defer x.traced.trace.Discard()
	}
	if err := x.play(ctx); err != nil {
		return nil, err
	}
	summary := x.summarize()
	if err = cmp.Or(x.together.next.stopped, x.traced.stopped); err == nil && c.Trace != "" {
		err = x.traced.trace.Commit()
	}
	if err != nil {
		return summary, err
	}
	return summary, errors.Join(x.plot(summary), x.report(summary))
}

// An experiment is all the runs of one recording.
type experiment struct {
	*recording
	together, alone candidate
	compared        []candidate

	runs   []*run
	traced *run // it alone monitors, and runs as processes
}

// A candidate is an algorithm, together or alone. It has a run in which the labels
// go on and, if there is a model, one in which they stop.
type candidate struct{ next, after *run }

func newExperiment(rec *recording) *experiment {
	x := &experiment{recording: rec}
	x.together = x.add(rec.settings, false)
	for _, s := range rec.variants {
		x.compared = append(x.compared, x.add(s, false))
	}
	if x.alone = x.together; len(rec.nodes) > 1 && len(rec.models) > 0 {
		x.alone = x.add(rec.settings, true)
	}
	// The report's figures are of the run in which labels stop, and must follow from the trace.
	if x.traced = x.together.next; len(rec.models) > 0 && (rec.Labels.asked() || rec.Report != "") {
		x.traced = x.together.after
	}
	x.traced.settings, x.traced.processes = rec.settings, rec.Processes
	x.together.next.groupings = make([]Grouping, len(rec.models))
	return x
}

func (x *experiment) add(s settings.Parsed, alone bool) candidate {
	c := candidate{next: &run{rec: x.recording, settings: s.Unmonitored(), alone: alone, ends: x.ends}}
	if x.runs = append(x.runs, c.next); len(s.Models) > 0 {
		c.after = &run{rec: x.recording, settings: s.Unmonitored(), alone: alone, labelsStop: true, ends: x.endsAfterStop()}
		x.runs = append(x.runs, c.after)
	}
	return c
}

// play plays the runs' networks side by side. A fault ends only its own network,
// unless there is then nothing to report.
func (x *experiment) play(ctx context.Context) error {
	var networks [][]*driver
	var rounds int64
	for _, r := range x.runs {
		networks, rounds = append(networks, r.networks()...), rounds+int64(len(r.ends)*len(x.nodes))
	}
	bar := output.NewProgress(x.Progress, "replaying", rounds)
	defer bar.Close()
	faults := make([]error, len(networks))
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for i, drivers := range networks {
		tasks.Go(func() error {
			r := drivers[0].run
			err := r.play(ctx, drivers, bar)
			if _, ok := errors.AsType[fault](err); ok && (r != x.together.next || len(x.compared) > 0) {
				faults[i], err = err, nil
			}
			return err
		})
	}
	err := tasks.Wait()
	for i, drivers := range networks {
		drivers[0].run.stopped = cmp.Or(drivers[0].run.stopped, faults[i])
	}
	return err
}

// eachOf calls do for 0 to n-1 on every core, and returns the error of the
// lowest that fails, so that the same input always gets the same complaint.
func eachOf(ctx context.Context, n int, do func(i int) error) error {
	errs := make([]error, n)
	tasks, running := errgroup.WithContext(ctx)
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && running.Err() == nil; i++ {
		tasks.Go(func() error {
			errs[i] = do(i)
			return errs[i]
		})
	}
	_ = tasks.Wait() // errs has it
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}
