package node

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// Estimate returns the models as they stand.
func (n *Node) Estimate(ctx context.Context, _ *controlv1.EstimateRequest) (*controlv1.EstimateResponse, error) {
	return reply(ctx, n, &controlv1.EstimateResponse{Node: n.config.Name}, func(response *controlv1.EstimateResponse) {
		response.Round = n.engine.Traffic().Rounds
		for i, m := range n.models {
			e := n.estimate(m)
			if response.Models = append(response.Models, e); i == 0 {
				proto.Merge(response, e)
			}
		}
	})
}

func (n *Node) estimate(m *engine.Model) *controlv1.EstimateResponse {
	report := m.Learner().Report()
	together, alone := m.Score()
	e := &controlv1.EstimateResponse{
		Node: n.config.Name, Target: m.Target(), Round: n.engine.Traffic().Rounds, Samples: m.Counts().Samples,
		Weights: weights(m), Linked: m.AppendLinked(nil), Centres: uint32(report.Centres), Unlike: report.Unlike, Follows: report.Follows,
		Error: intake.Optional(together.RMSE()), ErrorAlone: intake.Optional(alone.RMSE()), ErrorRate: intake.Optional(together.ErrorRate()),
		Period: period(m), LastLabel: lastLabel(m),
	}
	_, e.Relearning = m.Relearning()
	if fault := m.Fault(); fault != nil {
		e.Fault = fault.Error()
	}
	if e.LastLabel != nil {
		e.LabelAgeSeconds = new(max(0, n.store.Readings().Latest().Sub(learn.Time(*e.LastLabel)).Seconds()))
	}
	for _, i := range report.Redundant {
		e.Redundant = append(e.Redundant, m.Description().Features[i])
	}
	return e
}

// Members lists the nodes that gossip knows of, this one included.
func (n *Node) Members(context.Context, *controlv1.MembersRequest) (*controlv1.MembersResponse, error) {
	response := &controlv1.MembersResponse{Node: n.config.Name}
	for _, m := range n.gossip.Members() {
		member := &controlv1.Member{Name: m.Name, Address: m.Addr, GossipAddress: m.GossipAddr, Lost: m.Lost, Left: m.Left, Version: m.Version}
		if m.Position != nil {
			member.Position = &controlv1.Position{X: m.Position.X, Y: m.Position.Y}
		}
		for _, model := range n.models {
			if slices.Contains(m.Fingerprints, model.Fingerprint()) {
				member.SharedTargets = append(member.SharedTargets, model.Target())
			}
		}
		member.SharesMonitor = overlap(m.Fingerprints, n.fingerprints[len(n.models):])
		member.Mismatch = member.SharedTargets == nil && !member.SharesMonitor
		response.Members = append(response.Members, member)
	}
	return response, nil
}

func overlap(a, b []uint64) bool {
	return slices.ContainsFunc(a, func(f uint64) bool { return slices.Contains(b, f) })
}

// Links lists the neighbours and what the node makes of each.
func (n *Node) Links(ctx context.Context, _ *controlv1.LinksRequest) (*controlv1.LinksResponse, error) {
	return reply(ctx, n, &controlv1.LinksResponse{Node: n.config.Name}, func(response *controlv1.LinksResponse) {
		for _, m := range n.models {
			report := m.Learner().Report()
			for i, l := range m.Links() {
				link := n.link(m.Target(), l)
				if link.Follows = slices.Contains(report.Follows, l.Peer); link.Heard && i < len(report.Reasons) {
					link.Reason = report.Reasons[i]
				}
				response.Links = append(response.Links, link)
			}
		}
		for _, column := range n.config.Monitor {
			for _, l := range n.engine.MonitorLinks(column) {
				link := n.link(column, l)
				link.Monitored = true
				response.Links = append(response.Links, link)
			}
		}
	})
}

func (n *Node) link(target string, l engine.Link) *controlv1.Link {
	link := &controlv1.Link{Target: target, Peer: l.Peer, Linked: l.Linked, Heard: l.Heard(), Trial: l.Trial}
	if l.Refusal != nil && !link.Heard {
		link.Reason = "its messages are refused: " + l.Refusal.Error()
	} else if !link.Heard {
		link.Reason = n.whySilent(l.Peer)
	}
	return link
}

