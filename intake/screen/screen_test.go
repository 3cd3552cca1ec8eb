package screen_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"kindred/intake/screen"
	"kindred/learn"
)

var codes = []float64{0, 85, -127, 255, 999.9, -9999, 65535, 9.97e36}

func TestCodesAreNotLearned(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		for _, code := range codes {
			for _, share := range []float64{0.01, 0.25} {
				for column := range 2 {
					marks := make([]bool, 400)
					for i := range marks {
						marks[i] = rng.Float64() < share
					}
					spoiled := func(i int) bool { return marks[i] }
					screened(t, spoil(daily(rng, 400), column, code, spoiled)).
						expect(t, fmt.Sprintf("%g in %g of column %d", code, share, column), spoiled, 0, 0)
				}
			}
		}
	})
}

func TestFrequentCodesInAFeatureAreNoChangeOfLaw(t *testing.T) {
	spoiled := func(i int) bool { return i > 100 && i%3 > 0 }
	screened(t, spoil(daily(rand.New(rand.NewPCG(1, 2)), 400), 1, -9999, spoiled)).expect(t, "two rows in three", spoiled, 0, 0)
}

func TestACodeInEveryColumnAtOnce(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		spoiled := func(i int) bool { return i%50 == 3 }
		table := daily(rng, 400)
		for _, r := range table {
			r[0] /= 2
		}
		screened(t, spoil(spoil(table, 0, -9999, spoiled), 1, -9999, spoiled)).expect(t, "-9999", spoiled, 0, 0)
	})
}

func TestBurstsAreNotLearned(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		for length := 1; length <= 5; length++ {
			spoiled := func(i int) bool { return i >= 50 && i%50 < length }
			table := daily(rng, 480)
			for i, r := range table {
				if spoiled(i) {
					r[0] += 20 + 4*rng.Float64()
				}
			}
			screened(t, table).expect(t, fmt.Sprint("bursts of ", length), spoiled, 0, 0)
		}
	})
}

func TestADeadSensorIsNotLearnedFromTheStartOfItsRun(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		for column := range 2 {
			for _, start := range []int{25, 300 + rng.IntN(24)} {
				dead := between(start, start+150)
				for _, code := range codes {
					screened(t, spoil(daily(rng, 600), column, code, dead)).
						expect(t, fmt.Sprintf("column %d at %g from %d", column, code, start), dead, 0, 0)
				}
				// The first rows of a frozen run may be as close to the truth as any.
				table := daily(rng, 600)
				screened(t, spoil(table, column, table[start-1][column], dead)).
					expect(t, fmt.Sprintf("column %d frozen from %d", column, start), dead, 5, 1)
			}
		}
	})
}

func TestAFrozenTargetOfACurvedLaw(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		table := make([]row, 500)
		for i := range table {
			x := rng.Float64()
			table[i] = row{math.Cos(4*math.Pi*x) + 0.05*rng.NormFloat64(), x}
		}
		screened(t, spoil(table, 0, table[299][0], between(300, 450))).expect(t, "frozen", between(300, 450), 1, 0)
	})
}

func TestOneFrozenFeatureAmongSeveral(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		table := widen(daily(rng, 600), 1, func(int) float64 { return 50 + 10*rng.NormFloat64() })
		screened(t, spoil(table, 2, table[299][2], between(300, 450))).expect(t, "frozen", between(300, 450), 3, 0)
	})
}

func TestASensorThatIsWarmingUpIsTakenBack(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		for _, rows := range []int{1, 5, 30, 200} {
			for _, value := range []float64{0, 85, 400} {
				name, warming := fmt.Sprintf("%d rows at %g", rows, value), between(0, rows)
				for column := range 2 {
					screened(t, spoil(daily(rng, 400), column, value, warming)).expect(t, fmt.Sprint(name, " in column ", column), warming, 0, 0)
				}
				table := widen(daily(rng, 400), 1, func(int) float64 { return 50 + 5*rng.NormFloat64() })
				screened(t, spoil(table, 2, value, warming)).expect(t, name+" in one feature of two", warming, 0, 5)
			}
		}
	})
}

// The feature's column has accepted its new level before the next label, which is no outlier.
func TestAWarmUpThatEndsBetweenTwoLabelsIsTakenBack(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		truth, warming, p := func(int) float64 { return 50 + 5*rng.NormFloat64() }, between(0, 100), newPipeline(2)
		for i, r := range spoil(widen(daily(rng, 200), 1, truth), 2, 85, warming) {
			if i == 100 {
				for range 59 {
					p.columns[1].Add(truth(i))
				}
			}
			p.add(r)
		}
		p.expect(t, "100 labels at 85", warming, 0, 5)
	})
}

