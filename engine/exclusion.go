package engine

import (
	"iter"
	"slices"
	"sort"

	"kindred/intake"
	"kindred/learn"
)

// A Span is the readings from one time to another, both included.
type Span struct {
	Since learn.Time `json:"since"`
	Until learn.Time `json:"until"`
}

// noSpan contains no time.
var noSpan = Span{learn.Latest, learn.Earliest}

func (s Span) contains(t learn.Time) bool { return s.Since <= t && t <= s.Until }

// spans do not overlap, and are in order.
type spans []Span

// after returns those that end after time t.
func (s spans) after(t learn.Time) spans {
	return s[sort.Search(len(s), func(i int) bool { return s[i].Until > t }):]
}

func (s spans) contain(t learn.Time) bool {
	s = s.after(t - 1)
	return len(s) > 0 && s[0].contains(t)
}

// outside yields a history's readings after time t, but for those in the spans.
func (s spans) outside(history intake.History, t learn.Time) iter.Seq[intake.Reading] {
	return func(yield func(intake.Reading) bool) {
		for _, skipped := range s.after(t) {
			for r := range history.After(t) {
				if r.Time >= skipped.Since {
					break
				}
				if !yield(r) {
					return
				}
			}
			t = skipped.Until
		}
		history.After(t)(yield)
	}
}

func (s spans) without(cut Span) (rest spans) {
	for _, span := range s {
		if span.Since < cut.Since {
			rest = append(rest, Span{span.Since, min(span.Until, cut.Since-1)})
		}
		if span.Until > cut.Until {
			rest = append(rest, Span{max(span.Since, cut.Until+1), span.Until})
		}
	}
	return rest
}

func (s spans) with(added Span) spans {
	for _, span := range s {
		if span.Since <= added.Until && added.Since <= span.Until {
			added = Span{min(span.Since, added.Since), max(span.Until, added.Until)}
		}
	}
	s = s.without(added)
	return slices.Insert(s, len(s)-len(s.after(added.Until)), added)
}

// exclusions are the readings that stay in history and teach nothing.
type exclusions struct {
	// Unlearned readings are passed over as if they had never come.
	Unlearned spans `json:"unlearned,omitempty"`
	// Paused labels are still scored. A pause that goes on ends at [learn.Latest].
	Paused spans `json:"paused,omitempty"`
}

// Paused reports whether learning is paused.
func (e *Engine) Paused() bool { return e.exclusions.Paused.contain(learn.Latest) }

// Pause stops or resumes learning from the readings after the latest. Estimates go on.
func (e *Engine) Pause(paused bool) {
	e.Flush()
	rest := Span{e.history.Latest() + 1, learn.Latest}
	if paused {
		e.exclusions.Paused = e.exclusions.Paused.with(rest)
	} else {
		e.exclusions.Paused = e.exclusions.Paused.without(rest)
	}
}

// Unlearn makes the models what they would be without the readings in a span. Its
// end is brought back to the latest reading, so that those to come are learned.
func (e *Engine) Unlearn(s Span) {
	if s.Until = min(s.Until, e.history.Latest()); s.Since <= s.Until {
		e.exclusions.Unlearned = e.exclusions.Unlearned.with(s)
		e.excludedFrom(s.Since)
	}
}

// Relearn undoes Unlearn, and any pause, for the readings in a span.
func (e *Engine) Relearn(s Span) {
	if s.Until = min(s.Until, e.history.Latest()); s.Since <= s.Until {
		e.exclusions = exclusions{e.exclusions.Unlearned.without(s), e.exclusions.Paused.without(s)}
		e.excludedFrom(s.Since)
	}
}

// excludedFrom notes that the exclusions have changed from some time on.
func (e *Engine) excludedFrom(t learn.Time) {
	e.outdateDormant(t)
	for _, m := range e.models {
		m.changed(t)
		m.lagging = true
	}
	e.reconsider()
}

// Unlearned returns the spans that have been unlearned, in order.
func (e *Engine) Unlearned() []Span { return slices.Clone(e.exclusions.Unlearned) }

// Invalidate says that the history from some time on may have changed without the
// engine's knowledge, as between its last saved state and a crash.
func (e *Engine) Invalidate(since learn.Time) {
	e.outdateDormant(since)
	for _, m := range e.models {
		m.invalidate(since)
	}
}
