// Package metrics shows a node to Prometheus and to health checks.
package metrics

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	controlv1 "kindred/proto/kindred/control/v1"
)

// answerTimeout is how long a healthy node can be busy with one batch of rows.
const answerTimeout = 8 * time.Second

// A Node is what the endpoints read.
type Node interface {
	Status(context.Context, *controlv1.StatusRequest) (*controlv1.StatusResponse, error)
	Estimate(context.Context, *controlv1.EstimateRequest) (*controlv1.EstimateResponse, error)
	Current(context.Context, *controlv1.CurrentRequest) (*controlv1.CurrentResponse, error)
	Events(context.Context, *controlv1.EventsRequest) (*controlv1.EventsResponse, error)
}

// Handler serves /metrics, /healthz, which passes while the node answers, and
// /problems, which fails and lists them while it has any.
func Handler(node Node) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(&collector{node: node, totals: make(map[string]total)}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	// A compressor would cost a megabyte of memory to save a few kilobytes.
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.Handle("/healthz", check(node, false))
	mux.Handle("/problems", check(node, true))
	return mux
}

func check(node Node, problemsFail bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
		defer cancel()
		status, err := node.Status(ctx, &controlv1.StatusRequest{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if !problemsFail || len(status.GetProblems()) == 0 {
			fmt.Fprintln(w, "ok")
			return
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		for _, p := range status.GetProblems() {
			fmt.Fprintf(w, "%s: %s; %s\n", p.GetCode(), p.GetCause(), p.GetRemedy())
		}
	}
}
