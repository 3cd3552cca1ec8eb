// Package lists has what package slices lacks. No result is nil, so an empty one
// is [] in JSON.
package lists

// Map returns what convert makes of each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Filter returns a copy of the items to keep.
func Filter[S ~[]T, T any](items S, keep func(T) bool) S {
	kept := S{}
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Distinct returns each item once, in the order in which they first occur.
func Distinct[T comparable](items []T) []T {
	seen := make(map[T]bool)
	return Filter(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}
