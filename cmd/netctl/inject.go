package main

import (
	"errors"

	"github.com/spf13/cobra"

	"kindred/client"
	"kindred/internal/cli"
	"kindred/internal/netctl/inject"
	"kindred/internal/netctl/output"
	"kindred/internal/settings"
)

func newInject(g *globals) *cobra.Command {
	var job inject.Job
	var format output.Format
	var config string
	cmd := &cobra.Command{
		Use:   "inject FILE...",
		Short: "Send rows of readings to their nodes",
		Long: `Send rows of readings to their nodes.

A FILE is CSV, JSON Lines or .xlsx, and - is standard input. With a node column,
each row goes to the member that it names. Without, all go to the addressed node,
or with --node-name '{node}' to the member that each file is named after.
Files are joined and sent in order of time, and a stream's rows as they arrive.

Success means that the rows are learned and on disk. A node keeps each dated
reading once, so files may overlap, come in any order, and be sent again. Rows
with no date are learned again if they are injected again, unless the earlier run
stopped: then the same command goes on where each node left off.`,
		Example: `  netctl inject readings.csv
  netctl inject --node-column station --missing=-999 2024-*.csv
  netctl inject roof.csv reference.csv --where 'QC Code=0'
  netctl inject --rate 10 readings.csv
  read-sensor | netctl inject --from-start -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && len(job.Table.Join) == 0 {
				return errors.New("name a file to inject, or - for standard input")
			}
			return nil
		},
		RunE: g.withNode(func(cmd *cobra.Command, node *client.Node, args []string) error {
			if !(job.Rate >= 0) {
				return cli.Misuse(errors.New("--rate must be a number of rows a second, or 0 for no limit"))
			}
			if err := settings.ApplyTables(config, cmd.Flags()); err != nil {
				return err
			}
			job.Paths, job.Stdin, job.Progress = args, cmd.InOrStdin(), cmd.ErrOrStderr()
			summary, err := job.Run(cmd.Context(), node)
			if err != nil {
				return err
			}
			return format.Print(cmd.OutOrStdout(), summary, summary.Text)
		}),
	}
	flags := cmd.Flags()
	job.Table.AddFlags(flags)
	flags.StringVar(&config, "config", "", "take the flags that describe tables from this `FILE`, under tables")
	format.Add(flags)
	flags.StringSliceVar(&job.Only, "only", nil, "send only the rows of the nodes `A,B`")
	flags.BoolVar(&job.Unlabelled, "unlabelled", false, "accept a table with no column for the target")
	flags.Float64Var(&job.Rate, "rate", 0, "send at most this many `ROWS` a second")
	flags.BoolVar(&job.Resume, "resume", false, "pass over the undated rows that the nodes have, even of a stream or of a finished file that has grown")
	flags.BoolVar(&job.FromStart, "from-start", false, "send every row, whatever an earlier run delivered")
	cmd.MarkFlagsMutuallyExclusive("resume", "from-start")
	return cmd
}
