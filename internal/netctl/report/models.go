package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Model describes one of a node's models.
type Model struct {
	Target     string         `json:"target"`
	Algorithm  string         `json:"algorithm"`
	Features   []string       `json:"features"`
	Neighbours uint32         `json:"neighbours"`
	Links      uint32         `json:"links"`
	Counters   Fields[uint64] `json:"counters"` // those of rows that are not zero
	Period     *Period        `json:"period,omitempty"`
	LastLabel  *time.Time     `json:"last_label,omitempty"`

	samples uint64
}

func newModel(m *controlv1.ModelStatus) Model {
	return Model{
		Target: m.GetTarget(), Algorithm: m.GetAlgorithm(), Features: m.GetFeatures(), Neighbours: m.GetNeighbours(), Links: m.GetLinks(),
		Counters: notable(counters(m.GetCounters())), Period: newPeriod(m.GetPeriod()), LastLabel: instant(m.LastLabel),
		samples: m.GetCounters().GetSamples(),
	}
}

// addTo adds the model's lines to a node's details. The counters of a node's only model are the node's.
func (m Model) addTo(table *output.Table, only bool) {
	table.Add("model", fmt.Sprintf("%s from %s, by %s", m.Target, strings.Join(m.Features, ", "), m.Algorithm))
	if m.Period != nil {
		table.Add("  labels", m.Period)
	}
	if m.LastLabel != nil {
		table.Add("  last label", output.Time(*m.LastLabel))
	}
	if !only {
		addCounters(table, "  ", m.Counters)
	}
}

// A Monitor describes one monitored column.
type Monitor struct {
	Column      string   `json:"column"`
	Companions  []string `json:"companions"`
	StepSeconds float64  `json:"step_seconds"`
	SpeaksFor   []string `json:"speaks_for"`
}

func newMonitor(m *controlv1.MonitorStatus) Monitor {
	return Monitor{m.GetColumn(), list(m.GetCompanions()), m.GetStepSeconds(), list(m.GetSpeaksFor())}
}

func (m Monitor) addTo(table *output.Table) {
	every := output.If(m.StepSeconds > 0, " every "+output.Duration(output.Seconds(m.StepSeconds)))
	table.Add("monitor", fmt.Sprintf("%s%s, against %s", m.Column, every, cmp.Or(strings.Join(m.Companions, ", "), "no companion yet")))
	if len(m.SpeaksFor) > 0 {
		table.Add("  speaks for", m.SpeaksFor)
	}
}

// A History describes a node's stored readings.
type History struct {
	Readings   uint64     `json:"readings"`
	First      *time.Time `json:"first,omitempty"`
	Last       *time.Time `json:"last,omitempty"`
	Columns    []string   `json:"columns"`
	Bytes      uint64     `json:"bytes"`
	LimitBytes uint64     `json:"limit_bytes"`
	Folder     string     `json:"folder,omitempty"`
	Unlearned  []Span     `json:"unlearned"`
}

func newHistory(s *controlv1.StatusResponse) *History {
	h := s.GetHistory()
	if h == nil {
		return nil
	}
	return &History{
		Readings: h.GetReadings(), First: instant(h.First), Last: instant(h.Last), Columns: list(h.GetColumns()),
		Bytes: h.GetBytes(), LimitBytes: h.GetLimitBytes(), Folder: h.GetFolder(), Unlearned: NewSpans(s.GetUnlearned()...),
	}
}

func (h *History) addTo(table *output.Table) {
	if h == nil {
		return
	}
	const mebibyte = 1 << 20
	table.Add("history", output.Count(h.Readings, "reading")+output.If(h.First != nil, " "+Span{h.First, h.Last}.String())+
		output.If(h.LimitBytes > 0, fmt.Sprintf(", %.1f of %d MiB", float64(h.Bytes)/mebibyte, h.LimitBytes/mebibyte)))
	for _, span := range h.Unlearned {
		table.Add("  unlearned", span)
	}
}
