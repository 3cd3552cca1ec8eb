package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kindred/discovery/overlay"
	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
)

const (
	// MaxMonitors bounds a node's work in a round, and its share of gossip's metadata.
	MaxMonitors = 8
	// maxMonitorFeatures is how many of a model's features go into the stand-in for
	// its target, beside its prediction. The cost grows with their cube.
	maxMonitorFeatures = 8
	// frozenSteps is the longest outage that the copy of a learner acts out.
	frozenSteps = 96
)

// A watch is a monitor's place in the engine, and its [participant].
type watch struct {
	*monitor.Monitor
	channel *channel
	// model is the node's own of the column, or nil. features are the indices of those
	// of its features that the monitor takes.
	model    *Model
	features []int
	values   []float64 // scratch
	// frozen is a copy of the model's learner, which is renewed at thaw.
	frozen learn.Learner
	thaw   learn.Time
	damage error // of the saved state
}

func (e *Engine) addMonitors() error {
	if n := len(e.config.Monitor); n > MaxMonitors {
		return fmt.Errorf("%d monitored columns are over the limit of %d", n, MaxMonitors)
	}
	for _, column := range e.config.Monitor {
		if e.watchOf(column) != nil {
			return fmt.Errorf("%q is monitored twice", column)
		}
		c := e.config
		limits, err := intake.Config{Ranges: c.Ranges, Stuck: c.Stuck}.Limits(column)
		if err != nil {
			return err
		}
		w, scale := &watch{model: e.Model(column)}, c.Scales[column]
		if w.model != nil {
			limits, w.features = w.model.spec.Target(), w.model.spec.Independent()
			w.features = w.features[:min(len(w.features), maxMonitorFeatures)]
			if w.model.spec.Angular() {
				scale = learn.Angle
			}
		}
		w.Monitor = monitor.New(monitor.Config{
			Node: c.Name, Column: column, Limits: limits, Scale: scale,
			Step: cmp.Or(c.Step, c.Timing.Period.Length), Interval: c.Interval, Hindsight: c.Hindsight,
			Inputs: w.inputs(), History: e.history,
			Unlearned: func(t learn.Time) bool { return e.exclusions.Unlearned.contain(t) },
		})
		w.channel = newChannel(c.Name, fingerprint("monitor:"+column+" "+string(scale)), w)
		ranking := overlay.Ranking{Slots: monitor.MaxNeighbours, Quick: !e.live()}
		w.channel.planner = overlay.NewRankedPlanner(c.Name, overlay.Default([]string{c.Name}), ranking)
		e.watches, e.channels = append(e.watches, w), append(e.channels, w.channel)
	}
	for _, m := range e.models {
		m.estimator.standIn()
	}
	return nil
}

func (e *Engine) resumeMonitors(states map[string][]byte) {
	for _, w := range e.watches {
		w.damage = w.Resume(states[w.Column()])
	}
}

// reconsider tells the monitors that what is unlearned has changed.
func (e *Engine) reconsider() {
	for _, w := range e.watches {
		w.Reconsider()
	}
}

func (w *watch) inputs() int {
	if w.model == nil || w.model.spec.Angular() {
		return 0
	}
	return 1 + len(w.features)
}

func (e *Engine) watchOf(column string) *watch {
	for _, w := range e.watches {
		if w.Column() == column {
			return w
		}
	}
	return nil
}

// Monitors returns the monitors in the order of the config, for their status.
func (e *Engine) Monitors() []*monitor.Monitor {
	monitors := make([]*monitor.Monitor, len(e.watches))
	for i, w := range e.watches {
		monitors[i] = w.Monitor
	}
	return monitors
}

// MonitorLinks describes the neighbours of a monitored column. A link is one of
// which either end takes the other for a companion.
func (e *Engine) MonitorLinks(column string) []Link {
	if w := e.watchOf(column); w != nil {
		return w.channel.links()
	}
	return nil
}

// Settle ends the monitors' steps up to the one that holds t. In lockstep, call it
// when the round in which the step's readings were shared has ended. Rows that
// waited for a stand-in then have their estimates.
func (e *Engine) Settle(t learn.Time) {
	for _, w := range e.watches {
		w.Settle(t)
	}
	e.collect()
}

// MonitorsBehind reports whether a live round has left a monitor steps to end or to learn again.
func (e *Engine) MonitorsBehind() bool { return slices.ContainsFunc(e.watches, (*watch).Behind) }

// CatchUpMonitor lets one such monitor do a few of them.
func (e *Engine) CatchUpMonitor() {
	if i := slices.IndexFunc(e.watches, (*watch).Behind); i >= 0 {
		e.watches[i].CatchUp()
	}
}

// Conclude gives out the stand-ins that [Config.Hindsight] still holds back.
func (e *Engine) Conclude() {
	for _, w := range e.watches {
		w.Conclude()
	}
}

