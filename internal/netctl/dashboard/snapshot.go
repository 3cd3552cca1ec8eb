package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// forgetAfter is how long a node that no member lists any more stays on show.
const forgetAfter = 24 * time.Hour

// A snapshot is the fleet after one poll. Nothing changes it once it is in use.
type snapshot struct {
	truth     string // as in [Dashboard]
	nodes     map[string]record
	estimates report.Estimates // of the nodes that answered, with the groups of netctl estimates
	events    report.Events
	trouble   string // why the poll reached nobody
}

// A record is one node's part of a snapshot.
type record struct {
	member  client.Member
	listed  time.Time // when a member last named it
	replies           // the last ones
	silence string    // why it did not answer the poll; "" if it did
	score   score
}

// next returns the snapshot after a poll, which found the members unless it has an error.
func (s *snapshot) next(now time.Time, members []client.Member, answers []client.Answer[replies], err error) *snapshot {
	next := &snapshot{truth: s.truth, nodes: make(map[string]record, len(members))}
	if err != nil {
		next.trouble = err.Error()
	}
	maps.Copy(next.nodes, s.nodes)
	for _, m := range members {
		r := next.nodes[m.GetName()]
		r.member, r.listed = m, now
		next.nodes[m.GetName()] = r
	}
	maps.DeleteFunc(next.nodes, func(_ string, r record) bool { return now.Sub(r.listed) > forgetAfter })
	for name, r := range next.nodes {
		r.silence = cmp.Or(output.If(r.member.GetLeft(), "it was stopped on purpose"), next.trouble, "gossip cannot reach it")
		next.nodes[name] = r
	}
	var estimates []*controlv1.EstimateResponse
	for _, a := range answers {
		r := next.nodes[a.Member.GetName()]
		if a.Err != nil {
			r.silence = a.Err.Error()
		} else {
			r.replies, r.silence, r.score = a.Value, "", r.score.after(a.Value, s.truth)
			estimates = append(estimates, r.estimate)
		}
		next.nodes[a.Member.GetName()] = r
	}
	next.estimates = report.NewEstimates(estimates)
	next.events = report.NewEvents(lists.Map(next.names(), func(name string) *controlv1.EventsResponse { return next.nodes[name].events }))
	for i, e := range next.estimates {
		if r := next.nodes[e.Node]; s.truth != "" && e.Target == r.status.GetTarget() {
			next.estimates[i].Error, next.estimates[i].ErrorAlone = r.score.errors()
		}
	}
	return next
}

func (s *snapshot) names() []string { return slices.Sorted(maps.Keys(s.nodes)) }

// models returns by node the model of a target.
func (s *snapshot) models(target string) map[string]*report.Estimate {
	models := make(map[string]*report.Estimate)
	for _, e := range s.estimates.Of(target) {
		models[e.Node] = &e
	}
	return models
}

// model returns the settings of the node's model of a target, or nil.
func (r record) model(target string) *controlv1.ModelStatus {
	for _, m := range r.status.GetModels() {
		if m.GetTarget() == target {
			return m
		}
	}
	return nil
}
