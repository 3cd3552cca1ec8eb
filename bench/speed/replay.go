package speed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kindred/bench/report"
)

// The generated fleet has five kinds of sensor, and a row a minute.
const replayNodes, replayRounds, replayFeatures = 100, 500, 4

// timeReplay times netctl replay beside that of the first release, on a real fleet
// and on a generated one.
func timeReplay(ctx context.Context, l *lab) error {
	shared, err := report.Shared()
	if err != nil {
		return err
	}
	released, err := l.buildRelease(ctx)
	if err != nil {
		return err
	}
	generated, err := l.writeReplay(replayNodes, replayRounds, false)
	if err != nil {
		return err
	}
	beijing := []string{"replay", filepath.Join(shared, "data/tasks/beijing-pm25.csv"), "--target=pm25", "--features=pm10,so2,no2,co,o3,temp,dewp,wspm"}
	for _, input := range []struct {
		name string
		args []string
		rows float64
	}{{"the Beijing year", beijing, 98_901}, {"100 generated nodes", generated, replayNodes * replayRounds}} {
		c, err := costs(ctx, 5, slices.Concat([]string{released}, input.args), slices.Concat([]string{l.path("netctl")}, input.args))
		if err != nil {
			return err
		}
		figure, perRow := "replay of "+input.name+": ", 1e6/input.rows
		l.Add(
			report.Row{Figure: figure + "time ÷ the first release's", Baseline: report.Baseline("µs a row", perRow*c[0].seconds), Measured: c[1].seconds / c[0].seconds, Target: report.AtMost(1.25)},
			report.Row{Figure: figure + "processor time ÷ the first release's", Baseline: report.Baseline("µs a row", perRow*c[0].cpu), Measured: c[1].cpu / c[0].cpu},
		)
	}
	return nil
}

// buildRelease builds the first release's netctl from git, and returns its path.
func (l *lab) buildRelease(ctx context.Context) (string, error) {
	const script = `mkdir "$0"; git -C "$(git rev-parse --show-toplevel)" archive 25ce9a1 | tar -x -C "$0"; cd "$0"
		CGO_ENABLED=0 go build -buildvcs=false -trimpath -ldflags '-s -w' -o netctl ./cmd/netctl`
	return l.path("release/netctl"), execute(exec.CommandContext(ctx, "sh", "-ec", script, l.path("release")))
}

// timeReplayGrowth times netctl replay as its input grows, and when its clocks differ.
func timeReplayGrowth(ctx context.Context, l *lab) error {
	const rounds = 300 // so that the part takes well under a minute
	return l.timeGrowth(ctx, replayNodes, rounds, func(s fleetSize) ([]string, error) { return l.writeReplay(s.nodes, s.steps, s.unaligned) })
}

// writeReplay saves a fleet's readings, and returns the arguments that replay them.
// If the clocks are not aligned, each row comes at a random moment of its minute.
func (l *lab) writeReplay(nodes, rounds int, unaligned bool) ([]string, error) {
	r := newReadings(replayFeatures)
	text := fmt.Appendf(nil, "time,node,%s\n", strings.Join(r.columns(), ","))
	for row := range nodes * rounds {
		seconds := float64(1_700_000_000 + row/nodes*60)
		if delay := 60 * r.random.Float64(); unaligned {
			seconds += delay
		}
		text = fmt.Appendf(text, "%.3f,n%d", seconds, row%nodes)
		for _, v := range r.appendRows(nil, row%nodes, 1) {
			text = fmt.Appendf(text, ",%.6f", v)
		}
		text = append(text, '\n')
	}
	path := l.path(fmt.Sprintf("replay-%d-%d-%t.csv", nodes, rounds, unaligned))
	return append([]string{"replay", path}, modelFlags(replayFeatures)...), os.WriteFile(path, text, 0o600)
}
