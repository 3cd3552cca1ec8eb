package node

import (
	"math"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
	controlv1 "kindred/proto/kindred/control/v1"
)

// informed withholds the zero that a learner predicts until it has had a sample
// or a neighbour's help, which is not a guess worth acting on.
func informed(e engine.Estimate) engine.Estimate {
	if e.Uninformed {
		e.Prediction = learn.Point(math.NaN())
	}
	return e
}

func prediction(e engine.Estimate) *controlv1.Prediction {
	p := &controlv1.Prediction{Column: e.Model.Target(), Value: intake.Optional(e.Value), Target: intake.Optional(e.Reading), Suspect: e.Suspect(), StoodIn: e.StoodIn}
	if p.Value != nil {
		p.Margin, p.Alone, p.Low, p.High = intake.Optional(e.Margin), intake.Optional(e.Alone), intake.Optional(e.Low), intake.Optional(e.High)
	}
	switch p.Estimated = p.Target == nil; {
	case !p.Estimated:
		p.Source = string(monitor.Measured)
	case intake.Present(e.Label):
		p.Source = string(monitor.Replaced)
	default:
		p.Source = string(monitor.Estimated)
	}
	return p
}

// rowPrediction is for a row that the node has taken in.
func (n *Node) rowPrediction(e engine.Estimate) *controlv1.Prediction {
	p := prediction(e)
	p.Node, p.Speaker, p.Time = n.config.Name, n.config.Name, int64(e.Time)
	return p
}

func weights(m *engine.Model) (list []*controlv1.Weight) {
	names := m.Description().WeightNames()
	for i, w := range m.Learner().Weights() {
		list = append(list, &controlv1.Weight{Name: names[i], Value: w})
	}
	return list
}

func counters(c engine.Counts) *controlv1.Counters {
	return &controlv1.Counters{
		Samples: c.Samples, Unlabelled: c.Unlabelled, Incomplete: c.Incomplete, OutOfRange: c.OutOfRange,
		Stuck: c.Stuck, Paused: c.Paused, Spikes: c.Spikes, Faults: c.Faults,
	}
}

// period is nil for labels that are instants.
func period(m *engine.Model) *controlv1.Period {
	p := m.Period()
	if p.Stamp == intake.Instant {
		return nil
	}
	return &controlv1.Period{Seconds: p.Length.Seconds(), Stamp: p.Stamp.String(), Found: p != m.Spec().Period()}
}

func lastLabel(m *engine.Model) *int64 {
	at, ok := m.LastLabel()
	if !ok {
		return nil
	}
	return new(int64(at))
}

func modelStatus(m *engine.Model) *controlv1.ModelStatus {
	description := m.Description()
	return &controlv1.ModelStatus{
		Target: m.Target(), Algorithm: description.Algorithm.Name, Features: description.Features, Columns: m.Columns(), Identity: m.Identity(),
		Counters: counters(m.Counts()), Neighbours: uint32(len(m.Neighbours())), Links: uint32(len(m.AppendLinked(nil))),
		Period: period(m), LastLabel: lastLabel(m),
	}
}
