package engine

import (
	"math"
	"slices"

	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
)

// standIns lets a model's estimate pass go on when a monitored feature has died.
// The learning pass has a joiner of its own, and never sees a stand-in.
type standIns struct {
	watches []*watch // by column of the model; nil if none is monitored
	// waiting are the readings that a node in lockstep holds back until their step has
	// been shared, since the stand-in is better then.
	waiting []waitingReading
	// lastRow is the time of the last row of readings, and improvised that of the last
	// step for which one of stand-ins was tried.
	lastRow, improvised learn.Time
}

type waitingReading struct {
	intake.Reading
	origin Origin
}

// standIn connects the joiner to the monitors of the model's features.
func (est *estimator) standIn() {
	columns := est.model.Columns()
	watches := make([]*watch, len(columns))
	for i := 1; i < len(columns); i++ {
		if watches[i] = est.model.engine.watchOf(columns[i]); watches[i] != nil {
			est.watches, est.lastRow, est.improvised = watches, learn.Earliest, learn.Earliest
		}
	}
	if est.watches == nil {
		return
	}
	est.joiner.StandIn = func(column int, t learn.Time, v float64) (value, margin float64, ok bool) {
		if w := watches[column]; w != nil && !est.model.catchingUp() && (math.IsNaN(v) || w.Stuck(v)) {
			return w.StandIn(t)
		}
		return 0, 0, false
	}
}

// alarmed reports whether a feature that was not stood in for has an alarm. Its reading
// is still used, since a box must report its own air.
func (est *estimator) alarmed(stoodIn []string) bool {
	return slices.ContainsFunc(est.watches, func(w *watch) bool { return w != nil && w.Alarmed() && !slices.Contains(stoodIn, w.Column()) })
}

// postpone holds a reading back, and reports whether it has, if a feature needs a stand-in.
func (est *estimator) postpone(reading intake.Reading, o Origin) bool {
	if est.watches == nil || est.model.engine.live() {
		return false
	}
	if est.release(); len(est.waiting) == 0 && !est.awaits(reading.Time) {
		return false
	}
	reading.Values = slices.Clone(reading.Values)
	est.waiting = append(est.waiting, waitingReading{reading, o})
	return true
}

func (est *estimator) awaits(t learn.Time) bool {
	return slices.ContainsFunc(est.watches, func(w *watch) bool { return w != nil && w.Awaits(t) })
}

// release joins the readings that need wait no longer.
func (est *estimator) release() {
	for ; len(est.waiting) > 0 && !est.awaits(est.waiting[0].Time); est.waiting = est.waiting[1:] {
		est.join(est.waiting[0].Reading, est.waiting[0].origin)
	}
}

// resume goes on after the monitors have ended a step. If that had no row at all,
// because the features' sensors are dead, it makes one of stand-ins.
func (est *estimator) resume() {
	est.release()
	for _, w := range est.watches {
		if w == nil || est.joiner.Open() || len(est.waiting) > 0 {
			continue
		}
		latest, step := w.Latest()
		lastRow := est.lastRow
		if est.model.engine.live() {
			lastRow = lastRow.Add(step) // this step's row may yet come
		}
		if latest.Source != monitor.Measured && intake.Present(latest.Value) && latest.Time > max(lastRow, est.improvised) {
			lastRow, est.improvised = est.lastRow, latest.Time
			est.joiner.Improvise(latest.Time, est.emit)
			est.lastRow = lastRow
		}
	}
}

// widen adds to a prediction's margin what the stand-ins among its features may be
// off by. Their errors are taken to be independent of the model's.
func (m *Model) widen(p learn.Prediction, row intake.Row) (_ learn.Prediction, stoodIn []string) {
	for _, s := range row.StandIns {
		p.Margin = math.Hypot(p.Margin, m.fit.learner.Predict(s.X).Value-p.Value)
		stoodIn = append(stoodIn, s.Column)
	}
	return p, stoodIn
}
