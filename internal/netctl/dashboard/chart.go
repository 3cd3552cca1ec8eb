package dashboard

import (
	"context"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"kindred/client"
	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/netctl/report"
	"kindred/internal/table"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A chart is the reply of /api/series: a stretch of one node's history, in buckets.
type chart struct {
	Since     int64  `json:"since"` // Unix milliseconds
	Step      int64  `json:"step"`  // milliseconds
	Buckets   int    `json:"buckets"`
	Readings  []line `json:"readings"`
	Estimates []line `json:"estimates"`
	StandIns  []line `json:"stand_ins"`

	events report.Events
}

type line struct {
	Column string  `json:"column"`
	Mean   numbers `json:"mean"`
	Low    numbers `json:"low"`
	High   numbers `json:"high"`
}

// numbers are JSON with null for what is missing, and the digits that a chart can show.
type numbers []float64

// MarshalJSON implements [json.Marshaler].
func (values numbers) MarshalJSON() ([]byte, error) {
	cells := lists.Map(values, func(v float64) string {
		if !intake.Present(v) {
			return "null"
		}
		return strconv.FormatFloat(v, 'g', 7, 64)
	})
	return []byte("[" + strings.Join(cells, ",") + "]"), nil
}

// stretch reads a request's since and step.
func stretch(r *http.Request) (since, step int64, err error) {
	const bits = 43 // milliseconds that fit in a time's nanoseconds
	since, errSince := strconv.ParseInt(r.FormValue("since"), 10, bits)
	step, errStep := strconv.ParseInt(r.FormValue("step"), 10, bits)
	if errSince != nil || errStep != nil || step < 1 {
		return 0, 0, errBadQuery
	}
	return since, step, nil
}

// chart asks the node for its history, and those that spoke for it for their stand-ins.
func (s *snapshot) chart(r *http.Request) (*chart, error) {
	name := r.FormValue("node")
	since, step, err := stretch(r)
	buckets, errBuckets := strconv.ParseUint(r.FormValue("buckets"), 10, 16)
	if _, ok := s.nodes[name]; !ok {
		return nil, errNoNode
	} else if err != nil || errBuckets != nil {
		return nil, errBadQuery
	}
	c := &chart{Since: since, Step: step, Buckets: int(buckets), Readings: []line{}, Estimates: []line{}, StandIns: []line{}}
	c.events = lists.Filter(s.events, func(e report.Event) bool { return e.Node == name })
	var members []client.Member // the node first, since the others only fill its gaps
	for _, other := range lists.Distinct(append([]string{name}, s.names()...)) {
		w := s.nodes[other]
		if w.silence == "" && (other == name || slices.ContainsFunc(w.events.GetEvents(), func(e *controlv1.Event) bool { return e.GetNode() == name })) {
			members = append(members, w.member)
		}
	}
	request := &controlv1.SeriesRequest{Since: since * int64(time.Millisecond), Step: step * int64(time.Millisecond), Buckets: uint32(buckets), Node: name}
	for _, a := range client.Ask(r.Context(), members, func(ctx context.Context, n *client.Node) (*controlv1.SeriesResponse, error) {
		return n.Series(ctx, request)
	}) {
		if a.Err != nil && a.Member.GetName() == name {
			return nil, a.Err
		}
		c.Readings, c.Estimates, c.StandIns = c.merge(c.Readings, a.Value.GetReadings()), c.merge(c.Estimates, a.Value.GetEstimates()), c.merge(c.StandIns, a.Value.GetStandIns())
	}
	return c, nil
}

// merge adds series to lines. One of a column that is there already fills its gaps.
func (c *chart) merge(lines []line, all []*controlv1.Series) []line {
	for _, s := range all {
		if len(s.GetMean()) != c.Buckets || len(s.GetLow()) != c.Buckets || len(s.GetHigh()) != c.Buckets {
			continue
		}
		at := slices.IndexFunc(lines, func(l line) bool { return l.Column == s.GetColumn() })
		if at < 0 {
			lines = append(lines, line{s.GetColumn(), s.Mean, s.Low, s.High})
			continue
		}
		for i, l := 0, lines[at]; i < c.Buckets; i++ {
			if math.IsNaN(l.Mean[i]) {
				l.Mean[i], l.Low[i], l.High[i] = s.Mean[i], s.Low[i], s.High[i]
			}
		}
	}
	return lines
}

// writeCSV writes a row for each bucket that has anything.
func (c *chart) writeCSV(w io.Writer) error {
	out := table.NewWriter(w)
	out.Text("time")
	for _, l := range c.Readings {
		out.Text(l.Column, l.Column+".min", l.Column+".max")
	}
	for _, l := range c.Estimates {
		out.Text(l.Column+".value", l.Column+".low", l.Column+".high")
	}
	for _, l := range c.StandIns {
		out.Text(l.Column+".stand_in", l.Column+".stand_in_low", l.Column+".stand_in_high")
	}
	out.Text("events")
	_ = out.EndRow() // Flush repeats any error
	lines := slices.Concat(c.Readings, c.Estimates, c.StandIns)
	for i := range c.Buckets {
		start, end := time.UnixMilli(c.Since+int64(i)*c.Step).UTC(), time.UnixMilli(c.Since+int64(i+1)*c.Step)
		var events []string
		for _, e := range c.events {
			if e.Start.Before(end) && (e.End == nil || !e.End.Before(start)) {
				events = append(events, e.Column+" "+e.Kind)
			}
		}
		if !slices.ContainsFunc(lines, func(l line) bool { return !math.IsNaN(l.Mean[i]) }) {
			continue
		}
		out.Text(start.Format(time.RFC3339Nano))
		for _, l := range lines {
			out.Number(l.Mean[i], l.Low[i], l.High[i])
		}
		out.Text(strings.Join(events, "; "))
		_ = out.EndRow() // as above
	}
	return out.Flush()
}
