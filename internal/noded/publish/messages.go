package publish

import (
	"time"

	"kindred/intake"
	"kindred/learn"
	"kindred/monitor"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A prediction is the message for one row. What is unknown is null.
type prediction struct {
	Time time.Time `json:"time"`
	// Value is the sensor's reading or, with Estimated set, what stands in for it.
	Value      *float64 `json:"value"`
	Estimated  bool     `json:"estimated"`
	Prediction *float64 `json:"prediction"`
	// Low and High bound the prediction's 95% interval.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// Suspect is set if the prediction may be far off.
	Suspect bool `json:"suspect"`
	// StoodIn names the features for which estimates were used.
	StoodIn []string `json:"stood_in,omitempty"`
}

func newPrediction(p *controlv1.Prediction) prediction {
	m := prediction{
		Time: time.UnixMilli(p.GetUnixMs()).UTC(), Value: p.Target, Prediction: p.Value,
		Low: p.Low, High: p.High, Suspect: p.GetSuspect(), StoodIn: p.GetStoodIn(),
	}
	if p.GetEstimated() && m.Prediction != nil {
		m.Value, m.Estimated = m.Prediction, true
	}
	return m
}

// A standIn is the message for one step of a monitored column.
type standIn struct {
	prediction
	Node string `json:"node"`
	// Speaker is not Node while that is dead.
	Speaker string   `json:"speaker"`
	Source  string   `json:"source"`
	Reading *float64 `json:"reading"`
	// Flag is the kind of the event that is open.
	Flag *string `json:"flag"`
}

func newStandIn(p *controlv1.Prediction) standIn {
	m := standIn{prediction: newPrediction(p), Node: p.GetNode(), Speaker: p.GetSpeaker(), Source: p.GetSource(), Reading: p.Target}
	if p.GetFlag() != "" {
		m.Flag = new(p.GetFlag())
	}
	return m
}

// ended is the type of the message for an event's end.
const ended = "ended"

// An event is the message for an event's start or end.
type event struct {
	// Type is Kind or ended. Home Assistant looks for it under this name.
	Type    string     `json:"event_type"`
	Node    string     `json:"node"`
	Column  string     `json:"column"`
	Kind    string     `json:"kind"`
	Start   time.Time  `json:"start"`
	Raised  time.Time  `json:"raised"`
	End     *time.Time `json:"end"`
	Size    *float64   `json:"size"`
	Speaker string     `json:"speaker"`
}

func newEvent(e *controlv1.Event) event {
	m := event{
		Type: e.GetKind(), Node: e.GetNode(), Column: e.GetColumn(), Kind: e.GetKind(), Speaker: e.GetSpeaker(),
		Start: learn.Time(e.GetStart()).UTC(), Raised: learn.Time(e.GetRaised()).UTC(), Size: e.Size,
	}
	if e.End != nil {
		m.End = new(learn.Time(*e.End).UTC())
		if m.Kind != string(monitor.Changed) { // which is told only once, with its end
			m.Type = ended
		}
	}
	return m
}

// A model is the message for what the node has learned.
type model struct {
	Node    string              `json:"node"`
	Target  string              `json:"target"`
	Samples uint64              `json:"samples"`
	Weights map[string]*float64 `json:"weights"`
	Linked  []string            `json:"linked"`
	Error   *float64            `json:"error"`
	Unlike  bool                `json:"unlike"`
}

func newModel(e *controlv1.EstimateResponse) model {
	m := model{
		Node: e.GetNode(), Target: e.GetTarget(), Samples: e.GetSamples(), Unlike: e.GetUnlike(),
		Weights: make(map[string]*float64), Linked: append([]string{}, e.GetLinked()...), Error: e.Error,
	}
	for _, w := range e.GetWeights() {
		m.Weights[w.GetName()] = intake.Optional(w.GetValue())
	}
	return m
}
