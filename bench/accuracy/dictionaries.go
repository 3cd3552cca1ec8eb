package accuracy

import (
	"fmt"
	"strconv"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/kernel"
	"kindred/sim/scenario"
)

// A reference is the final error, in dB, that a separate implementation of the
// sound rule reached on channel, crescent, spirals and smooth.
type reference struct {
	algorithm learn.Algorithm
	nodes     int
	errors    [4]float64
	slow      bool // thousands of centres: it gets one run
}

var references = []reference{
	{kernel.DKLMS, 4, [...]float64{-19.0, -21.7, -20.0, -28.0}, false},
	{kernel.DKLMS, 16, [...]float64{-19.3, -21.8, -20.5, -28.3}, true},
	{kernel.QDKLMS, 4, [...]float64{-18.6, -21.3, -20.0, -27.7}, false},
	{kernel.QDKLMS, 16, [...]float64{-19.0, -21.6, -20.1, -28.3}, false},
	{kernel.FBQDKLMS, 4, [...]float64{-18.3, -16.8, -14.6, -26.1}, false},
	{kernel.FBQDKLMS, 16, [...]float64{-19.3, -19.5, -15.1, -26.7}, false},
}

// dictionaryRows holds the sound rule to its references, on complete graphs.
func dictionaryRows(l *lab) {
	const tolerance = 1.5
	for _, r := range references {
		// Fewer nodes take more runs to give as many samples.
		runs := l.fewRuns() * 16 / r.nodes
		prunes := r.algorithm.Name == kernel.FBQDKLMS.Name
		if prunes {
			// Pruning makes runs differ widely: with 4 nodes on the crescent, means of
			// 40 runs have a deviation of 0.7 dB.
			runs *= 2 * 16 / r.nodes
		}
		if r.slow {
			runs = 1
		}
		if l.Quick && (r.slow || prunes) {
			continue
		}
		for i, task := range []scenario.Task{scenario.Equaliser(), scenario.Crescent(), scenario.Spirals(), scenario.Smooth()} {
			task.Graph = scenario.Complete(r.nodes)
			c := scenario.Contender{Algorithm: r.algorithm, Settings: map[string]string{"sigma": fmt.Sprint(task.Width)}}
			if prunes {
				c.Settings["budget"] = strconv.Itoa(task.Budget)
			}
			figure, want := fmt.Sprintf("Error, dB: %s, %d nodes, %s", r.algorithm.Name, r.nodes, task.Name), r.errors[i]
			l.compare(figure, l.run(task.Scenario, runs, c)[0].Floor(finalRounds), report.Between(want-tolerance, want+tolerance), "reference", want)
		}
	}
}
