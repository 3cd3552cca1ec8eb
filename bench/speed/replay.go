package speed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"kindred/bench/report"
)

var replayParts = []part{{name: "replay", run: timeReplay, slow: true}}

// timeReplay times netctl replay with its default algorithm and overlay, as its
// input grows in rows and in nodes, and on one core and two.
func timeReplay(ctx context.Context, l *lab) error {
	const replayFeatures, turns = 4, 3
	cases := []*replayCase{
		{nodes: 100, rounds: 500},
		{nodes: 100, rounds: 5000},
		{nodes: 10_000, rounds: 100},
		{nodes: 1000, rounds: 300, cores: 1},
		{nodes: 1000, rounds: 300, cores: 2},
	}
	var runs []func() error
	for i, c := range cases {
		file := l.path(fmt.Sprintf("replay%d.csv", i))
		if err := newReadings(replayFeatures).writeCSV(file, c.nodes, c.rounds); err != nil {
			return err
		}
		runs = append(runs, func() (err error) {
			cmd := exec.CommandContext(ctx, l.path("netctl"), append([]string{"replay", file, "--time-column=time", "--json"}, modelFlags(replayFeatures)...)...)
			if c.cores > 0 {
				cmd.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", c.cores))
			}
			c.summary, err = cmd.Output()
			return err
		})
	}
	seconds, err := race(turns, runs...)
	if err != nil {
		return err
	}
	if !bytes.Equal(cases[3].summary, cases[4].summary) {
		return errors.New("one core and two give different numbers")
	}
	perRow := func(i int) float64 { return 1e6 * seconds[i] / float64(cases[i].nodes*cases[i].rounds) }
	small := report.Baseline("µs a row in the small case", perRow(0))
	l.Add(
		report.Row{Figure: "replay: time a row at 10× the rows ÷ small", Baseline: small, Measured: perRow(1) / perRow(0), Target: report.AtMost(1.2)},
		report.Row{Figure: "replay: time a row at 10,000 nodes ÷ small", Baseline: small, Measured: perRow(2) / perRow(0), Target: report.AtMost(2)},
		report.Row{Figure: "replay: rate on two cores ÷ on one", Baseline: report.Baseline("µs a row on one", perRow(3)), Measured: perRow(3) / perRow(4), Target: report.AtLeast(1.6)},
	)
	return nil
}

type replayCase struct {
	nodes, rounds int
	cores         int // 0 for all
	summary       []byte
}
