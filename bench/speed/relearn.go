package speed

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"kindred/bench/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// The year begins at yearStart, in seconds since 1970.
const yearStart, yearMinutes = 1_699_999_200, 365 * 24 * 60

// timeRelearning times a node that has a year of minutes, from its start with other
// features until it has learned them all, beside reading that year from a file.
func timeRelearning(ctx context.Context, l *lab) error {
	const turns = 3
	file := l.path("year.csv")
	for _, c := range []struct {
		labels  string
		minutes int
	}{{"hourly means", 60}, {"a label a minute", 1}} {
		if err := writeYear(file, c.minutes); err != nil {
			return err
		}
		var s station
		names := featureNames(features)
		start := func() (err error) {
			names = slices.Concat(names[1:], names[:1]) // an order that the node has no model of
			s, err = l.start(ctx, l.nodes, "n", "--target=y", "--features="+strings.Join(names, ","), "--data-dir="+l.path(c.labels))
			return err
		}
		err := start()
		if err == nil {
			err = l.netctl(ctx, s, "inject", file)
		}
		if err != nil {
			return err
		}
		seconds, err := race(turns, func() error { return parseOnly(file) }, func() error {
			s.Kill()
			if err := start(); err != nil {
				return err
			}
			return awaitAll(ctx, []station{s}, func(status *controlv1.StatusResponse) bool {
				return status.GetRelearning() == nil && int(status.GetCounters().GetSamples()) >= yearMinutes/c.minutes-1
			})
		})
		if err != nil {
			return err
		}
		slowest, err := slowestQueryInRelearning(ctx, s)
		if err != nil {
			return err
		}
		l.Add(
			report.Row{
				Figure:   "relearning a year of minutes with " + c.labels + " ÷ parsing it",
				Baseline: report.Baseline("encoding/csv, ms", 1e3*seconds[0]), Measured: seconds[1] / seconds[0], Target: report.AtMost(3),
			},
			report.Row{Figure: "the slowest query meanwhile: ms", Measured: 1e3 * slowest.Seconds(), Target: report.AtMost(10)},
		)
		l.clear()
	}
	return nil
}

// slowestQueryInRelearning takes back the year's first minute, and asks for the
// estimate again and again until the rest has been learned anew.
func slowestQueryInRelearning(ctx context.Context, s station) (slowest time.Duration, err error) {
	done := make(chan error, 1)
	go func() {
		_, err := s.control.Unlearn(ctx, &controlv1.UnlearnRequest{Span: &controlv1.Span{Until: new(int64((yearStart + 1) * time.Second))}})
		done <- err
	}()
	for len(done) == 0 && err == nil {
		began := time.Now()
		_, err = s.control.Estimate(ctx, &controlv1.EstimateRequest{})
		slowest = max(slowest, time.Since(began))
	}
	return slowest, cmp.Or(err, <-done)
}

// writeYear saves a year of minutes. Each label is the mean of so many, and stands
// in the first of them.
func writeYear(path string, minutes int) error {
	source := newReadings(features)
	text := []byte("time," + strings.Join(source.columns(), ",") + "\n")
	for first := 0; first < yearMinutes; first += minutes {
		rows, mean := slices.Collect(slices.Chunk(source.appendRows(nil, 0, minutes), 1+features)), 0.0
		for _, row := range rows {
			mean += row[0] / float64(minutes)
		}
		for i, row := range rows {
			text = strconv.AppendInt(text, int64(yearStart+60*(first+i)), 10)
			row[0], mean = mean, math.NaN()
			for _, v := range row {
				text = strconv.AppendFloat(append(text, ','), v, 'f', 6, 64)
			}
			text = append(text, '\n')
		}
	}
	return os.WriteFile(path, text, 0o600)
}
