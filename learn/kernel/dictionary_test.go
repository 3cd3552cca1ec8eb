package kernel

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/learn"
)

// handShape has 2σ² = 1/ln 2, so that κ is 1/2 at distance 1, 1/16 at distance 2
// and 1/512 at distance 3.
var handShape = shape{features: 1, sigma: math.Sqrt(1 / (2 * math.Ln2)), capacity: 2, merges: true, epsilon: 0.5, prunes: true, beta: 0.5}

// b is πσ²/2 for handShape.
const b = math.Pi / (4 * math.Ln2)

func teach(t *testing.T, d *dictionary, u, y float64) {
	t.Helper()
	d.stage([]float64{u}, y)
	if err := d.commit(0.5, 1); err != nil {
		t.Fatal(err)
	}
}

func wantDictionary(t *testing.T, d *dictionary, centres []float64, entries []entry) {
	t.Helper()
	opts := cmp.Options{cmp.AllowUnexported(entry{}), cmpopts.EquateApprox(0, 1e-12)}
	if diff := cmp.Diff(centres, d.centres, opts) + cmp.Diff(entries, d.entries, opts); diff != "" {
		t.Errorf("dictionary (-want +got):\n%s", diff)
	}
}

// twoCentres learns (0, 4) and (1, 3): δ = 2, then f(1) = 1 and δ = 1.
func twoCentres(t *testing.T) *dictionary {
	d := newDictionary(handShape)
	teach(t, d, 0, 4)
	teach(t, d, 1, 3)
	return d
}

func TestAppendByHand(t *testing.T) {
	wantDictionary(t, twoCentres(t), []float64{0, 1}, []entry{
		{alpha: 2, significance: 0.5*2 + 1*0.5, uses: 0.5},
		{alpha: 1, significance: 1, uses: 1},
	})
}

func TestMergeByHand(t *testing.T) {
	d := twoCentres(t)
	teach(t, d, 1, 4) // f(1) = 2, so δ = 1 and α becomes 2
	wantDictionary(t, d, []float64{0, 1}, []entry{
		{alpha: 2, significance: 0.5*1.5 + b*2*0.5, uses: 0.25},
		{alpha: 2, significance: 0.5*1.5*1 + b*3, uses: 1.5},
	})
}

func TestPruneByHand(t *testing.T) {
	d := twoCentres(t)
	// Centre 1 goes. Without it f(3) = 2/512, so δ = 2.
	teach(t, d, 3, 4+2.0/512)
	wantDictionary(t, d, []float64{0, 3}, []entry{
		{alpha: 2, significance: 0.5*(1.5-b*1*2*0.5) + 2.0/512, uses: 0.25},
		{alpha: 2, significance: 2, uses: 1},
	})
}

func TestMergeReachesExactlyEpsilon(t *testing.T) {
	for u, want := range map[float64]int{0.5: 1, 0.5001: 2} {
		d := newDictionary(handShape)
		teach(t, d, 0, 1)
		teach(t, d, u, 1)
		if len(d.entries) != want {
			t.Errorf("a sample at %g left %d centres, want %d", u, len(d.entries), want)
		}
	}
}

func TestMergeThatCancelsACoefficient(t *testing.T) {
	d := newDictionary(handShape)
	teach(t, d, 0, 4)
	teach(t, d, 0, -2)
	wantDictionary(t, d, []float64{0}, []entry{{alpha: 0, significance: 0.5*2 + b*2, uses: 1.5}})
}

func TestFullDictionaryThatCannotPruneStops(t *testing.T) {
	d := newDictionary(shape{features: 1, sigma: 1, capacity: 1})
	teach(t, d, 0, 4)
	d.stage([]float64{5}, 1)
	if err := d.commit(0.5, 1); !errors.Is(err, learn.ErrFull) {
		t.Errorf("commit returned %v, want ErrFull", err)
	}
	wantDictionary(t, d, []float64{0}, []entry{{alpha: 2, significance: 2, uses: 1}})
}

// Insertions rely on staged kernel values that follow the centres as they move.
func TestStagedKernelsFollowTheCentres(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	d := newDictionary(shape{features: 2, sigma: 0.3, capacity: 7, merges: true, epsilon: 0.15, prunes: true})
	for range 200 {
		for range 4 {
			d.stage([]float64{rng.Float64(), rng.Float64()}, rng.NormFloat64())
		}
		last := &d.staged[3]
		if err := d.commit(0.1, 4); err != nil || len(d.entries) > d.capacity {
			t.Fatalf("%d centres, error %v", len(d.entries), err)
		}
		for j, k := range last.kernels {
			if want := d.kernel(d.centre(j), last.u); k != want {
				t.Fatalf("kernel %d is %g, want %g", j, k, want)
			}
		}
	}
}

func TestSilverman(t *testing.T) {
	// (2/√12)·(4/4000)^(1/6)
	if got := silverman([]learn.Range{{Min: -1, Max: 1}, {Min: 5, Max: 7}}); math.Abs(got-0.182574) > 1e-6 {
		t.Errorf("width %g, want 0.182574", got)
	}
}

func TestDecayMatchesExp(t *testing.T) {
	for x := 0.0; x < cutoff; x += 0.00137 {
		if got, want := expNegative(x), math.Exp(-x); math.Abs(got/want-1) > 1e-13 {
			t.Fatalf("decay(%g) = %g, want %g", x, got, want)
		}
	}
	if expNegative(cutoff) != 0 || expNegative(math.Inf(1)) != 0 {
		t.Error("decay is not 0 past the horizon")
	}
}
