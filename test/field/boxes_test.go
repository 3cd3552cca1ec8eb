//go:build integration

package field

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kindred/engine"
	"kindred/internal/netctl/fleet/fleettest"
	controlv1 "kindred/proto/kindred/control/v1"
)

// fastest is the shortest time between rounds.
const fastest = "--interval=10ms"

var (
	boxes      = []string{"rt1", "rt2", "rt3"}
	pollutants = []string{"pm_ref", "no2_ref", "o3_ref"}
)

// A cell is one column of one box in one hour.
type cell struct {
	box, column string
	time        int64
}

// A recording is a month of three air sensors beside a reference station, as the
// US EPA's sensortoolkit has them.
type recording struct {
	columns []string
	hours   []int64
	values  map[cell]float64
}

func readCSV(t *testing.T, path ...string) [][]string {
	records, err := csv.NewReader(bytes.NewReader(read(t, path...))).ReadAll()
	check(t, err)
	return records
}

func parseHour(t *testing.T, text string) int64 {
	hour, err := time.Parse(time.DateTime, strings.NewReplacer("T", " ", "Z", "").Replace(text))
	check(t, err)
	return hour.UnixNano()
}

func readRecording(t *testing.T) recording {
	records := readCSV(t, os.Getenv("KINDRED_SHARED"), "data", "tasks", "epa-hourly.csv")
	r := recording{columns: records[0][2:], values: make(map[cell]float64)}
	for _, record := range records[1:] {
		hour := parseHour(t, record[0])
		r.hours = append(r.hours, hour)
		for i, text := range record[2:] {
			if v, err := strconv.ParseFloat(text, 64); err == nil {
				r.values[cell{record[1], r.columns[i], hour}] = v
			}
		}
	}
	r.hours = slices.Compact(r.hours)
	return r
}

func (r recording) row(box string, hour int64) (row []float64) {
	for _, column := range r.columns {
		v, ok := r.values[cell{box, column, hour}]
		if !ok {
			v = math.NaN()
		}
		row = append(row, v)
	}
	return row
}

// file writes the recording as a table.
func (r recording) file(t *testing.T) string {
	text := []byte("time,node," + strings.Join(r.columns, ",") + "\n")
	for _, hour := range r.hours {
		for _, box := range boxes {
			text = fmt.Appendf(text, "%s,%s", time.Unix(0, hour).UTC().Format(time.DateTime), box)
			for _, v := range r.row(box, hour) {
				text = fmt.Append(text, ",", v)
			}
			text = append(text, '\n')
		}
	}
	return write(t, text)
}

// play feeds the boxes hour by hour, with at least so many rounds after each, and
// returns what they estimated for each row before they learned from it.
func (r recording) play(stations []*station, hours []int64, rounds uint64) map[cell]float64 {
	t, estimates := stations[0].t, make(map[cell]float64)
	var watches []controlv1.ControlService_WatchClient
	for _, s := range stations {
		// With the recent ones, no estimate can come before the watch has begun.
		watch, err := s.control.Watch(t.Context(), &controlv1.WatchRequest{Recent: true})
		check(t, err)
		watches = append(watches, watch)
	}
	for _, hour := range hours {
		// The boxes have one reference, so every row is finished before any label comes.
		for _, labels := range []bool{false, true} {
			for _, s := range stations {
				columns, values := r.columns[len(pollutants):], r.row(s.Name, hour)[len(pollutants):]
				if labels {
					columns, values = pollutants, r.row(s.Name, hour)[:len(pollutants)]
				}
				rows := &controlv1.Rows{Columns: columns, Times: []int64{hour}, Values: values}
				_, err := s.control.Inject(t.Context(), &controlv1.InjectRequest{Rows: rows, Sync: !labels})
				check(t, err)
			}
		}
		stations[0].runRounds(rounds)
	}
	for i, watch := range watches {
		for models, last := len(stations[i].status().GetModels()), 0; last < models; {
			reply, err := watch.Recv()
			check(t, err)
			for _, p := range reply.GetPredictions() {
				c := cell{p.GetNode(), p.GetColumn(), p.GetTime()}
				if _, again := estimates[c]; p.Value != nil && !again { // a label brings a second estimate
					estimates[c] = p.GetValue()
				}
				if p.GetTime() == hours[len(hours)-1] {
					last++
				}
			}
		}
	}
	return estimates
}

// compare fails the test unless the second estimates of a column are there for the
// same cells as the first, and their error is within 5% of the first's.
func compare(t *testing.T, column string, truth, want, got map[cell]float64) {
	t.Helper()
	var wanted, found engine.Tally
	for c, label := range truth {
		if v, ok := want[c]; ok && c.column == column {
			wanted.Add(label, v, math.NaN())
		}
		if v, ok := got[c]; ok && c.column == column {
			found.Add(label, v, math.NaN())
		}
	}
	t.Logf("%s: an RMSE of %.3f against %.3f, over %d and %d labels", column, found.RMSE(), wanted.RMSE(), found.Count(), wanted.Count())
	if found.Count() != wanted.Count() || found.Count() < 300 || !(math.Abs(found.RMSE()/wanted.RMSE()-1) <= 0.05) {
		t.Errorf("%s: the two differ", column)
	}
}

// pollutantModels returns a config file's flag. Each model has the extra features.
func pollutantModels(t *testing.T, extra string) string {
	return "--config=" + write(t, fmt.Appendf(nil, `models:
  - {target: pm_ref, features: [pm, rh, temp%[1]s]}
  - {target: no2_ref, features: [no2, o3, temp, rh%[1]s]}
  - {target: o3_ref, features: [o3, no2, temp, rh%[1]s]}
`, extra))
}

func startBoxes(t *testing.T, config string, durable bool) (stations []*station) {
	n := newNetwork(t)
	n.model = []string{fastest, config}
	for _, name := range boxes {
		var flags []string
		if durable {
			flags = append(flags, "--data-dir="+t.TempDir())
		}
		if stations != nil {
			flags = append(flags, "--join="+stations[0].Gossip)
		}
		stations = append(stations, n.start(name, flags...))
	}
	together(stations...)
	return stations
}

// The boxes leave the reference after 300 hours. The first keeps its labels, but
// for ozone. A replay has one round to a label, and here there are at least ten.
func TestIntegrationLiveDaemonsGiveTheMoveResultOfReplay(t *testing.T) {
	t.Parallel()
	r, withheld := readRecording(t), make(map[cell]float64)
	for c, v := range r.values {
		if slices.Contains(pollutants, c.column) && c.time >= r.hours[300] && (c.box != boxes[0] || c.column == "o3_ref") {
			withheld[c] = v
			delete(r.values, c)
		}
	}
	config, trace := pollutantModels(t, ""), filepath.Join(t.TempDir(), "trace.csv")
	fleettest.Netctl(t, "replay", config, "--trace", trace, r.file(t)).OK(t)
	records, replayed := readCSV(t, trace), make(map[cell]float64)
	for _, record := range records[1:] {
		field := func(name string) string { return record[slices.Index(records[0], name)] }
		if v, err := strconv.ParseFloat(field("prediction"), 64); err == nil {
			replayed[cell{field("node"), field("model"), parseHour(t, field("time"))}] = v
		}
	}
	live := r.play(startBoxes(t, config, false), r.hours, 10)
	for _, target := range pollutants {
		compare(t, target, withheld, replayed, live)
	}
}
