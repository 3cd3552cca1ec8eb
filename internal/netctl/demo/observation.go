package demo

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/netctl/demo/town"
	"kindred/internal/netctl/groups"
	controlv1 "kindred/proto/kindred/control/v1"
)

// An error is measured on probeRows readings from before the demo, some hours apart.
const probeRows, probeEvery = 40, 37

// An observation is the fleet at one moment.
type observation struct {
	views  []view
	groups [][]string
}

// A view is one station in an observation.
type view struct {
	name     string
	make     int
	estimate *controlv1.EstimateResponse // nil if the node was killed

	// Root mean square errors against the truth, which the nodes never see.
	together, alone float64
}

// observe asks each node for its model, and tries it on readings that no node
// has learned from.
func (d *Demo) observe(ctx context.Context) (observation, error) {
	views := lists.Map(d.stations, func(s *station) view { return view{name: s.process.Name, make: s.Make} })
	err := d.each(func(i int, s *station) error {
		v := &views[i]
		probe := town.Rows(0, probeRows, func(row int) []float64 { return s.Read(-probeEvery * (row + 1)) })
		reply, err := s.node.Predict(ctx, &controlv1.PredictRequest{Rows: probe})
		if err != nil {
			return err
		}
		var together, alone []float64
		for j, p := range reply.GetPredictions() {
			truth := probe.Values[j*len(probe.Columns)+town.Truth]
			together, alone = append(together, p.GetValue()-truth), append(alone, p.GetAlone()-truth)
		}
		v.together, v.alone = rms(together), rms(alone)
		v.estimate, err = client.Estimate(ctx, s.node)
		return err
	})
	linked := make(map[string][]string)
	for _, v := range views {
		if v.estimate != nil {
			linked[v.name] = v.estimate.GetLinked()
		}
	}
	return observation{views, groups.Find(linked, nil)}, err
}

func rms(values []float64) float64 { return floats.Norm(values, 2) / math.Sqrt(float64(len(values))) }

// group returns the index of a node's group, or -1 if it is in none.
func (s observation) group(name string) int {
	return slices.IndexFunc(s.groups, func(group []string) bool { return slices.Contains(group, name) })
}

// groupedByMake reports whether the groups are exactly the makes.
func (s observation) groupedByMake() bool {
	for _, a := range s.views {
		for _, b := range s.views {
			if a.estimate != nil && b.estimate != nil && (a.make == b.make) != (s.group(a.name) == s.group(b.name)) {
				return false
			}
		}
	}
	return true
}

// errors returns the root mean square errors over the nodes that are up.
func (s observation) errors() (together, alone float64) {
	up := lists.Filter(s.views, func(v view) bool { return v.estimate != nil })
	return rms(lists.Map(up, func(v view) float64 { return v.together })), rms(lists.Map(up, func(v view) float64 { return v.alone }))
}