func TestAChangeOfLawGetsThrough(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		for name, change := range map[string]func(r row){
			"offset":        func(r row) { r[0] += 30 },
			"slope":         func(r row) { r[0] += r[1] - 9 },
			"unit":          func(r row) { r[0] *= 1000 },
			"counter reset": func(r row) { r[1] -= 1500 },
		} {
			table := daily(rng, 400)
			for _, r := range table[200+rng.IntN(24):] {
				change(r)
			}
			p := screened(t, table)
			if p.expect(t, name, none, 0, 5); p.delay > 6 {
				t.Errorf("%s: a row was held for %d more", name, p.delay)
			}
		}
	})
}

func TestAChangeAmongTheFirstRowsGetsThroughAsSoon(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		p, reset := newPipeline(1), 24+rng.IntN(12)
		var total float64 // of a rain gauge, in tenths
		for i := range reset + 8 {
			total += 1 + math.Floor(10*rng.ExpFloat64())
			x := total + 15000
			if i >= reset {
				x = total
			}
			p.add(row{math.Round(0.9*total + rng.NormFloat64()), x})
		}
		if i, _ := slices.BinarySearch(p.learned, reset); len(p.learned)-i < 6 || i < reset-2 {
			t.Errorf("the counter was reset in row %d, and rows %v were learned", reset, p.learned)
		}
	})
}

func TestACodeIsStillRefusedDuringAChange(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		table := daily(rng, 400)
		for _, r := range table[200:] {
			r[0] += 30
		}
		spoiled := func(i int) bool { return i%4 == 2 }
		screened(t, spoil(table, 0, 0, spoiled)).expect(t, "0", spoiled, 0, 0)
	})
}

func TestRareInputsThatLabelsBearOutAreLearned(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		rain := widen(daily(rng, 1000), 3, func(i int) float64 {
			if i < 500 || rng.IntN(10) > 0 {
				return 0
			}
			return 20 * rng.Float64()
		})
		screened(t, rain).expect(t, "rain", none, 0, 2)

		smoke := daily(rng, 400)
		for _, r := range smoke[300:303] {
			r[1] *= 40
			r[0] = 1.2 * r[1] // the sensor is not linear so far out
		}
		screened(t, smoke).expect(t, "smoke", none, 0, 0)
	})
}

func TestHonestDataLoseNextToNothing(t *testing.T) {
	sun := func(i int, day float64) float64 { return max(1000*math.Sin(2*math.Pi*float64(i)/day), 0) }
	for name, c := range map[string]struct {
		lost int
		row  func(i int, rng *rand.Rand) row
	}{
		"classes": {0, func(_ int, rng *rand.Rand) row {
			x := rng.NormFloat64()
			return row{math.Copysign(1, x+0.3*rng.NormFloat64()), x}
		}},
		"a rare class": {0, func(_ int, rng *rand.Rand) row {
			x := rng.NormFloat64()
			return row{math.Copysign(1, x-2), x}
		}},
		"a constant target": {0, func(_ int, rng *rand.Rand) row { return row{5, rng.Float64()} }},
		"an exact curve": {2, func(_ int, rng *rand.Rand) row {
			x := 4 * rng.Float64()
			return row{math.Exp(x), x}
		}},
		"a surface": {0, func(_ int, rng *rand.Rand) row {
			a, b := rng.Float64(), rng.Float64()
			return row{math.Sin(9*a)*b + 0.01*rng.NormFloat64(), a, b}
		}},
		"heavy tails": {10, func(_ int, rng *rand.Rand) row {
			x := math.Exp(rng.NormFloat64())
			return row{x * math.Exp(0.3*rng.NormFloat64()), x}
		}},
		"nights, by the hour": {0, func(i int, rng *rand.Rand) row {
			return row{0.2 * sun(i, 24) * (1 + 0.03*rng.NormFloat64()), sun(i, 24), 15 + rng.NormFloat64()}
		}},
		"nights, by the minute": {0, func(i int, rng *rand.Rand) row {
			return row{0.2 * sun(i, 1440) * (1 + 0.03*rng.NormFloat64()), sun(i, 1440), 15 + rng.NormFloat64()}
		}},
		"an inverter's limit": {0, func(i int, rng *rand.Rand) row {
			x := 600 + 500*math.Sin(float64(i)/5) + 10*rng.NormFloat64()
			return row{min(0.2*x+rng.NormFloat64(), 180), x}
		}},
		"a dry week": {10, func(i int, rng *rand.Rand) row {
			if between(1000, 1168)(i) || rng.IntN(4) > 0 {
				return row{0, 0, rng.NormFloat64()}
			}
			x := 5 * rng.ExpFloat64()
			return row{x * (1 + 0.1*rng.NormFloat64()), x, rng.NormFloat64()}
		}},
		"whole degrees": {0, func(i int, rng *rand.Rand) row {
			x := 20 + 8*math.Sin(float64(i)/100)
			return row{math.Round(x + 1), math.Round(10*x+rng.NormFloat64()) / 10}
		}},
		"three buffers": {0, func(i int, rng *rand.Rand) row {
			ph := []float64{7, 4.01, 10.01}[min(i/20, 2)]
			return row{ph, (15.5-ph)/5.66 + 0.002*rng.NormFloat64()}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			seeds(t, func(t *testing.T, rng *rand.Rand) {
				table := make([]row, 3000)
				for i := range table {
					table[i] = c.row(i, rng)
				}
				screened(t, table).expect(t, name, none, 0, c.lost)
			})
		})
	}
}

