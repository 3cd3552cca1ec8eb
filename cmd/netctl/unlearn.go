package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"kindred/client"
	"kindred/internal/cli"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

func newUnlearn(g *globals) *cobra.Command {
	var (
		s    scope
		when spanFlags
		undo bool
	)
	cmd := &cobra.Command{
		Use:   "unlearn --since TIME [--until TIME]",
		Short: "Take back what a stretch of readings has taught",
		Long: `Take back what a stretch of readings has taught. They stay stored, and the models
are learned anew without them. With no --until, the stretch ends at the latest
reading. netctl status lists the stretches, and --undo lets them teach again.

` + spanHelp,
		Example: `  netctl unlearn --since 2026-03-01 --until 2026-03-08
  netctl --node shed unlearn --until 2026-05-20     # the sensor was replaced then
  netctl unlearn --undo --since 2026-03-01 --until 2026-03-08`,
		Args: cobra.NoArgs,
		RunE: g.withNode(func(cmd *cobra.Command, node *client.Node, _ []string) error {
			span, err := when.span(cmd.Context(), s, node)
			if err != nil {
				return err
			}
			if when == (spanFlags{}) && !undo {
				return cli.Misuse(errors.New("say which readings to unlearn, with --since, --until or both"))
			}
			replies, err := change(cmd, s, node, func(ctx context.Context, n *client.Node) (*controlv1.UnlearnResponse, error) {
				return n.Unlearn(ctx, &controlv1.UnlearnRequest{Span: span, Undo: undo})
			})
			for _, r := range replies {
				_, printErr := io.WriteString(cmd.OutOrStdout(), unlearned(r, report.NewSpans(span)[0], undo))
				err = errors.Join(err, printErr)
			}
			return err
		}),
	}
	s.add(cmd)
	when.add(cmd)
	cmd.Flags().BoolVar(&undo, "undo", false, "let the stretch teach again, or with no times every stretch")
	return cmd
}

func unlearned(r *controlv1.UnlearnResponse, span report.Span, undo bool) string {
	readings := output.Count(r.GetReadings(), "reading")
	if undo {
		return output.Line("%s learns again from its %s %v.", r.GetNode(), readings, span)
	}
	return output.Line("%s has unlearned its %s %v. To take this back, add --undo.", r.GetNode(), readings, span)
}
