package dashboard

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"kindred/client"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// The fleet is polled every minPeriod, or more slowly if it is so large that
	// this would be more than a hundred nodes a second.
	minPeriod     = time.Second
	periodPerNode = 10 * time.Millisecond
	// answerTimeout keeps one dead node from stalling the picture of the rest.
	answerTimeout = 3 * time.Second
	// idlePeriod spares the nodes while no browser is open.
	idlePeriod = time.Minute
)

// An observer polls a network, and keeps the latest snapshot of it.
type observer struct {
	first    *client.Node
	answers  []*client.Node // the nodes that answered the last poll that any did
	wanted   chan struct{}  // has an element if the snapshot has been read since the last poll
	snapshot atomic.Pointer[snapshot]
}

func newObserver(first *client.Node, truth string) *observer {
	o := &observer{first: first, wanted: make(chan struct{}, 1)}
	o.snapshot.Store(&snapshot{truth: truth})
	return o
}

// latest returns the last snapshot, and asks for another.
func (o *observer) latest() *snapshot {
	select {
	case o.wanted <- struct{}{}:
	default:
	}
	return o.snapshot.Load()
}

func (o *observer) run(ctx context.Context) {
	for ctx.Err() == nil {
		members := o.poll(ctx)
		select {
		case <-time.After(max(minPeriod, time.Duration(members)*periodPerNode)):
		case <-ctx.Done():
		}
		if members == 0 {
			continue
		}
		select {
		case <-o.wanted:
		case <-time.After(idlePeriod):
		case <-ctx.Done():
		}
	}
}

// poll makes the next snapshot, and returns how many members it asked.
func (o *observer) poll(ctx context.Context) int {
	members, err := o.members(ctx)
	answers := client.Ask(ctx, client.Live(members), askNode)
	var answered []*client.Node
	for i, a := range answers {
		if answers[i].Err = checkAnswer(a); answers[i].Err == nil {
			answered = append(answered, a.Member.Node)
		}
	}
	if len(answered) > 0 {
		o.answers = answered
	}
	next := o.snapshot.Load().next(time.Now(), members, answers, err)
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	next.estimates.CompareGroups(ctx, members)
	o.snapshot.Store(next)
	return len(answers)
}

// members asks a few of the nodes that are known to be there, until one answers.
func (o *observer) members(ctx context.Context) (members []client.Member, err error) {
	const triesPerPoll = 3
	ask := func(node *client.Node) bool {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		members, err = node.Members(ctx)
		err = explainTimeout(err, node)
		return err == nil
	}
	for range min(len(o.answers), triesPerPoll) {
		if ask(o.answers[0]) {
			return members, nil
		}
		o.answers = append(o.answers[1:], o.answers[0])
	}
	ask(o.first)
	return members, err
}

// replies are what one node said in one poll.
type replies struct {
	status   *controlv1.StatusResponse
	estimate *controlv1.EstimateResponse
	links    *controlv1.LinksResponse
	// A node of the first release has neither of these.
	current *controlv1.CurrentResponse
	events  *controlv1.EventsResponse
}

func askNode(ctx context.Context, node *client.Node) (s replies, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if s.status, err = client.Status(ctx, node); err != nil {
		return s, err
	}
	if s.estimate, err = client.Estimate(ctx, node); err != nil {
		return s, err
	}
	if s.links, err = client.Links(ctx, node); err != nil || report.FirstRelease(s.status) {
		return s, err
	}
	if s.current, err = client.Current(ctx, node); err != nil {
		return s, err
	}
	s.events, err = client.Events(ctx, node)
	return s, err
}

// checkAnswer returns why an answer is not to be shown as its member's, if it is not.
func checkAnswer(a client.Answer[replies]) error {
	if a.Err == nil {
		return a.Member.Confirm(a.Value.status.GetNode())
	}
	return explainTimeout(a.Err, a.Member.Node)
}

// explainTimeout explains the end of answerTimeout, which the client passes on as it is.
func explainTimeout(err error, node *client.Node) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer from %s in %v", node.Addr, answerTimeout)
	}
	return err
}
