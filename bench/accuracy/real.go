package accuracy

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"kindred/bench/report"
	"kindred/internal/table"
	"kindred/learn"
	"kindred/learn/auto"
)

// A source is a set of files of real readings, under data/ in the shared folder.
type source struct {
	name, pattern string
	options       table.Options
}

var (
	// Météo-France's RADOME stations in Brittany, hourly in January 2014, as
	// gathered by Girault (EUSIPCO 2015). Licence Ouverte.
	moleneGust = source{name: "Molène", pattern: "tasks/molene-gust.csv"}
	moleneRaw  = source{"Molène", "molene/RADOMEH_*.txt", table.Options{NodeColumn: "numer_sta", TimeColumns: []string{"date"}, Missing: []string{"mq"}}}
	// Song Chen, Beijing Multi-Site Air Quality, doi:10.24432/C5RK5G. CC BY 4.0.
	beijing    = source{name: "Beijing", pattern: "tasks/beijing-pm25.csv"}
	beijingRaw = source{"Beijing, 2 sites", "beijing/PRSA_*.csv", table.Options{NodeColumn: "station", TimeColumns: []string{"No"}}}
)

// A task is a model of real readings.
type task struct {
	source
	target   string
	features string  // joined by commas
	labels   string  // the column to learn from, if not the target
	fraction float64 // of the labels that are kept, at random, if not all
	goal     float64 // the RMSE to reach, if not that of learning alone plus 5%
}

const beijingFeatures = "pm10,so2,no2,co,o3,temp,dewp,wspm"

var (
	gustTask = task{source: moleneGust, target: "gust", features: "wind", goal: 1.76}

	// The goals are about 2% over the RMSE of a central Kalman filter that sees every
	// node's readings.
	headlineTasks = []task{
		gustTask,
		{source: moleneGust, target: "gust", features: "wind", labels: "gust_5pct", goal: 2.00},
		{source: moleneGust, target: "gust", features: "wind", labels: "gust_2pct", goal: 2.15},
		{source: beijing, target: "pm25", features: beijingFeatures, goal: 11.6},
		{source: beijing, target: "pm25", features: beijingFeatures, labels: "pm25_5pct", goal: 18.3},
		{source: beijing, target: "pm25", features: beijingFeatures, labels: "pm25_2pct", goal: 21.1},
	}

	otherTasks = []task{
		{source: moleneRaw, target: "t", features: "td,u"},
		{source: moleneRaw, target: "u", features: "t,ff"},
		{source: moleneRaw, target: "u", features: "t,td", fraction: 0.05},
		{source: moleneRaw, target: "pmer", features: "pres,t"},
		{source: moleneRaw, target: "rr1", features: "u,t,ff"},
		{source: moleneRaw, target: "tx", features: "t,tn", fraction: 0.1},
		{source: beijing, target: "no2", features: "co,o3,temp,wspm"},
		{source: beijing, target: "o3", features: "no2,temp,dewp,wspm", fraction: 0.05},
		{source: beijing, target: "co", features: "pm25,so2,no2", fraction: 0.2},
		{source: beijingRaw, target: "TEMP", features: "PRES,DEWP,RAIN"},
		{source: beijingRaw, target: "PM10", features: "PM2.5,WSPM,RAIN"},
	}
)

func (k task) String() string {
	switch {
	case k.labels != "":
		return k.name + " " + k.labels
	case k.fraction > 0:
		return fmt.Sprintf("%s %s, %g%% labelled", k.name, k.target, 100*k.fraction)
	}
	return k.name + " " + k.target
}

