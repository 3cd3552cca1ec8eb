package intake_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"kindred/intake"
	"kindred/intake/screen"
	"kindred/learn"
)

var ya = yab[:2]

// samples passes readings through a sampler, which it restarts after each.
func samples(t *testing.T, timing intake.Timing, readings []intake.Reading) (all []string, found intake.Period) {
	t.Helper()
	s := spec(t, intake.Config{Target: "y", Features: ya[1:], Timing: timing})
	emit := func(s screen.Sample) { all = append(all, fmt.Sprintf("%v%v", s.Y, s.X)) }
	sampler := intake.NewSampler(s, s.Period(), emit)
	for _, r := range readings {
		sampler.Reach(r.Time)
		sampler.Add(r)
		state := learn.Save(sampler)
		sampler = intake.NewSampler(s, s.Period(), emit)
		if err := learn.Restore(sampler, state); err != nil {
			t.Fatal(err)
		}
	}
	sampler.Flush()
	return all, sampler.Found()
}

func TestLabelsGetTheirFeatures(t *testing.T) {
	late := intake.Timing{Sensors: map[string]intake.Sensor{"y": {Match: 5 * time.Minute}, "a": {}}}
	means := func(stamp intake.Stamp) intake.Timing {
		return intake.Timing{Period: intake.Period{Length: time.Hour, Stamp: stamp}}
	}
	const quarters = "0m a=1 y=10, 15m a=2, 30m a=3, 45m a=6, 60m a=1 y=20, 75m a=2, 105m a=3, 120m a=5 y=30, 135m a=7, 180m y=40"
	for _, c := range []struct {
		name, script, want string
		timing             intake.Timing
	}{
		{"the nearest row", "0s a=1, 20s y=7, 60s a=2, 100s y=8, 120s a=3 y=9, 130s y=6", "7[1] 8[3] 9[3] 6[3]", late},
		{"no row within the match", "0m y=7, 6m a=1, 12m y=8, 20m a=2", "7[] 8[]", late},
		{"a table's label waits for features that are due", "2s a=1, 62s a=2, 120s y=7, 122s a=3, 180s y=8, 240s y=9, 242s a=4", "7[3] 8[] 9[4]", intake.Timing{}},
		{"a mean keeps its stamp meanwhile", "100s a=1, 1000s a=2, 1900s a=3, 2800s a=6, 1h y=7, 3700s a=9", "7[3]", means(intake.End)},
		{"means that start at the stamp need three rows of four", quarters, "10[3] 20[2] 30[]", means(intake.Start)},
		{"means that end at the stamp", quarters, "10[] 20[3] 30[2] 40[]", means(intake.End)},
	} {
		if got, _ := samples(t, c.timing, script(t, c.script)); strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestOneLostMessageMispairsNothing(t *testing.T) {
	for _, step := range []time.Duration{time.Minute, 250 * time.Millisecond, 5 * time.Millisecond} {
		for _, order := range [][]string{{"a", "y"}, {"y", "a"}} {
			for _, lost := range order {
				var readings []intake.Reading
				for i := range 40 {
					for j, column := range order {
						if i != 20 || column != lost {
							at := start.Add(time.Duration(i)*step + time.Duration(j)*time.Millisecond)
							readings = append(readings, intake.Reading{Time: at, Columns: []string{column}, Values: []float64{float64(i)}})
						}
					}
				}
				got, _ := samples(t, sensors(ya...), readings)
				var want []string
				for i := range 40 {
					if i != 20 {
						want = append(want, fmt.Sprintf("%d[%[1]d]", i))
					} else if lost == "a" {
						want = append(want, "20[]")
					}
				}
				if fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("every %v in the order %v, with one %s lost: %v", step, order, lost, got)
				}
			}
		}
	}
}

func TestLabelsThatComeSeveralToAPeriodAreNoMeansOfIt(t *testing.T) {
	var readings []intake.Reading
	for i := range 60 {
		readings = append(readings, intake.Reading{Time: second(600 * i), Columns: ya, Values: []float64{float64(2 * (i * i % 7)), float64(i * i % 7)}})
	}
	rolling := intake.Period{Length: time.Hour, Stamp: intake.End}
	for given, want := range map[intake.Period]intake.Period{{Length: time.Hour}: {}, {Length: 24 * time.Hour}: {}, rolling: rolling} {
		if _, got := samples(t, intake.Timing{Period: given}, readings); got != want {
			t.Errorf("given %v: found %v, want %v", given, got, want)
		}
	}
}

func TestThePeriodIsFound(t *testing.T) {
	const hours, rows = 60, 12
	for seed := range uint64(5) {
		for _, stamp := range []intake.Stamp{intake.Instant, intake.Start, intake.End} {
			rng := rand.New(rand.NewPCG(seed, 1))
			readings, means := make([]intake.Reading, hours*rows), make([]float64, hours)
			var level float64
			for i := range readings {
				level = 0.9*level + 3*rng.NormFloat64()
				readings[i] = intake.Reading{Time: second(i * 3600 / rows), Columns: ya, Values: []float64{nan, level}}
				means[i/rows] += level / rows
			}
			for hour := 1; hour < hours; hour++ {
				values := readings[hour*rows].Values
				values[0] = 2*[]float64{values[1], means[hour], means[hour-1]}[stamp] + rng.NormFloat64()
				switch hour {
				case 5:
					values[0] = -9999
				case 30:
					values[0] = nan
				}
			}
			want := intake.Period{Length: time.Hour, Stamp: stamp}
			if stamp == intake.Instant {
				want.Length = 0
			}
			timings := []intake.Timing{{}, {Period: intake.Period{Length: want.Length}}, {Period: intake.Period{Stamp: stamp}}}
			if _, got := samples(t, timings[seed%3], readings); got != want {
				t.Errorf("seed %d: found %v, want %v", seed, got, want)
			}
		}
	}
}
