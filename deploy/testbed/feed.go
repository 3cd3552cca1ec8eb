//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"kindred/client"
	"kindred/internal/netctl/demo/town"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// nodePort is that of noded's --listen.
	nodePort = "7400"
	// rowsPerSecond is a day in four seconds, so that the story is told within a minute.
	rowsPerSecond = 6 * town.RowsPerLabel
	// catchUpRows is the most that a node which is behind gets in a second.
	catchUpRows = 2000
	// source names the feeder to the nodes, which keep count of its rows.
	source = "testbed"
	// feedWithin bounds how long a node that was just cut off delays the others.
	feedWithin = 3 * time.Second
)

func newFeed() *cobra.Command {
	var steady bool
	cmd := &cobra.Command{
		Use:   "feed HOST",
		Short: "Send generated readings to each node that HOST resolves to",
		Long: `Send generated readings to each node that HOST resolves to, with the credentials
of $KINDRED_CREDENTIALS. The nodes n01, n02, ... get three makes of sensor in turn.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := client.New(os.Getenv("KINDRED_CREDENTIALS"))
			if err != nil {
				return err
			}
			defer c.Close()
			f := &feeder{client: c, host: args[0], steady: steady, outcomes: map[string]string{}}
			for tick := time.Tick(time.Second); ; {
				f.feedAll(cmd.Context())
				select {
				case <-tick:
				case <-cmd.Context().Done():
					return nil
				}
			}
		},
	}
	cmd.Flags().BoolVar(&steady, "steady", false, "let nothing happen to the sensors")
	return cmd
}

// A feeder stands in for the nodes' sensors.
type feeder struct {
	client *client.Client
	host   string
	steady bool

	mu       sync.Mutex
	now      int               // the town's clock, in rows
	outcomes map[string]string // the last that was logged of each address
}

func (f *feeder) feedAll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, feedWithin)
	defer cancel()
	ips, err := net.DefaultResolver.LookupHost(ctx, f.host)
	f.report(f.host, fmt.Sprint("addresses: ", len(ips)), err)
	if len(ips) > 0 {
		f.advance()
	}
	var calls sync.WaitGroup
	for _, ip := range ips {
		calls.Go(func() {
			name, err := f.feed(ctx, f.client.Node(net.JoinHostPort(ip, nodePort)))
			f.report(ip, "feeding "+name, err)
		})
	}
	calls.Wait()
}

// report logs an outcome if it is new.
func (f *feeder) report(subject, outcome string, err error) {
	if err != nil {
		outcome = err.Error()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.outcomes[subject] != outcome {
		f.outcomes[subject] = outcome
		log.Printf("%s: %s", subject, outcome)
	}
}

// advance moves the clock on by a second's rows, and tells what happens in them.
func (f *feeder) advance() {
	next := min(f.now+rowsPerSecond, town.Present())
	for _, turn := range story {
		if !f.steady && f.now < turn.row && turn.row <= next {
			log.Printf("%s: %s", town.Time(turn.row).Format("2 January"), turn.words)
		}
	}
	f.now = next
}

// feed sends a node the readings that it lacks. It asks for the name each time, since
// Docker hands a stopped node's address to the next that starts.
func (f *feeder) feed(ctx context.Context, node *client.Node) (name string, err error) {
	status, err := client.Status(ctx, node)
	if err != nil {
		return "", err
	}
	name = status.GetNode()
	station, ok := town.Station(name)
	if !ok {
		return "", fmt.Errorf("%q is not a name from testbed claim, so it gets no readings", name)
	}
	progress, err := node.Progress(ctx, &controlv1.ProgressRequest{Source: source})
	if err != nil {
		return "", err
	}
	first := int(progress.GetProgress().GetRows())
	f.mu.Lock()
	f.now = max(f.now, first) // after a restart, the town goes on from where the nodes are
	end := min(f.now, first+catchUpRows)
	f.mu.Unlock()
	read := func(row int) []float64 { return readInStory(station, row) }
	if f.steady {
		read = town.NewSensor(station, seed).Read
	}
	_, err = node.Inject(ctx, &controlv1.InjectRequest{Rows: town.Rows(first, end, read), Source: source, FirstRow: uint64(first), History: true, Sync: true})
	return name, err
}
