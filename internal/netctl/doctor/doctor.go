// Package doctor examines a network from outside. To what the nodes say of
// themselves it adds what only a caller can see.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kindred/client"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Diagnosis is the outcome of an examination.
type Diagnosis struct {
	// Checked names the nodes that answered. Of any other, nothing is known
	// beyond what Problems says.
	Checked  []string         `json:"checked"`
	Problems []report.Problem `json:"problems"` // causes first
	// Notes are worth knowing, and need no mending.
	Notes []string `json:"notes,omitempty"`
}

type status = controlv1.StatusResponse

// Examine checks every member that first knows of. Failing to reach
// that node is a diagnosis too, not an error.
func Examine(ctx context.Context, first *client.Node) (Diagnosis, error) {
	d := Diagnosis{Checked: []string{}, Problems: []report.Problem{}}
	own, err := client.Status(ctx, first)
	var members []client.Member
	if err == nil {
		members, err = first.Members(ctx)
	}
	if failure, ok := errors.AsType[*client.Error](err); ok {
		d.Problems = append(d.Problems, report.Problem{Code: failure.Kind, Cause: failure.Cause, Remedy: failure.Remedy})
		return d, nil
	} else if err != nil {
		return d, err
	}

	for i, m := range members {
		members[i].Node = first.At(m.GetAddress()) // the way that its peers must call it
	}
	var statuses []*status
	var answered []client.Member
	for _, a := range client.Ask(ctx, members, client.Status) {
		if problem, found := reachability(a); found {
			d.Problems = append(d.Problems, problem)
		}
		if a.Member.GetLeft() {
			d.Notes = append(d.Notes, a.Member.GetName()+" was stopped on purpose")
		}
		if name := a.Member.GetName(); name == own.GetNode() {
			statuses, answered = append(statuses, own), append(answered, client.Member{Member: a.Member.Member, Node: first})
		} else if name == a.Value.GetNode() {
			statuses, answered = append(statuses, a.Value), append(answered, a.Member)
		}
	}
	d.checkVersions(statuses)
	for _, old := range []bool{true, false} {
		d.checkModels(slices.DeleteFunc(slices.Clone(statuses), func(s *status) bool { return report.FirstRelease(s) != old }))
	}
	for _, s := range statuses {
		d.checkNode(s)
	}
	d.noteChanges(ctx, answered, statuses)
	d.leadWithCauses(own.GetNode())
	return d, ctx.Err()
}

// checkNode adds what a node says of itself.
func (d *Diagnosis) checkNode(s *status) {
	name := s.GetNode()
	d.Checked = append(d.Checked, name)
	// Every node reports a mismatch with the odd ones, and none knows the details.
	d.Problems = append(d.Problems, slices.DeleteFunc(report.Problems(s), func(p report.Problem) bool { return p.Code == modelMismatch || p.Code == versionMismatch })...)
	if s.GetPaused() {
		d.Problems = append(d.Problems, report.Problem{Node: name, Code: paused, Cause: "learning was left paused",
			Remedy: "when the sensors are sound again, run netctl resume with --node NAME or --all"})
	}
	if r := s.GetRelearning(); r != nil {
		d.Notes = append(d.Notes, fmt.Sprintf("%s is learning anew from its history, and has done %.0f%%", name, 100*r.GetDone()))
	}
}

// changeNotedFor is how long, by its node's readings, a change of law is noted.
const changeNotedFor = 7 * 24 * time.Hour

// noteChanges adds the recent changes of law. Other events are among their nodes' problems while they last.
func (d *Diagnosis) noteChanges(ctx context.Context, members []client.Member, statuses []*status) {
	for i, a := range client.Ask(ctx, members, client.Events) {
		for _, e := range a.Value.GetEvents() {
			if e.GetKind() == "changed" && time.Duration(statuses[i].GetHistory().GetLast()-e.GetRaised()) < changeNotedFor {
				d.Notes = append(d.Notes, report.NewEvent(e).String())
			}
		}
	}
}

// reachability compares what gossip says of a member with a call to it.
func reachability(a client.Answer[*status]) (report.Problem, bool) {
	p := report.Problem{Node: a.Member.GetName()}
	addr, answered := a.Member.GetAddress(), a.Value.GetNode() == p.Node
	switch gone := a.Member.GetLost(); {
	case answered && !gone, !answered && a.Member.GetLeft():
		return p, false
	case answered:
		p.Code, p.Cause = gossipBlocked, "it answers at "+addr+", but gossip has lost it"
		p.Remedy = "let TCP and UDP through to " + a.Member.GetGossipAddress() + ", and check that it has a --join"
	case gone:
		p.Code, p.Cause = lost, "it has stopped answering; it was at "+addr
		p.Remedy = "check its power, network and log; the others carry on without it, and netctl retire forgets it"
	case a.Err == nil:
		p.Code, p.Cause = wrongAddress, fmt.Sprintf("it advertises %s, where node %s answers", addr, a.Value.GetNode())
		p.Remedy = "give it an --advertise address of its own"
	default:
		cause := a.Err.Error()
		if failure, ok := errors.AsType[*client.Error](a.Err); ok {
			cause = failure.Cause
		}
		p.Code, p.Cause = unreachableAddress, "gossip has it alive, but its advertised address fails: "+cause
		p.Remedy = "unless it has just stopped, open that port or give it an --advertise address that others can reach"
	}
	return p, true
}

// Text lists the problems, or says that there are none.
func (d Diagnosis) Text() string {
	var b strings.Builder
	if len(d.Problems) == 0 {
		b.WriteString(output.Line("Checked %s and found no problem.", output.Count(len(d.Checked), "node")))
	}
	for _, p := range folded(d.Problems) {
		b.WriteString(p.Text())
	}
	for _, note := range d.Notes {
		b.WriteString(output.Line("Note: %s.", note))
	}
	return b.String()
}

// Err is nil if there are no problems, and otherwise counts them.
func (d Diagnosis) Err() error {
	if len(d.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("found %s; %s answered", output.Count(len(d.Problems), "problem"), output.Count(len(d.Checked), "node"))
}
