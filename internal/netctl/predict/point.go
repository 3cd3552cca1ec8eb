// Package predict gets predictions from nodes: for values that the user types,
// for the rows of a table, and for the rows that a node takes in by itself.
package predict

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"kindred/client"
	"kindred/internal/cli"
	"kindred/internal/lists"
	"kindred/internal/netctl/report"
	"kindred/internal/table"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Point is one row, by column.
type Point map[string]float64

// ParsePoint reads arguments of the form COL=VALUE.
func ParsePoint(args []string) (Point, error) {
	point, numbers := make(Point, len(args)), table.NewNumbers(nil)
	for _, arg := range args {
		at := strings.LastIndexByte(arg, '=')
		value, err := numbers.Parse(arg[at+1:])
		if at < 1 || err != nil || math.IsNaN(value) {
			return nil, cli.Misuse(fmt.Errorf("%q: give each column as COL=NUMBER, with a decimal point, and a space between them", arg))
		}
		if _, twice := point[arg[:at]]; twice {
			return nil, cli.Misuse(fmt.Errorf("%s is given twice: predict one row at a time, or put the rows in a file", arg[:at]))
		}
		point[arg[:at]] = value
	}
	return point, nil
}

// An Answer is one node's predictions at a point.
type Answer struct {
	Node        string
	Predictions report.Predictions
}

// GetNode names the node that answered, as the getter of a node's own reply does.
func (a Answer) GetNode() string { return a.Node }

// Predict asks each of a node's models for which the point has the columns, or
// only the model of target if that is not "".
func (p Point) Predict(ctx context.Context, node *client.Node, target string) (Answer, error) {
	self, err := client.Status(ctx, node)
	if err != nil {
		return Answer{}, err
	}
	p = p.spelledAs(self.GetColumns())
	models, err := p.models(self, target)
	if err != nil {
		return Answer{}, cli.Misuse(err)
	}
	predictions, err := node.PredictAt(ctx, p)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{self.GetNode(), lists.Map(predictions, func(p *controlv1.Prediction) report.Prediction { return report.NewPrediction(self, p) })}
	answer.Predictions = lists.Filter(answer.Predictions, func(p report.Prediction) bool { return target == "" || p.Target == target })
	switch {
	case slices.ContainsFunc(answer.Predictions, func(p report.Prediction) bool { return p.Prediction != nil }):
		return answer, nil
	case models[0].GetCounters().GetSamples() == 0:
		return answer, fmt.Errorf("node %s has nothing to predict from yet: give it labelled rows, or peers that have had some", self.GetNode())
	}
	return answer, fmt.Errorf("node %s has no prediction there: a value is too large or an error code, or a row that its lags look back at is missing", self.GetNode())
}

// spelledAs returns the point under a node's names for its columns, which match as in a table.
func (p Point) spelledAs(columns []string) Point {
	given, spelled := slices.Collect(maps.Keys(p)), maps.Clone(p)
	for _, name := range columns {
		if i := table.Match(given, name, columns); i >= 0 {
			delete(spelled, given[i])
			spelled[name] = p[given[i]]
		}
	}
	return spelled
}

// models returns those that the point has every column for. If there is none, it says what is lacking.
func (p Point) models(self *controlv1.StatusResponse, target string) (complete []*controlv1.ModelStatus, err error) {
	models, err := modelsOf(self, target)
	if err != nil {
		return nil, err
	}
	var needs, lacking []string
	for _, m := range models {
		inputs := m.GetColumns()[1:]
		needs = append(needs, strings.Join(inputs, "=… ")+"=…")
		if i := slices.IndexFunc(inputs, func(name string) bool { _, given := p[name]; return !given }); i >= 0 {
			lacking = append(lacking, inputs[i])
		} else {
			complete = append(complete, m)
		}
	}
	wanted := "node " + self.GetNode() + " needs " + strings.Join(needs, ", or ")
	for name := range p {
		if !slices.Contains(self.GetColumns(), name) {
			return nil, fmt.Errorf("unknown column %q: %s", name, wanted)
		}
	}
	if complete == nil {
		return nil, fmt.Errorf("no value for %q: %s", lacking[0], wanted)
	}
	return complete, nil
}

// modelsOf returns a node's model of target, or all its models if target is "".
func modelsOf(self *controlv1.StatusResponse, target string) ([]*controlv1.ModelStatus, error) {
	targets := lists.Map(self.GetModels(), (*controlv1.ModelStatus).GetTarget)
	models := lists.Filter(self.GetModels(), func(m *controlv1.ModelStatus) bool {
		return (target == "" || target == m.GetTarget()) && len(m.GetColumns()) > 0
	})
	switch {
	case len(targets) == 0:
		return nil, fmt.Errorf("node %s has no model, and only monitors: netctl watch shows its stand-ins", self.GetNode())
	case len(models) == 0:
		return nil, fmt.Errorf("node %s has no model of %q, only of %s", self.GetNode(), target, strings.Join(targets, ", "))
	}
	return models, nil
}
