package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"

	"kindred/credentials"
	"kindred/discovery/overlay"
	"kindred/internal/cli"
	"kindred/internal/settings"
	"kindred/internal/version"
	"kindred/node"
)

// A Config is noded's settings as the user spells them. Each key is the name of
// a flag, except for the sections that only the config file has.
type Config struct {
	Name     string            `koanf:"name"`
	Settings settings.Settings `koanf:",squash"`

	Listen      string   `koanf:"listen"`
	Gossip      string   `koanf:"gossip"`
	HTTP        string   `koanf:"http"`
	Advertise   string   `koanf:"advertise"`
	Join        []string `koanf:"join"`
	MDNS        bool     `koanf:"mdns"`
	Credentials string   `koanf:"credentials"`

	Neighbours []string `koanf:"neighbours"`
	Position   []string `koanf:"position"`
	Radius     float64  `koanf:"radius"`
	Nearest    int      `koanf:"nearest"`

	Interval           time.Duration `koanf:"interval"`
	Lockstep           bool          `koanf:"lockstep"`
	DataDir            string        `koanf:"data-dir"`
	HistorySize        string        `koanf:"history-size"`
	CheckpointInterval time.Duration `koanf:"checkpoint-interval"`
	LogLevel           string        `koanf:"log-level"`

	Sections Sections `koanf:",squash"`
}

// addFlags declares a flag for each setting. [load] reads their values.
func addFlags(fs *pflag.FlagSet) {
	fs.String("name", "", "the node's `NAME`, unique in the fleet (default: the host name)")
	new(settings.Settings).Add(fs)

	fs.StringSlice("join", nil, "the gossip address `HOST:PORT` of any member (repeatable)")
	fs.String("data-dir", "", "keep history and models in the folder `DIR`, or none (default: ~/.local/state/kindred/NAME)")
	fs.String("history-size", "", "the most room that history may take, as a `SIZE` such as 1GiB (default 256MiB; 16MiB with no folder)")
	fs.String("credentials", "", "the board's `FILE` from netctl init; needed for any address but loopback")
	fs.String("listen", "127.0.0.1:7400", "serve gRPC, for peers and netctl, on `HOST:PORT`")
	fs.String("gossip", "127.0.0.1:7401", "gossip, over TCP and UDP, on `HOST:PORT`")
	fs.String("http", "127.0.0.1:7402", `serve metrics and health on `+"`HOST:PORT`"+`; "" for none`)
	fs.String("advertise", "", "the `IP[:PORT]` at which others reach this node's gossip (default: found from the routes)")
	fs.Bool("mdns", true, "find members with the same credentials on the local network; never on loopback")

	fs.StringSlice("neighbours", nil, "talk to the members named `A,B`, not to the default overlay")
	fs.StringSlice("position", nil, "the node's place `X,Y`, in any one unit for the whole fleet")
	fs.Float64("radius", 0, "talk to the members within this `DISTANCE` of --position")
	fs.Int("nearest", 0, "talk to the `K` members nearest to --position")

	fs.Duration("interval", node.DefaultInterval, "the time between rounds")
	fs.Duration("checkpoint-interval", node.DefaultCheckpointInterval, "the time between saves of the models")
	fs.Bool("lockstep", false, "wait for netctl replay --processes to drive the rounds")
	fs.String("log-level", zapcore.InfoLevel.String(), "log from this `LEVEL` up: debug, info, warn or error")
}

// load merges the config file at path, which may be "", the environment and the flags.
func load(path string, flags *pflag.FlagSet) (*Config, error) {
	config := new(Config)
	return config, settings.Load(config, path, os.Environ(), flags)
}

// ReadSettings returns what a daemon would learn and monitor, given the config
// file at path and the flags of [settings.Settings.Add]. It ignores the environment.
func ReadSettings(path string, flags *pflag.FlagSet) (settings.Parsed, error) {
	var config Config
	if err := settings.Load(&config, path, nil, flags); err != nil {
		return settings.Parsed{}, err
	}
	return config.parse()
}

// parse returns the settings that a daemon shares with a replay.
func (c *Config) parse() (settings.Parsed, error) {
	parsed, err := c.Settings.Parse()
	if err != nil {
		return parsed, err
	}
	sensors, err := c.Sections.Source.Timing(sensorColumns(parsed))
	for column, sensor := range sensors {
		parsed.AddSensor(column, sensor)
	}
	return parsed, cli.Misuse(err)
}

// node returns the checked configuration of the node itself.
func (c *Config) node(parsed settings.Parsed) (config node.Config, err error) {
	config = node.Config{
		Name:               c.Name,
		Listen:             c.Listen,
		Gossip:             c.Gossip,
		Advertise:          c.Advertise,
		Join:               c.Join,
		MDNS:               c.MDNS,
		Choice:             overlay.Choice{Listed: c.Neighbours, Radius: c.Radius, Nearest: c.Nearest},
		Interval:           c.Interval,
		Lockstep:           c.Lockstep,
		DataDir:            c.dataDir(),
		CheckpointInterval: c.CheckpointInterval,
		Version:            version.String(),
	}
	if c.Interval == 0 || c.CheckpointInterval == 0 { // which a node takes for its default
		return config, cli.Misuse(errors.New("--interval and --checkpoint-interval cannot be 0: give a time, such as 1h"))
	}
	if config.Name == "" {
		if config.Name, err = os.Hostname(); err != nil {
			return config, fmt.Errorf("%w: name the node with --name", err)
		}
	}
	config.Models, config.Stuck, config.Timing = parsed.Models, parsed.Stuck, parsed.Timing
	config.Monitor, config.Ranges, config.Scales = parsed.Monitor, parsed.Ranges, parsed.Scales
	if c.HistorySize != "" {
		size, err := humanize.ParseBytes(c.HistorySize)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return config, cli.Misuse(fmt.Errorf("--history-size %s: give a size, such as 500MB or 1GiB", c.HistorySize))
		}
		config.HistoryLimit = int64(size)
	}
	if config.Choice.Position, err = parsePosition(c.Position); err != nil {
		return config, cli.Misuse(err)
	}
	if c.Credentials != "" {
		if config.Credentials, err = credentials.Load(c.Credentials); err != nil {
			return config, err
		}
	}
	return config, cli.Misuse(cmp.Or(c.checkAddresses(config), config.Validate()))
}

func (c *Config) checkAddresses(config node.Config) error {
	for _, flag := range []struct{ name, addr string }{{"listen", c.Listen}, {"gossip", c.Gossip}, {"http", c.HTTP}} {
		switch err := config.CheckAddress(flag.addr); {
		case errors.Is(err, node.ErrOpen):
			return fmt.Errorf("--%s %w: make credentials with `netctl init` and pass them with --credentials", flag.name, err)
		case err != nil && flag.addr != "":
			return fmt.Errorf("--%s %w", flag.name, err)
		}
	}
	return nil
}

func parsePosition(parts []string) (*overlay.Position, error) {
	if len(parts) == 0 {
		return nil, nil
	}
	if len(parts) == 2 {
		x, errX := strconv.ParseFloat(strings.TrimSpace(parts[0]), 64)
		y, errY := strconv.ParseFloat(strings.TrimSpace(parts[1]), 64)
		if errX == nil && errY == nil {
			return &overlay.Position{X: x, Y: y}, nil
		}
	}
	return nil, fmt.Errorf("--position %s: give two numbers, as X,Y", strings.Join(parts, ","))
}
