package node

import (
	"slices"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A subject is what a stand-in is for.
type subject struct{ node, column string }

// A standIn is what the actor remembers of a subject's estimates.
type standIn struct {
	latest  *controlv1.Prediction
	columns []string // under which it is stored
}

// drainMonitors passes on the monitors' estimates and the events.
func (n *Node) drainMonitors() {
	for _, e := range n.engine.StandIns() {
		p := n.standIn(e)
		p.UnixMs, p.History = unixMilli(e.Time, n.now), e.Stale || !n.arrivals.live && e.Time <= n.store.Readings().Latest()
		s := n.standInOf(e.Node, e.Column)
		if s.latest == nil || p.GetTime() >= s.latest.GetTime() {
			s.latest = p
		}
		if n.feed.add(item{standIn: p}); e.Source != monitor.Measured && intake.Present(e.Expected) {
			n.keepStandIn(s, e.Time, e.Expected, e.Low, e.High)
		}
	}
	for _, e := range n.engine.Events() {
		if n.report(n.event(e)); e.Open() && e.Kind != monitor.Silent {
			n.saves.noteAlarm(e.Column, n.config.CheckpointInterval)
		}
	}
}

func (n *Node) standInOf(node, column string) *standIn {
	s := n.standIns[subject{node, column}]
	if s == nil {
		name := node + "/" + column
		s = &standIn{columns: []string{name + ".value", name + ".low", name + ".high"}}
		n.standIns[subject{node, column}] = s
	}
	return s
}

// keepStandIn stores an estimate that history alone could not give again.
func (n *Node) keepStandIn(s *standIn, at learn.Time, value, low, high float64) {
	n.store.StandIns().Put(intake.Reading{Time: bounded(at), Columns: s.columns, Values: []float64{value, low, high}})
}

// report stores, publishes and logs an event.
func (n *Node) report(e *controlv1.Event) {
	n.store.PutEvent(e)
	n.feed.add(item{event: e})
	fields := []zap.Field{
		zap.String("node", e.GetNode()), zap.String("column", e.GetColumn()), zap.String("kind", e.GetKind()),
		zap.Time("start", learn.Time(e.GetStart()).UTC()), zap.Float64("size", e.GetSize()),
	}
	if e.End == nil || e.GetKind() == string(monitor.Changed) {
		n.log.Warn("event raised", fields...)
	} else {
		n.log.Info("event ended", append(fields, zap.Time("end", learn.Time(e.GetEnd()).UTC()))...)
	}
}

// endForgottenEvents ends the stored events that the engine does not have open, and so
// would never end: those of a column that is no longer monitored, or raised just before
// a crash. Raising one of those again replaces it.
func (n *Node) endForgottenEvents() {
	open := n.engine.OpenEvents()
	for _, stored := range n.store.Events() {
		same := func(e monitor.Event) bool { return sameEvent(e, stored) }
		if stored.End == nil && !slices.ContainsFunc(open, same) {
			ended := proto.CloneOf(stored)
			ended.End = new(max(stored.GetRaised(), int64(n.store.Readings().Latest())))
			n.report(ended)
		}
	}
}

func sameEvent(e monitor.Event, stored *controlv1.Event) bool {
	return e.Node == stored.GetNode() && e.Column == stored.GetColumn() && string(e.Kind) == stored.GetKind() && int64(e.Start) == stored.GetStart()
}

// currentStandIns returns the latest for each monitored column, and for each dead
// board that the node still speaks for.
func (n *Node) currentStandIns() (list []*controlv1.Prediction) {
	for _, m := range n.engine.Monitors() {
		for _, name := range append([]string{n.config.Name}, m.Status().SpeakingFor...) {
			if s := n.standIns[subject{name, m.Column()}]; s != nil && s.latest != nil {
				list = append(list, s.latest)
			}
		}
	}
	return list
}

func (n *Node) monitorStatuses() (list []*controlv1.MonitorStatus) {
	for _, m := range n.engine.Monitors() {
		s := m.Status()
		slices.Sort(s.Companions)
		list = append(list, &controlv1.MonitorStatus{Column: s.Column, Companions: s.Companions, StepSeconds: s.Step.Seconds(), SpeaksFor: s.SpeakingFor})
	}
	return list
}

func (n *Node) standIn(e monitor.Estimate) *controlv1.Prediction {
	p := &controlv1.Prediction{
		Node: e.Node, Speaker: n.config.Name, Column: e.Column, Time: int64(e.Time), Monitored: true,
		Value: intake.Optional(e.Expected), Low: intake.Optional(e.Low), High: intake.Optional(e.High), Margin: intake.Optional((e.High - e.Low) / 2),
		Source: string(e.Source), Flag: string(e.Flag), Estimated: e.Source != monitor.Measured,
	}
	if !p.Estimated {
		p.Target = intake.Optional(e.Reading)
	}
	return p
}

func (n *Node) event(e monitor.Event) *controlv1.Event {
	event := &controlv1.Event{Node: e.Node, Speaker: n.config.Name, Column: e.Column, Kind: string(e.Kind), Start: int64(e.Start), Raised: int64(e.Raised)}
	if !e.Open() {
		event.End = new(int64(e.End))
	}
	event.Size = e.MeasuredSize()
	return event
}
