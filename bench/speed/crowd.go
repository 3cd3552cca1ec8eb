package speed

import (
	"context"
	"fmt"
	"time"

	"kindred/bench/report"
	"kindred/node"
)

// measureCrowd compares what a node costs among 200 processes and among 20.
func measureCrowd(ctx context.Context, l *lab) error {
	few, err := runCrowd(ctx, l, 20)
	if err != nil {
		return err
	}
	many, err := runCrowd(ctx, l, 200)
	if err != nil {
		return err
	}
	l.Add(
		report.Row{Figure: "among 200: % of a core a node", Baseline: report.Baseline("among 20", 100*few.cpu), Measured: 100 * many.cpu},
		report.Row{Figure: "among 200: that ÷ among 20", Measured: many.cpu / few.cpu, Target: report.AtMost(1.5)},
		report.Row{Figure: "among 200: kB/s on the wire a node", Baseline: report.Baseline("among 20", few.wire/1e3), Measured: many.wire / 1e3},
		report.Row{Figure: "among 200: that ÷ among 20", Measured: many.wire / few.wire, Target: report.AtMost(1.5)},
	)
	return nil
}

// runCrowd runs a network of five kinds with default settings and a row a second
// at each node. Before it ends the network, it times the verbs that read it all.
func runCrowd(ctx context.Context, l *lab, size int) (usage, error) {
	const (
		kinds = 5
		// Three draws of the trial slots, each 20 rounds long.
		warmUp, measured = 60, 60 // seconds
	)
	defer l.clear()
	network, err := l.startNetwork(ctx, size)
	if err != nil {
		return usage{}, err
	}
	sensor := newReadings(features)
	feed := func(seconds int) error {
		tick := time.NewTicker(time.Second / time.Duration(size))
		defer tick.Stop()
		for i := range seconds * size {
			<-tick.C
			if err := sensor.feed(ctx, network[i%size], i%kinds, 1); err != nil {
				return err
			}
		}
		return nil
	}
	if err := feed(warmUp); err != nil {
		return usage{}, err
	}
	u, err := usageDuring(ctx, network, func() error { return feed(measured) })
	if err != nil {
		return usage{}, err
	}
	where := fmt.Sprintf(", %d nodes", size)
	for _, verb := range [][]string{{"members"}, {"estimates", "--all"}, {"links", "--all"}} {
		if err := l.timeVerb(ctx, network[0], where, verb...); err != nil {
			return usage{}, err
		}
	}
	return u, timeDashboard(ctx, l, network, where)
}

// measureIdle measures nodes with default timers that get no more rows.
func measureIdle(ctx context.Context, l *lab) error {
	const (
		window = 10 * time.Second
		// A window in which a message averages less has had almost only heartbeats.
		settledBytes = 100
		maxWindows   = 60
	)
	team, err := l.startTeam(ctx)
	if err != nil {
		return err
	}
	idle := func(d time.Duration) (usage, error) {
		return usageDuring(ctx, team, func() error { return pause(ctx, d) })
	}
	began := time.Now()
	for range maxWindows {
		if u, err := idle(window); err != nil {
			return err
		} else if u.peerBytes < settledBytes*u.peerMessages {
			break
		}
	}
	settling := time.Since(began) - window
	u, err := idle(3 * window)
	if err != nil {
		return err
	}
	written, err := checkpointCost(ctx, team[0])
	l.Add(
		report.Row{Figure: "idle node: seconds to settle, to the next 10", Measured: settling.Seconds()},
		report.Row{Figure: "idle node: bytes a message", Measured: u.peerBytes / u.peerMessages, Target: report.AtMost(settledBytes)},
		report.Row{Figure: "idle node: bytes/s on the wire", Measured: u.wire},
		report.Row{Figure: "idle node: % of a core", Measured: 100 * u.cpu},
		report.Row{Figure: "KiB to disk a checkpoint", Measured: written / 1024},
		report.Row{Figure: "MiB to disk a day, at the default interval", Measured: written / mebibyte * float64(24*time.Hour/node.DefaultCheckpointInterval)},
	)
	return err
}
