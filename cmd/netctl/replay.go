package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/offline"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/replay"
	"kindred/internal/noded/daemon"
	"kindred/internal/settings"
	"kindred/internal/table"
)

const replayLong = `Run recorded readings through a network, to see whether it would work for your fleet.

The summary gives the error for the next label, and after labels stop, beside
those of each node alone, of the raw sensor and of least squares. A row's node is
in the node column, or else is the file's name. No running node is touched.

netctl help readings has more flags, and netctl help algorithms the algorithms.`

func newReplay(*globals) *cobra.Command {
	var (
		config    replay.Config
		format    output.Format
		processes bool
	)
	cmd := &cobra.Command{
		Use:   "replay FILE... --target COL --features A,B",
		Short: "Try a network on recorded readings",
		Long:  replayLong,
		Example: `  netctl replay readings.csv --target reference --features raw,humidity
  netctl replay readings.csv --config noded.yaml --labels-until 2024-03-01 --report report.html
  netctl replay stations/*.csv --target gust --features wind --label-fraction 0.05 --plot gust.png`,
		Args: cobra.MinimumNArgs(1),
	}
	complete := addJobFlags(cmd, &config.Job)
	cmd.RunE = func(cmd *cobra.Command, files []string) (err error) {
		if err = complete(files); err == nil && processes {
			config.Processes, err = fleet.Self()
		}
		if err != nil {
			return err
		}
		summary, err := replay.Run(cmd.Context(), config)
		if summary == nil {
			return err
		}
		return errors.Join(err, format.Print(cmd.OutOrStdout(), summary, summary.Text))
	}
	flags := cmd.Flags()
	config.Labels.AddFlags(flags)
	flags.StringSliceVar(&config.Compare, "compare", nil, "score the algorithms `A,B` too")
	flags.StringSliceVar(&config.Raw, "raw", nil, "the features `A,B` that are raw sensors in their target's unit, or none (default: guessed)")
	flags.StringVar(&config.Report, "report", "", "write a page with the US EPA's figures for the held-out rows to an HTML `FILE`")
	flags.StringVar(&config.Trace, "trace", "", "write each row's prediction, links and weights to a CSV `FILE`")
	flags.StringArrayVar(&config.Plots, "plot", nil, "draw the error and the groups in a .png or .svg `FILE` (repeatable)")
	flags.BoolVar(&processes, "processes", false, fmt.Sprintf("run a real daemon for each node, up to %d", replay.MaxProcesses))
	format.Add(flags)
	return cmd
}

// addJobFlags declares the flags that replay and fill share. The function that it
// returns completes the job once they have been parsed.
func addJobFlags(cmd *cobra.Command, job *offline.Job) (complete func(files []string) error) {
	flags, nodeFlags := cmd.Flags(), pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.SortFlags, nodeFlags.SortFlags = false, false
	new(settings.Settings).Add(nodeFlags)
	flags.AddFlagSet(nodeFlags)
	path := flags.String("config", "", "take the settings from noded's YAML `FILE`; flags win")
	job.Table.AddFlags(flags)
	flags.StringVar(&job.Edges, "edges", "", "take the neighbours from a CSV `FILE` with the header a,b (default: the overlay of noded)")
	cmd.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		readingFlags().VisitAll(func(f *pflag.Flag) { flags.Lookup(f.Name).Hidden = true }) // only now, since a shell does not complete hidden flags
		cmd.Root().HelpFunc()(cmd, args)
	})
	return func(files []string) (err error) {
		job.Files, job.Config, job.Stdin, job.Progress = files, *path, cmd.InOrStdin(), cmd.ErrOrStderr()
		if job.Settings, err = daemon.ReadSettings(*path, nodeFlags); err != nil {
			return err
		}
		return settings.ApplyTables(*path, flags)
	}
}

// readingFlags returns the flags that replay and fill leave to netctl help readings,
// so that their own help fits a screen.
func readingFlags() *pflag.FlagSet {
	flags, nodeFlags := pflag.NewFlagSet("readings", pflag.ContinueOnError), pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.SortFlags = false
	new(table.Options).AddFlags(flags)
	new(settings.Settings).Add(nodeFlags)
	for _, name := range []string{"range", "stuck", "angle", "counter", "period", "stamp"} {
		flags.AddFlag(nodeFlags.Lookup(name))
	}
	return flags
}

func newReadingsTopic(*globals) *cobra.Command {
	return &cobra.Command{
		Use:   "readings",
		Short: "The flags of replay and fill that describe files and columns",
		Long:  "These flags of replay and fill say how to read the files, and what the columns hold.\nThe file \"-\" is standard input.\n\n" + readingFlags().FlagUsages(),
	}
}
