package metrics

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	controlv1 "kindred/proto/kindred/control/v1"
)

// A collector reads the node at each scrape, so that metrics cost nothing
// between scrapes.
type collector struct {
	node Node

	mu     sync.Mutex
	totals map[string]total // by series
}

// A total is a counter that never falls. A node's count can, when rows are unlearned or
// a label comes late, and Prometheus would take that for a restart.
type total struct{ count, shown uint64 }

// Describe is empty because some series exist only for some models.
func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	status, errStatus := c.node.Status(ctx, &controlv1.StatusRequest{})
	estimate, errEstimate := c.node.Estimate(ctx, &controlv1.EstimateRequest{})
	current, errCurrent := c.node.Current(ctx, &controlv1.CurrentRequest{})
	events, errEvents := c.node.Events(ctx, &controlv1.EventsRequest{All: true})
	if err := cmp.Or(errStatus, errEstimate, errCurrent, errEvents); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	s := sink{out: out, totals: c.totals}
	s.counters(status.GetCounters())
	s.status(status)
	s.models(status, estimate.GetModels())
	s.values(current.GetPredictions())
	s.events(events.GetEvents())
}

func (s sink) counters(c *controlv1.Counters) {
	s.counter("rounds", "Rounds of exchange.", c.GetRounds())
	s.counter("sent_bytes", "Encoded size of the messages to peers.", c.GetBytesSent())
	s.split("messages", "Messages to and from peers.", "event", map[string]uint64{
		"sent": c.GetMessagesSent(), "received": c.GetMessagesReceived(), "refused": c.GetMessagesRefused(),
	})
	s.split("dropped", "What a slow peer or watcher missed.", "kind", map[string]uint64{
		"message": c.GetMessagesDropped(), "sample": c.GetSamplesDropped(), "prediction": c.GetPredictionsDropped(),
	})
	s.split("checkpoints", "Attempts to save the node's state.", "outcome", map[string]uint64{
		"saved": c.GetCheckpoints(), "failed": c.GetCheckpointFailures(),
	})
	s.split("unstored_readings", "Readings that history does not have.", "cause", map[string]uint64{
		"lost": c.GetReadingsLost(), "pruned": c.GetReadingsPruned(), "refused": c.GetReadingsRefused(),
	})
}

func (s sink) status(status *controlv1.StatusResponse) {
	s.gauge("members", "Live members, this node included.", float64(status.GetMembers()))
	s.gauge("neighbours", "Members with which the node exchanges messages.", float64(status.GetNeighbours()))
	s.gauge("paused", "1 while learning is paused.", oneIf(status.GetPaused()))
	s.gauge("relearning", "1 while models are being learned anew from history.", oneIf(status.Relearning != nil))
	s.gauge("history_readings", "Stored readings.", float64(status.GetHistory().GetReadings()))
	s.gauge("history_bytes", "The room that they take.", float64(status.GetHistory().GetBytes()))
	for _, m := range status.GetMonitors() {
		s.with("column", m.GetColumn()).gauge("companions", "Members whose readings predict a monitored column.", float64(len(m.GetCompanions())))
	}
	problems := make(map[string]float64)
	for _, p := range status.GetProblems() {
		problems[p.GetCode()]++
	}
	for code, count := range problems {
		s.with("code", code).gauge("problems", "Problems that netctl doctor explains.", count)
	}
}

// A sink takes series that have its labels.
type sink struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
	totals map[string]total
}

func (s sink) with(label, value string) sink {
	labels := prometheus.Labels{label: value}
	maps.Copy(labels, s.labels)
	return sink{s.out, labels, s.totals}
}

func (s sink) split(name, help, label string, counts map[string]uint64) {
	for value, count := range counts {
		s.with(label, value).counter(name, help, count)
	}
}

func (s sink) counter(name, help string, count uint64) {
	series := fmt.Sprint(name, s.labels)
	last := s.totals[series]
	now := total{count, last.shown + count - min(count, last.count)}
	s.totals[series] = now
	s.add(name+"_total", help, prometheus.CounterValue, float64(now.shown))
}

func (s sink) gauge(name, help string, value float64) {
	s.add(name, help, prometheus.GaugeValue, value)
}

// optional adds a gauge if it has a value.
func (s sink) optional(name, help string, value *float64) {
	if value != nil {
		s.gauge(name, help, *value)
	}
}

func (s sink) add(name, help string, kind prometheus.ValueType, value float64) {
	desc := prometheus.NewDesc("kindred_"+name, help, nil, s.labels)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
