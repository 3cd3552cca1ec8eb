package kernel

import "math"

// squaredDistance compares a with the start of b.
func squaredDistance(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return sum
}

const (
	// cutoff is the t past which e⁻ᵗ is lost in the rounding of any sum that
	// holds a nearby centre too.
	cutoff = 40
	// expSteps is how many table entries cover a unit of t.
	expSteps = 64
)

// expTable ends in a zero, for everything past the cutoff.
var expTable = func() (table [cutoff*expSteps + 1]float64) {
	for i := range cutoff * expSteps {
		table[i] = math.Exp(-float64(i) / expSteps)
	}
	return table
}()

// expNegative returns e⁻ᵗ for t ≥ 0, to 13 digits. A dictionary spends most of its
// time here, and a table with five terms of Taylor's series beats math.Exp,
// which on 32-bit ARM has no assembly.
func expNegative(t float64) float64 {
	if t > cutoff {
		return 0
	}
	i := int(t * expSteps)
	r := t - float64(i)/expSteps
	return expTable[i] * (1 - r*(1-r*(1.0/2-r*(1.0/6-r*(1.0/24-r*(1.0/120))))))
}
