package publish

import (
	"slices"

	"kindred/learn"
	"kindred/monitor"
	controlv1 "kindred/proto/kindred/control/v1"
)

// An eventFilter picks the events to publish. A node that returns goes through the
// steps that it missed, and finds its own outage there, which is over. So a silence from
// before the start waits until it has gone on for as long as raises one by itself.
type eventFilter struct {
	started learn.Time
	held    []heldEvent
}

type heldEvent struct {
	*controlv1.Event
	flagged int // steps since the start
}

// pick returns the events to publish on account of a batch.
func (f *eventFilter) pick(batch *controlv1.WatchResponse, now learn.Time) (events []*controlv1.Event) {
	for _, e := range batch.GetEvents() {
		i := f.find(e.GetNode(), e.GetColumn(), e.GetKind())
		switch {
		case i >= 0 && e.End != nil:
			f.held = slices.Delete(f.held, i, i+1)
		case e.End == nil && learn.Time(e.GetRaised()) < f.started && e.GetKind() == string(monitor.Silent):
			f.held = append(f.held, heldEvent{Event: e})
		case now.Sub(learn.Time(max(e.GetRaised(), e.GetEnd()))) < maxEventAge:
			events = append(events, e)
		}
	}
	for _, p := range batch.GetPredictions() {
		if i := f.find(p.GetNode(), p.GetColumn(), p.GetFlag()); i >= 0 && learn.Time(p.GetTime()) >= f.started {
			if f.held[i].flagged++; f.held[i].flagged == monitor.SilentRun {
				events = append(events, f.held[i].Event)
				f.held = slices.Delete(f.held, i, i+1)
			}
		}
	}
	return events
}

func (f *eventFilter) find(node, column, kind string) int {
	return slices.IndexFunc(f.held, func(h heldEvent) bool {
		return h.GetNode() == node && h.GetColumn() == column && h.GetKind() == kind
	})
}
