package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// eventsShown is more than a timeline can tell apart.
const eventsShown = 1000

// A fleetView is the reply of /api/fleet: the fleet as seen through one column.
type fleetView struct {
	Columns     []string      `json:"columns"` // targets, then monitored columns, then the others
	Column      string        `json:"column"`
	About       string        `json:"about"`
	Truth       string        `json:"truth,omitempty"` // the column that errors are against
	Trouble     string        `json:"trouble,omitempty"`
	Nodes       []nodeView    `json:"nodes,omitempty"`
	Edges       []edge        `json:"edges,omitempty"`
	Differences []string      `json:"differences,omitempty"` // between groups
	Events      report.Events `json:"events,omitempty"`
}

type nodeView struct {
	Name     string           `json:"name"`
	Position *report.Position `json:"position,omitempty"`
	Lost     string           `json:"lost,omitempty"`     // the cause
	Left     bool             `json:"left,omitempty"`     // it is lost because it was stopped
	Problems []string         `json:"problems,omitempty"` // their codes
	Value    *value           `json:"value,omitempty"`
	Model    *report.Estimate `json:"model,omitempty"`
}

// An edge joins two nodes that cooperate, given by their places in the list of nodes.
type edge struct {
	A     int    `json:"a"`
	B     int    `json:"b"`
	State string `json:"state"`
}

// view shows the first column if the fleet does not have the one asked for.
func (s *snapshot) view(column string, latLon bool) fleetView {
	v := fleetView{Columns: s.columns(), Column: column, Trouble: s.trouble, Events: s.events[max(0, len(s.events)-eventsShown):]}
	if len(v.Columns) > 0 && !slices.Contains(v.Columns, column) {
		v.Column = v.Columns[0]
	}
	v.Differences = s.estimates.Of(v.Column).Differences()
	names, values, positions, models := s.names(), s.values(v.Column), s.positions(latLon), s.models(v.Column)
	for a, name := range names {
		r := s.nodes[name]
		v.Nodes = append(v.Nodes, nodeView{
			Name: name, Position: positions[name], Lost: r.silence, Left: r.member.GetLeft(), Value: values[name], Model: models[name],
			Problems: lists.Distinct(lists.Map(r.problems(), func(p report.Problem) string { return p.Code })),
		})
		if r.status.GetTarget() == v.Column {
			v.Truth = s.truth
		}
		v.About = cmp.Or(v.About, r.about(v.Column))
		for _, l := range r.linksOf(v.Column) {
			if b, ok := slices.BinarySearch(names, l.Peer); ok && s.nodes[l.Peer].silence == "" && !l.Monitored && (l.Follows || l.Linked && a < b) {
				v.Edges = append(v.Edges, edge{a, b, l.State()})
			}
		}
	}
	return v
}

func (s *snapshot) columns() []string {
	var targets, monitored, others []string
	for _, name := range s.names() {
		status := s.nodes[name].status
		targets = append(targets, lists.Map(status.GetModels(), (*controlv1.ModelStatus).GetTarget)...)
		monitored = append(monitored, lists.Map(status.GetMonitors(), (*controlv1.MonitorStatus).GetColumn)...)
		others = append(others, status.GetHistory().GetColumns()...)
	}
	return lists.Distinct(slices.Concat(targets, monitored, others))
}

// about says what the node does with a column, or is "" if it only stores it.
func (r record) about(column string) string {
	if m := r.model(column); m != nil {
		return fmt.Sprintf("from %s, by %s", strings.Join(m.GetFeatures(), ", "), m.GetAlgorithm())
	}
	monitored := slices.ContainsFunc(r.status.GetMonitors(), func(m *controlv1.MonitorStatus) bool { return m.GetColumn() == column })
	return output.If(monitored, "checked against the neighbours' readings")
}

// problems leaves out that the node speaks for a dead board, which is no fault of its own.
func (r record) problems() []report.Problem {
	if r.silence != "" {
		return nil
	}
	return slices.DeleteFunc(report.Problems(r.status), func(p report.Problem) bool { return p.Code == "board-silent" })
}

func (r record) linksOf(column string) report.Links {
	if r.silence != "" {
		return nil
	}
	return report.NewLinks([]*controlv1.LinksResponse{r.links}).Of(column)
}

// A nodeDetail is the reply of /api/node.
type nodeDetail struct {
	Address  string           `json:"address"`
	Inputs   []string         `json:"inputs,omitempty"` // the columns that the model reads
	Findings []string         `json:"findings,omitempty"`
	Links    report.Links     `json:"links,omitempty"`
	Problems []report.Problem `json:"problems,omitempty"`
	// First and Last bound its history, in Unix milliseconds.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func (s *snapshot) detail(request *http.Request) (nodeDetail, error) {
	name, column := request.FormValue("node"), request.FormValue("column")
	r, ok := s.nodes[name]
	if !ok {
		return nodeDetail{}, errNoNode
	}
	history := r.status.GetHistory()
	d := nodeDetail{
		Address: r.member.GetAddress(), Inputs: r.inputs(column), Links: r.linksOf(column), Problems: r.problems(),
		First: milliseconds(history.GetFirst()), Last: milliseconds(history.GetLast()),
	}
	if e := s.models(column)[name]; e != nil {
		d.Findings = e.Findings()
	}
	return d, nil
}

func (r record) inputs(target string) []string {
	columns := r.model(target).GetColumns()
	return columns[min(1, len(columns)):]
}

func milliseconds(ns int64) int64 { return time.Unix(0, ns).UnixMilli() }
