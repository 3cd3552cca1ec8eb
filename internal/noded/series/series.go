// Package series sums up a stretch of a node's history in equal buckets, for a chart.
package series

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// MaxBuckets is about a chart's width in pixels.
	MaxBuckets = 1000
	// stepReadings keeps a step to about a millisecond, which is as long as a query should wait.
	stepReadings = 1024
	// probesPerBucket is how many places in a bucket a model is asked about, so that
	// a long stretch costs no more predictions than a short one.
	probesPerBucket = 24
)

// A Query is a request that is answered in steps, between which the node goes on.
type Query struct {
	since, until learn.Time
	step         time.Duration
	buckets      int
	prefix       string // of the wanted stand-ins' columns

	// The times up to which each part is done.
	readingsDone, standInsDone learn.Time
	modelsDone                 map[string]learn.Time

	readings, estimates, standIns lines
}

// NewQuery checks a request to the node named self.
func NewQuery(r *controlv1.SeriesRequest, self string) (*Query, error) {
	since, step, buckets := learn.Time(r.GetSince()), time.Duration(r.GetStep()), int(r.GetBuckets())
	switch {
	case buckets < 1 || buckets > MaxBuckets:
		return nil, fmt.Errorf("a series has 1 to %d buckets, not %d", MaxBuckets, r.GetBuckets())
	case since <= learn.Earliest || since >= learn.Latest || step <= 0 || step > learn.Latest.Sub(since)/time.Duration(buckets):
		return nil, fmt.Errorf("%d buckets of %v from %v are no stretch of time", buckets, step, since.UTC())
	}
	q := &Query{
		since: since, until: since.Add(step * time.Duration(buckets)), step: step, buckets: buckets, prefix: self + "/",
		readingsDone: since - 1, standInsDone: since - 1, modelsDone: make(map[string]learn.Time),
		readings: lines{}, estimates: lines{}, standIns: lines{},
	}
	if other := r.GetNode(); other != "" && other != self {
		q.prefix, q.readingsDone = other+"/", q.until
	}
	return q, nil
}

// Step does the next bounded part of the work, and reports whether any remains.
// The columns of standIns are NODE/COLUMN.value, .low and .high.
func (q *Query) Step(readings, standIns intake.History, models []*engine.Model) (more bool) {
	if q.readingsDone < q.until {
		q.readingsDone = q.scan(readings, q.readingsDone, q.readings, func(column string) (string, int) { return column, whole })
		// The models follow closely, while the store still has those readings decoded.
		for _, m := range models {
			q.recall(m)
		}
	} else {
		q.standInsDone = q.scan(standIns, q.standInsDone, q.standIns, q.standInPart)
	}
	return q.standInsDone < q.until
}

func (q *Query) standInPart(name string) (column string, part int) {
	if rest, ok := strings.CutPrefix(name, q.prefix); ok {
		for part, suffix := range [...]string{mean: ".value", low: ".low", high: ".high"} {
			if column, ok := strings.CutSuffix(rest, suffix); ok {
				return column, part
			}
		}
	}
	return "", unwanted
}

// scan adds the next readings after a time to the parts of lines that place names,
// and returns the time that it has reached.
func (q *Query) scan(h intake.History, after learn.Time, into lines, place func(string) (column string, part int)) learn.Time {
	var (
		columns []string
		targets []line
		parts   []int
	)
	count := 0
	for r := range h.After(after) {
		if r.Time >= q.until {
			break
		}
		if !slices.Equal(columns, r.Columns) {
			columns, targets, parts = r.Columns, targets[:0], parts[:0]
			for _, name := range columns {
				column, part := place(name)
				targets, parts = append(targets, into.of(column, q.buckets)), append(parts, part)
			}
		}
		bucket := r.Time.Sub(q.since) / q.step
		for i, v := range r.Values {
			targets[i][bucket].add(parts[i], v)
		}
		if count++; count == stepReadings {
			return r.Time
		}
	}
	return q.until
}

// recall adds a model's estimates as far as the readings have been scanned. Where
// rows are denser than the probes, it skips from each probe's rows to the next's.
func (q *Query) recall(m *engine.Model) {
	done, begun := q.modelsDone[m.Target()]
	if !begun {
		done = q.since - 1
	}
	l, spacing := q.estimates.of(m.Target(), q.buckets), max(1, q.step/probesPerBucket)
	for done < q.readingsDone {
		from, lastProbe := done, time.Duration(-1)
		done = learn.Latest
		for e := range m.Recall(from) {
			if e.Time >= q.until {
				break
			}
			if e.Time <= from || e.Suspect() || e.Uninformed || math.IsNaN(e.Value) {
				continue
			}
			probe := e.Time.Sub(q.since) / spacing
			if probe == lastProbe {
				done = q.since.Add((probe+1)*spacing) - 1
				break
			}
			b := &l[e.Time.Sub(q.since)/q.step]
			b.add(mean, e.Value)
			b.add(low, e.Low)
			b.add(high, e.High)
			lastProbe = probe
		}
	}
	q.modelsDone[m.Target()] = done
}

// Response returns what the steps have found.
func (q *Query) Response() *controlv1.SeriesResponse {
	return &controlv1.SeriesResponse{Readings: q.readings.wire(), Estimates: q.estimates.wire(), StandIns: q.standIns.wire()}
}

// The parts of a bucket that a number can go to.
const (
	mean = iota
	low
	high
	whole // a reading: it counts in the mean, and may be the least or the greatest
	unwanted
)

// A bucket holds a sum and a count for each of its three parts.
type bucket struct {
	sums   [3]float64
	counts [3]int32
}

func (b *bucket) add(part int, v float64) {
	switch {
	case part == unwanted || !intake.Present(v):
	case part != whole:
		b.sums[part] += v
		b.counts[part]++
	case b.counts[mean] == 0:
		*b = bucket{[3]float64{v, v, v}, [3]int32{1, 1, 1}}
	default:
		b.sums = [3]float64{mean: b.sums[mean] + v, low: min(b.sums[low], v), high: max(b.sums[high], v)}
		b.counts[mean]++
	}
}

// value is NaN if the part is empty.
func (b bucket) value(part int) float64 { return b.sums[part] / float64(b.counts[part]) }

type line []bucket

// lines has a line for each column.
type lines map[string]line

func (l lines) of(column string, buckets int) line {
	if l[column] == nil {
		l[column] = make(line, buckets)
	}
	return l[column]
}

// wire returns the lines that are not empty, in the order of their columns.
func (l lines) wire() (all []*controlv1.Series) {
	for _, column := range slices.Sorted(maps.Keys(l)) {
		if !slices.ContainsFunc(l[column], func(b bucket) bool { return b.counts[mean] > 0 }) {
			continue
		}
		s := &controlv1.Series{Column: column}
		for _, b := range l[column] {
			s.Mean, s.Low, s.High = append(s.Mean, b.value(mean)), append(s.Low, b.value(low)), append(s.High, b.value(high))
		}
		all = append(all, s)
	}
	return all
}
