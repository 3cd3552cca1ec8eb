package speed

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"kindred/bench/report"
)

// timeInject times netctl inject, from its start until the rows' effect is on
// disk, beside reading the same file.
func timeInject(ctx context.Context, l *lab) error {
	const rows, turns = 500_000, 5
	file := l.path("inject.csv")
	if err := newReadings(features).writeCSV(file, rows); err != nil {
		return err
	}
	for _, algorithm := range []string{"kong", "auto"} {
		// Each turn has a new node, since one that has the rows would learn nothing.
		unused := make([]station, turns)
		for i := range unused {
			var err error
			if unused[i], err = l.startDurable(ctx, fmt.Sprint("n", i), "--algorithm="+algorithm); err != nil {
				return err
			}
		}
		var s station
		seconds, err := race(turns,
			func() error { return parseOnly(file) },
			func() error { s, unused = unused[0], unused[1:]; return l.netctl(ctx, s, "inject", file) },
			func() error { return l.netctl(ctx, s, "inject", file) },
		)
		if err != nil {
			return err
		}
		parser, first, again := seconds[0], seconds[1], seconds[2]
		l.Add(
			report.Row{Figure: algorithm + ": thousand rows/s through inject", Baseline: report.Baseline("encoding/csv", rows/1e3/parser), Measured: rows / 1e3 / first},
			report.Row{Figure: algorithm + ": that rate ÷ the parser's", Measured: parser / first, Target: report.AtLeast(0.35)},
			report.Row{Figure: algorithm + ": the same, for rows that the node has", Measured: parser / again},
		)
		l.clear()
	}
	return nil
}

// timeHistory times netctl history and netctl predict on a short table and a long
// one, beside reading that table.
func timeHistory(ctx context.Context, l *lab) error {
	const turns = 3
	file := l.path("history.csv")
	for _, rows := range []int{100, 500_000} {
		if err := newReadings(features).writeCSV(file, rows); err != nil {
			return err
		}
		s, err := l.startDurable(ctx, fmt.Sprint("n", rows))
		if err != nil {
			return err
		}
		if err := l.netctl(ctx, s, "inject", file); err != nil {
			return err
		}
		seconds, err := race(turns,
			func() error { return parseOnly(file) },
			func() error { return l.netctl(ctx, s, "history") },
			func() error { return l.netctl(ctx, s, "predict", file) },
		)
		if err != nil {
			return err
		}
		for i, verb := range []string{"history", "predict"} {
			l.Add(report.Row{Figure: fmt.Sprintf("netctl %s, %d rows: ms", verb, rows), Baseline: report.Baseline("encoding/csv", 1e3*seconds[0]), Measured: 1e3 * seconds[i+1]})
		}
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
