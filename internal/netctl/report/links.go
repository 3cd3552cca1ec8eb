package report

import (
	"strings"

	"kindred/internal/lists"
	"kindred/internal/netctl/groups"
	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Link is what a node makes of one neighbour, for one model or monitored column.
type Link struct {
	Node   string `json:"node"`
	Peer   string `json:"peer"`
	Linked bool   `json:"linked"`
	Heard  bool   `json:"heard"`
	Trial  bool   `json:"trial"`
	Reason string `json:"reason"`

	Target    string `json:"target,omitempty"`
	Monitored bool   `json:"monitored,omitempty"` // Target is a monitored column, and Linked means a companion
	Follows   bool   `json:"follows,omitempty"`   // the node has no labels, and uses the peer's
}

// State is one word for the link.
func (l Link) State() string {
	switch {
	case l.Linked && l.Monitored:
		return "companion"
	case l.Linked:
		return "kept"
	case l.Follows:
		return "follows"
	case !l.Heard:
		return "silent"
	case l.Monitored:
		return "unused"
	}
	return "cut"
}

// Links are the neighbours of one node or of all.
type Links []Link

// NewLinks gathers nodes' replies.
func NewLinks(replies []*controlv1.LinksResponse) Links {
	links := Links{}
	for _, r := range replies {
		for _, l := range r.GetLinks() {
			links = append(links, Link{
				Node: r.GetNode(), Peer: l.GetPeer(), Linked: l.GetLinked(), Heard: l.GetHeard(), Trial: l.GetTrial(), Reason: l.GetReason(),
				Target: l.GetTarget(), Monitored: l.GetMonitored(), Follows: l.GetFollows(),
			})
		}
	}
	return links
}

// Text is a table, and then each model's groups if it covers several nodes.
func (links Links) Text() string {
	if len(links) == 0 {
		return "No neighbours yet. A node finds others through --join; netctl members lists those that it knows.\n"
	}
	ofModels := lists.Filter(links, func(l Link) bool { return !l.Monitored })
	targets := lists.Distinct(lists.Map(ofModels, func(l Link) string { return l.Target }))
	several := len(targets) > 1 || len(ofModels) < len(links)
	table := output.NewTable("NODE", "COLUMN", "PEER", "LINK", "SLOT", "REASON")
	for _, l := range links {
		table.Add(l.Node, output.If(several, l.Target), l.Peer, l.State(), output.If(l.Trial, "trial"), l.Reason)
	}
	var summary string
	for _, target := range targets {
		for i, group := range ofModels.Of(target).groups() {
			summary += output.Line("Group %d%s: %s", i+1, output.If(len(targets) > 1, " of "+target), strings.Join(group, ", "))
		}
	}
	return table.String() + output.If(summary != "", "\n"+summary)
}

// Of returns the links for one target or monitored column.
func (links Links) Of(column string) Links {
	return lists.Filter(links, func(l Link) bool { return l.Target == column })
}

// groups returns those of one model, or none if the links are those of one node.
func (links Links) groups() [][]string {
	linked, follows := make(map[string][]string), make(map[string][]string)
	for _, l := range links {
		peers := linked[l.Node]
		if l.Linked {
			peers = append(peers, l.Peer)
		}
		if linked[l.Node] = peers; l.Follows {
			follows[l.Node] = append(follows[l.Node], l.Peer)
		}
	}
	if len(linked) < 2 {
		return nil
	}
	return groups.Find(linked, follows)
}
