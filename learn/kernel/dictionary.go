package kernel

import (
	"cmp"
	"math"
	"slices"

	"kindred/learn"
)

// A shape is the settings of a dictionary.
type shape struct {
	features int
	sigma    float64
	capacity int

	merges  bool // a sample within epsilon of a centre merges into it
	epsilon float64

	prunes bool    // a full dictionary makes room, where otherwise it stops
	beta   float64 // 0 to follow the number of samples in a round
}

// An entry is what a dictionary knows of one centre.
type entry struct {
	alpha        float64 // the coefficient α
	significance float64 // E
	uses         float64 // λ, the discounted count of samples that it stands for
}

// A dictionary is the function f(u) = Σ α_j κ(c_j, u), for the Gaussian kernel κ.
//
// Learning has two phases, because a round takes all of its errors before it
// changes f: stage each sample, then commit them together.
type dictionary struct {
	shape
	centres []float64 // one row of features for each entry
	entries []entry
	staged  []sample

	scratch []float64

	sharpness float64 // 1/(2σ²)
	mass      float64 // b = πσ²/2 in the recursions for significance
	errFull   error
}

// A sample waits to be inserted. It keeps the kernel values that its error took,
// which spares the insertion a pass over the centres.
type sample struct {
	u       []float64
	err     float64
	kernels []float64 // κ(c_j, u) for every entry
}

func newDictionary(s shape) *dictionary {
	return &dictionary{
		shape:     s,
		sharpness: 1 / (2 * s.sigma * s.sigma),
		mass:      math.Pi * s.sigma * s.sigma / 2,
		errFull: learn.BadSetting("set", "%w at %d centres: use fbqdklms or auto-kernel, whose memory is fixed, or raise the limit",
			learn.ErrFull, s.capacity),
	}
}

func (d *dictionary) centre(j int) []float64 { return d.centres[j*d.features : (j+1)*d.features] }

// kernel returns κ(a, b) = exp(−‖a−b‖²/(2σ²)).
func (d *dictionary) kernel(a, b []float64) float64 {
	return expNegative(d.sharpness * squaredDistance(a, b))
}

// kernelsTo returns κ(c_j, u) for every centre, reusing the memory of dst.
func (d *dictionary) kernelsTo(dst, u []float64) []float64 {
	dst = slices.Grow(dst[:0], len(d.entries))[:len(d.entries)]
	centres, sharpness := d.centres, d.sharpness
	for j := range dst {
		dst[j] = sharpness * squaredDistance(u, centres)
		centres = centres[len(u):]
	}
	for j, t := range dst {
		dst[j] = expNegative(t)
	}
	return dst
}

// value returns f(u), without the staged samples.
func (d *dictionary) value(u []float64) float64 {
	d.scratch = d.kernelsTo(d.scratch, u)
	return d.weigh(d.scratch)
}

func (d *dictionary) weigh(kernels []float64) (sum float64) {
	for j, k := range kernels {
		sum += d.entries[j].alpha * k
	}
	return sum
}

// stage queues u with the error y − f(u), which it returns.
func (d *dictionary) stage(u []float64, y float64) float64 {
	// Reslicing, where append would overwrite, keeps an old sample's memory.
	d.staged = slices.Grow(d.staged, 1)[:len(d.staged)+1]
	s := &d.staged[len(d.staged)-1]
	s.u = append(s.u[:0], u...)
	s.kernels = d.kernelsTo(s.kernels, u)
	s.err = y - d.weigh(s.kernels)
	return s.err
}

// commit inserts the staged samples in order, each with the coefficient step
// times its error. A round brings this dictionary n samples.
func (d *dictionary) commit(step float64, n int) (err error) {
	// Significance then fades at the same pace per round for any n. Much faster
	// prunes centres that are still needed; much slower never replaces any.
	const fadePerRound = 0.016
	beta := cmp.Or(d.beta, 1-fadePerRound/float64(n))
	for i := range d.staged {
		if !(math.Abs(d.staged[i].err) < maxError) {
			d.centres, d.entries = d.centres[:0], d.entries[:0]
			err = errDiverged
			break
		}
		err = cmp.Or(d.insert(&d.staged[i], step, beta), err)
	}
	d.staged = d.staged[:0]
	return err
}

