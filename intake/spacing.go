package intake

import (
	"slices"
	"time"

	"kindred/learn"
)

const (
	// spacingGaps is enough gaps for their median to ignore a few lost readings.
	spacingGaps = 8
	// Two gaps are alike if they differ by under one part in this many.
	gapTolerance = 10
)

func near(gap, length time.Duration) bool { return (gap - length).Abs() <= length/gapTolerance }

// A spacing follows the times between recent events.
type spacing struct {
	last   learn.Time // of the latest event
	count  uint64     // events so far
	gaps   [spacingGaps]time.Duration
	median time.Duration // of the gaps, or 0 until it is asked for
}

func (s *spacing) add(t learn.Time) {
	if s.count > 0 {
		gap, oldest := distance(t, s.last), &s.gaps[(s.count-1)%spacingGaps]
		if gap != *oldest || gap == 0 {
			*oldest, s.median = gap, 0
		}
	}
	s.last = t
	s.count++
}

// recent returns the gaps that are known, in no order.
func (s *spacing) recent() []time.Duration {
	return s.gaps[:min(max(s.count, 1)-1, spacingGaps)]
}

// usual returns the median gap, or 0 if none is known. Of two it is the shorter,
// since losses only make gaps longer.
func (s *spacing) usual() time.Duration {
	if n := len(s.recent()); s.median == 0 && n > 0 {
		sorted := s.gaps
		slices.Sort(sorted[:n])
		s.median = sorted[(n-1)/2]
	}
	return s.median
}

// regular reports whether most of the gaps are of about this length.
func (s *spacing) regular(length time.Duration) bool {
	alike := 0
	for _, gap := range s.recent() {
		if near(gap, length) {
			alike++
		}
	}
	return 2*alike > len(s.recent())
}

// several reports whether two or more events usually come in a time. Those that share
// a stamp are one.
func (s *spacing) several(within time.Duration) bool {
	return s.count > spacingGaps && minPeriod <= s.usual() && s.usual() <= within/2
}

// skips reports whether events have been regular, and one was due well before time t.
// The gaps within a batch, which are under the jitter, show nothing.
func (s *spacing) skips(t learn.Time) bool {
	usual := s.usual()
	return usual > minWindow && distance(t, s.last) > usual+usual/2 && s.regular(usual)
}

// shortest returns the least gap, or 0 if none is known.
func (s *spacing) shortest() time.Duration {
	if s.count < 2 {
		return 0
	}
	return slices.Min(s.recent())
}

func (s *spacing) persist(state *learn.State) {
	state.Time(&s.last)
	state.Uint(&s.count)
	for i := range s.gaps {
		persistDuration(state, &s.gaps[i])
	}
}

func distance(a, b learn.Time) time.Duration { return max(a.Sub(b), b.Sub(a)) }

func persistDuration(s *learn.State, d *time.Duration) {
	word := uint64(*d)
	s.Uint(&word)
	*d = max(time.Duration(word), 0)
}

// persistSmall is for a stamp or some bits, from 0 to limit.
func persistSmall[T ~uint8](s *learn.State, v *T, limit T) {
	n := int(*v)
	s.Int(&n, int(limit))
	*v = T(n)
}
