// Package daemon is the noded command: a node, with its settings, its sensors,
// its HTTP endpoints and its log.
package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"kindred/internal/cli"
	"kindred/internal/noded/metrics"
	"kindred/internal/settings"
	"kindred/internal/version"
	"kindred/internal/web"
	"kindred/node"
)

const long = `Run one node of a fleet. It learns to predict the target from the features, stands
in for monitored columns whose sensors fail, and says when one went wrong. It finds
the other members by gossip, and learns together with those that obey the same model.

Each setting can also be a key in the YAML file of --config, or an environment
variable such as KINDRED_DATA_DIR. Flags win over the environment, and that over
the file. Sensors and MQTT are set up in the file. netctl help algorithms lists the
algorithms and their parameters.`

const example = `  noded --name a --target gust --features wind
  noded --name b --target gust --features wind --join 127.0.0.1:7401 \
        --listen 127.0.0.1:7410 --gossip 127.0.0.1:7411 --http 127.0.0.1:7412
  noded --config /etc/kindred/noded.yaml --check`

// Command returns the noded command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "noded --target COL --features A,B",
		Short:   "Run one node of a fleet",
		Long:    long,
		Example: example,
		Version: version.String(),
		Args:    cobra.NoArgs,
	}
	flags := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	flags.SortFlags, cmd.Flags().SortFlags = false, false
	addFlags(flags)
	cmd.Flags().AddFlagSet(flags)
	path := cmd.Flags().String("config", os.Getenv(settings.EnvPrefix+"CONFIG"), "read settings from the YAML `FILE`")
	check := cmd.Flags().Bool("check", false, "check the settings, say what a start would do with the state, and exit")
	printAddresses := cmd.Flags().Bool("print-addresses", false, "when ready, print the bound addresses as a line of JSON")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d, err := newDaemon(*path, flags, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		if *check {
			return d.check(cmd.OutOrStdout())
		}
		d.node.OnBusy = manageThreads()
		addresses := io.Discard
		if *printAddresses {
			addresses = cmd.OutOrStdout()
		}
		return d.run(cmd.Context(), addresses)
	}
	return cmd
}

// A daemon is settings that have been checked.
type daemon struct {
	config *Config
	parsed settings.Parsed
	node   node.Config
	log    *zap.Logger
}

func newDaemon(path string, flags *pflag.FlagSet, logs io.Writer) (d daemon, err error) {
	if d.config, err = load(path, flags); err != nil {
		return d, err
	}
	if d.parsed, err = d.config.parse(); err != nil {
		return d, err
	}
	if d.node, err = d.config.node(d.parsed); err != nil {
		return d, err
	}
	if err = d.config.Sections.check(d.node, d.parsed); err != nil {
		return d, err
	}
	d.log, err = newLogger(logs, d.config.LogLevel)
	d.node.Logger = d.log
	return d, cli.Misuse(err)
}

// run serves until ctx ends.
func (d daemon) run(ctx context.Context, addresses io.Writer) (err error) {
	// A port that is taken must stop the node before it joins, or it would seem to leave on purpose.
	var listener net.Listener
	if d.config.HTTP != "" {
		if listener, err = net.Listen("tcp", d.config.HTTP); err != nil {
			return fmt.Errorf(`%w: choose another address with --http, or none with --http ""`, err)
		}
		defer listener.Close()
	}
	n, err := d.start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()

	tasks, ctx := errgroup.WithContext(ctx)
	bound := map[string]string{"listen": n.Addr(), "gossip": n.GossipAddr(), "http": ""}
	if listener != nil {
		bound["http"] = listener.Addr().String()
		tasks.Go(func() error { return web.Serve(ctx, listener, metrics.Handler(n)) })
	}

	d.log.Info("started", zap.String("node", d.node.Name), zap.String("version", d.node.Version),
		zap.String("data-dir", cmp.Or(d.node.DataDir, noDataDir)), zap.Any("addresses", bound))
	tasks.Go(func() error { return d.runSensors(ctx, n) })
	tasks.Go(func() error { return json.NewEncoder(addresses).Encode(bound) })

	reportToSystemd(ctx, n)
	d.log.Info("stopping")
	return tasks.Wait()
}
