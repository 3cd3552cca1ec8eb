package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// An Estimate is one model of one node.
type Estimate struct {
	Node    string          `json:"node"`
	Round   uint64          `json:"round"`
	Samples uint64          `json:"samples"`
	Weights Fields[float64] `json:"weights"`
	Linked  []string        `json:"linked"`

	Target     string   `json:"target"`
	Unlike     bool     `json:"unlike"`
	Group      int      `json:"group,omitempty"` // from 1; known only among several nodes
	Error      *float64 `json:"error,omitempty"`
	ErrorAlone *float64 `json:"error_alone,omitempty"`
	ErrorRate  *float64 `json:"error_rate,omitempty"`
	Centres    uint32   `json:"centres,omitempty"`
	Fault      string   `json:"fault,omitempty"`
	Formula    string   `json:"formula,omitempty"`

	Differs    string     `json:"group_differs,omitempty"` // from group 1, in words
	Period     *Period    `json:"period,omitempty"`
	LastLabel  *time.Time `json:"last_label,omitempty"`
	LabelAge   *float64   `json:"label_age_seconds,omitempty"` // at the latest reading
	Follows    []string   `json:"follows,omitempty"`           // whose labels it uses, having no recent ones
	Redundant  []string   `json:"redundant,omitempty"`         // features that add nothing
	Relearning bool       `json:"relearning,omitempty"`
}

// Estimates are the models of one node or of all.
type Estimates []Estimate

// NewEstimates gathers nodes' replies, and numbers the groups among them.
func NewEstimates(replies []*controlv1.EstimateResponse) Estimates {
	estimates := Estimates(lists.Map(client.Models(replies...), func(r *controlv1.EstimateResponse) Estimate {
		return Estimate{
			Node: r.GetNode(), Round: r.GetRound(), Samples: r.GetSamples(), Weights: weights(r.GetWeights()), Linked: list(r.GetLinked()),
			Target: r.GetTarget(), Unlike: r.GetUnlike(), Error: r.Error, ErrorAlone: r.ErrorAlone, ErrorRate: r.ErrorRate,
			Centres: r.GetCentres(), Fault: r.GetFault(), Formula: Formula(r.GetTarget(), weights(r.GetWeights()), formulaDigits),
			Period: newPeriod(r.GetPeriod()), LastLabel: instant(r.LastLabel), LabelAge: r.LabelAgeSeconds,
			Follows: r.GetFollows(), Redundant: r.GetRedundant(), Relearning: r.GetRelearning(),
		}
	}))
	estimates.numberGroups()
	return estimates
}

func weights(wire []*controlv1.Weight) Fields[float64] {
	return lists.Map(wire, func(w *controlv1.Weight) Field[float64] { return Field[float64]{w.GetName(), w.GetValue()} })
}

func (estimates Estimates) targets() []string {
	return lists.Distinct(lists.Map(estimates, func(e Estimate) string { return e.Target }))
}

// Of returns the models of one target.
func (estimates Estimates) Of(target string) Estimates {
	return lists.Filter(estimates, func(e Estimate) bool { return e.Target == target })
}

// formulaDigits are so many because terms with large offsets nearly cancel.
const formulaDigits = 10

// Formula writes a linear model as an assignment, or returns "" for no weights.
func Formula(target string, weights Fields[float64], digits int) string {
	var b strings.Builder
	for i, w := range weights {
		switch {
		case i == 0:
			fmt.Fprintf(&b, "%s = %.*g", target, digits, w.Value)
		case w.Value < 0:
			fmt.Fprintf(&b, " - %.*g", digits, -w.Value)
		default:
			fmt.Fprintf(&b, " + %.*g", digits, math.Abs(w.Value)) // never -0
		}
		if w.Name != learn.InterceptName {
			b.WriteString("*" + w.Name)
		}
	}
	return b.String()
}

const noModel = "No models: netctl watch shows the stand-ins for monitored columns.\n"

// Text has for each target a table with a column for each weight, and then remarks.
func (estimates Estimates) Text() string {
	var parts []string
	targets := estimates.targets()
	for _, target := range targets {
		same := estimates.Of(target)
		parts = append(parts, output.If(len(targets) > 1, output.Line("%s:", target))+same.table()+same.remarks()+same.warnings(false))
	}
	return cmp.Or(strings.Join(parts, "\n"), noModel)
}

func (estimates Estimates) table() string {
	all := slices.Concat(lists.Map(estimates, func(e Estimate) Fields[float64] { return e.Weights })...)
	names := lists.Distinct(lists.Map(all, func(w Field[float64]) string { return w.Name }))
	table := output.NewTable(slices.Concat(
		[]string{"NODE", "GROUP", "ROUND", "SAMPLES"}, names,
		[]string{"CENTRES", "ERROR", "ALONE", "ERROR RATE", "LABEL AGE", "LINKED"})...)
	for _, e := range estimates {
		weights := slices.Repeat([]any{""}, len(names))
		for _, w := range e.Weights {
			weights[slices.Index(names, w.Name)] = w.Value
		}
		var age string
		if e.LabelAge != nil {
			age = output.Duration(output.Seconds(*e.LabelAge))
		}
		linked := strings.Join(e.Linked, ", ")
		if len(e.Follows) > 0 {
			linked += output.If(linked != "", "; ") + "follows " + strings.Join(e.Follows, ", ")
		}
		table.Add(slices.Concat(
			[]any{e.Node, output.If(e.Group > 0, e.Group), e.Round, e.Samples}, weights,
			[]any{output.If(e.Centres > 0, e.Centres), e.Error, e.ErrorAlone, output.Percent(e.ErrorRate), age, linked})...)
	}
	return table.String()
}

// Formulas is each node's model as a line to paste into a program.
func (estimates Estimates) Formulas() string {
	several := slices.ContainsFunc(estimates, func(e Estimate) bool { return e.Node != estimates[0].Node })
	lines := lists.Map(estimates, func(e Estimate) string {
		kernel := fmt.Sprintf("a kernel model (%s) has no short formula; use netctl predict", output.Count(e.Centres, "centre"))
		return output.If(several, e.Node+": ") + cmp.Or(e.Formula, kernel)
	})
	return cmp.Or(output.Lines(lines...), noModel) + estimates.warnings(len(estimates.targets()) > 1)
}
