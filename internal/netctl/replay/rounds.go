package replay

import (
	"slices"

	"kindred/learn"
)

// rounds returns the last time of each round. Each time at which some node has a
// row is a round. But where the clocks are not aligned, a round takes in as
// many times as leave about one round for each row of the longest series.
func rounds(nodes []*node) []learn.Time {
	var times []learn.Time
	var longest int
	for i, n := range nodes {
		if longest = max(longest, len(n.rowTimes)); i == 0 || !slices.Equal(n.rowTimes, nodes[i-1].rowTimes) {
			times = append(times, n.rowTimes...)
		}
	}
	slices.Sort(times)
	moments := times[:0]
	for i, t := range times {
		if i == len(times)-1 || times[i+1] > t+1 { // rows that share a stamp are 1 ns apart
			moments = append(moments, t)
		}
	}
	return merge(moments, max(1, len(moments)/longest))
}

// merge makes one round of every n.
func merge(ends []learn.Time, n int) (merged []learn.Time) {
	for chunk := range slices.Chunk(ends, n) {
		merged = append(merged, chunk[len(chunk)-1])
	}
	return merged
}

// Once all labels have stopped, and the nodes have had settlingRounds to pass on the
// last, their models have nothing new to say. Then every idleRounds are played as one.
const settlingRounds, idleRounds = 64, 16

// endsAfterStop returns the rounds of a run in which labels stop.
func (r *recording) endsAfterStop() []learn.Time {
	if len(r.settings.Monitor)+len(r.Labels.Kept) > 0 { // something changes in every round
		return r.ends
	}
	var idle int
	for _, n := range r.nodes {
		last, _ := slices.BinarySearch(r.ends, n.Times[max(slices.Max(n.cuts)-1, 0)].Add(r.Labels.Late))
		idle = min(max(idle, last+settlingRounds), len(r.ends))
	}
	return slices.Concat(r.ends[:idle], merge(r.ends[idle:], idleRounds))
}

// warmUp is how many rounds are scored apart from the rest: the first tenth.
func (r *recording) warmUp() int { return len(r.ends) / 10 }

// warm reports whether a time is after those rounds.
func (r *recording) warm(t learn.Time) bool { return r.warmUp() == 0 || t > r.ends[r.warmUp()-1] }
