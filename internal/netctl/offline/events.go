package offline

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"kindred/learn"
	"kindred/monitor"
)

// An Event is a [monitor.Event] with its times as text. End is empty while it is open, and
// Size is nil if there were no readings to measure.
type Event struct {
	Node   string       `json:"node"`
	Column string       `json:"column"`
	Kind   monitor.Kind `json:"kind"`
	Start  string       `json:"start"`
	Raised string       `json:"raised"`
	End    string       `json:"end,omitempty"`
	Size   *float64     `json:"size"`
}

// Latest returns the last report of each event, in the order in which they were raised.
func Latest(reports []monitor.Event) []monitor.Event {
	latest := make(map[monitor.Event]monitor.Event)
	for _, e := range reports {
		latest[monitor.Event{Node: e.Node, Column: e.Column, Kind: e.Kind, Start: e.Start}] = e
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b monitor.Event) int {
		return cmp.Or(cmp.Compare(a.Raised, b.Raised), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Start, b.Start))
	})
}

// Events returns the [Latest] reports, with their times as text.
func Events(reports []monitor.Event) []Event {
	sorted := Latest(reports)
	events := make([]Event, len(sorted))
	for i, e := range sorted {
		events[i] = Event{Node: e.Node, Column: e.Column, Kind: e.Kind, Start: TimeText(e.Start), Raised: TimeText(e.Raised), Size: e.MeasuredSize()}
		if !e.Open() {
			events[i].End = TimeText(e.End)
		}
	}
	return events
}

// TimeText spells a time in ISO 8601 or, if it is no date, as its plain number.
func TimeText(t learn.Time) string {
	if t.Dated() {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return strconv.FormatFloat(t.Sub(0).Seconds(), 'f', -1, 64)
}