func TestPlainSamplesPassAtOnce(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		p := newPipeline(1)
		for i, r := range daily(rng, 1000) {
			if p.add(r); len(p.learned) != i+1 {
				t.Fatalf("row %d did not", i)
			}
		}
	})
}

func TestJudge(t *testing.T) {
	table := daily(rand.New(rand.NewPCG(1, 2)), 300)
	sound, frozen := screened(t, table), screened(t, spoil(table, 0, 45.25, between(280, 300)))
	for _, c := range []struct {
		p                *pipeline
		x, y             float64
		features, target screen.Flaw
	}{
		{sound, 20, 45, screen.Sound, screen.Sound},
		{sound, 20, math.NaN(), screen.Sound, screen.Missing},
		{sound, 20, -9999, screen.Sound, screen.Spike},
		{sound, 20, 0, screen.Sound, screen.Spike},
		{sound, 0, 45, screen.Spike, screen.Sound},
		{sound, -9999, 45, screen.Spike, screen.Sound},
		{sound, -9999, -9999, screen.Spike, screen.Spike},
		{sound, 800, 1500, screen.Sound, screen.Sound},
		{frozen, 20, 45.25, screen.Sound, screen.Stuck},
		{frozen, 20, 45.5, screen.Sound, screen.Sound},
	} {
		before := learn.Save(c.p)
		if features, target := c.p.screen.Judge([]float64{c.x}, c.y); features != c.features || target != c.target {
			t.Errorf("x = %g, y = %g: flaws %d and %d, want %d and %d", c.x, c.y, features, target, c.features, c.target)
		}
		if !slices.Equal(before, learn.Save(c.p)) {
			t.Errorf("x = %g, y = %g changed the screen", c.x, c.y)
		}
	}
	if _, target := sound.screen.Judge(nil, -9999); target != screen.Spike {
		t.Errorf("with no features, -9999 has flaw %d", target)
	}
}

// troubled has a warm-up, codes, a frozen run and a change.
func troubled(rng *rand.Rand) []row {
	table := daily(rng, 400)
	for _, r := range table[250:] {
		r[0] += 30
	}
	spoil(table, 0, 85, between(0, 10))
	spoil(table, 1, table[99][1], between(100, 170))
	return spoil(table, rng.IntN(2), -9999, func(i int) bool { return i < 390 && rng.IntN(20) == 0 })
}

func TestARestartChangesNothing(t *testing.T) {
	seeds(t, func(t *testing.T, rng *rand.Rand) {
		table := troubled(rng)
		p := newPipeline(1)
		for _, r := range table {
			fresh := newPipeline(1)
			if err := learn.Restore(fresh, learn.Save(p)); err != nil {
				t.Fatal(err)
			}
			p.columns, p.screen = fresh.columns, fresh.screen
			p.add(r)
		}
		if want := screened(t, table); !slices.Equal(p.learned, want.learned) || p.emitted != len(table) {
			t.Errorf("%d rows had a verdict, and %v were learned, not %v", p.emitted, p.learned, want.learned)
		}
	})
}

func TestAddDoesNotAllocate(t *testing.T) {
	table, s, c := troubled(rand.New(rand.NewPCG(1, 2))), screen.New(1, automatic), screen.NewColumn(automatic)
	if n := testing.AllocsPerRun(3, func() {
		for _, r := range table {
			c.Add(r[1])
			s.Add(screen.Sample{X: r[1:], Y: r[0]}, func(screen.Sample) {})
		}
	}); n > 0 {
		t.Errorf("%g allocations", n)
	}
}

func BenchmarkScreen(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	noise := func(int) float64 { return rng.NormFloat64() }
	table, s := widen(widen(daily(rng, 2400), 1, noise), 1, noise), screen.New(3, automatic)
	for i := 0; b.Loop(); i++ {
		r := table[i%len(table)]
		s.Add(screen.Sample{X: r[1:], Y: r[0]}, func(screen.Sample) {})
	}
}
