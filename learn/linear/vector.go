package linear

// The regressor u is the features x, followed by a constant 1 if the model has
// an intercept. It is never built: a vector of weights that is one longer than x
// says that the constant is there.

// dot returns u·v.
func dot(v, x []float64) float64 {
	var sum float64
	for i, weight := range v[:len(x)] {
		sum += weight * x[i]
	}
	if len(v) > len(x) {
		sum += v[len(x)]
	}
	return sum
}

// dotAndPower returns u·v and ‖u‖², in one pass.
func dotAndPower(v, x []float64) (sum, power float64) {
	for i, weight := range v[:len(x)] {
		sum += weight * x[i]
		power += x[i] * x[i]
	}
	if len(v) > len(x) {
		return sum + v[len(x)], power + 1
	}
	return sum, power
}

// addScaled adds gain·u to v.
func addScaled(v, x []float64, gain float64) {
	if len(v) > len(x) {
		v[len(x)] += gain
	}
	v = v[:len(x)]
	for i := range v {
		v[i] += gain * x[i]
	}
}

// norm2 returns ‖v‖².
func norm2(v []float64) float64 {
	var sum float64
	for _, a := range v {
		sum += a * a
	}
	return sum
}

// distance2 returns ‖a − b‖².
func distance2(a, b []float64) float64 {
	var sum float64
	for i, other := range b[:len(a)] {
		sum += (a[i] - other) * (a[i] - other)
	}
	return sum
}
