package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Prediction is the estimate of a target, or of a monitored column, for one row.
type Prediction struct {
	Node       string    `json:"node"`
	Time       time.Time `json:"time,omitzero"`
	Line       int       `json:"line,omitempty"` // of the row in its file
	Target     string    `json:"target"`
	Prediction *float64  `json:"prediction"` // nil if the row lacks a feature
	Low        *float64  `json:"low,omitempty"`
	High       *float64  `json:"high,omitempty"`
	Alone      *float64  `json:"alone,omitempty"`
	Reading    *float64  `json:"reading"`
	// Estimated is set if the prediction stands in for a reading.
	Estimated bool `json:"estimated"`
	// Suspect is set if a feature was far from its usual values or its neighbours', out of its range or stuck.
	Suspect bool `json:"suspect,omitempty"`

	Monitored bool            `json:"monitored,omitempty"` // it comes from neighbours' readings, and not from a model
	Speaker   string          `json:"speaker,omitempty"`   // the node that speaks for Node, which is dead
	Source    string          `json:"source,omitempty"`
	Flag      string          `json:"flag,omitempty"`     // the kind of an open event
	StoodIn   []string        `json:"stood_in,omitempty"` // features that were estimates themselves
	Terms     Fields[float64] `json:"terms,omitempty"`
}

// Note is a warning about the prediction, or "".
func (p Prediction) Note() string {
	return output.If(p.Suspect, "a feature is far from its usual values or its neighbours', out of range or stuck")
}

// NewPrediction describes a prediction by the node with the given status.
func NewPrediction(node *controlv1.StatusResponse, p *controlv1.Prediction) Prediction {
	out := Prediction{
		Node: cmp.Or(p.GetNode(), node.GetNode()), Target: cmp.Or(p.GetColumn(), node.GetTarget()),
		Prediction: p.Value, Low: p.Low, High: p.High, Alone: p.Alone, Reading: p.Target,
		Estimated: p.GetEstimated(), Suspect: p.GetSuspect(),
		Monitored: p.GetMonitored(), Source: p.GetSource(), Flag: p.GetFlag(), StoodIn: p.GetStoodIn(), Terms: weights(p.GetTerms()),
	}
	out.Speaker = output.If(p.GetSpeaker() != out.Node, p.GetSpeaker())
	if p.GetUnixMs() != 0 {
		out.Time = time.UnixMilli(p.GetUnixMs()).UTC()
	}
	// A reading is never overdue for a row that the user asks about, or for a node of the first release.
	if p.GetUnixMs() == 0 || p.GetColumn() == "" {
		out.Estimated = p.Value != nil && p.Target == nil
	}
	if p.Low == nil && p.Value != nil && p.Margin != nil {
		out.Low, out.High = new(*p.Value-*p.Margin), new(*p.Value+*p.Margin)
	}
	return out
}

// Predictions are the answers of several nodes or models for one row.
type Predictions []Prediction

// Text is a table.
func (predictions Predictions) Text() string {
	table := output.NewTable("NODE", "TARGET", "PREDICTION", "95% INTERVAL", "ALONE", "NOTE")
	for _, p := range predictions {
		table.Add(p.Node, p.Target, precise(p.Prediction), output.If(p.Low != nil, precise(p.Low)+" to "+precise(p.High)), precise(p.Alone), p.Note())
	}
	return table.String()
}

// Explained is [Predictions.Text], and then the terms of each prediction. A term's
// share is its size over the sum of all the sizes.
func (predictions Predictions) Explained() string {
	var b strings.Builder
	for _, p := range predictions {
		if len(p.Terms) == 0 {
			b.WriteString("\n" + output.Line("%s on %s has no terms: only a linear model of this version has.", p.Target, p.Node))
			continue
		}
		total := math.SmallestNonzeroFloat64
		for _, term := range p.Terms {
			total += math.Abs(term.Value)
		}
		table := output.NewTable("TERM", "ADDS", "SHARE")
		for _, term := range p.Terms {
			table.Add(term.Name, precise(&term.Value), fmt.Sprintf("%.0f%%", 100*math.Abs(term.Value)/total))
		}
		b.WriteString("\n" + output.Line("%s on %s:", p.Target, p.Node) + table.String())
	}
	return predictions.Text() + b.String()
}

// precise keeps enough digits for a pressure in pascals.
func precise(v *float64) string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("%.7g", *v)
}
