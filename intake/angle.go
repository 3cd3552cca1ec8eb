package intake

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"kindred/learn"
)

const (
	fullTurn = 360 // degrees
	radian   = math.Pi / 180
	// angleMemory is how much of the mean direction outlasts each label: enough to
	// hold still in any wind, and to follow a vane that was turned within a day.
	angleMemory = 0.99
)

// A wave is the function of an angle that a term takes.
type wave uint8

const (
	plain wave = iota
	sine
	cosine
)

var waveNames = [...]string{sine: "sin", cosine: "cos"}

func (w wave) of(degrees float64) float64 {
	if w == sine {
		return math.Sin(degrees * radian)
	}
	return math.Cos(degrees * radian)
}

// splitAngle returns the features that stand for f: its sine and its cosine if it has an
// angle in it. Where the target is an angle too, f stays as it is, and the target
// turns with it.
func (s *Spec) splitAngle(f feature) ([]feature, error) {
	isAngle := func(t term) bool { return s.columns[t.column].scale == learn.Angle }
	i := slices.IndexFunc(f.terms, isAngle)
	switch {
	case i < 0 || s.Angular() && len(f.terms) == 1:
		return []feature{f}, nil
	case slices.ContainsFunc(f.terms[i+1:], isAngle):
		return nil, fmt.Errorf("feature %q multiplies angles: give it one at most", f.name)
	}
	var parts []feature
	for _, w := range []wave{sine, cosine} {
		part := feature{terms: slices.Clone(f.terms), valid: Unbounded}
		part.terms[i].wave = w
		part.name = fmt.Sprintf("%s(radians(%s))", waveNames[w], s.termName(f.terms[i]))
		for _, other := range slices.Concat(f.terms[:i], f.terms[i+1:]) {
			part.name += "*" + s.termName(other)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (s *Spec) termName(t term) string {
	if t.lag > 0 {
		return fmt.Sprint(s.columns[t.column].name, "@", t.lag)
	}
	return s.columns[t.column].name
}

// Angular reports whether the target is an angle.
func (s *Spec) Angular() bool { return s.columns[0].scale == learn.Angle }

// Limit brings an estimate of the target into its range. An angle is turned into it.
func (s *Spec) Limit(v float64) float64 {
	valid := s.columns[0].limits.Valid
	if !s.Angular() {
		return min(max(v, valid.Min), valid.Max)
	}
	if valid == Unbounded {
		valid.Min = 0
	}
	return v - fullTurn*math.Floor((v-valid.Min)/fullTurn)
}

// Near returns the value that means the same for the target as v, and is nearest to
// another. It is v unless the target is an angle.
func (s *Spec) Near(v, other float64) float64 {
	if !s.Angular() || math.IsNaN(other) {
		return v
	}
	return other + math.Remainder(v-other, fullTurn)
}

// An unwrapper adds whole turns to an angle's labels, so that a learner sees no
// jump at north. It keeps them near zero or near one feature, whichever they have
// followed most closely: the one with the longest mean resultant of the differences
// (Mardia and Jupp, Directional Statistics).
type unwrapper []direction // for each feature, and then for zero

// A direction is the mean of some angles.
type direction struct {
	length float64 // of their resultant
	// degrees moves by the shorter way, so that it does not jump at half a turn.
	degrees float64
}

func (u unwrapper) add(x []float64, y float64) {
	for i, d := range u {
		length, turn := cmplx.Polar(complex(angleMemory*d.length, 0) + cmplx.Rect(1, (y-reference(x, i)-d.degrees)*radian))
		u[i] = direction{length, d.degrees + turn/radian}
	}
}

// expected returns the label that the best reference implies.
func (u unwrapper) expected(x []float64) float64 {
	// After one label all are as long, but for rounding.
	const rounding = 1e-9
	if x == nil {
		return math.NaN()
	}
	best := 0
	for i, d := range u {
		if d.length > u[best].length+rounding {
			best = i
		}
	}
	return reference(x, best) + u[best].degrees
}

func reference(x []float64, i int) float64 {
	if i < len(x) {
		return x[i]
	}
	return 0
}

func (u unwrapper) persist(s *learn.State) {
	for i := range u {
		s.Float(&u[i].length, &u[i].degrees)
	}
}
