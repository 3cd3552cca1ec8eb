package node

import (
	"context"
	"math"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/engine"
	"kindred/intake"
	"kindred/intake/screen"
	controlv1 "kindred/proto/kindred/control/v1"
)

// rowsPerPrediction keeps each turn on the actor to about a millisecond of the slowest algorithm.
const rowsPerPrediction = 128

// Predict estimates the targets for rows, and learns nothing from them.
func (n *Node) Predict(ctx context.Context, request *controlv1.PredictRequest) (*controlv1.PredictResponse, error) {
	rows, err := newBatch(request.GetRows())
	if err != nil || rows.count == 0 {
		return &controlv1.PredictResponse{}, err
	}
	models, err := n.modelsFor(request.GetTarget(), rows.columns)
	if err != nil {
		return nil, err
	}
	response := &controlv1.PredictResponse{}
	for first := 0; first < rows.count; first += rowsPerPrediction {
		err := n.query(ctx, func() {
			for i := first; i < min(first+rowsPerPrediction, rows.count); i++ {
				for _, m := range models {
					response.Predictions = append(response.Predictions, predict(m, rows.reading(i), request.GetExplain()))
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return response, nil
}

func predict(m *engine.Model, r intake.Reading, explain bool) *controlv1.Prediction {
	estimate, features := m.Predict(r)
	if estimate.LabelFlaw != screen.Sound {
		estimate.Reading = math.NaN() // the sensor's last reading says nothing of this row
	}
	p := prediction(informed(estimate))
	if explain && p.Value != nil {
		p.Terms = weights(m)
		for i, term := range p.Terms[:min(len(features), len(p.Terms))] {
			term.Value *= features[i]
		}
	}
	return p
}

// modelsFor returns the models that can answer for rows with these columns.
func (n *Node) modelsFor(target string, columns []string) (models []*engine.Model, err error) {
	err = status.Errorf(codes.InvalidArgument, "the node has no model of %q", target)
	if target == "" {
		err = status.Error(codes.FailedPrecondition, "the node has no model")
	}
	for _, m := range slices.Backward(n.models) {
		if target != "" && m.Target() != target {
			continue
		}
		needed := m.Columns()[1:]
		if i := slices.IndexFunc(needed, func(name string) bool { return !slices.Contains(columns, name) }); i >= 0 {
			err = status.Errorf(codes.InvalidArgument, "column %q is missing: the model of %s reads %s", needed[i], m.Target(), strings.Join(needed, ", "))
		} else {
			models = slices.Insert(models, 0, m)
		}
	}
	if models != nil {
		err = nil
	}
	return models, err
}
