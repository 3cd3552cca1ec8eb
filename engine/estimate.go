package engine

import (
	"iter"
	"math"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

// An Estimate is a model's answer for one row, from before it learned from the
// row. Whatever is unknown is NaN.
type Estimate struct {
	Model *Model
	Time  learn.Time
	// Value and Alone are within the target's range. Value is NaN if the row
	// lacks a feature.
	learn.Prediction
	// Low and High bound the 95% interval, within the target's range unless that
	// is an angle's.
	Low, High float64

	// Label is the row's reading of the target, and LabelFlaw the screen's verdict on it.
	Label     float64
	LabelFlaw screen.Flaw
	// Reading is the target's present value by its own sensor: a sound label or,
	// where the sensor keeps its own time, the last one until the next is overdue.
	// If it is NaN, Value stands in for it.
	Reading float64

	// FeatureFlaw is the worst among the features, if the row has them all.
	FeatureFlaw screen.Flaw
	// FlawedColumn is the last feature column whose reading in this row is out of
	// range, stuck or absurd by its own past, or "". FlawedValue is that reading.
	FlawedColumn string
	FlawedValue  float64
	// Alarmed is set if the row is new, and has a reading of a feature whose monitor has an
	// alarm.
	Alarmed bool
	// StoodIn names the columns whose monitors' estimates took the place of readings.
	StoodIn []string
	// Uninformed is set if Value is only the zero with which a learner starts.
	Uninformed bool
	// Live is set if the row is of the present.
	Live bool
}

// Suspect reports whether a feature is out of range, stuck or absurd, or at odds with
// the neighbours'.
func (e Estimate) Suspect() bool { return e.FeatureFlaw != screen.Sound || e.Alarmed }

func (m *Model) estimate(row intake.Row) Estimate {
	nan := math.NaN()
	e := Estimate{Model: m, Time: row.Time, Prediction: learn.Point(nan), Low: nan, High: nan, Label: row.Y, Reading: nan, LabelFlaw: screen.Missing, FlawedValue: nan}
	features, target := m.fit.screen.Judge(row.X, m.fit.sampler.Unwrap(row.X, row.Recent))
	if !math.IsNaN(row.Y) {
		e.LabelFlaw = target
	}
	if target == screen.Sound && !math.IsNaN(row.Recent) {
		e.Reading = row.Recent
	}
	if row.X == nil {
		return e
	}
	p := m.fit.predict(row.Time, row.X)
	p, e.StoodIn = m.widen(p, row)
	e.FeatureFlaw = max(row.Flaw, features)
	if e.Uninformed = m.fit.counts.Samples == 0 && p.Value == 0; e.Uninformed {
		e.Prediction = p
		return e
	}
	// The interval moves with a value that is brought into range, and is then cut there.
	limit := m.spec.Limit
	e.Prediction = learn.Prediction{Value: limit(p.Value), Alone: limit(p.Alone), Margin: p.Margin}
	if e.Low, e.High = e.Value-p.Margin, e.Value+p.Margin; !m.spec.Angular() {
		e.Low, e.High = limit(e.Low), limit(e.High)
	}
	return e
}

// Predict estimates the target for a reading as of the present, and changes nothing.
// Lags are those of the rows that the node has had. It also returns the features,
// which are nil if one is missing, and valid until the next call to the engine.
func (m *Model) Predict(r intake.Reading) (Estimate, []float64) {
	r.Time = m.engine.present()
	row := m.estimator.joiner.Peek(r)
	return m.estimate(row), row.X
}

// Recall yields what the model as it now stands makes of the rows after a time.
// The engine must not be called meanwhile.
func (m *Model) Recall(after learn.Time) iter.Seq[Estimate] {
	return func(yield func(Estimate) bool) {
		joiner, more := intake.NewJoiner(m.spec), true
		emit := func(row intake.Row) { more = more && yield(m.estimate(row)) }
		for r := range m.engine.history.After(after) {
			if joiner.Add(r, emit); !more {
				return
			}
		}
		joiner.Flush(emit)
	}
}
