package node

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kindred/internal/noded/store"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A neighbour is a problem once it has been silent for both of these, which a
// stream needs to open and gossip to spread.
const (
	silentRounds = 3
	silentTime   = 5 * time.Second
)

// AddProbe adds the problems that probe finds to every later Status. It is for
// the parts of a program around the node, such as its sensors.
func (n *Node) AddProbe(ctx context.Context, probe func() []*controlv1.Problem) error {
	return n.tell(ctx, func() { n.probes = append(n.probes, probe) })
}

type problems []*controlv1.Problem

func (p *problems) add(code, cause, remedy string) {
	*p = append(*p, &controlv1.Problem{Code: code, Cause: cause, Remedy: remedy})
}

// with adds a probe's problems. One about a column replaces the node's own of that code,
// since a sensor's reader can say more of it than a monitor can.
func (p problems) with(probed []*controlv1.Problem) problems {
	for _, other := range probed {
		p = slices.DeleteFunc(p, func(own *controlv1.Problem) bool {
			return own.GetColumn() != "" && own.GetColumn() == other.GetColumn() && own.GetCode() == other.GetCode()
		})
	}
	return append(p, probed...)
}

func (n *Node) engineProblems() (p problems) {
	for _, e := range n.engine.Problems() {
		if e.Board == "" || !n.member(e.Board).Left {
			p = append(p, &controlv1.Problem{Code: e.Code, Cause: e.Cause, Remedy: e.Remedy, Column: e.Column})
		}
	}
	return p
}

// neighbourProblems has at most one for each neighbour.
func (n *Node) neighbourProblems() (p problems) {
	named := make(map[string]bool)
	for _, l := range n.allLinks() {
		switch {
		case named[l.Peer]:
			continue
		case l.Refusal != nil:
			p.add("faulty-peer", fmt.Sprintf("%q sends unusable messages: %v", l.Peer, l.Refusal), "check that node's version and its log")
		case !l.Trial && l.Silence > max(silentRounds, int(silentTime/n.config.Interval)):
			p.add("unreachable-neighbour",
				fmt.Sprintf("nothing comes from %q at %s (%s)", l.Peer, n.addresses[l.Peer], n.whySilent(l.Peer)),
				"open the --listen port of both nodes to each other, or correct --advertise")
		default:
			continue
		}
		named[l.Peer] = true
	}
	return p
}

func (n *Node) fleetProblems() (p problems) {
	for _, g := range n.gossip.Problems() {
		p.add(g.Code, g.Cause, g.Remedy)
	}
	var older, strangers []string
	for _, m := range n.gossip.Members() {
		switch {
		case m.Lost || overlap(m.Fingerprints, n.fingerprints):
		case m.Fingerprints == nil:
			older = append(older, m.Name)
		default:
			strangers = append(strangers, m.Name)
		}
	}
	if older != nil {
		p.add("version-mismatch", "these members run an older version, so this node cannot learn with them: "+strings.Join(older, ", "),
			"upgrade them; they keep what they have learned")
	}
	if strangers != nil {
		p.add("model-mismatch", "these members have another model, so this node cannot learn with them: "+strings.Join(strangers, ", "),
			"`netctl members` shows the difference; give all the same algorithm, target and features")
	}
	return p
}

func (n *Node) storeProblems() (p problems) {
	const checkStorage = "check the storage and the power supply; the next restart clears this"
	kept, lost := n.store.Status(), ""
	if kept.Lost > 0 {
		lost = fmt.Sprintf("; %d readings have been lost", kept.Lost)
	}
	if kept.Failure != nil {
		p.add("checkpoint-failed", kept.Failure.Error()+lost,
			"free space in "+n.config.DataDir+" or make it writable; until then new readings are only in memory, and a restart loses them")
	}
	if kept.Damage != nil {
		p.add("history-damaged", kept.Damage.Error()+lost, checkStorage+", and `netctl inject` can put lost readings back")
	}
	if n.saves.damage != nil {
		p.add("state-damaged", n.saves.damage.Error(), checkStorage)
	}
	if kept.RefusedColumn != "" {
		p.add("too-many-columns",
			fmt.Sprintf("the column %.40q is not stored: history takes %d that the node does not read, with names of up to %d bytes", kept.RefusedColumn, store.MaxColumns, store.MaxColumnBytes),
			"send the node fewer columns; those that it reads are always stored")
	}
	return p
}
