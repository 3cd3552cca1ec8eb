package speed

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"kindred/bench/report"
	"kindred/internal/lists"
)

// A cost is what a command took from its start to its end.
type cost struct {
	seconds, cpu float64
	mebibytes    float64 // at its peak
}

// costs runs the commands in turn, again and again, and returns the median cost of each.
func costs(ctx context.Context, turns int, commands ...[]string) ([]cost, error) {
	all := make([][]cost, len(commands))
	for range turns {
		for i, command := range commands {
			c, err := costOf(exec.CommandContext(ctx, command[0], command[1:]...))
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], c)
		}
	}
	return lists.Map(all, func(runs []cost) cost {
		median := func(of func(cost) float64) float64 {
			return slices.Sorted(slices.Values(lists.Map(runs, of)))[turns/2]
		}
		return cost{median(func(c cost) float64 { return c.seconds }), median(func(c cost) float64 { return c.cpu }), median(func(c cost) float64 { return c.mebibytes })}
	}), nil
}

// costOf reads the peak from /proc while cmd runs. The one that the kernel reports
// at the end is never less than this process's own.
func costOf(cmd *exec.Cmd) (c cost, err error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	began, done := time.Now(), make(chan error)
	if err := cmd.Start(); err != nil {
		return c, err
	}
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case <-time.After(10 * time.Millisecond):
			if process, err := procfs.NewProc(cmd.Process.Pid); err == nil {
				status, _ := process.NewStatus() // empty if it has just ended
				c.mebibytes = max(c.mebibytes, float64(status.VmHWM)/mebibyte)
			}
		case err := <-done:
			if err != nil {
				return c, fmt.Errorf("%s: %w: %.500s", cmd, err, &complaint)
			}
			c.seconds, c.cpu = time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			return c, nil
		}
	}
}

// A fleetSize is that of a generated fleet.
type fleetSize struct {
	nodes, steps int
	unaligned    bool // its clocks
}

// timeGrowth runs a verb on a small fleet, and on three that should cost at most 12 times
// as much. write saves a fleet's readings, and returns the arguments that use them.
func (l *lab) timeGrowth(ctx context.Context, nodes, steps int, write func(fleetSize) ([]string, error)) error {
	var commands [][]string
	for _, s := range []fleetSize{{nodes, steps, false}, {nodes, 10 * steps, false}, {10 * nodes, steps, false}, {nodes, steps, true}} {
		args, err := write(s)
		if err != nil {
			return err
		}
		commands = append(commands, append([]string{l.path("netctl")}, args...))
	}
	measured, err := costs(ctx, 3, commands...)
	if err != nil {
		return err
	}
	for i, how := range []string{"at 10× the rows", "at 10× the nodes", "with clocks that are not aligned"} {
		figure, small, large := commands[0][1]+" "+how, measured[0], measured[i+1]
		l.Add(
			report.Row{Figure: figure + ": time ÷ the small case's", Baseline: report.Baseline("seconds", small.seconds), Measured: large.seconds / small.seconds, Target: report.AtMost(12)},
			report.Row{Figure: figure + ": peak memory ÷ the small case's", Baseline: report.Baseline("MiB", small.mebibytes), Measured: large.mebibytes / small.mebibytes, Target: report.AtMost(12)},
		)
	}
	return nil
}
