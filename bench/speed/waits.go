package speed

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kindred/bench/report"
	"kindred/monitor"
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
	measure := func(during string, s station, after time.Duration, verb ...string) error {
		waits, err := waitsDuring(ctx, s, func() error { return cmp.Or(l.netctl(ctx, s, verb...), pause(ctx, after)) })
		if err == nil {
			l.Add(
				report.Row{Figure: "the slowest Predict call during " + during + ": ms", Baseline: report.Baseline("idle", slices.Max(idle)), Measured: slices.Max(waits), Target: report.AtMost(10)},
				report.Row{Figure: "the 99th percentile of those: ms", Measured: waits[len(waits)*99/100]},
			)
		}
		return err
	}
	if err := cmp.Or(
		measure("inject", linear, 0, "inject", year),
		measure("a relearning", linear, 0, "unlearn", firstRowOnly),
		measure("netctl history", linear, 0, "history"),
		measure("auto-kernel's refits", kernel, 0, "inject", short),
	); err != nil {
		return err
	}
	accompanied, err := l.startAccompanied(ctx)
	if err != nil {
		return err
	}
	// A monitor begins to learn again in the next round, within a second.
	return measure("a monitor's relearning, with 16 companions", accompanied, 2*time.Second, "unlearn", firstRowOnly)
}

// startAccompanied returns a node that monitors its model's target with 16 companions,
// and has a window full of readings.
func (l *lab) startAccompanied(ctx context.Context) (station, error) {
	const companions = 16
	network, err := l.startNetwork(ctx, 1+companions, "--monitor=y", "--position=0,0", "--radius=1")
	if err != nil {
		return station{}, err
	}
	air, noise := newReadings(features).rows(0, monitor.Window), newReadings(features)
	for row := range monitor.Window {
		air.Times = append(air.Times, secondRow.Add(time.Duration(row-1)*time.Second).UnixNano())
	}
	for _, s := range network {
		if _, err := s.control.Inject(ctx, &controlv1.InjectRequest{Rows: noise.near(air), History: true}); err != nil {
			return station{}, err
		}
	}
	have := func(least int) func(*controlv1.StatusResponse) bool {
		return func(s *controlv1.StatusResponse) bool { return len(s.GetMonitors()[0].GetCompanions()) >= least }
	}
	if err := awaitAll(ctx, network, have(1)); err != nil {
		return station{}, err
	}
	// The last few companions are not worth a new law, until something else calls for one.
	lastRow := secondRow.Add((monitor.Window - 2) * time.Second).Format(time.RFC3339)
	if err := l.netctl(ctx, network[0], "unlearn", "--since="+lastRow); err != nil {
		return station{}, err
	}
	return network[0], awaitAll(ctx, network[:1], have(companions))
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
