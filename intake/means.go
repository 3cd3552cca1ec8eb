package intake

import (
	"time"

	"gonum.org/v1/gonum/floats"

	"kindred/learn"
)

const (
	// minCoverage is the share of its rows that a mean needs, as in the US EPA's
	// rules for hourly and daily means.
	minCoverage = 0.75
	// periodBins is how finely a period's ends are placed: to the minute in an hour.
	// Sums in bins take the same room however fast the rows come.
	periodBins = 60
	// ringBins has a spare bin, for the rows of one that is only half over.
	ringBins = periodBins + 1
)

// enough reports whether so many rows, a step apart, cover a period.
func enough(rows float64, period, step time.Duration) bool {
	return rows > 0 && (step == 0 || rows >= minCoverage*float64(period/step))
}

// means holds the sums of the features over the latest period.
type means struct {
	width time.Duration // of a bin
	bins  [ringBins]bin
	mean  []float64 // scratch
}

type bin struct {
	start learn.Time
	rows  float64
	sum   []float64
}

func newMeans(features int, period time.Duration) *means {
	m := &means{width: max(period/periodBins, 1), mean: make([]float64, features)}
	for i := range m.bins {
		m.bins[i].sum = make([]float64, features)
	}
	return m
}

// floor returns the start of the bin that holds t.
func (m *means) floor(t learn.Time) learn.Time {
	width := learn.Time(m.width)
	return t - (t%width+width)%width
}

func (m *means) add(t learn.Time, x []float64) {
	start := m.floor(t)
	b := &m.bins[(start/learn.Time(m.width)%ringBins+ringBins)%ringBins]
	if b.start != start {
		b.start, b.rows = start, 0
		clear(b.sum)
	}
	b.rows++
	floats.Add(b.sum, x)
}

// before returns the mean of the rows in the period that ends at the edge of a
// bin nearest to end, and how many they are.
func (m *means) before(end learn.Time) (mean []float64, rows float64) {
	end = m.floor(end.Add(m.width / 2))
	clear(m.mean)
	for i := range m.bins {
		if b := &m.bins[i]; end.Add(-periodBins*m.width) <= b.start && b.start < end {
			rows += b.rows
			floats.Add(m.mean, b.sum)
		}
	}
	floats.Scale(1/max(rows, 1), m.mean)
	return m.mean, rows
}

func (m *means) persist(s *learn.State) {
	for i := range m.bins {
		s.Time(&m.bins[i].start)
		s.Float(&m.bins[i].rows)
		s.Floats(m.bins[i].sum)
	}
}
