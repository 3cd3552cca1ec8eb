// Package inject sends the rows of tables to their nodes, so that each is learned
// once even if it has to be run several times.
//
// A row with a date needs nothing for that, since a node knows it by its time. If that
// cannot be right, a file's row is known by its time and values, and a stream's is new.
// For other rows, a node stores a mark with each batch: how many it has of that table,
// and their digest. A later run passes over the marked rows if they are the same. Marks
// are closed only when every row of every table is on disk; after that, the same table
// is taken for new data.
package inject

import (
	"context"
	"fmt"
	"io"
	"strings"

	"kindred/client"
	"kindred/internal/cli"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/route"
	"kindred/internal/table"
)

// maxFiles is under the number of marks that a node keeps.
const maxFiles = 1000

// A Job is one run of netctl inject.
type Job struct {
	Paths []string // [table.Stdin] stands for Stdin
	Stdin io.Reader
	Table table.Options

	Only       []string // if not empty, the rows of other nodes are left out
	Unlabelled bool     // the tables need no target column
	Rate       float64  // rows a second, or 0 for as fast as the nodes learn

	// Resume passes over marked rows even of a stream or of a finished table.
	// FromStart ignores all marks.
	Resume, FromStart bool

	Progress io.Writer // gets notes on the files and, if it is a terminal, a bar
}

// Run injects through node. If it stops early, its error says where, and how to
// go on. Cancelling ctx stops it in good order, but cannot end a read of Stdin.
func (job Job) Run(ctx context.Context, node *client.Node) (Summary, error) {
	if len(job.Paths) > maxFiles {
		return nil, cli.Misuse(fmt.Errorf("%d files are over the limit of %d in one command: inject them in several", len(job.Paths), maxFiles))
	}
	job.Paths = input.Request{Paths: job.Paths, Options: job.Table}.Files()
	if err := checkPaths(job.Paths); err != nil {
		return nil, err
	}
	directory, err := route.NewDirectory(ctx, node)
	if err != nil {
		return nil, err
	}
	var total int64
	if output.IsTerminal(job.Progress) {
		total = countLines(job.Paths)
	}
	bar := output.NewProgress(job.Progress, "injecting", total)
	defer bar.Close()

	// A call in flight is never abandoned, so that it is known what was learned.
	calls := context.WithoutCancel(ctx)
	s := &sender{tallies: make(map[*route.Known]*tally)}
	stop := input.Pipe(ctx, newReader(job, directory).read, func(b batch) error {
		bar.Add(int64(b.rows))
		return s.send(calls, b)
	})
	if err := s.commit(calls, stop == nil); stop == nil {
		stop = err
	}
	if stop != nil {
		return nil, s.stopped(stop)
	}
	if len(s.tallies) == 0 && len(job.Only) > 0 {
		return nil, fmt.Errorf("no row is for %s: --only picks rows by the node that they name; to give a table with no node column to other nodes, use --join FILE=%s instead",
			strings.Join(job.Only, " or "), strings.Join(job.Only, ","))
	}
	return s.summary(), nil
}
