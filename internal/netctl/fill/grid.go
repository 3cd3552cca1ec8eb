package fill

import (
	"cmp"
	"fmt"
	"time"

	"kindred/internal/netctl/input"
	"kindred/internal/netctl/offline"
	"kindred/learn"
	"kindred/monitor"
)

// A table may have spareRows, and rowsPerReading for each reading. Past that it is
// nearly all gap, which one wrong stamp is more likely to cause than an outage.
const spareRows, rowsPerReading = 1_000_000, 20

// A grid is the steps of time, which begin at multiples of their length.
type grid struct {
	step  time.Duration
	start learn.Time
	steps int
}

// newGrid returns the steps that cover the nodes' readings. A step is the period,
// if one was given, or else follows from the readings' spacing.
func newGrid(job offline.Job, nodes []*input.Series) (grid, error) {
	first, last, readings := learn.Latest, learn.Earliest, int64(0)
	var gaps []time.Duration
	for _, n := range nodes {
		first, last, readings = min(first, n.Times[0]), max(last, n.Times[n.Len()-1]), readings+int64(n.Len())
		for times := job.RowTimes(n); len(times) > 1; times = times[1:] {
			if gap := times[1].Sub(times[0]); gap > 1 { // rows that share a stamp are a nanosecond apart
				gaps = append(gaps, gap)
			}
		}
	}
	if first < 0 {
		return grid{}, fmt.Errorf("there is a reading at the time %s, which is before 0 or 1970: correct or delete it", offline.TimeText(first))
	}
	g := grid{step: cmp.Or(job.Settings.Timing.Period.Length, monitor.StepOf(gaps), time.Second)}
	g.start = first - first%learn.Time(g.step)
	steps := int64(last.Sub(g.start)/g.step) + 1
	if limit := spareRows + rowsPerReading*readings; steps > limit/int64(len(nodes)) {
		return grid{}, fmt.Errorf("the readings run from %s to %s, which is %d steps of %v for each node, and over the limit of %d rows: delete any with a wrong time, or give a longer --period",
			offline.TimeText(first), offline.TimeText(last), steps, g.step, limit)
	}
	g.steps = int(steps)
	return g, nil
}

// index returns the step that holds a time.
func (g grid) index(t learn.Time) int { return int(t.Sub(g.start) / g.step) }

// time returns the start of a step.
func (g grid) time(index int) learn.Time { return g.start.Add(time.Duration(index) * g.step) }
