package inject

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/client"
	"kindred/internal/netctl/route"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A sender delivers batches, and keeps account of what the nodes confirm.
type sender struct {
	accounts map[*route.Known]*account

	// The last row of the last batch that every node confirmed.
	source string
	line   int
}

// An account is what one node has confirmed.
type account struct {
	node  *route.Known
	marks map[*feed]mark
	Outcome

	err     error // why the node takes no more
	faulted bool  // err is the learner's
}

// send gives each node its parts of a batch, all at once.
func (s *sender) send(ctx context.Context, b batch) error {
	if len(b.parts) == 0 {
		return nil
	}
	parts := make(map[*route.Known][]*part)
	for _, p := range b.parts {
		node := p.feed.node
		if s.accounts[node] == nil {
			outcome := Outcome{Node: node.Self.GetNode(), learns: needsOf(node.Self).targets != nil}
			s.accounts[node] = &account{node: node, marks: make(map[*feed]mark), Outcome: outcome}
		}
		parts[node] = append(parts[node], p)
	}
	err := s.each(func(a *account) error {
		for _, p := range parts[a.node] {
			if p.feed.markName != "" {
				a.marks[p.feed] = p.end
			}
			if err := a.call(ctx, p.request); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		s.source, s.line = b.source, b.line
	}
	return err
}

// each calls do at once for the nodes that have not failed.
func (s *sender) each(do func(*account) error) error {
	var calls errgroup.Group
	calls.SetLimit(client.CallsAtOnce)
	for _, a := range s.accounts {
		if a.err == nil {
			calls.Go(func() error {
				if err := do(a); err != nil {
					a.err = fmt.Errorf("node %s: %w", a.Node, err)
				}
				return a.err
			})
		}
	}
	return calls.Wait()
}

// call sends a request, and counts what the models did meanwhile. A fault of theirs is an error.
func (a *account) call(ctx context.Context, request *controlv1.InjectRequest) error {
	reply, err := a.node.Inject(ctx, request)
	switch {
	case status.Code(err) == codes.Aborted:
		return errors.New("it has restarted, or another netctl is sending it the same rows")
	case err != nil:
		return err
	}
	if a.count(request, reply, a.node.Self); reply.GetFault() != "" {
		a.faulted = true
		return errors.New(reply.GetFault())
	}
	return nil
}

// restate sends the node its marks again, which fails if a restart has lost any of
// their rows, and has it finish learning and put everything on disk.
func (a *account) restate(ctx context.Context, finished bool) error {
	var requests []*controlv1.InjectRequest
	for f, m := range a.marks {
		requests = append(requests, &controlv1.InjectRequest{Source: f.markName, FirstRow: m.rows, Digest: m.digest, Finished: finished})
	}
	if requests == nil {
		requests = append(requests, new(controlv1.InjectRequest))
	}
	requests[len(requests)-1].Sync = true
	var failure error
	for _, request := range requests {
		if failure = cmp.Or(failure, a.call(ctx, request)); failure != nil && !a.faulted {
			break
		}
	}
	return failure
}

// settle has the nodes save what they have taken in. If that is everything, it
// then closes their marks: not sooner, or a second run would learn it again.
func (s *sender) settle(ctx context.Context, complete bool) error {
	err := s.each(func(a *account) error { return a.restate(ctx, false) })
	for _, a := range s.accounts {
		if a.faulted {
			// Its learner has thrown the rows away, so there is nothing to resume.
			for f := range a.marks {
				a.marks[f] = mark{}
			}
			_ = a.restate(ctx, false) // the fault is the error to report
		}
	}
	if err == nil && complete {
		// The rows are safe whatever happens now. A mark that stays open shows
		// in the summary of a later run, as rows passed over.
		_ = s.each(func(a *account) error {
			if len(a.marks) == 0 {
				return nil
			}
			return a.restate(ctx, true)
		})
	}
	return err
}

// stopped adds to the reason for stopping what became of the rows, and how to go on.
func (s *sender) stopped(reason error) error {
	if errors.Is(reason, context.Canceled) {
		reason = errors.New("interrupted")
	}
	var failed, faulted bool
	again := "run the same command again"
	for _, a := range s.accounts {
		failed, faulted = failed || a.err != nil, faulted || a.faulted
		for f := range a.marks {
			if f.source.stream {
				again = "send the same input again with --resume"
			}
		}
	}
	where := "stopped"
	if s.line > 0 {
		where = fmt.Sprintf("stopped after %s, line %d", s.source, s.line)
	}
	switch {
	case len(s.accounts) == 0:
		return reason
	case faulted:
		return fmt.Errorf("%w; once that is mended, %s and that node starts over", reason, again)
	case failed:
		return fmt.Errorf("%w; %s: %s, and each node goes on from what it has kept", reason, where, again)
	default:
		return fmt.Errorf("%w; %s, and the rows up to there stay learned: %s to go on from there", reason, where, again)
	}
}