// load reads the rows that have the target and every feature. Nodes are numbered in name
// order, and those with at most half of the most rows are left out.
func (l *lab) load(k task) timeline {
	columns := append([]string{k.target}, strings.Split(k.features, ",")...)
	complete, label := len(columns), 0
	if k.labels != "" {
		columns, label = append(columns, k.labels), complete
	}
	var rows []table.Row
	counts, most, rng := make(map[string]int), 0, rand.New(rand.NewPCG(seed, 0))
	for row := range k.rows(l.shared, columns) {
		if slices.ContainsFunc(row.Values[:complete], math.IsNaN) {
			continue
		}
		values := append(slices.Clone(row.Values[:complete]), row.Values[label])
		if k.fraction > 0 && rng.Float64() >= k.fraction {
			values[complete] = math.NaN()
		}
		rows = append(rows, table.Row{Node: row.Node, Time: row.Time, Values: values})
		counts[row.Node]++
		most = max(most, counts[row.Node])
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return 2*count <= most })
	rows = slices.DeleteFunc(rows, func(row table.Row) bool { return counts[row.Node] == 0 })
	slices.SortStableFunc(rows, func(a, b table.Row) int { return a.Time.Compare(b.Time) })
	t := timeline{name: k.String(), nodes: slices.Sorted(maps.Keys(counts)), screened: true}
	for i, row := range rows {
		if i == 0 || row.Time != rows[i-1].Time {
			t.rounds = append(t.rounds, nil)
		}
		last := &t.rounds[len(t.rounds)-1]
		*last = append(*last, reading{slices.Index(t.nodes, row.Node), row.Values[1:complete], row.Values[complete], row.Values[0]})
	}
	if t.warmUp() == 0 {
		check(fmt.Errorf("data/%s is missing, or has too few complete rows for %s: check KINDRED_SHARED", k.pattern, k))
	}
	return t
}

// rows yields those of every file.
func (s source) rows(shared string, columns []string) iter.Seq[*table.Row] {
	return func(yield func(*table.Row) bool) {
		for _, path := range must(filepath.Glob(filepath.Join(shared, "data", s.pattern))) {
			reader := must(table.Open(path, nil, table.Want{Columns: columns}, s.options))
			defer reader.Close()
			for row, err := reader.Next(); !errors.Is(err, io.EOF); row, err = reader.Next() {
				if !yield(must(row, err)) {
					return
				}
			}
		}
	}
}

// realRows scores auto on real fleets.
func realRows(l *lab) {
	for _, k := range slices.Concat(headlineTasks, otherTasks) {
		readings := l.load(k)
		s, _ := l.score(readings, auto.Algorithm)
		if l.compareAlone(readings, s, k.goal); k.goal > 0 {
			l.add("  coverage, %", s.coverage(), untargeted)
		}
	}
	newcomerRows(l)
}

// newcomerRows has each station in turn join the gust task late, and scores its
// first rows.
func newcomerRows(l *lab) {
	const firstRows = 20
	whole := l.load(gustTask)
	joins := len(whole.rounds) * 6 / 10
	readings := whole
	readings.rounds = whole.rounds[:joins+2*firstRows] // some stations have gaps
	last := make([]int, len(whole.nodes))              // the round of each station's last scored row
	rows := make([]int, len(whole.nodes))
	for round := joins; round < len(readings.rounds); round++ {
		for _, r := range readings.rounds[round] {
			if rows[r.node]++; rows[r.node] <= firstRows {
				last[r.node] = round
			}
		}
	}
	readings.only = func(round int, r reading) bool { return joins <= round && round <= last[r.node] }
	veterans, _ := l.score(readings, auto.Algorithm)

	var newcomers score
	for station := range readings.nodes {
		readings.online = func(round, node int) bool { return node != station || round >= joins }
		l.play(readings, auto.Algorithm, func(round int, r reading, p learn.Prediction) {
			if r.node == station && readings.scored(round, r) {
				newcomers.add(r.truth, p)
			}
		})
	}
	readings.online = func(round, _ int) bool { return round >= joins }
	alone := readings.bestAlone(whole)
	l.compare("RMSE: a late station's first 20 gusts", newcomers.rmse(), report.AtMost(0.7*alone), "best alone", alone)
	l.add("RMSE: those gusts, by auto alone", newcomers.aloneRMSE(), untargeted)
	l.add("RMSE: those gusts, had it been there all along", veterans.rmse(), untargeted)
}
