// Package demo runs a dozen real nodes on generated readings, and tells the
// story of what they do.
package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"kindred/client"
	"kindred/internal/netctl/demo/town"
	"kindred/internal/netctl/fleet"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// stations is the largest fleet in which everyone is everyone's neighbour.
	stations = 12
	// seed gives every run the same readings. Only their timing differs.
	seed = 1
	// actSteps is how many labels each node gets in an act: enough to tell the
	// makes apart, and few enough that a lone node is still unsure.
	actSteps = 60
	// overtimeSteps is how much longer an act may wait for its outcome.
	overtimeSteps = 40
	// fouledMake is the group whose physics changes.
	fouledMake = 1
	// foulingGain is how far a fouled sensor's reading must be scaled up.
	foulingGain = 1.4
)

// A station is a sensor and the node that calibrates it.
type station struct {
	*town.Sensor
	process *fleet.Node
	node    *client.Node
	killed  bool
}

func (s *station) kill() {
	s.process.Kill()
	s.killed = true
}

// A Demo is a running fleet.
type Demo struct {
	tick     <-chan time.Time
	fleet    *fleet.Fleet
	client   *client.Client
	stations []*station
	display  *display
	rows     int // that each station has had
}

// Start runs the nodes in f, with one round and one label to each interval, and
// returns when all are ready. The story goes to out.
func Start(ctx context.Context, f *fleet.Fleet, interval time.Duration, out io.Writer) (*Demo, error) {
	c, err := client.New("")
	if err != nil {
		return nil, err
	}
	d := &Demo{tick: time.Tick(interval), fleet: f, client: c, display: newDisplay(out)}
	d.display.say(introduction)
	for i := range stations {
		if err := d.add(ctx, i, interval); err != nil {
			d.Close()
			return nil, err
		}
	}
	return d, nil
}

func (d *Demo) add(ctx context.Context, i int, interval time.Duration) error {
	sensor := town.NewSensor(i, seed)
	flags := append(town.ModelFlags(), "--monitor=temp", "--interval="+interval.String(), fmt.Sprintf("--position=%.2f,%.2f", sensor.X, sensor.Y))
	if i > 0 {
		flags = append(flags, "--join="+d.stations[0].process.Gossip)
	}
	process, err := d.fleet.Start(ctx, town.Name(i), flags...)
	if err != nil {
		return err
	}
	d.stations = append(d.stations, &station{Sensor: sensor, process: process, node: d.client.Node(process.Listen)})
	return nil
}

// Node returns a node that stays up to the end.
func (d *Demo) Node() *client.Node { return d.stations[stations-1].node }

// Close ends every node. They have no state to save.
func (d *Demo) Close() {
	d.client.Close()
	d.fleet.Kill()
}

// Play tells the story: the nodes find their groups, and keep them through a
// change of physics and the loss of the node that they joined through. Then they
// stand in for a dead board, and name a sensor that drifts.
func (d *Demo) Play(ctx context.Context) error {
	first := d.stations[0]
	d.display.say(fmt.Sprintf("\n1. Each node was told only the address of %s. They learn, and compare notes.\n   Until they can tell the makes apart, that can do more harm than good.\n\n", first.process.Name))
	if err := d.act(ctx); err != nil {
		return err
	}

	first.kill()
	for _, s := range d.stations {
		if s.Make == fouledMake {
			s.Calibration.Raw *= foulingGain
		}
	}
	d.display.say(fmt.Sprintf("\n2. Dirt fouls the sensors of make %s, which changes their weight for raw.\n   And %s, through which everyone joined, is killed.\n\n", makeName(fouledMake), first.process.Name))
	if err := d.act(ctx); err != nil {
		return err
	}
	return d.faults(ctx)
}

// act feeds the nodes until their groups are the makes, or time is up.
func (d *Demo) act(ctx context.Context) error {
	d.display.together, d.display.alone = nil, nil
	for step := 1; ; step++ {
		if err := d.step(ctx); err != nil {
			return err
		}
		s, err := d.observe(ctx)
		if err != nil {
			return err
		}
		last := (step >= actSteps && s.groupedByMake()) || step == actSteps+overtimeSteps
		if d.display.show(s, step, last); last {
			return d.display.err
		}
	}
}

// Stay goes on feeding the nodes until ctx ends.
func (d *Demo) Stay(ctx context.Context) error {
	d.display.say(fmt.Sprintf("\nThe nodes stay up until Ctrl-C. In another terminal, try:\n\n  netctl --addr %s estimates --all --watch\n", d.Node().Addr))
	for {
		if err := d.step(ctx); err != nil {
			return err
		}
	}
}

// step waits for a tick, and gives each node its next rows.
func (d *Demo) step(ctx context.Context) error {
	if d.display.err != nil {
		return d.display.err // nobody is watching
	}
	select {
	case <-d.tick:
	case <-ctx.Done():
		return ctx.Err()
	}
	first := d.rows
	d.rows = min(d.rows+town.RowsPerLabel, town.Present())
	return d.each(func(_ int, s *station) error {
		_, err := s.node.Inject(ctx, &controlv1.InjectRequest{Rows: town.Rows(first, d.rows, s.Read), History: true, Sync: true})
		return err
	})
}

// each calls do at once for the stations that are up.
func (d *Demo) each(do func(i int, s *station) error) error {
	var calls errgroup.Group
	for i, s := range d.stations {
		if !s.killed {
			calls.Go(func() error { return do(i, s) })
		}
	}
	return calls.Wait()
}
