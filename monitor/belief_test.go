package monitor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const size = 4

func randomLaw(rng *rand.Rand) autoregression {
	law := newAutoregression(size, 3)
	for range 30 {
		b := belief{mean: []float64{1}, unknown: []int{0}, fixed: 1}
		for range 2 * size {
			b.mean = append(b.mean, b.mean[len(b.mean)-1]/2+rng.NormFloat64())
		}
		law.learn(&b, 1)
	}
	law.fit()
	return law
}

// The reference solves for all the missing values of all steps at once.
func TestSmoothingEqualsConditioningOnEverything(t *testing.T) {
	const steps = 12
	rng := rand.New(rand.NewPCG(3, 0))
	law := randomLaw(rng)

	// Place 0 of all is the constant, and the first step's values come before any.
	n := 1 + size*(steps+1)
	precision, all, unknown := mat.NewDense(n, n, nil), make([]float64, n), []int{}
	all[0] = 1
	for i := 1; i <= size; i++ {
		copy(precision.RawRowView(i), law.static[i*(1+size):][:1+size])
		unknown = append(unknown, i)
	}
	trail, before, gaps := make([]belief, steps), new(belief), 0
	law.advance(before, new(belief), []float64{nan, nan, nan, nan}, 1)
	for step := range trail {
		z := make([]float64, size)
		for i := range z {
			at := 1 + size*(step+1) + i
			if z[i] = rng.NormFloat64(); rng.IntN(2) == 0 || step == 5 {
				z[i], unknown = nan, append(unknown, at)
			} else {
				all[at] = z[i]
			}
		}
		law.advance(&trail[step], before, z, 1)
		if before = &trail[step]; !present(z[size-1]) {
			gaps++
		}
		place := func(i int) int { return min(i, 1) * (i + size*step) }
		for i := range law.width() {
			for j := range law.width() {
				precision.Set(place(i), place(j), precision.At(place(i), place(j))+law.dynamic[i*law.width()+j])
			}
		}
	}
	block, pull := mat.NewDense(len(unknown), len(unknown), nil), mat.NewVecDense(len(unknown), nil)
	for i, at := range unknown {
		pull.SetVec(i, -dot(precision.RawRowView(at), all))
		for j, other := range unknown {
			block.Set(i, j, precision.At(at, other))
		}
	}
	var covariance mat.Dense
	if err := covariance.Inverse(block); err != nil {
		t.Fatal(err)
	}
	variances := make([]float64, n)
	for i, at := range unknown {
		all[at], variances[at] = mat.Dot(covariance.RowView(i), pull), covariance.At(i, i)
	}

	visits := 0
	smooth(trail, func(step int, variance float64) {
		at := size * (step + 2)
		mean, _ := trail[step].subject()
		if visits++; math.Abs(mean-all[at]) > 1e-9 || math.Abs(variance-variances[at]) > 1e-9 {
			t.Errorf("step %d: got %g with variance %g, want %g with %g", step, mean, variance, all[at], variances[at])
		}
	})
	if visits != gaps {
		t.Errorf("visited %d steps, of %d that lack the subject", visits, gaps)
	}
}

func TestObservingTheSubjectEqualsHavingReadIt(t *testing.T) {
	law := randomLaw(rand.New(rand.NewPCG(4, 0)))
	var late, early filter
	for _, z := range [][]float64{{nan, 1, nan, 0.5}, {0.3, nan, nan, -1}, {nan, nan, 2, 1}} {
		want := early.advance(&law, z)
		got := late.advance(&law, []float64{z[0], z[1], z[2], nan})
		got.observe(z[3])
		variance := func(b *belief) float64 { return slices.Max(b.covariance(nil)) }
		if !floats.EqualApprox(got.mean, want.mean, 1e-9) || math.Abs(variance(got)-variance(want)) > 1e-9 {
			t.Errorf("got %v with a variance of %g, want %v with %g", got.mean, variance(got), want.mean, variance(want))
		}
	}
}

func TestAnUnstableLawDoesNotRunAway(t *testing.T) {
	law, rng, z := newAutoregression(1, 1), rand.New(rand.NewPCG(5, 0)), 1.0
	for range 200 {
		next := 1.02*z + 0.1*rng.NormFloat64()
		law.learn(&belief{mean: []float64{1, z, next}, unknown: []int{0}, fixed: 1}, 1)
		z = next
	}
	law.fit()
	var f filter
	f.advance(&law, []float64{1})
	for range 1000 {
		f.advance(&law, []float64{nan})
	}
	if mean, variance := f.now.subject(); !(math.Abs(mean) < farOut && variance < farOut) {
		t.Errorf("after a long outage, got %g with a variance of %g", mean, variance)
	}
}
