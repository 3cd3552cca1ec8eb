package metrics

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	controlv1 "kindred/proto/kindred/control/v1"
)

// A fakeNode has a model for each target, and a sensor in trouble if it has problems.
type fakeNode struct {
	targets   []string
	unlearned uint64 // of its 3 samples
	problems  []*controlv1.Problem
	err       error
}

func (n fakeNode) Status(context.Context, *controlv1.StatusRequest) (*controlv1.StatusResponse, error) {
	s := &controlv1.StatusResponse{Node: "n", Problems: n.problems}
	for _, target := range n.targets {
		s.Models = append(s.Models, &controlv1.ModelStatus{Target: target, Counters: &controlv1.Counters{Samples: 3 - n.unlearned}})
	}
	return s, n.err
}

func (n fakeNode) Estimate(context.Context, *controlv1.EstimateRequest) (*controlv1.EstimateResponse, error) {
	e := new(controlv1.EstimateResponse)
	for _, target := range n.targets {
		e.Models = append(e.Models, &controlv1.EstimateResponse{Target: target, Weights: []*controlv1.Weight{{Name: `PM2.5 "µg"`, Value: 1.5}}})
	}
	return e, n.err
}

func (n fakeNode) Current(context.Context, *controlv1.CurrentRequest) (*controlv1.CurrentResponse, error) {
	return &controlv1.CurrentResponse{Predictions: []*controlv1.Prediction{{Node: "dead", Column: "t", Value: new(21.5), Monitored: true, Estimated: true}}}, n.err
}

func (n fakeNode) Events(context.Context, *controlv1.EventsRequest) (*controlv1.EventsResponse, error) {
	if n.problems == nil {
		return nil, n.err
	}
	return &controlv1.EventsResponse{Events: []*controlv1.Event{
		{Node: "n", Column: "t", Kind: "silent", Start: 1e9, End: new(int64(2e9))},
		{Node: "n", Column: "y", Kind: "changed", Start: 2e9, End: new(int64(3e9))},
		{Node: "n", Column: "t", Kind: "silent", Start: 5e9},
	}}, n.err
}

var (
	silent   = &controlv1.Problem{Code: "sensor-silent", Cause: "no reading", Remedy: "check it"}
	troubled = fakeNode{problems: []*controlv1.Problem{silent, silent}}
)

func get(t *testing.T, node Node, path string) (status int, body string) {
	response := httptest.NewRecorder()
	Handler(node).ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return response.Code, response.Body.String()
}

func TestEndpoints(t *testing.T) {
	sound, several, stopping := fakeNode{targets: []string{"y"}}, fakeNode{targets: []string{"y", "z"}}, fakeNode{err: errors.New("stopping")}
	for _, c := range []struct {
		node   fakeNode
		path   string
		status int
		text   string
	}{
		{sound, "/metrics", http.StatusOK, `kindred_rows_total{outcome="learned"} 3`},
		{sound, "/metrics", http.StatusOK, `kindred_weight{feature="PM2.5 \"µg\""} 1.5`},
		{sound, "/metrics", http.StatusOK, `kindred_estimate{by="monitor",column="t",node="dead"} 21.5`},
		{sound, "/problems", http.StatusOK, "ok"},
		{several, "/metrics", http.StatusOK, `kindred_rows_total{outcome="learned",target="z"} 3`},
		{several, "/metrics", http.StatusOK, `kindred_weight{feature="PM2.5 \"µg\"",target="y"} 1.5`},
		{troubled, "/metrics", http.StatusOK, `kindred_problems{code="sensor-silent"} 2`},
		{troubled, "/metrics", http.StatusOK, `kindred_event_open{column="t",kind="silent",node="n"} 1`},
		{troubled, "/metrics", http.StatusOK, `kindred_event_start_timestamp_seconds{column="t",kind="silent",node="n"} 5`},
		{troubled, "/healthz", http.StatusOK, "ok"},
		{troubled, "/problems", http.StatusServiceUnavailable, "sensor-silent: no reading; check it"},
		{stopping, "/metrics", http.StatusInternalServerError, "stopping"},
		{stopping, "/healthz", http.StatusServiceUnavailable, "stopping"},
	} {
		if status, body := get(t, c.node, c.path); status != c.status || !strings.Contains(body, c.text) {
			t.Errorf("%s: want status %d and %q, got %d and:\n%s", c.path, c.status, c.text, status, body)
		}
	}
}

func TestACounterNeverFallsAndGoesOnRising(t *testing.T) {
	node := &fakeNode{targets: []string{"y"}}
	handler := Handler(node)
	for _, step := range []struct {
		unlearned uint64
		want      string
	}{{0, "3"}, {2, "3"}, {1, "4"}} {
		node.unlearned = step.unlearned
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		if want := `kindred_rows_total{outcome="learned"} ` + step.want + "\n"; !strings.Contains(response.Body.String(), want) {
			t.Errorf("with %d unlearned, want %q in:\n%s", step.unlearned, want, response.Body)
		}
	}
}
