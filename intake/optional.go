package intake

import "math"

// Optional returns v as a field of a message or of JSON, which is absent unless v is [Present].
func Optional(v float64) *float64 {
	if !Present(v) {
		return nil
	}
	return &v
}

// OrNaN is the inverse of [Optional].
func OrNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}
