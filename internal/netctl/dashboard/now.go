package dashboard

import (
	"maps"
	"math"
	"slices"

	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A value is a node's latest of one column.
type value struct {
	Value     float64  `json:"value"`
	Time      int64    `json:"time"` // Unix milliseconds
	Estimated bool     `json:"estimated,omitempty"`
	Low       *float64 `json:"low,omitempty"` // of an estimate
	High      *float64 `json:"high,omitempty"`
	Suspect   bool     `json:"suspect,omitempty"`
	Flag      string   `json:"flag,omitempty"`
	Speaker   string   `json:"speaker,omitempty"` // for a dead board
}

// values returns by node the reading of a column, or the estimate that stands in for it.
func (s *snapshot) values(column string) map[string]*value {
	values := make(map[string]*value, len(s.nodes))
	for name, r := range s.nodes {
		if r.silence != "" {
			continue
		}
		judged := false
		for _, wire := range r.current.GetPredictions() {
			p := report.NewPrediction(r.status, wire)
			// A board that is back speaks for itself.
			if p.Target != column || (p.Node != name && s.nodes[p.Node].silence == "") {
				continue
			}
			judged = judged || p.Node == name
			if v, old := valueOf(p, wire.GetTime()), values[p.Node]; v != nil && (old == nil || p.Monitored || v.Time > old.Time) {
				values[p.Node] = v
			}
		}
		if reading := r.reading(column); reading != nil && !judged {
			values[name] = &value{Value: reading.GetValue(), Time: milliseconds(reading.GetTime())}
		}
	}
	return values
}

func valueOf(p report.Prediction, at int64) *value {
	v := &value{Time: milliseconds(at), Flag: p.Flag, Speaker: p.Speaker}
	switch {
	case p.Reading != nil:
		v.Value = *p.Reading
	case p.Prediction != nil:
		v.Value, v.Estimated, v.Low, v.High, v.Suspect = *p.Prediction, true, p.Low, p.High, p.Suspect
	default:
		return nil
	}
	return v
}

// reading returns the node's latest of a column with any of the names, or nil.
func (s replies) reading(names ...string) *controlv1.Reading {
	for _, reading := range s.current.GetReadings() {
		if slices.Contains(names, reading.GetColumn()) {
			return reading
		}
	}
	return nil
}

// positions places the nodes on a plane. If any reads a latitude and a longitude,
// as a GPS gives them, those are used. Otherwise it is the positions in gossip.
func (s *snapshot) positions(latLon bool) map[string]*report.Position {
	given, degrees := make(map[string]*report.Position), make(map[string]*report.Position)
	for name, r := range s.nodes {
		if given[name] = report.NewPosition(r.member.GetPosition()); given[name] != nil && latLon {
			degrees[name] = &report.Position{X: given[name].Y, Y: given[name].X}
		}
		lat, lon := r.reading("lat", "latitude", "Latitude"), r.reading("lon", "lng", "longitude", "Longitude")
		if lat != nil && lon != nil && math.Abs(lat.GetValue()) <= 90 && math.Abs(lon.GetValue()) <= 360 {
			degrees[name] = &report.Position{X: lon.GetValue(), Y: lat.GetValue()}
		}
	}
	if len(degrees) == 0 {
		return given
	}
	// The equirectangular projection about any one node is true enough for a fleet.
	origin := *degrees[slices.Min(slices.Collect(maps.Keys(degrees)))]
	for _, p := range degrees {
		p.X = math.Remainder(p.X-origin.X, 360) * math.Cos(origin.Y*math.Pi/180)
	}
	return degrees
}
