package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Member is one node as gossip knows it.
type Member struct {
	Name     string    `json:"name"`
	Address  string    `json:"address"`
	Gossip   string    `json:"gossip"`
	Lost     bool      `json:"lost"`
	Left     bool      `json:"left,omitempty"`     // it is lost because it was stopped on purpose
	Mismatch string    `json:"mismatch,omitempty"` // how its model differs from the asked node's
	Position *Position `json:"position,omitempty"`
	Version  string    `json:"version,omitempty"` // "" for the first release, which did not gossip it
}

// A Position is a place on a plane.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// NewPosition converts a position of the wire, which may be nil.
func NewPosition(p *controlv1.Position) *Position {
	if p == nil {
		return nil
	}
	return &Position{p.GetX(), p.GetY()}
}

// Members are the nodes that one node knows of.
type Members []Member

// FetchMembers asks node for its members, and those whose model differs from
// its own for how.
func FetchMembers(ctx context.Context, node *client.Node) (Members, error) {
	own, err := client.Status(ctx, node)
	if err != nil {
		return nil, err
	}
	known, err := node.Members(ctx)
	if err != nil {
		return nil, err
	}
	mismatch := make(map[string]string)
	lacksModel := func(m client.Member) bool { return m.GetMismatch() || len(m.GetSharedTargets()) < len(own.GetModels()) }
	for _, a := range client.Ask(ctx, lists.Filter(client.Live(known), lacksModel), client.Status) {
		switch name := a.Member.GetName(); {
		case a.Member.GetMismatch() && a.Err != nil:
			mismatch[name] = "its model differs, and it did not answer to say how"
		case a.Member.GetMismatch():
			mismatch[name] = Mismatch(own, a.Value)
		case sharesTarget(own, a.Value):
			mismatch[name] = client.Difference(own, a.Value)
		}
	}
	return lists.Map(known, func(m client.Member) Member {
		return Member{m.GetName(), m.GetAddress(), m.GetGossipAddress(), m.GetLost(), m.GetLeft(), mismatch[m.GetName()], NewPosition(m.GetPosition()), m.GetVersion()}
	}), nil
}

func sharesTarget(a, b *controlv1.StatusResponse) bool {
	theirs := lists.Map(b.GetModels(), (*controlv1.ModelStatus).GetTarget)
	return slices.ContainsFunc(a.GetModels(), func(m *controlv1.ModelStatus) bool { return slices.Contains(theirs, m.GetTarget()) })
}

// FirstRelease reports whether a node is of the first release, which keeps no
// history and cannot learn together with later ones.
func FirstRelease(s *controlv1.StatusResponse) bool { return s.GetHistory() == nil }

// Mismatch says why other cannot cooperate with own, given that it cannot.
func Mismatch(own, other *controlv1.StatusResponse) string {
	if FirstRelease(own) != FirstRelease(other) {
		return "it runs " + output.If(FirstRelease(other), "an earlier") + output.If(FirstRelease(own), "a later") + " version, " + other.GetVersion()
	}
	return cmp.Or(client.Difference(own, other), "it monitors other columns")
}

// Text is a table, which has the versions if they differ.
func (members Members) Text() string {
	mixed := slices.ContainsFunc(members, func(m Member) bool { return m.Version != members[0].Version })
	table := output.NewTable("NAME", "STATE", "ADDRESS", "GOSSIP", "POSITION", "VERSION", "MODEL MISMATCH")
	for _, m := range members {
		state, position := cmp.Or(output.If(m.Left, "left"), output.If(m.Lost, "lost"), "alive"), ""
		if m.Position != nil {
			position = fmt.Sprintf("%g,%g", m.Position.X, m.Position.Y)
		}
		table.Add(m.Name, state, m.Address, m.Gossip, position, output.If(mixed, cmp.Or(m.Version, "earlier")), m.Mismatch)
	}
	return table.String()
}