// StandIns returns the monitors' estimates since it was last called, one for each
// column and step, and one for each dead board that the node speaks for. They are
// valid until the next call to the engine.
func (e *Engine) StandIns() []monitor.Estimate {
	e.gather()
	standIns := e.standIns
	e.standIns = standIns[:0]
	return standIns
}

// Events returns those that were raised or ended since it was last called, likewise.
func (e *Engine) Events() []monitor.Event {
	e.gather()
	events := e.events
	e.events = events[:0]
	return events
}

// OpenEvents returns those that the engine will end when their trouble does.
func (e *Engine) OpenEvents() (open []monitor.Event) {
	for _, w := range e.watches {
		open = append(open, w.Status().Open...)
	}
	for _, m := range e.models {
		for i, run := range m.estimator.runs {
			if run.raised != 0 {
				open = append(open, m.estimator.stuckEvent(i, 0))
			}
		}
	}
	return open
}

func (e *Engine) gather() {
	for _, w := range e.watches {
		e.standIns, e.events = append(e.standIns, w.Estimates()...), append(e.events, w.Events()...)
	}
}

// collect lets the models use the steps that the monitors have ended.
func (e *Engine) collect() {
	for _, m := range e.models {
		m.estimator.resume()
	}
}

// predicted gives the monitor of a model's target the model's estimate. A learner
// follows its latest labels, and so does better while the sensor lives than it will
// when that is dead. The monitor therefore weighs a copy that gets no labels.
func (w *watch) predicted(estimate *Estimate, x []float64) {
	if !intake.Present(estimate.Value) || estimate.Suspect() || estimate.Uninformed || estimate.StoodIn != nil {
		return
	}
	m := w.model
	if _, step := w.Latest(); w.frozen == nil || estimate.Time >= w.thaw {
		frozen, err := m.description.Restore(m.description.Algorithm.Version, learn.Save(m.fit.learner))
		if err != nil {
			return
		}
		w.frozen, w.thaw = frozen, estimate.Time.Add(step*time.Duration(min(m.fit.counts.Samples/4+1, frozenSteps)))
	}
	if timed, ok := w.frozen.(learn.Timed); ok {
		timed.SetTime(estimate.Time)
	}
	w.values = append(w.values[:0], m.spec.Limit(w.frozen.Predict(x).Value))
	for _, i := range w.features {
		w.values = append(w.values, x[i])
	}
	w.Predicted(monitor.Prediction{Time: estimate.Time, Value: estimate.Value, Low: estimate.Low, High: estimate.High, Inputs: w.values})
}

// setFleet names those who monitor the column, and asks back the ones that it misses.
func (w *watch) setFleet(fleet *overlay.Fleet) {
	w.SetMembers(fleet.Names())
	w.channel.planner.Invite(w.Missed())
}

func (w *watch) setNeighbours(names []string) { w.SetNeighbours(names) }

func (w *watch) share() {}

func (w *watch) changes() uint64 { return w.Changes() }

func (w *watch) write(i int, part *Part) { part.Monitor = w.Share(i) }

func (w *watch) receive(i int, part *Part, _ int) error {
	if part.Monitor == nil {
		return fmt.Errorf("its part for %s has no readings", w.Column())
	}
	err := part.Monitor.Check()
	if err == nil {
		w.lend(i, part)
	}
	return err
}

func (w *watch) lend(i int, part *Part) { w.Receive(i, part.Monitor) }

func (w *watch) combine() {
	planner := w.channel.planner
	for i := range planner.Neighbours() {
		w.SetTrial(i, planner.Trial(i))
	}
	w.Combine()
	for i := range planner.Neighbours() {
		planner.Rank(i, w.Worth(i))
	}
}

func (w *watch) heard(i int) bool { return w.Hears(i) }

func (w *watch) linked(i int) bool { return w.Linked(i) }

// noteChange raises an event if a model's learner has found a change of law that is
// later than those reported. A change is over as soon as it is learned.
func (m *Model) noteChange(learner learn.Learner, now learn.Time) {
	detector, ok := learner.(learn.ChangeDetector)
	if !ok {
		return
	}
	if at, size := detector.LastChange(); size != 0 && at > m.changeRaised {
		e := m.engine
		m.changeRaised = max(at, now)
		e.events = append(e.events, monitor.Event{
			Node: e.config.Name, Column: m.Target(), Kind: monitor.Changed, Start: at, Raised: now, End: max(now, 1), Size: size,
		})
	}
}

// Retire stops the node from standing in for a dead board, and reports whether it
// was, or might have.
func (e *Engine) Retire(name string) (known bool) {
	for _, w := range e.watches {
		known = w.Retire(name) || known
	}
	return known
}
