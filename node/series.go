package node

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/internal/noded/series"
	controlv1 "kindred/proto/kindred/control/v1"
)

// Series sums up a stretch of history in equal buckets, for a chart.
func (n *Node) Series(ctx context.Context, request *controlv1.SeriesRequest) (*controlv1.SeriesResponse, error) {
	query, err := series.NewQuery(request, n.config.Name)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	for more := true; more; {
		if err := n.query(ctx, func() { more = query.Step(n.store.Readings(), n.store.StandIns(), n.models) }); err != nil {
			return nil, err
		}
	}
	return query.Response(), nil
}
