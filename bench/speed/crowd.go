package speed

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"kindred/bench/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// measureHourly returns a part that counts what a node sends among nine of one kind,
// with default settings, a reading a minute and a label an hour. The count includes
// the calls that feed it.
//
// The labels come at different times, which is the costly case. So the window is
// 6 minutes with one label in it, a little more than its share. It is longer than the
// periods of heartbeats, probes and the exchange of lists, and the label comes late in
// it, after the exchange that a model makes when it has rested for 5 minutes.
func measureHourly(monitored int) func(context.Context, *lab) error {
	return func(ctx context.Context, l *lab) error {
		const size, past, warmUp, window = 9, 240, 4, 6 // nodes, and then minutes
		var flags []string
		if monitored > 0 {
			flags = append(flags, "--monitor="+strings.Join(featureNames(monitored), ","))
		}
		network, err := l.startNetwork(ctx, size, flags...)
		if err != nil {
			return err
		}
		sensor, start := newReadings(features), time.Now()
		// All have the same air, so that each monitor has companions.
		feed := func(minute int, labelled func(node int) bool) error {
			at := start.Add(time.Duration(minute) * time.Minute)
			if err := pause(ctx, time.Until(at)); err != nil {
				return err
			}
			air := sensor.rows(0, 1)
			for i, s := range network {
				row := &controlv1.Rows{Columns: air.GetColumns(), Times: []int64{at.UnixNano()}}
				for _, v := range air.GetValues() {
					row.Values = append(row.Values, v+0.1*sensor.random.NormFloat64())
				}
				if !labelled(i) {
					row.Values[0] = math.NaN()
				}
				if _, err := s.control.Inject(ctx, &controlv1.InjectRequest{Rows: row}); err != nil {
					return err
				}
			}
			return nil
		}
		for minute := -past; minute <= warmUp; minute++ {
			if err := feed(minute, func(int) bool { return minute < 0 && minute%12 == 0 }); err != nil {
				return err
			}
		}
		if err := awaitAll(ctx, network, func(s *controlv1.StatusResponse) bool { return s.GetLinks() >= size-1 }); err != nil {
			return err
		}
		u, err := usageDuring(ctx, network, func() (err error) {
			for minute := 1; minute <= window && err == nil; minute++ {
				err = feed(warmUp+minute, func(node int) bool { return minute == window-1 && node == 0 })
			}
			return err
		})
		what, day := fmt.Sprintf("a label an hour, %d monitored columns: ", monitored), (24 * time.Hour).Seconds()
		l.Add(
			report.Row{Figure: what + "MB a day on the wire", Baseline: report.Baseline("frames alone", u.peerBytes*day/1e6), Measured: u.wire * day / 1e6, Target: report.AtMost(60)},
			report.Row{Figure: what + "% of a core", Measured: 100 * u.cpu},
		)
		return err
	}
}

// measureTwenty counts what a node sends among 20, if all are of one kind and if not.
func measureTwenty(ctx context.Context, l *lab) error {
	for _, kinds := range []int{1, 5} {
		_, u, err := runCrowd(ctx, l, 20, kinds)
		if err != nil {
			return err
		}
		l.Add(report.Row{
			Figure:   fmt.Sprintf("a row a second, 20 nodes in groups of %d: kB/s on the wire", 20/kinds),
			Baseline: report.Baseline("frames alone", u.peerBytes/1e3), Measured: u.wire / 1e3, Target: report.AtMost(8),
		})
	}
	return nil
}

// measureCrowd compares what a node costs among 200 processes and among 20, and times
// the verbs that read them all.
func measureCrowd(ctx context.Context, l *lab) error {
	var used []usage
	for _, size := range []int{20, 200} {
		network, u, err := runCrowd(ctx, l, size, 5)
		if err != nil {
			return err
		}
		used = append(used, u)
		where := fmt.Sprintf(", %d nodes", size)
		for _, verb := range [][]string{{"members"}, {"estimates", "--all"}, {"links", "--all"}} {
			if err := l.timeVerb(ctx, network[0], where, verb...); err != nil {
				return err
			}
		}
		if err := timeDashboard(ctx, l, network, where); err != nil {
			return err
		}
	}
	few, many := used[0], used[1]
	l.Add(
		report.Row{Figure: "among 200: % of a core a node", Baseline: report.Baseline("among 20", 100*few.cpu), Measured: 100 * many.cpu},
		report.Row{Figure: "among 200: that ÷ among 20", Measured: many.cpu / few.cpu, Target: report.AtMost(1.5)},
		report.Row{Figure: "among 200: kB/s on the wire a node", Baseline: report.Baseline("among 20", few.wire/1e3), Measured: many.wire / 1e3},
		report.Row{Figure: "among 200: that ÷ among 20", Measured: many.wire / few.wire, Target: report.AtMost(1.5)},
	)
	return nil
}

// runCrowd replaces the lab's nodes with a network that has default settings and a
// labelled row a second at each node. The count includes the calls that feed it.
func runCrowd(ctx context.Context, l *lab, size, kinds int) ([]station, usage, error) {
	// The warm-up spends the bytes that a node has saved. The window holds two draws of
	// the trial slots, with their handshakes.
	const warmUp, window = 60, 180 // seconds
	l.clear()
	network, err := l.startNetwork(ctx, size)
	if err != nil {
		return nil, usage{}, err
	}
	sensor := newReadings(features)
	feed := func(seconds int) (err error) {
		tick := time.Tick(time.Second / time.Duration(size))
		for i := 0; i < seconds*size && err == nil; i++ {
			<-tick
			err = sensor.feed(ctx, network[i%size], i%size%kinds, 1)
		}
		return err
	}
	if err := feed(warmUp); err != nil {
		return nil, usage{}, err
	}
	u, err := usageDuring(ctx, network, func() error { return feed(window) })
	return network, u, err
}
