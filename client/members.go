package client

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	controlv1 "kindred/proto/kindred/control/v1"
)

// CallsAtOnce keeps a few silent members from holding up the rest, and stays
// far below a shell's usual limit of open files.
const CallsAtOnce = 64

// A Member is what gossip knows of a node, and the way to call it.
type Member struct {
	*controlv1.Member
	Node *Node
}

// Confirm checks the name of the node that answered a call to m. After a new DHCP
// lease, or with a wrong advertised address, it can be another.
func (m Member) Confirm(answered string) error {
	if answered != m.GetName() {
		return fmt.Errorf("node %s answers at its address, %s", answered, m.Node.Addr)
	}
	return nil
}

// Reach returns m's status, once sure that it is that node which answers. A member
// that gossip has lost is tried too, since gossip alone may be blocked.
func (m Member) Reach(ctx context.Context) (*controlv1.StatusResponse, error) {
	self, err := Status(ctx, m.Node)
	if err == nil {
		err = m.Confirm(self.GetNode())
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return self, err
	case m.GetLeft():
		return nil, fmt.Errorf("node %s was stopped on purpose, and has left the network: start it again", m.GetName())
	case m.GetLost():
		return nil, fmt.Errorf("node %s is lost: it has stopped answering at %s; check its power, network and log", m.GetName(), m.Node.Addr)
	}
	return nil, fmt.Errorf("node %s: %w", m.GetName(), err)
}

// Members lists the network as n sees it, in name order, lost members included.
// n itself is still called at the address that worked, which behind a tunnel
// or a published port is not the one that it advertises.
func (n *Node) Members(ctx context.Context) ([]Member, error) {
	reply, err := n.ControlServiceClient.Members(ctx, &controlv1.MembersRequest{})
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(reply.GetMembers()))
	for i, m := range reply.GetMembers() {
		members[i] = Member{m, n}
		if m.GetName() != reply.GetNode() {
			members[i].Node = n.At(m.GetAddress())
		}
	}
	return members, nil
}

// Live returns the members that gossip has not lost.
func Live(members []Member) []Member {
	return slices.DeleteFunc(slices.Clone(members), Member.GetLost)
}

// An Answer is one member's reply, or why there is none.
type Answer[T any] struct {
	Member Member
	Value  T
	Err    error
}

// Ask calls every member, a bounded number at a time, and returns the answers
// in the same order. One member's failure does not affect the others.
func Ask[T any](ctx context.Context, members []Member, call func(context.Context, *Node) (T, error)) []Answer[T] {
	answers := make([]Answer[T], len(members))
	var calls errgroup.Group
	calls.SetLimit(CallsAtOnce)
	for i, m := range members {
		calls.Go(func() error {
			value, err := call(ctx, m.Node)
			answers[i] = Answer[T]{m, value, err}
			return nil
		})
	}
	_ = calls.Wait() // the errors are in the answers
	return answers
}
