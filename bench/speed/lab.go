package speed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kindred/bench/report"
	"kindred/client"
	"kindred/credentials"
	"kindred/internal/netctl/fleet"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// features is the size of model on which the targets are stated.
	features = 8
	// patience is far more than any wait needs.
	patience = 3 * time.Minute
)

// A lab is the programs, a network's credentials, and the processes of the part
// that is being measured.
type lab struct {
	*report.Table
	dir             string
	board, operator string // credentials files
	client          *client.Client
	nodes, echoes   *fleet.Fleet
}

// A station is a running process and its control service.
type station struct {
	*fleet.Node
	control *client.Node
}

func newLab(ctx context.Context, table *report.Table) (_ *lab, err error) {
	l := &lab{Table: table}
	if l.dir, err = os.MkdirTemp("", "kindred-speed-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(l.dir)
		}
	}()
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", l.dir, "kindred/cmd/noded", "kindred/cmd/netctl", "kindred/bench/speed/echo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the programs: %w: %s", err, out)
	}
	if l.board, l.operator, err = credentials.Init(l.dir); err != nil {
		return nil, err
	}
	l.nodes, l.echoes = fleet.New(l.path("noded")), fleet.New(l.path("echo"))
	l.client, err = client.New(l.operator)
	return l, err
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// clear ends every process, so that the next measurement has the machine to itself.
func (l *lab) clear() {
	l.client.Close()
	l.nodes.Kill()
	l.echoes.Kill()
}

func (l *lab) close() {
	l.clear()
	os.RemoveAll(l.dir)
}

// start runs one process of f, with credentials.
func (l *lab) start(ctx context.Context, f *fleet.Fleet, name string, flags ...string) (station, error) {
	n, err := f.Start(ctx, name, append([]string{"--credentials=" + l.board}, flags...)...)
	if err != nil {
		return station{}, err
	}
	return station{n, l.client.Node(n.Listen)}, nil
}

// startDurable runs a live node with a data folder of its own.
func (l *lab) startDurable(ctx context.Context, name string, flags ...string) (station, error) {
	dir, err := os.MkdirTemp(l.dir, "state-")
	if err != nil {
		return station{}, err
	}
	return l.start(ctx, l.nodes, name, slices.Concat(modelFlags(features), []string{"--data-dir=" + dir}, flags)...)
}

// startNetwork runs live nodes, and waits until each knows all the others.
func (l *lab) startNetwork(ctx context.Context, size int, flags ...string) ([]station, error) {
	network := make([]station, size)
	for i := range network {
		var err error
		if network[i], err = l.startDurable(ctx, fmt.Sprintf("n%03d", i), flags...); err != nil {
			return nil, err
		}
		if i == 0 {
			flags = append(slices.Clip(flags), "--join="+network[0].Gossip)
		}
	}
	return network, awaitAll(ctx, network, func(s *controlv1.StatusResponse) bool { return int(s.GetMembers()) == size })
}

// netctl runs a verb against a node, and drops its output.
func (l *lab) netctl(ctx context.Context, s station, args ...string) error {
	return execute(exec.CommandContext(ctx, l.path("netctl"), append([]string{"--addr=" + s.Listen, "--credentials=" + l.operator}, args...)...))
}

// execute runs a command. Its output is dropped, since keeping it would disturb the timing.
func execute(cmd *exec.Cmd) error {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %.500s", cmd, err, &complaint)
	}
	return nil
}

// await polls until done says so.
func await(ctx context.Context, what string, done func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("waited %v for %s", patience, what))
	defer cancel()
	for !done() {
		if err := pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// awaitAll waits until the status of every station has been as wanted.
func awaitAll(ctx context.Context, network []station, wanted func(*controlv1.StatusResponse) bool) error {
	for _, s := range network {
		err := await(ctx, "node "+s.Name, func() bool {
			status, err := client.Status(ctx, s.control)
			return err == nil && wanted(status)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pause lets a stretch of time pass, in which something is measured.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
