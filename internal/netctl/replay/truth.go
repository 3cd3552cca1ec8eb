package replay

import (
	"math"
	"sort"
	"time"

	"kindred/intake"
	"kindred/learn"
)

// A truth is what one model finds in one node's readings when no label is withheld.
// It does not depend on the algorithm, so every predictor is scored on the same labels.
type truth struct {
	period  intake.Period
	spec    *intake.Spec
	samples []sample  // those that the screen let through
	x       []float64 // their features, end to end
	rows    []row     // usable or not

	usable   bool // some row has every feature
	counts   Counts
	rejected map[string]int // the labels that the screen kept out, by the column at fault
}

// A sample is a true label.
type sample struct {
	time learn.Time // for a mean, the middle of its period
	y    float64
	row  int // of the label, in the node's series
}

// A row is what the estimate pass made of a row of readings.
type row struct {
	time         learn.Time
	label        float64 // or NaN
	flawedColumn string  // as in [engine.Estimate]

	complete, suspect, labelFlawed bool
}

// A prediction is a value and half the width of its interval. Either may be NaN.
type prediction struct{ value, margin float64 }

// A timed is the prediction for a row.
type timed struct {
	time learn.Time
	prediction
	suspect bool // a feature was flawed
}

func (t *truth) features(j int) []float64 {
	width := len(t.x) / len(t.samples)
	return t.x[j*width:][:width]
}

// span returns the period that a sample is the mean of, if labels are means.
func (t *truth) span(s sample) (from, to learn.Time) {
	to = s.time.Add(t.period.Length / 2)
	return to.Add(-t.period.Length), to
}

// label returns the true label of the row that an estimate is for, or NaN.
func (t *truth) label(at learn.Time, window time.Duration) float64 {
	i := sort.Search(len(t.rows), func(i int) bool { return t.rows[i].time >= at })
	if i < len(t.rows) && t.rows[i].time.Sub(at) <= window {
		return t.rows[i].label
	}
	return math.NaN()
}

// pair returns the prediction of each sample, from a node's estimates in order of
// time. It is that of the nearest row within match or, for a label that is a mean,
// the mean of the sound ones in its period.
func (t *truth) pair(estimates []timed, match time.Duration) []prediction {
	predictions := make([]prediction, len(t.samples))
	for k, s := range t.samples {
		mean, from, to := t.period.Stamp != intake.Instant, s.time.Add(-match), s.time.Add(match+1)
		if mean {
			from, to = t.span(s)
		}
		for len(estimates) > 0 && estimates[0].time < from {
			estimates = estimates[1:]
		}
		var sum prediction
		var count float64
		suspect := true // such estimates count only if there are no others
		for i, nearest := 0, match+1; i < len(estimates) && estimates[i].time < to; i++ {
			e, distance := estimates[i], estimates[i].time.Sub(s.time).Abs()
			if mean && suspect && !e.suspect {
				sum, count, suspect = prediction{}, 0, false
			}
			if e.value = t.spec.Near(e.value, s.y); mean && e.suspect == suspect {
				sum, count = prediction{sum.value + e.value, sum.margin + e.margin}, count+1
			} else if !mean && distance < nearest {
				sum, count, nearest = e.prediction, 1, distance
			}
		}
		predictions[k] = prediction{sum.value / count, sum.margin / count}
	}
	return predictions
}
