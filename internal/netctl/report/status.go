package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Status describes one node.
type Status struct {
	Node            string            `json:"node"`
	Version         string            `json:"version"`
	Algorithm       string            `json:"algorithm"`
	Target          string            `json:"target"`
	Features        []string          `json:"features"`
	Model           map[string]string `json:"model"`
	UptimeSeconds   float64           `json:"uptime_seconds"`
	IntervalSeconds float64           `json:"interval_seconds"`
	Paused          bool              `json:"paused"`
	Durable         bool              `json:"durable"`
	Members         uint32            `json:"members"`
	Neighbours      uint32            `json:"neighbours"`
	Links           uint32            `json:"links"`
	Counters        Fields[uint64]    `json:"counters"`
	Problems        []Problem         `json:"problems"`

	Models     []Model   `json:"models"` // Algorithm, Target, Features and Model are the first one's
	Monitors   []Monitor `json:"monitors"`
	History    *History  `json:"history,omitempty"`    // nil for a node of the first release
	Relearning *float64  `json:"relearning,omitempty"` // the share that is done
}

// A Problem is something wrong that a person can mend.
type Problem struct {
	Node   string `json:"node,omitempty"` // "" if no node could be reached
	Code   string `json:"code"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
	Column string `json:"column,omitempty"`
}

// Problems returns those that a node reports of itself.
func Problems(s *controlv1.StatusResponse) []Problem {
	return lists.Map(s.GetProblems(), func(p *controlv1.Problem) Problem {
		return Problem{s.GetNode(), p.GetCode(), p.GetCause(), p.GetRemedy(), p.GetColumn()}
	})
}

// Text is a line for the cause and one for the remedy.
func (p Problem) Text() string {
	text := output.Line("%s%s [%s]", output.If(p.Node != "", p.Node+": "), p.Cause, p.Code)
	return text + output.If(p.Remedy != "", output.Line("  Remedy: %s", p.Remedy))
}

// Statuses describe one node or all.
type Statuses []Status

// NewStatuses gathers nodes' replies.
func NewStatuses(replies []*controlv1.StatusResponse) Statuses { return lists.Map(replies, newStatus) }

func newStatus(r *controlv1.StatusResponse) Status {
	s := Status{
		Node: r.GetNode(), Version: r.GetVersion(),
		Algorithm: r.GetAlgorithm(), Target: r.GetTarget(), Features: list(r.GetFeatures()), Model: r.GetModel(),
		UptimeSeconds: r.GetUptimeSeconds(), IntervalSeconds: r.GetIntervalSeconds(),
		Paused: r.GetPaused(), Durable: r.GetDurable(),
		Members: r.GetMembers(), Neighbours: r.GetNeighbours(), Links: r.GetLinks(),
		Counters: counters(r.GetCounters()), Problems: Problems(r),
		Models: lists.Map(r.GetModels(), newModel), Monitors: lists.Map(r.GetMonitors(), newMonitor), History: newHistory(r),
	}
	if r.Relearning != nil {
		s.Relearning = &r.Relearning.Done
	}
	return s
}

// counters lists every counter of the wire contract, zeros included.
func counters(c *controlv1.Counters) Fields[uint64] {
	message := c.ProtoReflect()
	fields := message.Descriptor().Fields()
	counters := make(Fields[uint64], fields.Len())
	for i := range counters {
		counters[i] = Field[uint64]{string(fields.Get(i).Name()), message.Get(fields.Get(i)).Uint()}
	}
	return counters
}

// Text is one node in full or several in a table, and then their problems.
func (statuses Statuses) Text() string {
	text := statuses.table()
	if len(statuses) == 1 {
		text = statuses[0].details()
	}
	var problems string
	for _, s := range statuses {
		for _, p := range s.Problems {
			problems += p.Text()
		}
	}
	return text + output.If(problems != "", "\n"+problems)
}

func (s Status) uptime() time.Duration { return time.Duration(s.UptimeSeconds) * time.Second }

// table has a row for each model of each node.
func (statuses Statuses) table() string {
	several := slices.ContainsFunc(statuses, func(s Status) bool { return len(s.Models) > 1 })
	table := output.NewTable("NODE", "VERSION", "UP", "TARGET", "ALGORITHM", "SAMPLES", "MEMBERS", "NEIGHBOURS", "LINKS", "LEARNING", "MONITOR")
	for _, s := range statuses {
		monitored := lists.Map(s.Monitors, func(m Monitor) string { return m.Column })
		for _, m := range s.Models {
			table.Add(s.Node, s.Version, s.uptime(), output.If(several, m.Target), m.Algorithm, m.samples, s.Members, m.Neighbours, m.Links, s.learning(), monitored)
		}
		if len(s.Models) == 0 {
			table.Add(s.Node, s.Version, s.uptime(), "", "", "", s.Members, s.Neighbours, "", s.learning(), monitored)
		}
	}
	return table.String()
}

// learning is "" if it goes on as usual.
func (s Status) learning() string {
	if s.Relearning != nil && !s.Paused {
		return fmt.Sprintf("anew from history, %.0f%% done", 100**s.Relearning)
	}
	return output.If(s.Paused, "paused")
}

func (s Status) details() string {
	state := "saved in its data folder"
	if !s.Durable {
		state = "in memory only"
	} else if s.History != nil {
		state += ", " + s.History.Folder
	}
	table := output.NewTable("node", s.Node)
	table.Add("version", s.Version)
	table.Add("up", s.uptime())
	for _, m := range s.Models {
		m.addTo(table, len(s.Models) == 1)
	}
	for _, m := range s.Monitors {
		m.addTo(table)
	}
	table.Add("learning", cmp.Or(s.learning(), "on")+output.If(s.Paused, " (netctl resume)"))
	table.Add("state", state)
	s.History.addTo(table)
	table.Add("network", fmt.Sprintf("%s, %s, %s", output.Count(s.Members, "member"), output.Count(s.Neighbours, "neighbour"), output.Count(s.Links, "link")))
	shown := func(c Field[uint64]) bool { return len(s.Models) > 1 && slices.Contains(s.Models[0].Counters, c) }
	addCounters(table, "", slices.DeleteFunc(notable(s.Counters), shown))
	return table.String()
}

// notable returns the samples, and the other counters that are not zero.
func notable(counters Fields[uint64]) Fields[uint64] {
	return lists.Filter(counters, func(c Field[uint64]) bool { return c.Value > 0 || c.Name == "samples" })
}

func addCounters(table *output.Table, indent string, counters Fields[uint64]) {
	for _, c := range counters {
		table.Add(indent+strings.ReplaceAll(c.Name, "_", " "), c.Value)
	}
}