// whySilent says why the last round had no message from a neighbour.
func (n *Node) whySilent(name string) string {
	if err := n.mesh.Trouble(name); err != nil {
		return "not connected: " + status.Convert(err).Message()
	}
	return "connected, but no recent message"
}

// Events lists what has gone wrong with sensors, and when.
func (n *Node) Events(ctx context.Context, request *controlv1.EventsRequest) (*controlv1.EventsResponse, error) {
	return reply(ctx, n, &controlv1.EventsResponse{Node: n.config.Name}, func(response *controlv1.EventsResponse) {
		events := slices.DeleteFunc(n.store.Events(), func(e *controlv1.Event) bool { return e.End != nil && !request.GetAll() })
		// An open event's size has moved on since it was stored.
		for _, m := range n.engine.Monitors() {
			for _, open := range m.Status().Open {
				if i := slices.IndexFunc(events, func(e *controlv1.Event) bool { return sameEvent(open, e) }); i >= 0 {
					events[i] = n.event(open)
				}
			}
		}
		response.Events = events
	})
}

// Status describes the node, its counters and its problems.
func (n *Node) Status(ctx context.Context, _ *controlv1.StatusRequest) (*controlv1.StatusResponse, error) {
	s := &controlv1.StatusResponse{
		Node:            n.config.Name,
		Version:         n.config.Version,
		Columns:         n.columns,
		UptimeSeconds:   time.Since(n.started).Seconds(),
		IntervalSeconds: n.config.engine(nil).Interval.Seconds(),
		Durable:         n.config.DataDir != "",
	}
	for _, m := range n.gossip.Members() {
		if !m.Lost {
			s.Members++
		}
	}
	var probes []func() []*controlv1.Problem
	err := n.query(ctx, func() {
		s.Paused, s.Neighbours = n.engine.Paused(), uint32(len(n.engine.Neighbours()))
		s.Models, s.Monitors, s.Counters = lists.Map(n.models, modelStatus), n.monitorStatuses(), n.counters()
		s.History, s.Relearning, s.Unlearned = n.historyStatus(), n.progress(), n.unlearned()
		s.Problems = slices.Concat(n.engineProblems(), n.neighbourProblems(), n.fleetProblems(), n.storeProblems())
		linked := make(map[string]bool)
		for _, l := range n.allLinks() {
			if l.Linked {
				linked[l.Peer] = true
			}
		}
		s.Links, probes = uint32(len(linked)), n.probes
	})
	if err != nil {
		return nil, err
	}
	if len(s.Models) > 0 {
		first := s.Models[0]
		s.Algorithm, s.Target, s.Features, s.Model = first.GetAlgorithm(), first.GetTarget(), first.GetFeatures(), first.GetIdentity()
	}
	for _, probe := range probes {
		s.Problems = problems(s.Problems).with(probe())
	}
	return s, nil
}

// allLinks returns those of every model and monitored column.
func (n *Node) allLinks() (links []engine.Link) {
	for _, m := range n.models {
		links = append(links, m.Links()...)
	}
	for _, column := range n.config.Monitor {
		links = append(links, n.engine.MonitorLinks(column)...)
	}
	return links
}

// counters gathers the totals that the node's parts keep.
func (n *Node) counters() *controlv1.Counters {
	total, traffic, sent, kept := counters(n.firstCounts()), n.engine.Traffic(), n.mesh.Totals(), n.store.Status()
	total.Rounds, total.MessagesReceived, total.MessagesRefused = traffic.Rounds, traffic.Received, traffic.Refused
	total.MessagesSent, total.BytesSent, total.MessagesDropped = sent.Frames, sent.Bytes, sent.Dropped
	total.SamplesDropped, total.PredictionsDropped = traffic.SamplesDropped, n.feed.totalMissed()
	for _, m := range n.models {
		total.SamplesDropped += m.Learner().Report().Unshared
	}
	total.Checkpoints, total.CheckpointFailures = kept.Saves, kept.FailedSaves
	total.ReadingsLost, total.ReadingsPruned, total.ReadingsRefused = kept.Lost, kept.Pruned, kept.Refused
	return total
}
