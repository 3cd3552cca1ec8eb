package speed

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"strconv"

	"kindred/bench/report"
)

var inputParts = []part{
	{name: "inject", run: timeInject},
	{name: "mqtt", run: timeMQTT, slow: true},
}

// timeInject times netctl inject, from its start until the rows' effect is on
// disk, beside reading the same file.
func timeInject(ctx context.Context, l *lab) error {
	const rows, turns = 1_000_000, 5
	file := l.path("inject.csv")
	if err := newReadings(features).writeCSV(file, 1, rows); err != nil {
		return err
	}
	for _, c := range []struct {
		algorithm string
		rate      float64
	}{{"kong", 0.6}, {"auto", 0.4}} {
		s, err := l.startDurable(ctx, "n", "--algorithm="+c.algorithm)
		if err != nil {
			return err
		}
		seconds, err := race(turns,
			func() error { return l.netctl(ctx, s, "inject", file) },
			func() error { return parseOnly(file) },
		)
		if err != nil {
			return err
		}
		l.Add(
			report.Row{Figure: c.algorithm + ": thousand rows/s through inject", Baseline: report.Baseline("encoding/csv", rows/1e3/seconds[1]), Measured: rows / 1e3 / seconds[0]},
			report.Row{Figure: c.algorithm + ": that rate ÷ the parser's", Measured: seconds[1] / seconds[0], Target: report.AtLeast(c.rate)},
		)
	}
	return nil
}

// parseOnly turns every cell of a file into a number, as fast as encoding/csv
// and strconv can.
func parseOnly(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	r := csv.NewReader(bufio.NewReaderSize(file, 64<<10))
	r.ReuseRecord = true
	_, err = r.Read() // the header
	for err == nil {
		var cells []string
		cells, err = r.Read()
		for _, cell := range cells {
			if _, err := strconv.ParseFloat(cell, 64); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
