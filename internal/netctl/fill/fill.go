// Package fill turns recorded readings into one table, with a row for every node
// in every step of time. Beside the raw columns it has calibrated values, estimates
// for the gaps, intervals and flags, all from the daemon's own engine.
package fill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kindred/intake"
	"kindred/internal/cli"
	"kindred/internal/lists"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/internal/table"
)

// A Config describes a fill.
type Config struct {
	offline.Job
	// Out is the file for the table, and Events that for the events, or "".
	Out, Events string
	// Causal keeps each row to what its node could have known then.
	Causal bool
}

// Run reads the files and writes the outputs, which appear only if all goes well.
func Run(ctx context.Context, c Config) (*Summary, error) {
	if c.Out == "" {
		return nil, cli.Misuse(errors.New("name a file for the table with --out"))
	}
	if err := offline.Check(c.Settings); err != nil {
		return nil, err
	}
	if err := c.CheckPaths([]string{c.Settings.Columns[0] + ".value"}, c.Out, c.Events); err != nil {
		return nil, err
	}
	rec, err := c.Read(ctx, input.Request{Text: true})
	if err != nil {
		return nil, err
	}
	graph, err := c.Graph(rec.Nodes, namesOf(rec))
	if err := cmp.Or(checkColumns(rec, c.Settings.Columns), err); err != nil {
		return nil, err
	}
	var drafts []*offline.Draft // of the table, and of any events
	for _, path := range lists.Filter([]string{c.Out, c.Events}, func(path string) bool { return path != "" }) {
		draft, err := offline.NewDraft(path)
		if err != nil {
			return nil, err
		}
		defer draft.Discard()
		drafts = append(drafts, draft)
	}
	f, err := Play(ctx, c, rec, graph.Fleet)
	if err == nil {
		err = f.writeTable(ctx, table.NewWriter(drafts[0]))
	}
	if err == nil && c.Events != "" {
		err = f.writeEvents(table.NewWriter(drafts[1]))
	}
	if err != nil {
		return nil, err
	}
	for _, draft := range drafts {
		if err := draft.Commit(); err != nil {
			return nil, err
		}
	}
	return f.summarize(), nil
}

// checkColumns refuses a column in which no node has a reading.
func checkColumns(rec *input.Recording, columns []string) error {
	for _, name := range columns {
		column := slices.Index(rec.Columns, name)
		if !slices.ContainsFunc(rec.Nodes, func(n *input.Series) bool { return slices.ContainsFunc(n.Values[column], intake.Present) }) {
			return fmt.Errorf("no node has a reading of %s: check the column's name and --missing", table.Quote(name))
		}
	}
	return nil
}
