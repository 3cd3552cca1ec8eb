package evaluation

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"kindred/internal/lists"
	"kindred/learn"
)

const (
	day = 24 * time.Hour
	// completeness is the share of its readings that a mean needs, as in the protocols.
	completeness = 0.75
	// fewestPairs is one more than a line passes through whatever they are.
	fewestPairs = 3
)

// means returns the node's means over the hours or days that have enough pairs,
// each dated at its start. With an interval of 0 it returns the pairs themselves.
func (n Node) means(interval time.Duration) []Pair {
	if interval == 0 {
		return n.Pairs
	}
	if n.Spacing > interval+interval/10 { // timers run a little slow
		return nil
	}
	needed := completeness * math.Round(float64(interval)/float64(max(n.Spacing, 1)))
	return average(n.Pairs, interval, int(math.Ceil(needed)))
}

// average returns the means over the intervals that have at least so many pairs.
func average(pairs []Pair, interval time.Duration, needed int) (means []Pair) {
	for len(pairs) > 0 {
		sum, count := Pair{Time: pairs[0].Time - pairs[0].Time%learn.Time(interval)}, 0
		for ; len(pairs) > 0 && pairs[0].Time < sum.Time.Add(interval); pairs, count = pairs[1:], count+1 {
			sum.Reference, sum.Estimate, sum.Raw = sum.Reference+pairs[0].Reference, sum.Estimate+pairs[0].Estimate, sum.Raw+pairs[0].Raw
		}
		if n := float64(count); count >= needed {
			means = append(means, Pair{sum.Time, sum.Reference / n, sum.Estimate / n, sum.Raw / n})
		}
	}
	return means
}

// A sensor picks one of a pair's values.
type sensor = func(Pair) float64

func reference(p Pair) float64 { return p.Reference }
func estimate(p Pair) float64  { return p.Estimate }
func raw(p Pair) float64       { return p.Raw }

// accuracy says how a sensor agrees with its reference. It returns the R², slope and
// intercept of the least-squares line of the sensor on the reference, the RMSE, that in
// percent of the reference's mean, and the bias. What cannot be known is NaN.
func accuracy(pairs []Pair, of sensor) []float64 {
	x, y := lists.Map(pairs, reference), lists.Map(pairs, of)
	r2, slope, intercept := math.NaN(), math.NaN(), math.NaN()
	if len(pairs) >= fewestPairs && varies(x) {
		if intercept, slope = stat.LinearRegression(x, y, nil, false); varies(y) {
			r2 = stat.RSquared(x, y, nil, intercept, slope)
		}
	}
	rmse, level := floats.Distance(x, y, 2)/math.Sqrt(float64(len(x))), stat.Mean(x, nil)
	return []float64{r2, slope, intercept, rmse, percentOf(rmse, level), stat.Mean(y, nil) - level}
}

// varies reports whether values differ by more than the rounding of their means.
func varies(values []float64) bool {
	const rounding = 1e-12
	return floats.Max(values)-floats.Min(values) > rounding*math.Abs(values[0])
}

func percentOf(v, level float64) float64 {
	if level <= 0 {
		return math.NaN()
	}
	return 100 * v / level
}

// precision says how well M sensors that stand together agree with each other in N
// intervals. It returns SD = √(Σ (x_ij − x̄_i)² / (NM − 1)), and that in percent of
// the mean of all.
func precision(intervals [][]Pair, of sensor) []float64 {
	n, m := float64(len(intervals)), float64(len(intervals[0]))
	var squares, level float64
	for _, pairs := range intervals {
		mean, variance := stat.PopMeanVariance(lists.Map(pairs, of), nil)
		squares, level = squares+m*variance, level+mean/n
	}
	sd := math.Sqrt(squares / (n*m - 1))
	return []float64{sd, percentOf(sd, level)}
}

// simultaneous returns the nodes' pairs for each time at which all have one.
func simultaneous(nodes [][]Pair) (moments [][]Pair) {
	for _, first := range nodes[0] {
		var moment []Pair
		for _, pairs := range nodes {
			if i, found := find(pairs, first.Time); found {
				moment = append(moment, pairs[i])
			}
		}
		if len(moment) == len(nodes) {
			moments = append(moments, moment)
		}
	}
	return moments
}

func find(pairs []Pair, t learn.Time) (int, bool) {
	return slices.BinarySearchFunc(pairs, t, func(p Pair, t learn.Time) int { return cmp.Compare(p.Time, t) })
}

// sites returns the sets of two or more nodes that stand beside one reference.
func sites(nodes []Node) (sets [][]Node) {
	had := make(map[Pair][]int) // by label, the sets whose first node has it
	for _, n := range nodes {
		labels := lists.Map(n.Pairs, func(p Pair) Pair { return Pair{Time: p.Time, Reference: p.Reference} })
		candidates := slices.Concat(lists.Map(labels, func(label Pair) []int { return had[label] })...)
		candidates = lists.Filter(lists.Distinct(candidates), func(i int) bool { return shareReference(sets[i][0].Pairs, n.Pairs) })
		if len(candidates) > 0 {
			sets[candidates[0]] = append(sets[candidates[0]], n)
			continue
		}
		for _, label := range labels {
			had[label] = append(had[label], len(sets))
		}
		sets = append(sets, []Node{n})
	}
	return slices.DeleteFunc(sets, func(set []Node) bool { return len(set) == 1 })
}

// shareReference reports whether two nodes have the same label whenever both have one.
func shareReference(a, b []Pair) bool {
	var shared int
	for _, p := range a {
		if i, found := find(b, p.Time); found && b[i].Reference != p.Reference {
			return false
		} else if found {
			shared++
		}
	}
	return shared >= fewestPairs
}
