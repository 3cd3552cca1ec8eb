package node

import (
	"context"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"kindred/engine"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// recentItems is enough for a chart.
	recentItems = 256
	// maxBacklog is how far a watcher may fall behind, at about 140 bytes an
	// item, before it misses some. It holds several of inject's batches.
	maxBacklog = 1 << 15
	// maxWatchers bounds the responses that are on their way at once.
	maxWatchers = 32
	// itemsPerResponse keeps a response well under the limit on messages.
	itemsPerResponse = 2048
)

// An item is a model's estimate, or else a stand-in or an event. Estimates come by
// the million, and so become messages only if someone watches.
type item struct {
	estimate engine.Estimate
	made     learn.Time
	standIn  *controlv1.Prediction
	event    *controlv1.Event
}

// A feed passes estimates from the actor to watchers, and never waits for one.
type feed struct {
	mu       sync.Mutex
	recent   []item // up to twice recentItems
	watchers []*watcher
	missed   uint64 // by all watchers
}

type watcher struct {
	ready   chan struct{}
	backlog []item
	missed  uint64 // since its last response
}

func (f *feed) add(it item) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recent, _ = appendBounded(f.recent, it, 2*recentItems)
	for _, w := range f.watchers {
		var missed uint64
		w.backlog, missed = appendBounded(w.backlog, it, maxBacklog)
		w.missed, f.missed = w.missed+missed, f.missed+missed
	}
}

// appendBounded makes room in a full list by dropping its older half, since a
// watcher that acts on estimates needs the new.
func appendBounded(items []item, it item, limit int) (_ []item, dropped uint64) {
	if len(items) == limit {
		items, dropped = append(items[:0], items[limit/2:]...), uint64(limit/2)
	}
	return append(items, it), dropped
}

// notify wakes the watchers that have a backlog.
func (f *feed) notify() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range f.watchers {
		if len(w.backlog) > 0 {
			select {
			case w.ready <- struct{}{}:
			default:
			}
		}
	}
}

func (f *feed) join(recent bool) *watcher {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := &watcher{ready: make(chan struct{}, 1)}
	if recent {
		w.backlog = slices.Clone(f.recent[max(0, len(f.recent)-recentItems):])
	}
	f.watchers = append(f.watchers, w)
	return w
}

func (f *feed) leave(w *watcher) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers = slices.DeleteFunc(f.watchers, func(other *watcher) bool { return other == w })
}

// next returns a watcher's next items, and how many it has missed before them.
func (f *feed) next(w *watcher) (items []item, missed uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	count := min(len(w.backlog), itemsPerResponse)
	items, missed = w.backlog[:count], w.missed
	w.backlog, w.missed = w.backlog[count:], 0
	return items, missed
}

func (f *feed) totalMissed() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.missed
}

// Watch streams the estimates for each row that the node takes in, and events.
func (n *Node) Watch(request *controlv1.WatchRequest, stream controlv1.ControlService_WatchServer) error {
	defer n.watching.Add(-1)
	if n.watching.Add(1) > maxWatchers {
		return status.Errorf(codes.ResourceExhausted, "it is at its limit of %d watchers; end one, or publish the predictions over MQTT", maxWatchers)
	}
	return n.Subscribe(stream.Context(), request.GetRecent(), stream.Send)
}

// Subscribe is Watch for a program that embeds the node. It calls deliver until
// that fails, ctx ends or the node stops.
func (n *Node) Subscribe(ctx context.Context, recent bool, deliver func(*controlv1.WatchResponse) error) error {
	w := n.feed.join(recent)
	defer n.feed.leave(w)
	for ctx.Err() == nil {
		if items, missed := n.feed.next(w); len(items) > 0 {
			response := &controlv1.WatchResponse{Missed: missed}
			response.Predictions, response.Events = n.messages(items)
			if err := deliver(response); err != nil {
				return err
			}
			continue
		}
		select {
		case <-w.ready:
		case <-ctx.Done():
		case <-n.stop:
			return errStopping
		}
	}
	return ctx.Err()
}

// Current returns the latest readings and estimates.
func (n *Node) Current(ctx context.Context, _ *controlv1.CurrentRequest) (*controlv1.CurrentResponse, error) {
	return reply(ctx, n, &controlv1.CurrentResponse{Node: n.config.Name}, func(response *controlv1.CurrentResponse) {
		estimates, _ := n.messages(n.latest)
		response.Predictions = slices.Concat(estimates, n.currentStandIns())
		for _, r := range n.store.Readings().LastValues() {
			response.Readings = append(response.Readings, &controlv1.Reading{Column: r.Columns[0], Value: r.Values[0], Time: int64(r.Time)})
		}
	})
}

func (n *Node) messages(items []item) (predictions []*controlv1.Prediction, events []*controlv1.Event) {
	for _, it := range items {
		switch e := it.estimate; {
		case it.event != nil:
			events = append(events, it.event)
		case it.standIn != nil:
			predictions = append(predictions, it.standIn)
		case e.Model != nil:
			p := n.rowPrediction(informed(e))
			p.UnixMs, p.History = unixMilli(e.Time, it.made), !e.Live
			predictions = append(predictions, p)
		}
	}
	return predictions, events
}

// unixMilli returns t or, if that is no date, the time of arrival.
func unixMilli(t, arrival learn.Time) int64 {
	if !t.Dated() {
		t = arrival
	}
	return t.UTC().UnixMilli()
}
