package inject

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	controlv1 "kindred/proto/kindred/control/v1"
)

// An Outcome is what became of one node's rows.
type Outcome struct {
	Node string `json:"node"`
	// Rows were sent in this run. The next six counts are their fates.
	Rows       uint64 `json:"rows"`
	Samples    uint64 `json:"samples"`
	Unlabelled uint64 `json:"unlabelled"`
	Incomplete uint64 `json:"incomplete"`
	OutOfRange uint64 `json:"out_of_range"`
	Stuck      uint64 `json:"stuck"`
	Paused     uint64 `json:"paused"`
	// Skipped rows were not sent, because the node had them from an earlier run.
	Skipped uint64 `json:"skipped"`
	// Repeated rows were sent although an earlier run had sent them too.
	Repeated uint64 `json:"repeated"`
	// Saved is set if the rows' effect is on the node's disk.
	Saved bool `json:"saved"`

	*Stored // nil if no row had a date
	// Models is set for a node with several, of which the counts above are the first's.
	Models []Learned `json:"models,omitempty"`

	learns bool // the node has a model, and does not only monitor
}

// Stored says what rows with a date did to a node's history.
type Stored struct {
	Added     uint64 `json:"added"`
	Unchanged uint64 `json:"unchanged"`
	Extended  uint64 `json:"extended"`
	Revised   uint64 `json:"revised"`
	Refused   uint64 `json:"refused"`
}

// Learned is how many samples one model has gained.
type Learned struct {
	Target  string `json:"target"`
	Samples uint64 `json:"samples"`
}

// count adds what a call did. Before is the node as it was at the start of the run.
func (o *Outcome) count(request *controlv1.InjectRequest, reply *controlv1.InjectResponse, before *controlv1.StatusResponse) {
	o.Saved = o.Saved || reply.GetSaved()
	rows := request.GetRows()
	if o.Rows += uint64(len(rows.GetValues()) / max(len(rows.GetColumns()), 1)); rows != nil && request.GetSource() == "" {
		o.Stored = cmp.Or(o.Stored, new(Stored))
		o.Repeated += reply.GetUnchanged()
		o.Added += reply.GetAdded()
		o.Unchanged += reply.GetUnchanged()
		o.Extended += reply.GetExtended()
		o.Revised += reply.GetRevised()
		o.Refused += reply.GetRefused()
	}
	if now := reply.GetModels(); len(now) > 1 && len(now) == len(before.GetModels()) {
		o.Models = nil
		for i, m := range now {
			had := before.GetModels()[i].GetCounters().GetSamples()
			o.Models = append(o.Models, Learned{m.GetTarget(), max(m.GetCounters().GetSamples(), had) - had})
		}
	}
	c := reply.GetCounters()
	o.Samples += c.GetSamples()
	o.Unlabelled += c.GetUnlabelled()
	o.Incomplete += c.GetIncomplete()
	o.OutOfRange += c.GetOutOfRange()
	o.Stuck += c.GetStuck()
	o.Paused += c.GetPaused()
}

// A Summary has an outcome for each node that had rows, in name order.
type Summary []Outcome

func (s *sender) summary() Summary {
	summary := lists.Map(slices.Collect(maps.Values(s.tallies)), func(t *tally) Outcome {
		for f := range t.marks {
			t.Skipped, t.Repeated = t.Skipped+f.skipped, t.Repeated+f.repeated
		}
		return t.Outcome
	})
	slices.SortFunc(summary, func(a, b Outcome) int { return cmp.Compare(a.Node, b.Node) })
	return summary
}

// Text is a few sentences on the whole run.
func (s Summary) Text() string {
	if len(s) == 0 {
		return "There were no rows to send.\n"
	}
	var b strings.Builder
	say := func(format string, count func(Outcome) uint64) {
		if n := s.total(count); n > 0 {
			b.WriteString(output.Line(format, output.Count(n, "row")))
		}
	}
	say("Resumed: passed over %s that an earlier run had delivered.", func(o Outcome) uint64 { return o.Skipped })
	b.WriteString(output.Line("Sent %s to %s%s.", output.Count(s.total(func(o Outcome) uint64 { return o.Rows }), "row"), s.names(), s.learned()))
	stored := func(count func(*Stored) uint64) func(Outcome) uint64 {
		return func(o Outcome) uint64 { return count(cmp.Or(o.Stored, new(Stored))) }
	}
	unchanged := stored(func(s *Stored) uint64 { return s.Unchanged })
	say("New: %s.", stored(func(s *Stored) uint64 { return s.Added }))
	say("Already there, and not learned again: %s.", unchanged)
	say("Added columns to a stored reading: %s.", stored(func(s *Stored) uint64 { return s.Extended }))
	say("Revised a stored reading: %s.", stored(func(s *Stored) uint64 { return s.Revised }))
	say("%s had a column for which history has no room: netctl status names it.", stored(func(s *Stored) uint64 { return s.Refused }))
	say("%s had no target, and only got a prediction.", func(o Outcome) uint64 { return o.Unlabelled })
	say("%s lacked a feature.", func(o Outcome) uint64 { return o.Incomplete })
	say("%s had a value outside its --range.", func(o Outcome) uint64 { return o.OutOfRange })
	say("%s had a stuck value.", func(o Outcome) uint64 { return o.Stuck })
	say("%s taught nothing because learning is paused: run netctl resume, and inject again.", func(o Outcome) uint64 { return o.Paused })
	say("%s had been injected before, and so counted again. To send only what is new, use --resume.", func(o Outcome) uint64 { return o.Repeated - unchanged(o) })

	if unsaved := lists.Filter(s, func(o Outcome) bool { return !o.Saved }); len(unsaved) > 0 {
		b.WriteString(output.Line("Not on disk: a restart loses this on %s. Give --data-dir a folder to keep it.", unsaved.names()))
	} else {
		b.WriteString("The result is on disk.\n")
	}
	return b.String()
}

// learned ends a sentence with how many samples the rows gave, by target where there are several.
func (s Summary) learned() string {
	switch s = lists.Filter(s, func(o Outcome) bool { return o.learns }); {
	case len(s) == 0:
		return ", for monitoring"
	case slices.ContainsFunc(s, func(o Outcome) bool { return o.Models == nil }):
		return fmt.Sprintf(": %d learned from", s.total(func(o Outcome) uint64 { return o.Samples }))
	}
	var targets []string
	samples := make(map[string]uint64)
	for _, m := range slices.Concat(lists.Map(s, func(o Outcome) []Learned { return o.Models })...) {
		targets, samples[m.Target] = append(targets, m.Target), samples[m.Target]+m.Samples
	}
	counts := lists.Map(lists.Distinct(targets), func(target string) string { return fmt.Sprintf("%d for %s", samples[target], target) })
	return ": learned from " + strings.Join(counts, ", ")
}

func (s Summary) total(count func(Outcome) uint64) (n uint64) {
	for _, o := range s {
		n += count(o)
	}
	return n
}

func (s Summary) names() string {
	if len(s) == 1 {
		return "node " + s[0].Node
	}
	return fmt.Sprintf("%d nodes", len(s))
}
