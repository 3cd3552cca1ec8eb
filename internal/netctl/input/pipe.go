package input

import (
	"cmp"
	"context"
)

// Pipe calls consume with each value that produce emits, while produce makes the next.
// It returns the first error of either, or that of ctx. It does not wait for produce
// after one, since a read from a silent stream cannot be interrupted.
func Pipe[T any](ctx context.Context, produce func(ctx context.Context, emit func(T) error) error, consume func(T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	values, ended := make(chan T), make(chan error, 1)
	go func() {
		ended <- produce(ctx, func(v T) error {
			select {
			case values <- v:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}()
	for ctx.Err() == nil {
		select {
		case v := <-values:
			if err := consume(v); err != nil {
				return err
			}
		case err := <-ended:
			return cmp.Or(ctx.Err(), err)
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
