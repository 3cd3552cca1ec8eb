package monitoring

import (
	"context"
	"math"
	"slices"

	"kindred/bench/report"
	"kindred/intake"
	"kindred/monitor"
)

// faultSteps is how long a fault lasts.
const faultSteps = 96

type faultKind int

const (
	offset faultKind = iota
	drift
	half
	frozen
	faultKinds
)

type fault struct {
	kind  faultKind
	start int
}

// spoil gives a fifth of the nodes a fault each, in the second half of the data.
func (f fleet) spoil(run int, size float64) (fleet, map[int]fault) {
	rng, faults, first := newDraws(run), map[int]fault{}, map[int]float64{}
	for i, k := range rng.sample(len(f.nodes), max(len(f.nodes)/5, 1)) {
		faults[k] = fault{faultKind(i+run) % faultKinds, f.steps()/2 + rng.below(f.steps()/2-faultSteps)}
	}
	return f.changed(func(k, step int, v float64) float64 {
		fault, faulty := faults[k]
		age := step - fault.start
		if !faulty || age < 0 || age >= faultSteps || !intake.Present(v) {
			return v
		}
		if _, ok := first[k]; !ok {
			first[k] = v
		}
		return [...]float64{offset: v + size, drift: v + 2*size*float64(age)/faultSteps, half: v / 2, frozen: first[k]}[fault.kind]
	}), faults
}

// An alarmTask is a real fleet, the size of an offset in it, and the goals.
type alarmTask struct {
	name  string
	fleet fleet
	size  float64
	runs  int

	found, delay float64
}

func alarmRows(ctx context.Context, t *report.Table) error {
	kelvin, err := molene.load(ctx, "t")
	if err != nil {
		return err
	}
	celsius := kelvin.changed(func(_, _ int, v float64) float64 { return math.Round(100*(v-273.15)) / 100 })
	if err := (alarmTask{"Molène temperature", celsius, 2, 8, 97, 15}).measure(ctx, t); err != nil {
		return err
	}
	dust, err := beijing.load(ctx, "pm25")
	if err != nil {
		return err
	}
	const quarter = 2200 // hours
	for k := range dust.nodes {
		dust.nodes[k][0] = dust.nodes[k][0][:quarter]
	}
	return alarmTask{"Beijing PM2.5", dust, 40, 16, 85, 30}.measure(ctx, t)
}

func (a alarmTask) measure(ctx context.Context, t *report.Table) error {
	untouched, err := a.fleet.alarms(ctx)
	if err != nil {
		return err
	}
	var readings, falseAlarms, blamed, found int
	for k, events := range untouched {
		readings, falseAlarms = readings+count(a.fleet.nodes[k][0]), falseAlarms+len(events)
	}
	var delays, datings []float64
	for run := range a.runs {
		spoiled, faults := a.fleet.spoil(run, a.size)
		alarms, err := spoiled.alarms(ctx)
		if err != nil {
			return err
		}
		more := 0
		for k, events := range alarms {
			fault, faulty := faults[k]
			if !faulty {
				more += len(events) - len(untouched[k])
				continue
			}
			age := func(e monitor.Event) int { return spoiled.step(e.Raised) - fault.start }
			i := slices.IndexFunc(events, func(e monitor.Event) bool { return 0 <= age(e) && age(e) < faultSteps })
			if i < 0 {
				delays = append(delays, faultSteps)
				continue
			}
			if found, delays = found+1, append(delays, float64(age(events[i]))); fault.kind != drift {
				datings = append(datings, math.Abs(float64(spoiled.step(events[i].Start)-fault.start)))
			}
		}
		blamed += max(more, 0)
	}
	row := func(figure string, measured float64, target report.Target) {
		t.Add(report.Row{Figure: a.name + ": " + figure, Measured: measured, Target: target})
	}
	row("faults found, %", 100*float64(found)/float64(len(delays)), report.AtLeast(a.found))
	row("median delay, steps", median(delays), report.AtMost(a.delay))
	row("median error of the start, steps", median(datings), report.AtMost(6))
	row("sound nodes blamed for 100 faults", 100*float64(blamed)/float64(len(delays)), report.AtMost(10))
	row("alarms in 1,000 untouched readings", 1000*float64(falseAlarms)/float64(readings), report.AtMost(0.25))
	return nil
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
