package report

import (
	"context"
	"maps"
	"math"
	"slices"

	"kindred/client"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/groups"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// Groups are compared on every probeEvery-th of about the last probeReadings
	// readings of one node: weeks of hours, or a day of minutes.
	probeReadings = 1500
	probeEvery    = 15
	// groupsCompared is as many as a person reads, and bounds the calls.
	groupsCompared = 10
)

// numberGroups sets the group of each estimate that has others of its target.
func (estimates Estimates) numberGroups() {
	for _, target := range estimates.targets() {
		linked, follows := make(map[string][]string), make(map[string][]string)
		for _, e := range estimates.Of(target) {
			linked[e.Node], follows[e.Node] = e.Linked, e.Follows
		}
		numbers := groups.Numbers(groups.Find(linked, follows))
		for i, e := range estimates {
			if e.Target == target && len(linked) > 1 {
				estimates[i].Group = numbers[e.Node]
			}
		}
	}
}

// CompareGroups finds out how each group differs from the first, by asking a node
// of each about the same readings. It says nothing of groups that cannot answer.
func (estimates Estimates) CompareGroups(ctx context.Context, members []client.Member) {
	nodes := make(map[string]*client.Node, len(members))
	for _, m := range members {
		nodes[m.GetName()] = m.Node
	}
	for _, target := range estimates.targets() {
		best := make(map[int]Estimate) // by group, the node with most labels
		for _, e := range estimates.Of(target) {
			if e.Group <= groupsCompared && e.Samples > best[e.Group].Samples && nodes[e.Node] != nil {
				best[e.Group] = e
			}
		}
		if len(best) < 2 || best[1].Samples == 0 {
			continue
		}
		request := &controlv1.PredictRequest{Target: target, Rows: probe(ctx, nodes[best[1].Node], target)}
		if request.Rows == nil {
			continue
		}
		first := predictions(ctx, nodes[best[1].Node], request)
		for _, group := range slices.Sorted(maps.Keys(best))[1:] {
			words := groups.Compare(first, predictions(ctx, nodes[best[group].Node], request))
			for i, e := range estimates {
				if e.Target == target && e.Group == group {
					estimates[i].Differs = words
				}
			}
		}
	}
}

// probe returns rows of a model's features that the node has lately seen.
func probe(ctx context.Context, node *client.Node, target string) *controlv1.Rows {
	self, _ := client.Status(ctx, node) // with no answer there are no rows
	history := self.GetHistory()
	i := slices.IndexFunc(self.GetModels(), func(m *controlv1.ModelStatus) bool { return m.GetTarget() == target })
	if i < 0 || history.GetReadings() == 0 || len(self.Models[i].GetColumns()) == 0 {
		return nil
	}
	share := min(1, probeReadings/float64(history.GetReadings()))
	since := history.GetLast() - int64(share*float64(history.GetLast()-history.GetFirst()))
	rows, count := &controlv1.Rows{Columns: self.Models[i].Columns[1:]}, 0
	latest := slices.Repeat([]float64{math.NaN()}, len(rows.Columns)) // columns may come in readings of their own
	for reading, err := range node.Readings(ctx, &controlv1.Span{Since: &since}) {
		if count++; err != nil || count > probeReadings {
			break
		}
		for c, name := range rows.Columns {
			if v, ok := reading.Values[name]; ok {
				latest[c] = v
			}
		}
		if count%probeEvery == 0 || history.GetReadings() <= probeReadings/probeEvery {
			rows.Values = append(rows.Values, latest...)
		}
	}
	return rows
}

// predictions has NaN for a row with no sound prediction, and is empty if the node fails.
func predictions(ctx context.Context, node *client.Node, request *controlv1.PredictRequest) []float64 {
	reply, _ := node.Predict(ctx, request)
	return lists.Map(reply.GetPredictions(), func(p *controlv1.Prediction) float64 {
		if p.GetSuspect() {
			return math.NaN()
		}
		return intake.OrNaN(p.Value)
	})
}
