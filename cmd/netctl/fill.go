package main

import (
	"github.com/spf13/cobra"

	"kindred/internal/netctl/fill"
	"kindred/internal/netctl/output"
)

func newFill(*globals) *cobra.Command {
	var (
		config fill.Config
		format output.Format
	)
	cmd := &cobra.Command{
		Use:   "fill FILE... --monitor A,B --out OUT.csv",
		Short: "Calibrate recorded readings, fill their gaps and flag their faults",
		Long: `Turn recorded readings into one table, with a row for every node in every step of
time. For each target and monitored column C it adds C.value, the value to use;
C.low and C.high, the estimate's 95% interval; C.source, which is reading, estimate
or replaced; and C.flag, the kind of an open event, or suspect for an estimate
from a doubtful feature. The flags for tables and columns are in netctl help readings.

Later readings are used too, unless you give --causal. No running node is needed
or touched, and the outputs appear only when they are complete.`,
		Example: `  netctl fill stations.csv --monitor temp,rh --out filled.csv --events events.csv
  netctl fill boxes.csv --target pm_ref --features pm,rh --monitor pm --out filled.csv
  netctl fill boxes.csv --config noded.yaml --causal --out as-it-happened.csv`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Out, "out", "", "write the table to a CSV `FILE`")
	flags.StringVar(&config.Events, "events", "", "write the events to a CSV `FILE`")
	flags.BoolVar(&config.Causal, "causal", false, "give each row only what its node could have known then")
	complete := addJobFlags(cmd, &config.Job)
	format.Add(flags)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := complete(files); err != nil {
			return err
		}
		summary, err := fill.Run(cmd.Context(), config)
		if err != nil {
			return err
		}
		return format.Print(cmd.OutOrStdout(), summary, summary.Text)
	}
	return cmd
}
