package evaluation

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"

	"kindred/internal/lists"
	"kindred/internal/netctl/chart"
	"kindred/internal/netctl/output"
)

// A picture is laid out for the page's template to write as SVG. Unlike those of
// package chart it takes the page's colours, and a few bytes for each point.
type picture struct {
	Kind, Title    string
	Right          int // of the plot's area
	XTicks, YTicks []tick
	Paths          []path
}

// Width returns that of the whole picture.
func (p picture) Width() int { return p.Right + rightMargin }

type tick struct {
	At    int
	Label string
}

type path struct{ Class, Steps string }

// The plot's area, in pixels. The template has the same numbers.
const (
	left, top, bottom = 44, 8, 188
	squareRight       = left + bottom - top
	wideRight         = 540
	rightMargin       = 38 // for most of a date's right half
)

const (
	ticksOnAxis = 4
	// mostPoints leaves a time series a pixel or more for each.
	mostPoints = wideRight - left
	// longestGap is how many of its usual steps a line may skip.
	longestGap = 3
)

// A scale turns values into pixels.
type scale struct {
	low, high float64
	from, to  int
}

func (s scale) at(v float64) int {
	const farthest = 10 // plots' widths from the area; what lies outside is clipped
	share := min(max((v-s.low)/(s.high-s.low), -farthest), farthest)
	return s.from + int(math.Round(share*float64(s.to-s.from)))
}

func (s scale) place(ticks []plot.Tick) (placed []tick) {
	for _, t := range ticks {
		if s.low <= t.Value && t.Value <= s.high {
			placed = append(placed, tick{s.at(t.Value), t.Label})
		}
	}
	return placed
}

// valueScale spans the reference and the estimates, and not the raw sensor, on
// whose scale they might merge.
func valueScale(pairs []Pair) (scale, []plot.Tick) {
	values := slices.Concat(lists.Map(pairs, reference), lists.Map(pairs, estimate))
	low, high := floats.Min(values), floats.Max(values)
	ticks := chart.NumberTicks(low, high, ticksOnAxis, false)
	if ticks == nil {
		room := max(1, math.Abs(high)/2)
		ticks = chart.NumberTicks(low-room, high+room, ticksOnAxis, false)
	}
	return scale{ticks[0].Value, ticks[len(ticks)-1].Value, bottom, top}, ticks
}

// pictures returns a node's scatter plot and time series, or nil if it has no pairs.
func (r Report) pictures(n Node) []picture {
	if len(n.Pairs) == 0 {
		return nil
	}
	pairs, step, title := n.Pairs, n.Spacing, intervals[0]
	if hours := n.means(time.Hour); r.Dated && len(hours) >= fewestPairs {
		pairs, step, title = hours, time.Hour, intervals[time.Hour]
	}
	return []picture{scatter(pairs, title), timeSeries(pairs, step, title, r.Dated)}
}

func scatter(pairs []Pair, title string) picture {
	y, ticks := valueScale(pairs)
	x := scale{y.low, y.high, left, squareRight}
	dots := func(of sensor) string {
		var steps strings.Builder
		drawn := make(map[[2]int]bool)
		for _, p := range pairs {
			if v := of(p); y.low <= v && v <= y.high {
				// A dot is three pixels wide, so one hides the next but one.
				at := [2]int{x.at(p.Reference), y.at(v)}
				if spot := [2]int{at[0] / 2, at[1] / 2}; !drawn[spot] {
					drawn[spot] = true
					fmt.Fprintf(&steps, "M%d %dh0", at[0], at[1])
				}
			}
		}
		return steps.String()
	}
	return picture{
		Kind: "scatter", Title: title + ", with the reference across", Right: squareRight, XTicks: x.place(ticks), YTicks: y.place(ticks),
		Paths: []path{{"raw dots", dots(raw)}, {"estimate dots", dots(estimate)}, {"reference", fmt.Sprintf("M%d %dL%d %d", left, bottom, squareRight, top)}},
	}
}

func timeSeries(pairs []Pair, step time.Duration, title string, dated bool) picture {
	first, last := pairs[0].Time, pairs[len(pairs)-1].Time
	if step = max(step, 1); len(pairs) > mostPoints {
		step *= last.Sub(first)/mostPoints/step + 1
		pairs, title = average(pairs, step, 1), "Means over "+output.Duration(step)
		first = pairs[0].Time
	}
	y, ticks := valueScale(pairs)
	x := scale{first.Sub(0).Seconds(), max(last.Sub(0).Seconds(), first.Sub(0).Seconds()+1), left, wideRight}
	times := chart.NumberTicks(x.low, x.high, ticksOnAxis, false)
	if dated {
		times = chart.DateTicks(x.low, x.high, ticksOnAxis+1)
	}
	line := func(of sensor) string {
		var steps strings.Builder
		for i, p := range pairs {
			if v := of(p); math.IsNaN(v) {
				return ""
			} else if i == 0 || p.Time.Sub(pairs[i-1].Time) > longestGap*step {
				fmt.Fprintf(&steps, "M%d %dh0", x.at(p.Time.Sub(0).Seconds()), y.at(v))
			} else {
				fmt.Fprintf(&steps, "L%d %d", x.at(p.Time.Sub(0).Seconds()), y.at(v))
			}
		}
		return steps.String()
	}
	return picture{
		Kind: "series", Title: title, Right: wideRight, XTicks: x.place(times), YTicks: y.place(ticks),
		Paths: []path{{"raw", line(raw)}, {"reference", line(reference)}, {"estimate", line(estimate)}},
	}
}
