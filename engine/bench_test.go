package engine_test

import (
	"fmt"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/learn"
)

// wide returns a model of eight features, and readings of minutes of which every so
// many have a label.
func wide(b *testing.B, algorithm string, labelEvery int) (learn.Model, []intake.Reading) {
	columns, rng := []string{"y"}, seeded(1)
	for i := range 8 {
		columns = append(columns, fmt.Sprint("x", i))
	}
	readings := make([]intake.Reading, 100_000)
	for i := range readings {
		values := []float64{0.1 * rng.NormFloat64()}
		for range columns[1:] {
			x := rng.NormFloat64()
			values[0], values = values[0]+x, append(values, x)
		}
		if i%labelEvery > 0 {
			values[0] = nan
		}
		readings[i] = intake.Reading{Time: minute(i), Columns: columns, Values: values}
	}
	return model(b, algorithm, "y", columns[1:]...), readings
}

func eachWorkload(b *testing.B, run func(engine.Config, []intake.Reading) func()) {
	for _, c := range []struct {
		algorithm  string
		labelEvery int
	}{{"lms", 1}, {"auto", 1}, {"auto", 60}} {
		b.Run(fmt.Sprintf("%s/label-every-%d", c.algorithm, c.labelEvery), func(b *testing.B) {
			m, readings := wide(b, c.algorithm, c.labelEvery)
			once := run(engine.Config{Name: "n", Models: []learn.Model{m}, Interval: time.Second}, readings)
			for b.Loop() {
				once()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(readings)), "ns/reading")
		})
	}
}

func BenchmarkTake(b *testing.B) {
	eachWorkload(b, func(c engine.Config, readings []intake.Reading) func() {
		return func() {
			e, _ := engine.New(c)
			for _, r := range readings {
				e.Take(r, engine.Origin{})
				e.Estimates()
			}
		}
	})
}

func BenchmarkRelearn(b *testing.B) {
	eachWorkload(b, func(c engine.Config, readings []intake.Reading) func() {
		c.History = new(intake.Memory)
		for _, r := range readings {
			c.History.Put(r)
		}
		return func() {
			e, _, _ := engine.Restore(c, engine.State{})
			for e.Work() {
			}
		}
	})
}
