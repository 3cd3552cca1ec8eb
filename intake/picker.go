package intake

import (
	"math"
	"slices"
)

// A Picker takes some named columns out of readings, whatever their layout.
type Picker struct {
	names  []string
	layout []string // the columns of the last reading
	places []int    // of each name in layout, or -1
	values []float64
}

// NewPicker returns a picker of the named columns.
func NewPicker(names []string) *Picker {
	return &Picker{names: names, places: slices.Repeat([]int{-1}, len(names)), values: make([]float64, len(names))}
}

// Pick returns the columns' values in r, with NaN for those that it lacks. The
// result is valid until the next call.
func (p *Picker) Pick(r Reading) []float64 {
	if !identical(r.Columns, p.layout) {
		p.layout = r.Columns
		for i, name := range p.names {
			p.places[i] = slices.Index(r.Columns, name)
		}
	}
	for i, place := range p.places {
		v := math.NaN()
		if place >= 0 && Present(r.Values[place]) {
			v = r.Values[place]
		}
		p.values[i] = v
	}
	return p.values
}

// identical reports whether two lists of names are one slice.
func identical(a, b []string) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
