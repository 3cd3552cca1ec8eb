package node

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap"

	"kindred/credentials"
	"kindred/discovery"
	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/intake"
	"kindred/internal/noded/store"
	"kindred/learn"
	"kindred/transport"
)

const (
	// DefaultInterval is the time between rounds: prompt for people, and next to
	// nothing for a Pi Zero.
	DefaultInterval = time.Second
	// DefaultCheckpointInterval trades the wear of an SD card against how much
	// history a node must read again after a crash.
	DefaultCheckpointInterval = 15 * time.Minute

	// maxInterval keeps a round's length within a hello's 32 bits of milliseconds.
	maxInterval = 24 * time.Hour
	// anyLoopbackPort is where a node listens if it is given no address.
	anyLoopbackPort = "127.0.0.1:0"
)

// A Config describes a node. Only Name, and a model or a monitored column, are required.
type Config struct {
	Name string
	// Model is what the node learns. For several, give Models instead.
	Model  learn.Model
	Models []learn.Model
	// Monitor names the columns to estimate from neighbours' readings. Ranges and
	// Scales describe them; each model has its own.
	Monitor []string
	Ranges  map[string]learn.Range
	Scales  map[string]learn.Scale
	// Timing says how readings of different times make up a row.
	Timing intake.Timing
	// Stuck overrides, by column, after how many equal readings it is stuck.
	Stuck map[string]int

	// Listen and Gossip are the host:port for gRPC and for gossip. Each defaults
	// to a free port on loopback, and any other host needs Credentials.
	Listen, Gossip string
	// Advertise is the gossip address that others should use, if not the obvious one.
	Advertise string
	// Join lists gossip addresses of members. One that answers is enough.
	Join []string
	// MDNS looks for members on the local network.
	MDNS bool
	// Choice says which members become neighbours.
	Choice      overlay.Choice
	Credentials *credentials.Credentials

	// Interval is the time between rounds; zero means DefaultInterval.
	Interval time.Duration
	// Lockstep leaves the rounds to the Lockstep call, and runs none by itself.
	Lockstep bool

	// DataDir holds history and the saved state. If it is empty, nothing outlives
	// the node.
	DataDir string
	// HistoryLimit bounds history, in bytes. Zero means 256 MiB, or 16 MiB with no DataDir.
	HistoryLimit int64
	// CheckpointInterval is the time between saves of the state; zero means the default.
	CheckpointInterval time.Duration

	// OnBusy, if it is set, is told when long work begins and ends, such as a bulk load
	// or a relearning. It must not call the node.
	OnBusy func(busy bool)

	Version string      // shown in the status
	Logger  *zap.Logger // nil logs nothing
}

func (c Config) withDefaults() Config {
	if c.Model.Target != "" || c.Model.Algorithm.New != nil {
		c.Model, c.Models = learn.Model{}, append([]learn.Model{c.Model}, c.Models...)
	}
	c.Listen, c.Gossip = cmp.Or(c.Listen, anyLoopbackPort), cmp.Or(c.Gossip, anyLoopbackPort)
	c.Interval = cmp.Or(c.Interval, DefaultInterval)
	c.CheckpointInterval = cmp.Or(c.CheckpointInterval, DefaultCheckpointInterval)
	c.Logger = cmp.Or(c.Logger, zap.NewNop())
	return c
}

// Validate says what is wrong with c.
func (c Config) Validate() error {
	c = c.withDefaults()
	if _, err := engine.New(c.engine(nil)); err != nil {
		return err
	}
	switch bad := learn.BadSetting; {
	case c.Name == "" || len(c.Name) > discovery.MaxName || !utf8.ValidString(c.Name) || strings.ContainsFunc(c.Name, unicode.IsControl):
		return bad("name", "the name %q is not 1 to %d bytes of printable text", c.Name, discovery.MaxName)
	case c.Interval < transport.MinInterval || c.Interval > maxInterval:
		return bad("interval", "the interval %v is not from %v to %v", c.Interval, transport.MinInterval, maxInterval)
	case c.CheckpointInterval < transport.MinInterval:
		return bad("checkpoint-interval", "the time between saves must be at least %v", transport.MinInterval)
	case c.HistoryLimit != 0 && c.HistoryLimit < store.MinLimit:
		return bad("history-size", "history needs at least %d MiB", store.MinLimit>>20)
	case c.HistoryLimit > store.MaxLimit:
		return bad("history-size", "this system can map at most %d MiB of history", int64(store.MaxLimit>>20))
	case c.Credentials != nil && c.Credentials.Role() != credentials.Board:
		return bad("credentials", "that is the operator's file, which belongs on no board: a node needs %s", credentials.BoardFile)
	case c.Lockstep && c.DataDir != "":
		return bad("data-dir", "a node in lockstep starts from nothing, and so has no data folder")
	}
	for _, addr := range []string{c.Listen, c.Gossip} {
		if err := c.CheckAddress(addr); err != nil {
			return fmt.Errorf("the address %w", err)
		}
	}
	return c.Choice.Check()
}

// ErrOpen is wrapped by the error for an address that needs credentials.
var ErrOpen = errors.New("open to the network")

// CheckAddress refuses a listening address that is malformed, or that strangers
// could reach on a network with no credentials.
func (c Config) CheckAddress(addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:7400", addr)
	}
	if c.Credentials == nil && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("%s is %w", addr, ErrOpen)
	}
	return nil
}

// engine returns the config of the node's engine. c has its defaults.
func (c Config) engine(history intake.History) engine.Config {
	config := engine.Config{Name: c.Name, Models: c.Models, Monitor: c.Monitor, Ranges: c.Ranges, Scales: c.Scales, Stuck: c.Stuck, Timing: c.Timing, History: history}
	if !c.Lockstep {
		config.Interval = c.Interval
	}
	return config
}
