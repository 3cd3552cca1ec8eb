// Package speed times Kindred through the interfaces that users call, each
// figure beside its baseline in the same run. It reads /proc, so it needs Linux,
// and it counts all traffic on loopback, so it needs an idle machine.
package speed

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kindred/bench/report"
)

// Suite is the benchmark command's verb for speed and size.
var Suite = report.Suite{
	Name:    "speed",
	Summary: "Time the daemon and the verbs beside their floors",
	Parts:   partNames(),
	Run:     run,
}

type part struct {
	name string
	run  func(context.Context, *lab) error
	slow bool // takes minutes, or needs a broker
}

var parts = []part{
	{name: "rounds", run: timeRounds},
	{name: "hourly", run: measureHourly(0), slow: true},
	{name: "hourly-monitored", run: measureHourly(3), slow: true},
	{name: "twenty", run: measureTwenty, slow: true},
	{name: "crowd", run: measureCrowd, slow: true},
	{name: "inject", run: timeInject},
	{name: "history", run: timeHistory},
	{name: "mqtt", run: timeMQTT, slow: true},
	{name: "relearn", run: timeRelearning},
	{name: "learners", run: timeLearners},
	{name: "footprint", run: measureFootprint},
	{name: "disk", run: measureDisk},
	{name: "waits", run: measureWaits},
	{name: "verbs", run: timeVerbs},
	{name: "replay", run: timeReplay, slow: true},
	{name: "replay-growth", run: timeReplayGrowth},
	{name: "fill", run: timeFill, slow: true},
	{name: "fill-growth", run: timeFillGrowth, slow: true},
}

func partNames() (names []string) {
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

func run(ctx context.Context, o report.Options, table *report.Table) error {
	l, err := newLab(ctx, table)
	if err != nil {
		return err
	}
	defer l.close()
	for _, p := range parts {
		if !slices.Contains(o.Parts, p.name) && (len(o.Parts) > 0 || o.Quick && p.slow) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", p.name)
		err := p.run(ctx, l)
		l.clear()
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// race runs the contestants in turn, again and again, and returns the median
// seconds of each. Taking turns gives them the same share of any disturbance.
func race(turns int, contestants ...func() error) ([]float64, error) {
	times := make([][]float64, len(contestants))
	for range turns {
		for i, run := range contestants {
			began := time.Now()
			if err := run(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(began).Seconds())
		}
	}
	medians := make([]float64, len(times))
	for i, t := range times {
		slices.Sort(t)
		medians[i] = t[len(t)/2]
	}
	return medians, nil
}

// featureNames returns x1, x2 and so on.
func featureNames(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("x", i+1)
	}
	return names
}

// modelFlags describe the model that [readings] obey.
func modelFlags(features int) []string {
	return []string{"--target=y", "--features=" + strings.Join(featureNames(features), ",")}
}
