package reproduce

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"kindred/sim/scenario"
)

// An experiment is one contender in one scenario.
type experiment struct {
	scenario scenario.Scenario
	scenario.Contender
	inspect bool // more than the loss is wanted
}

func (e experiment) isOf(c scenario.Contender) bool {
	return e.Algorithm.Name == c.Algorithm.Name && e.Links == c.Links && maps.Equal(e.Settings, c.Settings)
}

// A setup identifies the experiments that can run together on the same data.
// They may differ in length, since a shorter run is a prefix of a longer one.
type setup struct {
	name    string
	nodes   int
	inspect bool
}

// A batch is the distinct experiments of one setup.
type batch struct {
	scenario   scenario.Scenario
	contenders []scenario.Contender
	results    []scenario.Result // nil until the batch has run
}

// cost is the work of one run of one contender: about how many messages it sends.
func (b *batch) cost() int64 {
	g := b.scenario.Graph
	return int64(b.scenario.Rounds) * int64(len(g.Names)+2*len(g.Edges))
}

// A Job is a set of figures to be drawn. An experiment that several of them show
// is run once.
type Job struct {
	figures []Figure
	runs    int
	seed    uint64
	batches map[setup]*batch
}

// NewJob plans the figures as means over a number of seeded runs.
func NewJob(figures []Figure, runs int, seed uint64) *Job {
	j := &Job{figures, runs, seed, make(map[setup]*batch)}
	for _, f := range figures {
		for _, e := range f.content.needs() {
			b := j.batch(e)
			b.scenario.Rounds = max(b.scenario.Rounds, e.scenario.Rounds)
			if !slices.ContainsFunc(b.contenders, e.isOf) {
				b.contenders = append(b.contenders, e.Contender)
			}
		}
	}
	return j
}

func (j *Job) batch(e experiment) *batch {
	key := setup{e.scenario.Name, len(e.scenario.Graph.Names), e.inspect}
	if j.batches[key] == nil {
		j.batches[key] = &batch{scenario: e.scenario}
	}
	return j.batches[key]
}

// Work returns the size of the job, in the units that Run reports.
func (j *Job) Work() (total int64) {
	for _, b := range j.batches {
		total += b.cost() * int64(len(b.contenders)) * int64(j.runs)
	}
	return total
}

// Run writes each figure's files into dir as soon as its experiments are done. It
// returns the main numbers of those that it has written, even after an error. It
// calls advance from any goroutine.
func (j *Job) Run(ctx context.Context, dir string, advance func(work int64)) (report string, err error) {
	if err := prepare(dir); err != nil {
		return "", fmt.Errorf("cannot write figures: %w; choose another --out", err)
	}
	for _, f := range j.figures {
		for _, e := range f.content.needs() {
			if b := j.batch(e); b.results == nil {
				options := scenario.Options{Runs: j.runs, Seed: j.seed, Inspect: e.inspect, Done: func() { advance(b.cost()) }}
				if b.results, err = b.scenario.Run(ctx, options, b.contenders...); err != nil {
					return report, err
				}
			}
		}
		heading := f.heading(j.runs)
		numbers, err := f.content.write(filepath.Join(dir, f.Name), heading, j)
		if err != nil {
			return report, err
		}
		report += fmt.Sprintf("%s: %s\n%s\n%s\n", f.Name, f.Summary, heading, numbers)
	}
	return report, nil
}

// result returns the result of an experiment that has run. Its curves may be
// longer than e asked for.
func (j *Job) result(e experiment) scenario.Result {
	b := j.batch(e)
	return b.results[slices.IndexFunc(b.contenders, e.isOf)]
}

// prepare makes dir and tries it, before minutes are spent on what goes there.
func prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}
