package autokernel

import "slices"

func clamp(v, low, high float64) float64 { return max(low, min(v, high)) }

func bit(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// zeros returns n zeros in the memory of s, if that is large enough.
func zeros[S ~[]E, E any](s S, n int) S {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// refill returns a copy of from in the memory of s, with room for n elements.
func refill[S ~[]E, E any](s, from S, n int) S { return append(reserve(s[:0], n), from...) }

// reserve returns s with room for n elements in all.
func reserve[S ~[]E, E any](s S, n int) S { return slices.Grow(s, max(n-len(s), 0)) }