func (d *dictionary) insert(s *sample, step, beta float64) error {
	delta := step * s.err
	if m, ok := d.nearest(s); ok {
		d.merge(m, delta, beta)
		return nil
	}
	if len(d.entries) == d.capacity {
		if !d.prunes {
			return d.errFull
		}
		// The error was taken with the pruned centre still in f.
		p := d.leastSignificant()
		delta += step * d.entries[p].alpha * s.kernels[p]
		d.prune(p)
	}
	d.append(s, delta, beta)
	return nil
}

// nearest returns the centre into which s merges, if there is one: the
// quantisation of Chen et al. (2012).
func (d *dictionary) nearest(s *sample) (m int, ok bool) {
	if !d.merges || len(d.entries) == 0 {
		return 0, false
	}
	var best float64
	for j, k := range s.kernels {
		if k > best {
			m, best = j, k
		}
	}
	return m, squaredDistance(d.centre(m), s.u) <= d.epsilon*d.epsilon
}

// The recursions for significance below are those of Zhao et al. (2013), which
// we take to be equations (10) to (15) of the paper.

// append makes s a centre: equation (10).
func (d *dictionary) append(s *sample, delta, beta float64) {
	size := math.Abs(delta)
	if d.prunes {
		for j, k := range s.kernels {
			e := &d.entries[j]
			e.significance = beta*e.significance + size*k
			e.uses *= beta
		}
	}
	d.centres = append(d.centres, s.u...)
	d.entries = append(d.entries, entry{alpha: delta, significance: size, uses: 1})
	for i := range d.staged {
		other := &d.staged[i]
		other.kernels = append(other.kernels, d.kernel(s.u, other.u))
	}
}

// merge adds delta to the coefficient of centre m: equations (11) to (13).
func (d *dictionary) merge(m int, delta, beta float64) {
	target := &d.entries[m]
	target.alpha += delta
	if !d.prunes {
		return
	}
	kept := target.significance
	if target.alpha != 0 {
		kept *= min(math.Abs(1+delta/target.alpha), maxError)
	}
	d.scratch = d.kernelsTo(d.scratch, d.centre(m))
	for j, k := range d.scratch {
		e := &d.entries[j]
		e.significance = beta*e.significance + d.mass*math.Abs(e.alpha)*k
		e.uses *= beta
	}
	kept = max(-maxError, min(kept, maxError))
	target.significance = beta*kept + d.mass*math.Abs(target.alpha+delta)
	target.uses++
}

func (d *dictionary) leastSignificant() (p int) {
	least := math.Inf(1)
	for j := range d.entries {
		if e := d.entries[j].significance; e < least {
			p, least = j, e
		}
	}
	return p
}

// prune removes centre p, and the last takes its place: equations (14) and (15).
func (d *dictionary) prune(p int) {
	centre, weight := d.centre(p), d.mass*d.entries[p].uses
	d.scratch = d.kernelsTo(d.scratch, centre)
	for j, k := range d.scratch {
		e := &d.entries[j]
		e.significance -= weight * math.Abs(e.alpha) * k
	}
	last := len(d.entries) - 1
	copy(centre, d.centre(last))
	d.entries[p] = d.entries[last]
	d.centres, d.entries = d.centres[:last*d.features], d.entries[:last]
	for i := range d.staged {
		s := &d.staged[i]
		s.kernels[p] = s.kernels[last]
		s.kernels = s.kernels[:last]
	}
}

// Persist covers the one sample that can be staged between a learner's calls.
func (d *dictionary) Persist(s *learn.State) {
	size, staged := len(d.entries), len(d.staged) > 0
	s.Int(&size, d.capacity)
	s.Bool(&staged)
	if s.Restoring() {
		d.centres, d.entries = make([]float64, size*d.features), make([]entry, size)
	}
	s.Floats(d.centres)
	for j := range d.entries {
		e := &d.entries[j]
		s.Float(&e.alpha, &e.significance, &e.uses)
	}
	if !staged {
		return
	}
	held := sample{u: make([]float64, d.features)}
	if !s.Restoring() {
		held = d.staged[0]
	}
	s.Floats(held.u)
	s.Float(&held.err)
	if s.Restoring() {
		d.stage(held.u, 0)
		d.staged[0].err = held.err
	}
}
