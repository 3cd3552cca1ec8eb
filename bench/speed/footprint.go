package speed

import (
	"context"
	"os"
	"time"

	"github.com/prometheus/procfs"

	"kindred/bench/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

var boardParts = []part{
	{name: "footprint", run: measureFootprint},
	{name: "verbs", run: timeVerbs},
}

const mebibyte = 1 << 20

// measureFootprint measures what auto asks of a board that has 8 neighbours.
func measureFootprint(ctx context.Context, l *lab) error {
	for _, program := range []string{"noded", "netctl"} {
		info, err := os.Stat(l.path(program))
		if err != nil {
			return err
		}
		l.Add(report.Row{Figure: program + ": MiB of binary", Measured: float64(info.Size()) / mebibyte})
	}
	return measureBusy(ctx, l)
}

// startTeam runs nine nodes of one kind, and waits until all are linked.
func (l *lab) startTeam(ctx context.Context, flags ...string) ([]station, error) {
	const size, rows = 9, 1000
	team, err := l.startNetwork(ctx, size, append(flags, "--http=127.0.0.1:0")...)
	if err != nil {
		return nil, err
	}
	sensor := newReadings(features)
	for _, s := range team {
		if err := sensor.feed(ctx, s, 0, rows); err != nil {
			return nil, err
		}
	}
	return team, awaitAll(ctx, team, func(s *controlv1.StatusResponse) bool { return s.GetLinks() == size-1 })
}

// measureBusy runs fifty rounds a second, and netctl inject into each node in turn.
func measureBusy(ctx context.Context, l *lab) error {
	const duration, rows = 20 * time.Second, 300_000
	team, err := l.startTeam(ctx, "--interval=20ms", "--checkpoint-interval=1s")
	if err != nil {
		return err
	}
	file := l.path("busy.csv")
	if err := newReadings(features).writeCSV(file, 1, rows); err != nil {
		return err
	}
	var resident, private uint64
	for end := time.Now().Add(duration); time.Now().Before(end); {
		for _, s := range team {
			if err := l.netctl(ctx, s, "inject", file); err != nil {
				return err
			}
			status, err := inspect(s, procfs.Proc.NewStatus)
			if err != nil {
				return err
			}
			resident, private = max(resident, status.VmHWM), max(private, status.RssAnon)
		}
	}
	l.Add(
		report.Row{Figure: "busy node: peak resident MiB", Measured: float64(resident) / mebibyte, Target: report.AtMost(35)},
		report.Row{Figure: "busy node: private MiB after an inject", Measured: float64(private) / mebibyte, Target: report.AtMost(15)},
	)
	return nil
}

// checkpointCost returns the bytes that the kernel charges a node for a checkpoint.
func checkpointCost(ctx context.Context, s station) (float64, error) {
	const saves = 20
	before, err := inspect(s, procfs.Proc.IO)
	for i := 0; err == nil && i < saves; i++ {
		err = save(ctx, s)
	}
	if err != nil {
		return 0, err
	}
	after, err := inspect(s, procfs.Proc.IO)
	return float64(after.WriteBytes-before.WriteBytes) / saves, err
}

func save(ctx context.Context, s station) error {
	_, err := s.control.Inject(ctx, &controlv1.InjectRequest{Sync: true})
	return err
}
