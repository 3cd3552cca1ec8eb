package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"kindred/internal/cli"
	"kindred/internal/noded/broker"
	"kindred/internal/noded/publish"
	"kindred/internal/noded/source"
	"kindred/internal/noded/trouble"
	"kindred/internal/settings"
	"kindred/node"
)

// Sections are those of the config file that connect a node to its sensors
// and to an MQTT broker.
type Sections struct {
	Source  source.Config  `koanf:",squash"`
	MQTT    broker.Config  `koanf:"mqtt"`
	Publish publish.Config `koanf:"publish"`
}

// check says what is wrong with the sections, for a node whose own settings are valid.
func (s Sections) check(config node.Config, parsed settings.Parsed) error {
	if config.Lockstep && len(s.Source.Sensors) > 0 {
		return cli.Misuse(errors.New("a node in lockstep takes rows only from its replay: remove sensors, or --lockstep"))
	}
	return cli.Misuse(cmp.Or(s.MQTT.Validate(), s.Source.Validate(sensorColumns(parsed), s.MQTT), s.Publish.Validate(subject(config.Name, parsed), s.MQTT)))
}

func sensorColumns(parsed settings.Parsed) source.Columns {
	targets := parsed.Columns[:len(parsed.Models)]
	others := slices.Concat(parsed.Columns[len(targets):], parsed.Monitor)
	return source.Columns{Targets: targets, Others: others}
}

func subject(name string, parsed settings.Parsed) publish.Subject {
	return publish.Subject{Name: name, Targets: sensorColumns(parsed).Targets, Monitored: parsed.Monitor, Quantities: parsed.Quantities}
}

// runSensors reads the sensors and publishes the estimates until ctx ends.
func (d daemon) runSensors(ctx context.Context, n *node.Node) error {
	sections, name, troubles := d.config.Sections, d.node.Name, trouble.NewRegistry(d.log)
	if err := n.AddProbe(context.WithoutCancel(ctx), troubles.Problems); err != nil {
		return err
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		return source.Run(ctx, sections.Source, source.Env{
			Node: n, Columns: sensorColumns(d.parsed), Window: d.parsed.Timing.Window, Stdin: os.Stdin, Problems: troubles,
			Broker: sections.MQTT, Identity: sections.Publish.Parent(name), Echo: sections.Publish.Availability(name),
		})
	})
	tasks.Go(func() error {
		return publish.Run(ctx, sections.Publish, sections.MQTT, subject(name, d.parsed), n, troubles)
	})
	return tasks.Wait()
}
