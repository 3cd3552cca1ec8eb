package speed

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kindred/bench/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// measureWaits finds the longest that a node keeps a query waiting while it works.
func measureWaits(ctx context.Context, l *lab) error {
	const rows, kernelRows = 525_600, 20_000 // a year of minutes; enough for dozens of refits
	year, short := l.path("year.csv"), l.path("short.csv")
	if err := cmp.Or(newReadings(features).writeCSV(year, rows), newReadings(features).writeCSV(short, kernelRows)); err != nil {
		return err
	}
	linear, err := l.startDurable(ctx, "linear", "--monitor=x1")
	if err != nil {
		return err
	}
	flags := []string{"--algorithm=auto-kernel"}
	for _, name := range featureNames(features) {
		flags = append(flags, "--range="+name+"=-6:6")
	}
	kernel, err := l.startDurable(ctx, "kernel", flags...)
	if err != nil {
		return err
	}
	idle, err := waitsDuring(ctx, linear, func() error { return pause(ctx, 2*time.Second) })
	if err != nil {
		return err
	}
	l.Add(report.Row{Figure: "a Predict call to an idle node: ms", Measured: idle[len(idle)/2]})
	for _, c := range []struct {
		during string
		node   station
		verb   []string
	}{
		{"inject", linear, []string{"inject", year}},
		{"a relearning", linear, []string{"unlearn", firstRowOnly}},
		{"netctl history", linear, []string{"history"}},
		{"auto-kernel's refits", kernel, []string{"inject", short}},
	} {
		waits, err := waitsDuring(ctx, c.node, func() error { return l.netctl(ctx, c.node, c.verb...) })
		if err != nil {
			return err
		}
		l.Add(
			report.Row{Figure: "the slowest Predict call during " + c.during + ": ms", Baseline: report.Baseline("idle", slices.Max(idle)), Measured: slices.Max(waits), Target: report.AtMost(10)},
			report.Row{Figure: "the 99th percentile of those: ms", Measured: waits[len(waits)*99/100]},
		)
	}
	return nil
}

// waitsDuring calls Predict about every millisecond while work runs, and returns the
// milliseconds that the calls took, in rising order.
func waitsDuring(ctx context.Context, s station, work func() error) (waits []float64, err error) {
	request := &controlv1.PredictRequest{Rows: newReadings(features).rows(0, 1)}
	if _, err := s.control.Predict(ctx, request); err != nil { // opens the connection
		return nil, err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		began := time.Now()
		if _, err := s.control.Predict(ctx, request); err != nil {
			return nil, err
		}
		waits = append(waits, 1e3*time.Since(began).Seconds())
		select {
		case err := <-done:
			slices.Sort(waits)
			return waits, err
		case <-time.After(time.Millisecond):
		}
	}
}
