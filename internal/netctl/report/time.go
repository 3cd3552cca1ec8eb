package report

import (
	"fmt"
	"time"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// instant converts a time of the wire, which may be absent.
func instant(ns *int64) *time.Time {
	if ns == nil {
		return nil
	}
	return new(learn.Time(*ns).UTC())
}

// A Span is a stretch of time. An end that is nil is open.
type Span struct {
	Since *time.Time `json:"since,omitempty"`
	Until *time.Time `json:"until,omitempty"`
}

// NewSpans converts spans of the wire.
func NewSpans(spans ...*controlv1.Span) []Span {
	return lists.Map(spans, func(s *controlv1.Span) Span { return Span{instant(s.Since), instant(s.Until)} })
}

func (s Span) String() string {
	switch {
	case s.Since == nil && s.Until == nil:
		return "of all time"
	case s.Since == nil:
		return "before " + output.Time(*s.Until)
	case s.Until == nil:
		return "since " + output.Time(*s.Since)
	}
	return "from " + output.Time(*s.Since) + " to " + output.Time(*s.Until)
}

// A Period is the stretch of time that each label is the mean of.
type Period struct {
	Seconds float64 `json:"seconds"`
	Stamp   string  `json:"stamp"` // "start" or "end"
	Found   bool    `json:"found"` // by the node, and not set
}

func newPeriod(p *controlv1.Period) *Period {
	if p == nil {
		return nil
	}
	return &Period{p.GetSeconds(), p.GetStamp(), p.GetFound()}
}

func (p Period) String() string {
	return fmt.Sprintf("means of %s, stamped at the %s%s", output.Duration(output.Seconds(p.Seconds)), p.Stamp, output.If(p.Found, " (found)"))
}
