package main

import (
	"github.com/spf13/cobra"

	"kindred/internal/version"
)

// verbs makes netctl's commands. Each has a file of its own.
var verbs = []func(*globals) *cobra.Command{
	newDashboard,
	newDemo,
	newDoctor,
	newEstimates,
	newEvents,
	newFill,
	newGenerate,
	newHistory,
	newInit,
	newInject,
	newLinks,
	newMembers,
	newNoded,
	newPause,
	newPredict,
	newReadingsTopic,
	newReplay,
	newReproduce,
	newResume,
	newRetire,
	newStatus,
	newUnlearn,
	newVersion,
	newWatch,
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "netctl",
		Short: "Feed a Kindred network and read what it has learned",
		Long: `Netctl feeds a Kindred network and reads what it has learned.

It talks to one node, and reaches the others through that node's list of
members. Results go to standard output, and progress to standard error. The
exit status is 0 on success, 1 on failure and 2 on misuse.`,
		Example: `  netctl demo
  netctl replay readings.csv --target reference --features raw,humidity
  netctl inject readings.csv
  netctl --addr 192.168.1.20:7400 --credentials operator.pem estimates --all
  netctl --node shed history --since 24h`,
		Version: version.String(),
	}
	g := new(globals)
	g.add(root)
	g.addCompletions(root)
	for _, verb := range verbs {
		cmd := verb(g)
		g.addCompletions(cmd)
		root.AddCommand(cmd)
	}
	root.AddCommand(topics()...)
	return root
}
