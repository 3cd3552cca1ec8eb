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

// A sender delivers batches, and counts what the nodes confirm.
type sender struct {
	tallies map[*route.Known]*tally

	// The last row of the last batch that every node confirmed.
	source string
	line   int
}

// A tally is what one node has confirmed.
type tally struct {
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
		if s.tallies[node] == nil {
			outcome := Outcome{Node: node.Self.GetNode(), learns: needsOf(node.Self).targets != nil}
			s.tallies[node] = &tally{node: node, marks: make(map[*feed]mark), Outcome: outcome}
		}
		parts[node] = append(parts[node], p)
	}
	err := s.each(func(t *tally) error {
		for _, p := range parts[t.node] {
			if p.feed.markName != "" {
				t.marks[p.feed] = p.end
			}
			if err := t.call(ctx, p.request); err != nil {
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
func (s *sender) each(do func(*tally) error) error {
	var calls errgroup.Group
	calls.SetLimit(client.CallsAtOnce)
	for _, t := range s.tallies {
		if t.err == nil {
			calls.Go(func() error {
				if err := do(t); err != nil {
					t.err = fmt.Errorf("node %s: %w", t.Node, err)
				}
				return t.err
			})
		}
	}
	return calls.Wait()
}

// call sends a request, and counts what the models did meanwhile. A fault of theirs is an error.
func (t *tally) call(ctx context.Context, request *controlv1.InjectRequest) error {
	reply, err := t.node.Inject(ctx, request)
	switch {
	case status.Code(err) == codes.Aborted:
		return errors.New("it has restarted, or another netctl is sending it the same rows")
	case err != nil:
		return err
	}
	if t.count(request, reply, t.node.Self); reply.GetFault() != "" {
		t.faulted = true
		return errors.New(reply.GetFault())
	}
	return nil
}

// confirm sends the node its marks again, which fails if a restart has lost any of
// their rows, and has it finish learning and put everything on disk.
func (t *tally) confirm(ctx context.Context, finished bool) error {
	var requests []*controlv1.InjectRequest
	for f, m := range t.marks {
		requests = append(requests, &controlv1.InjectRequest{Source: f.markName, FirstRow: m.rows, Digest: m.digest, Finished: finished})
	}
	if requests == nil {
		requests = append(requests, new(controlv1.InjectRequest))
	}
	requests[len(requests)-1].Sync = true
	var failure error
	for _, request := range requests {
		if failure = cmp.Or(failure, t.call(ctx, request)); failure != nil && !t.faulted {
			break
		}
	}
	return failure
}

// commit has the nodes save what they have taken in. If that is everything, it
// then closes their marks: not sooner, or a second run would learn it again.
func (s *sender) commit(ctx context.Context, complete bool) error {
	err := s.each(func(t *tally) error { return t.confirm(ctx, false) })
	for _, t := range s.tallies {
		if t.faulted {
			// Its learner has thrown the rows away, so there is nothing to resume.
			for f := range t.marks {
				t.marks[f] = mark{}
			}
			_ = t.confirm(ctx, false) // the fault is the error to report
		}
	}
	if err == nil && complete {
		// The rows are safe whatever happens now. A mark that stays open shows
		// in the summary of a later run, as rows passed over.
		_ = s.each(func(t *tally) error {
			if len(t.marks) == 0 {
				return nil
			}
			return t.confirm(ctx, true)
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
	for _, t := range s.tallies {
		failed, faulted = failed || t.err != nil, faulted || t.faulted
		for f := range t.marks {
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
	case len(s.tallies) == 0:
		return reason
	case faulted:
		return fmt.Errorf("%w; once that is mended, %s and that node starts over", reason, again)
	case failed:
		return fmt.Errorf("%w; %s: %s, and each node goes on from what it has kept", reason, where, again)
	default:
		return fmt.Errorf("%w; %s, and the rows up to there stay learned: %s to go on from there", reason, where, again)
	}
}
