package monitor

import (
	"math"
	"slices"
)

const (
	// A companion is left out of a step if it is this many of its usual distances
	// from the stations' median.
	gateWidth = 8
	// calmest is the least roughness. Stations can agree by chance.
	calmest = 0.5
	// usualStations is how many stations of usual roughness are added to those of a step.
	usualStations = 4

	// farOut is how many standard deviations from its mean a value is absurd, where
	// there are too few stations for a median to say so.
	farOut = 12
	// minWitnesses is how many companions it takes to say who is wrong.
	minWitnesses = 2
	// spreadMemory is over how many steps the usual distances are measured.
	spreadMemory = 300
	// leastSpread keeps stations that agree exactly from a division by zero.
	leastSpread = 1e-8
	// medianOfNormal is the median size of a standard normal variable.
	medianOfNormal = 0.6745
)

// A gate compares each station with the median of all. Unlike a regression, it is
// not fooled by several that fail together, as long as they are under half.
type gate struct {
	companions int       // that passed
	distances  []float64 // from the median, by station, or NaN
	limit      float64   // of a distance's square, in usual ones
}

// pass replaces outlying companions in z by NaN. It returns the roughness: the mean
// square of the companions' distances from the median, where 1 is usual.
func (g *gate) pass(z []float64, stations []member) (roughness float64) {
	middle, n := median(z)
	g.distances, g.companions = g.distances[:0], 0
	companions := z[:len(z)-1]
	if n <= minWitnesses {
		for i, v := range companions {
			if math.Abs(v) > farOut {
				companions[i] = math.NaN()
			} else if present(v) {
				g.companions++
			}
		}
		return 1
	}

	var buffer [maxCompanions + 1]float64
	squares := buffer[:len(z)]
	for i, v := range z {
		g.distances = append(g.distances, v-middle)
		if squares[i] = square(v-middle) / (stations[i].Spread + leastSpread); stations[i].Spread == 0 {
			squares[i] = 0 * v // nothing is known of it yet
		}
	}
	// The limit is wider in a step in which most are further apart than usual.
	if g.limit = square(gateWidth); slices.ContainsFunc(squares, func(s float64) bool { return s > g.limit }) {
		typical, _ := median(squares)
		g.limit *= max(1, typical/square(medianOfNormal))
	}
	for i, s := range squares[:len(companions)] {
		if s > g.limit {
			companions[i] = math.NaN()
		} else if present(s) {
			g.companions, roughness = g.companions+1, roughness+s
		}
	}
	return max((roughness+usualStations)/(float64(g.companions)+usualStations), calmest)
}

// learn takes the last step's distances into the usual ones.
func (g *gate) learn(stations []member, rows float64) {
	for i, d := range g.distances {
		s := &stations[i].Spread
		limit := g.limit * (*s + leastSpread)
		if rows > minRows && d*d > limit {
			limit = 2 * (*s + leastSpread) // else a fault would pass within a few steps
		}
		switch {
		case !present(d):
		case *s == 0:
			*s = d * d
		default:
			*s += (min(d*d, limit) - *s) / min(rows+2, spreadMemory)
		}
	}
}

// median returns that of the values that are present, and their number.
func median(values []float64) (float64, int) {
	sorted := make([]float64, 0, maxCompanions+1)
	for _, v := range values {
		if present(v) {
			sorted = append(sorted, v)
		}
	}
	n := len(sorted)
	if n == 0 {
		return math.NaN(), 0
	}
	slices.Sort(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2, n
}
