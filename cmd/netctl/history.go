package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"kindred/client"
	"kindred/internal/netctl/history"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
)

func newHistory(g *globals) *cobra.Command {
	var (
		s    scope
		when spanFlags
	)
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Print the stored readings as CSV",
		Long: `Print a node's stored readings as CSV that inject, replay and fill take.
With --all, the table has every member's, and a node column.

` + spanHelp,
		Example: `  netctl history --since 24h
  netctl history --all --since 2026-03-01 --until 2026-04-01 > march.csv
  netctl --node old history | netctl --node new inject -`,
		Args: cobra.NoArgs,
		RunE: g.withNode(func(cmd *cobra.Command, node *client.Node, _ []string) error {
			span, err := when.span(cmd.Context(), s, node)
			if err != nil {
				return err
			}
			sources, notes, err := gather(cmd.Context(), s, node, history.Ask)
			if err != nil {
				return err
			}
			table := history.Table{Span: span, Named: s.all}
			for _, source := range sources {
				if s.all && report.FirstRelease(source.StatusResponse) {
					notes += output.Line("%s is left out: its version keeps no history", source.GetNode())
					continue
				}
				table.Sources = append(table.Sources, source)
				for _, unlearned := range report.NewSpans(source.GetUnlearned()...) {
					notes += output.Line("%s has unlearned its readings %v; a table does not mark them", source.GetNode(), unlearned)
				}
			}
			fmt.Fprint(cmd.ErrOrStderr(), notes)
			return table.Write(cmd.Context(), cmd.OutOrStdout())
		}),
	}
	s.add(cmd)
	when.add(cmd)
	return cmd
}
