package node

import (
	"context"
	"runtime"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errStopping = status.Error(codes.Unavailable, "the node is stopping")

// ask runs a function on the actor. Once begun it is finished, even if ctx ends.
func ask[T any](ctx context.Context, n *Node, f func() (T, error)) (result T, err error) {
	if refusal := n.hand(ctx, n.calls, func() { result, err = f() }); refusal != nil {
		return result, refusal
	}
	return result, err
}

// tell is ask for a function with no result.
func (n *Node) tell(ctx context.Context, f func()) error { return n.hand(ctx, n.calls, f) }

// query is tell for a function that changes nothing, and so may run within a batch of readings.
func (n *Node) query(ctx context.Context, f func()) error { return n.hand(ctx, n.queries, f) }

func (n *Node) hand(ctx context.Context, to chan<- func(), f func()) error {
	done := make(chan struct{})
	select {
	case to <- func() { defer close(done); f() }:
		<-done
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	case <-n.stop:
		return errStopping
	}
}

// answer runs the next query, if one is waiting.
func (n *Node) answer() {
	select {
	case query := <-n.queries:
		query()
		runtime.Gosched() // so that the reply need not wait for another thread to wake
	default:
	}
}

// reply fills a response by way of [Node.query].
func reply[T any](ctx context.Context, n *Node, response *T, fill func(*T)) (*T, error) {
	if err := n.query(ctx, func() { fill(response) }); err != nil {
		return nil, err
	}
	return response, nil
}
