package speed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"kindred/bench/report"
	"kindred/client"
	"kindred/internal/noded/store"
	"kindred/node"
	controlv1 "kindred/proto/kindred/control/v1"
)

const mebibyte = 1 << 20

// boxConfig has three models and three monitored columns, over those of [readings].
const boxConfig = `
models:
  - {target: y, features: [x1, x2, x3, x4, x5, x6, x7, x8]}
  - {target: x1, features: [y, x2, x3]}
  - {target: x2, features: [y, x4], algorithm: auto-kernel, range: {y: "-12:12", x4: "-6:6"}}
monitor: [x3, x4, x5]
`

// startBoxes runs nine nodes of boxConfig, and waits until each has eight neighbours.
func (l *lab) startBoxes(ctx context.Context, flags ...string) ([]station, error) {
	config := l.path("box.yaml")
	if err := os.WriteFile(config, []byte(boxConfig), 0o600); err != nil {
		return nil, err
	}
	flags = append(flags, "--config="+config, "--http=127.0.0.1:0")
	var boxes []station
	for i := range 9 {
		dir, err := os.MkdirTemp(l.dir, "state-")
		if err != nil {
			return nil, err
		}
		s, err := l.start(ctx, l.nodes, fmt.Sprint("box", i), append(flags, "--data-dir="+dir)...)
		if err != nil {
			return nil, err
		}
		boxes, flags = append(boxes, s), append(flags, "--join="+s.Gossip)
	}
	return boxes, awaitAll(ctx, boxes, func(s *controlv1.StatusResponse) bool { return int(s.GetNeighbours()) == len(boxes)-1 })
}

// readTogether gives every box ten live readings a second of the same air, until
// the first has found companions for its monitors.
func readTogether(ctx context.Context, boxes []station) error {
	air, noise := newReadings(features), newReadings(features)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		truth := air.rows(0, 1)
		for _, s := range boxes {
			if _, err := s.control.Inject(ctx, &controlv1.InjectRequest{Rows: noise.near(truth)}); err != nil {
				return err
			}
		}
		status, err := client.Status(ctx, boxes[0].control)
		alone := func(m *controlv1.MonitorStatus) bool { return len(m.GetCompanions()) == 0 }
		if err := cmp.Or(err, pause(ctx, 100*time.Millisecond)); err != nil || !slices.ContainsFunc(status.GetMonitors(), alone) {
			return err
		}
	}
}

// measureFootprint measures the memory of a box that has fifty rounds and a save
// each second, while it takes in a file, has a value revised in every minute of that,
// unlearns a row, and prints its history.
func measureFootprint(ctx context.Context, l *lab) error {
	const rows = 300_000
	for _, program := range []string{"noded", "netctl"} {
		info, err := os.Stat(l.path(program))
		if err != nil {
			return err
		}
		l.Add(report.Row{Figure: program + ": MiB of binary", Measured: float64(info.Size()) / mebibyte})
	}
	file, sparse, text := l.path("busy.csv"), l.path("sparse.csv"), []byte("time,x5\n")
	for row := 0; row < rows; row += 60 {
		text = fmt.Appendf(text, "%d,1\n", secondRow.Unix()+int64(row))
	}
	if err := cmp.Or(newReadings(features).writeCSV(file, rows), os.WriteFile(sparse, text, 0o600)); err != nil {
		return err
	}
	boxes, err := l.startBoxes(ctx, "--interval=20ms", "--checkpoint-interval=1s")
	if err != nil {
		return err
	}
	if err := readTogether(ctx, boxes); err != nil {
		return err
	}
	before, err := inspect(boxes[0], procfs.Proc.NewStatus)
	if err != nil {
		return err
	}
	for _, verb := range [][]string{{"inject", file}, {"inject", sparse}, {"unlearn", firstRowOnly}, {"history"}} {
		if err := l.netctl(ctx, boxes[0], verb...); err != nil {
			return err
		}
	}
	after, err := inspect(boxes[0], procfs.Proc.NewStatus)
	l.Add(
		report.Row{
			Figure:   "three models and three monitors: peak resident MiB when busy",
			Baseline: report.Baseline("before the file", float64(before.VmHWM)/mebibyte), Measured: float64(after.VmHWM) / mebibyte, Target: report.AtMost(45),
		},
		report.Row{Figure: "the same node at the end: MiB that are not files' pages", Measured: float64(after.RssAnon) / mebibyte},
	)
	return err
}

var (
	// secondRow is its time in a file of [readings.writeCSV].
	secondRow = time.Unix(1_700_000_001, 0).UTC()
	// firstRowOnly chooses the row before it. To unlearn that is to relearn all the others.
	firstRowOnly = "--until=" + secondRow.Format(time.RFC3339)
)

// measureDisk counts what a box writes in a day of ten columns a minute.
func measureDisk(ctx context.Context, l *lab) error {
	boxes, err := l.startBoxes(ctx, "--interval=100ms")
	if err != nil {
		return err
	}
	if err := readTogether(ctx, boxes); err != nil {
		return err
	}
	for i, messages := range []int{1, 10} {
		written, err := writtenBy(boxes[i], func() error { return playDay(ctx, boxes[i], messages) })
		if err != nil {
			return err
		}
		l.Add(report.Row{
			Figure:   fmt.Sprintf("MiB written in a day of ten columns a minute, sent in %d", messages),
			Baseline: report.Baseline("the numbers alone", 11*8*24*60.0/mebibyte), Measured: written / mebibyte, Target: report.AtMost(50),
		})
	}
	return nil
}

// playDay sends a day's readings as fast as they go, and stands in for the node's
// timers. The kernel charges the node for a page each time that it dirties a clean
// one, whoever has had that synced.
func playDay(ctx context.Context, s station, messages int) error {
	status, err := client.Status(ctx, s.control)
	if err != nil {
		return err
	}
	journal, err := os.Open(filepath.Join(status.GetHistory().GetFolder(), store.JournalFile))
	if err != nil {
		return err
	}
	defer journal.Close()
	sensor, began, gap := newReadings(9), time.Now(), time.Minute/time.Duration(messages)
	for now := time.Duration(0); now < 24*time.Hour && err == nil; now += time.Second {
		if now%gap == 0 {
			rows := sensor.rows(0, 1)
			width := len(rows.Columns) / messages
			first := width * int(now%time.Minute/gap)
			rows.Columns, rows.Values, rows.Times = rows.Columns[first:][:width], rows.Values[first:][:width], []int64{began.Add(now).UnixNano()}
			_, err = s.control.Inject(ctx, &controlv1.InjectRequest{Rows: rows})
		}
		switch {
		case now%node.DefaultCheckpointInterval == 0:
			err = cmp.Or(err, save(ctx, s))
		case now%store.SyncInterval == 0:
			err = cmp.Or(err, journal.Sync())
		}
	}
	return err
}

// writtenBy returns the bytes that the kernel charges a node for while work runs.
func writtenBy(s station, work func() error) (float64, error) {
	before, err := inspect(s, procfs.Proc.IO)
	if err := cmp.Or(err, work()); err != nil {
		return 0, err
	}
	after, err := inspect(s, procfs.Proc.IO)
	return float64(after.WriteBytes - before.WriteBytes), err
}

func save(ctx context.Context, s station) error {
	_, err := s.control.Inject(ctx, &controlv1.InjectRequest{Sync: true})
	return err
}
