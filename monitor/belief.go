package monitor

import "slices"

// leastPrecision keeps an unknown value within about two of its usual deviations. The
// law learns from its own beliefs about missing companions, and else can become unstable.
const leastPrecision = 0.25

// A belief is the Gaussian distribution of w = [1, z(t-1), z(t)] in one step, or of
// [1, z(t)]. Only the values that were not read are uncertain, so a step in which few
// are missing costs little.
type belief struct {
	mean []float64
	// unknown holds places in w: that of the constant, and then those of the uncertain
	// values from the last back. The first current are not of z(t-1). The first fixed
	// are certain after all: the constant, and the subject once it is observed.
	unknown        []int
	current, fixed int

	form    triangle  // the precision of the unknown values, eliminated
	carried triangle  // that of the current ones alone, for the next step
	shift   []float64 // of the unknown values, from where the step began
}

// condition is a step of the Kalman filter in information form. It sets b from z, which
// has NaN for what is missing, and from the belief before, which is empty if there is
// no z(t-1). The log density of w is -weight·wᵀKw/2, where precision holds K row after row.
func (b *belief) condition(precision []float64, weight float64, before *belief, z []float64) {
	back := max(len(before.mean)-len(z), 0) // where its z(t) begins
	b.mean = append(append(append(slices.Grow(b.mean[:0], 1+2*len(z)), 1), before.mean[back:]...), z...)
	b.unknown, b.fixed = append(slices.Grow(b.unknown[:0], 1+2*len(z)), 0), 1
	n := len(b.mean)
	for at := n - 1; at >= n-len(z); at-- {
		if !present(b.mean[at]) {
			b.mean[at], b.unknown = 0, append(b.unknown, at)
		}
	}
	b.current = len(b.unknown)
	for _, at := range before.unknown[before.fixed:before.current] {
		b.unknown = append(b.unknown, 1+at-back)
	}

	form := append(slices.Grow(b.form[:0], triangleSize(len(b.unknown))), 0)
	for i, at := range b.unknown[1:] {
		row := precision[at*n:][:n]
		form = append(form, weight*dot(row, b.mean))
		for _, other := range b.unknown[1 : i+2] {
			form = append(form, weight*row[other])
		}
	}
	for i := before.fixed; i < before.current; i++ {
		row := form.row(b.current + i - before.fixed)[b.current:]
		for j, v := range before.carried.row(i)[before.fixed:] {
			row[j] += v
		}
	}
	form.eliminate(b.current, len(b.unknown), leastPrecision)
	b.carried = append(b.carried[:0], form[:triangleSize(b.current)]...)
	form.eliminate(1, b.current, leastPrecision)
	b.form, b.shift = form, zeros(b.shift, len(b.unknown))
	b.shift[0] = 1
	b.move(1)
}

// move changes the mean by the shifts of the first unknown values, and by what those
// imply for the rest.
func (b *belief) move(given int) {
	b.form.substitute(b.shift, given)
	for i, at := range b.unknown[1:] {
		b.mean[at] += b.shift[i+1]
	}
}

// subject returns the mean and the variance of the subject's value, which is the last.
func (b *belief) subject() (mean, variance float64) {
	last := len(b.mean) - 1
	if b.current > 1 && b.unknown[1] == last {
		variance = b.form.at(1, 1)
	}
	return b.mean[last], variance
}

// observe gives the subject's value to a belief that lacked it.
func (b *belief) observe(z float64) {
	b.shift[0], b.shift[1], b.fixed = 0, z-b.mean[len(b.mean)-1], 2
	b.move(b.fixed)
}

// covariance returns that of the unknown values, in the memory of c.
func (b *belief) covariance(c triangle) triangle {
	return b.form.invert(zeros(c, triangleSize(b.fixed)), b.fixed, len(b.unknown))
}

// smooth revises a trail of beliefs in the light of them all (Rauch, Tung and Striebel,
// 1965), and gives visit the subject's variance in each, the last first.
func smooth(trail []belief, visit func(i int, variance float64)) {
	var given triangle
	covariance := trail[len(trail)-1].covariance(nil)
	for i := len(trail) - 1; i >= 0; i-- {
		b := &trail[i]
		if i+1 < len(trail) {
			// What b left unknown is the earlier part of what the next belief did.
			next := &trail[i+1]
			b.shift[0], given = 0, append(given[:0], 0)
			for k := 1; k < b.current; k++ {
				at := next.current + k - 1
				b.shift[k] = next.mean[next.unknown[at]] - b.mean[b.unknown[k]]
				given = append(append(given, 0), covariance.row(at)[next.current:]...)
			}
			b.move(b.current)
			covariance, given = b.form.invert(given, b.current, len(b.unknown)), covariance
		}
		if _, variance := b.subject(); variance > 0 {
			visit(i, covariance.at(1, 1))
		}
	}
}
