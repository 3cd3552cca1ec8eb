package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// An Event is a stretch of time in which something was wrong with a node's column.
type Event struct {
	Node    string     `json:"node"`
	Column  string     `json:"column"`
	Kind    string     `json:"kind"`
	Start   time.Time  `json:"start"`
	Raised  time.Time  `json:"raised"`
	End     *time.Time `json:"end"` // nil while it is open
	Size    *float64   `json:"size"`
	Speaker string     `json:"speaker,omitempty"` // the node that raised it, if that is another
}

// NewEvent converts an event of the wire.
func NewEvent(e *controlv1.Event) Event {
	return Event{
		Node: e.GetNode(), Column: e.GetColumn(), Kind: e.GetKind(),
		Start: *instant(&e.Start), Raised: *instant(&e.Raised), End: instant(e.End), Size: e.Size,
		Speaker: output.If(e.GetSpeaker() != e.GetNode(), e.GetSpeaker()),
	}
}

// String is a sentence.
func (e Event) String() string {
	what := fmt.Sprintf("%s: %s", e.Node, e.Column)
	size := output.If(e.Size != nil && *e.Size != 0, ", by "+output.Cell(e.Size))
	switch {
	case e.Kind == "changed":
		return fmt.Sprintf("%s changed its law at %s%s", what, output.Time(e.Start), size)
	case e.End == nil:
		return fmt.Sprintf("%s is %s since %s%s", what, e.Kind, output.Time(e.Start), size)
	}
	return fmt.Sprintf("%s was %s %v%s", what, e.Kind, Span{&e.Start, e.End}, size)
}

// Events are those of one node or of all, in order of their start.
type Events []Event

// NewEvents gathers nodes' replies. An event that several know of, because they
// spoke for a dead board in turn, is listed once.
func NewEvents(replies []*controlv1.EventsResponse) Events {
	events := Events{}
	for _, r := range replies {
		events = append(events, lists.Map(r.GetEvents(), NewEvent)...)
	}
	identity := func(a, b Event) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Kind, b.Kind))
	}
	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(identity(a, b), a.Raised.Compare(b.Raised)) })
	merged := events[:0]
	for _, e := range events {
		if last := len(merged) - 1; last >= 0 && identity(merged[last], e) == 0 {
			merged[last].End, merged[last].Speaker = e.End, e.Speaker // the last to speak knows how it went on
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// Open returns those that have not ended.
func (events Events) Open() Events {
	return lists.Filter(events, func(e Event) bool { return e.End == nil })
}

// Text is a table.
func (events Events) Text() string {
	if len(events) == 0 {
		return "No events.\n"
	}
	table := output.NewTable("NODE", "COLUMN", "KIND", "START", "RAISED", "END", "SIZE", "TOLD BY")
	for _, e := range events {
		end := "open"
		if e.End != nil {
			end = output.Time(*e.End)
		}
		table.Add(e.Node, e.Column, e.Kind, output.Time(e.Start), output.Time(e.Raised), end, e.Size, e.Speaker)
	}
	return table.String()
}
