package autokernel

import (
	"kindred/learn"
)

// maxHops is how far a curve is passed on. The limit ends a loop whose source has gone.
const maxHops = 16

// A peer is a neighbour and the last curve that it sent.
type peer struct {
	curve
	favours bool // the labels behind the curve favour it over the line
	hops    int  // how many nodes with no curve of their own it has come through

	finding  finding
	testSums testSums
	reviewed float64 // the curve's count at the last test

	sent, theirs learn.Verdict
	linked       bool

	stats []float64     // of this round's message to it
	inner learn.Message // the linear part of its message
}

func (p *peer) passes() bool {
	return p.fitted() && findings[p.finding].votes && p.theirs != learn.Apart
}

// neighbours holds the curves that are averaged with this node's. They share a
// basis, so that is to average their coefficients, but it is done on their values,
// where a wild one can be told and left out.
type neighbours struct {
	learn.Roster[peer]
	// borrowed is a typical neighbour's curve. A node with no curve of its own passes
	// it on. It votes when no neighbour can, and so outlasts a partition or a restart.
	borrowed peer

	wait     int     // rounds until the next review
	reviewed float64 // this node's samples at the last one

	at    point // scratch
	votes votes // scratch
}

func newNeighbours(features int) neighbours {
	return neighbours{
		borrowed: peer{curve: newCurve(features), hops: maxHops, finding: untested, theirs: learn.Similar},
		at:       newPoint(features), votes: make(votes, 0, 2),
	}
}

func (n *neighbours) set(names []string) {
	n.Set(names, func(string) peer { return peer{curve: newCurve(len(n.at.u))} })
	n.votes = reserve(n.votes, len(names)+2) // and this node, and the borrowed curve
}

// withCurves yields everyone whose curve this node holds.
func (n *neighbours) withCurves(yield func(*peer) bool) {
	for i := range n.Peers {
		if p := &n.Peers[i]; p.fitted() && !yield(p) {
			return
		}
	}
	if n.borrowed.fitted() {
		yield(&n.borrowed)
	}
}

// nearest returns the fewest hops among the neighbours' curves that pass, or maxHops.
func (n *neighbours) nearest() int {
	hops := maxHops
	for i := range n.Peers {
		if p := &n.Peers[i]; p.passes() {
			hops = min(hops, p.hops)
		}
	}
	return hops
}

// voters yields those whose curves pass and have come the shortest way, so that no
// curve counts again when it comes back. If there are none, it yields the borrowed one.
func (n *neighbours) voters(yield func(*peer) bool) {
	hops := n.nearest()
	for p := range n.withCurves {
		votes := p.hops == hops
		if p == &n.borrowed {
			votes = hops == maxHops
		}
		if votes && p.passes() && !yield(p) {
			return
		}
	}
}

// prior returns 1 if most voters favour curves, and otherwise 0.
func (n *neighbours) prior() float64 {
	balance := 0
	for p := range n.voters {
		if balance--; p.favours {
			balance += 2
		}
	}
	return bit(balance > 0)
}

// borrow renews the borrowed curve with one that is typical of the voters': the
// median in the middle of the first one's samples.
func (n *neighbours) borrow() {
	if n.borrowed.hops = min(n.nearest()+1, maxHops); n.nearest() == maxHops {
		return
	}
	n.votes = n.votes[:0]
	for p := range n.voters {
		if len(n.votes) == 0 {
			p.centre(&n.at)
		}
		n.votes = append(n.votes, vote{curve: &p.curve, value: p.value(&n.at), trust: 1})
	}
	anchor := n.votes[0].value
	if n.borrowed.fitted() {
		anchor = n.borrowed.value(&n.at)
	}
	n.borrowed.favours = n.prior() > 0
	n.borrowed.set(n.votes.median(anchor).curve)
}

func (n *neighbours) persist(s *learn.State) {
	b := &n.borrowed
	b.persist(s)
	s.Bool(&b.favours)
	s.Float(&b.marginRatio)
	found := int(b.finding)
	s.Int(&found, int(sameCurve))
	b.finding = finding(found)
}
