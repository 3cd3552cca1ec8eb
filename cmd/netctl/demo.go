package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"kindred/internal/cli"
	"kindred/internal/netctl/dashboard"
	"kindred/internal/netctl/demo"
	"kindred/internal/netctl/demo/town"
	"kindred/internal/netctl/fleet"
)

type demoFlags struct {
	interval  time.Duration
	stay      bool
	dashboard bool
	listen    string
}

func newDemo(*globals) *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a dozen real nodes calibrate, stand in and raise an alarm",
		Long: `Watch a dozen real nodes calibrate, stand in and raise an alarm.

The demo starts twelve node processes on loopback and feeds them the generated
readings of dust sensors of three makes. Midway it changes one make's physics
and kills the first node. Then a board dies and its values go on, and a sensor
drifts and is named. It takes under a minute and leaves nothing behind.`,
		Example: "  netctl demo\n  netctl demo --dashboard",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return untilInterrupt(cmd.Context(), f.run(cmd))
		},
	}
	cmd.Flags().DurationVar(&f.interval, "interval", 200*time.Millisecond, "the time between rounds, which sets the demo's pace")
	cmd.Flags().BoolVar(&f.stay, "stay", false, "keep the nodes up and fed until Ctrl-C")
	cmd.Flags().BoolVar(&f.dashboard, "dashboard", false, "serve the dashboard from the start, and stay")
	cmd.Flags().StringVar(&f.listen, "listen", dashboardAddr, "the dashboard's `HOST:PORT`")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command) error {
	if f.interval <= 0 {
		return cli.Misuse(errors.New("--interval must be above zero, such as 200ms"))
	}
	nodes, err := fleet.Self()
	if err != nil {
		return err
	}
	d, err := demo.Start(cmd.Context(), nodes, f.interval, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	defer d.Close()
	tasks, ctx := errgroup.WithContext(cmd.Context())
	if f.dashboard {
		listener, err := listenForDashboard(f.listen, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		tasks.Go(func() error {
			return dashboard.Dashboard{First: d.Node(), Truth: town.Columns()[town.Truth]}.Serve(ctx, listener)
		})
	}
	tasks.Go(func() error {
		if err := d.Play(ctx); err != nil {
			return err
		}
		if f.stay || f.dashboard {
			return d.Stay(ctx)
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "\nTo see whether it would help your own sensors: netctl replay --help")
		return err
	})
	return tasks.Wait()
}
