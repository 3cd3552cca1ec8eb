package accuracy

import (
	"math"
	"runtime"
	"slices"

	"kindred/bench/report"
	"kindred/learn"
	"kindred/learn/auto"
	"kindred/learn/autokernel"
	"kindred/learn/kernel"
	"kindred/sim/scenario"
)

// finalRounds is the end of a non-linear task over which its error is averaged.
const finalRounds = 250

const twoClustersGoal = -35 // dB

var (
	autoKernel      = scenario.Contender{Algorithm: autokernel.Algorithm}
	autoKernelAlone = scenario.Contender{Algorithm: autokernel.Algorithm, Links: scenario.NoLinks}
	// budgeted is told the clusters, where there are any.
	budgeted = scenario.Contender{Algorithm: kernel.FBQDKLMS, Links: scenario.KnownLinks}
)

// finalErrors returns each contender's error in dB at the end of a few runs.
func (l *lab) finalErrors(s scenario.Scenario, contenders ...scenario.Contender) (errors []float64) {
	for _, loss := range l.run(s, l.fewRuns(), contenders...) {
		errors = append(errors, loss.Floor(finalRounds))
	}
	return errors
}

func clusterRows(l *lab) {
	const settled, window = 1000, 20 // rounds
	task := scenario.TwoClusters(1)
	tested := scenario.Contender{Algorithm: kernel.FBQDKLMS, Settings: map[string]string{"links": "test", "rule": "full-step"}}
	results := must(task.Run(l.ctx, scenario.Options{Runs: l.fewRuns(), Seed: seed, Inspect: true}, autoKernel, budgeted))
	ours, theirs, others := results[0], results[1].Loss, l.finalErrors(task.Scenario, autoKernelAlone, tested)
	missed := ours.MissedLinks.Tail(settled)
	l.compare("Error, dB: two clusters", ours.Loss.Floor(finalRounds), report.AtMost(twoClustersGoal), "fbqdklms", theirs.Floor(finalRounds))
	l.add("Error, dB: two clusters, alone", others[0], untargeted)
	l.add("Error, dB: two clusters, fbqdklms with links=test, rule=full-step", others[1], untargeted)
	l.compare("Rounds to −20 dB: two clusters", roundsTo(ours.Loss, task.Goal, window), untargeted, "fbqdklms", roundsTo(theirs, task.Goal, window))
	l.add("Wrong links in the last 1,000 rounds", ours.WrongLinks.Tail(settled), report.AtMost(0))
	l.add("Right links missed in those rounds, %", 100*missed/(missed+ours.Links.Tail(settled)), untargeted)
}

// taskRows compares auto-kernel with fbqdklms on the tasks of Mitra and Bhatia.
func taskRows(l *lab) {
	for _, task := range []scenario.Task{scenario.Equaliser(), scenario.Crescent(), scenario.Spirals()} {
		errors := l.finalErrors(task.Scenario, autoKernel, budgeted)
		l.compare("Error, dB: "+task.Name, errors[0], report.AtMost(errors[1]-3), "fbqdklms", errors[1])
		costRows(l, task.Scenario)
	}
}

// A cost is what an algorithm takes on one node.
type cost struct{ centres, messageBytes, heapKiB float64 }

func costRows(l *lab, s scenario.Scenario) {
	readings := simulate(s)
	ours, theirs := l.cost(readings, autokernel.Algorithm), l.cost(readings, kernel.FBQDKLMS)
	l.compare("  most centres", ours.centres, report.AtMost(128), "fbqdklms", theirs.centres)
	l.compare("  bytes in the largest message", ours.messageBytes, report.AtMost(8000), "fbqdklms", theirs.messageBytes)
	l.compare("  KiB of heap a node", ours.heapKiB, untargeted, "fbqdklms", theirs.heapKiB)
}

// cost takes the cost after the last round, at 8 bytes for each number sent.
func (l *lab) cost(readings timeline, a learn.Algorithm) (c cost) {
	before := liveHeap()
	_, network := l.score(readings, a)
	c.heapKiB = math.Round((liveHeap() - before) / 1024 / float64(len(readings.nodes)))
	for node := range readings.nodes {
		c.centres = max(c.centres, float64(network.Learner(node).Report().Centres))
		for _, m := range network.Sent(node) {
			c.messageBytes = max(c.messageBytes, float64(8*len(slices.Concat(m.Phi, m.Psi, m.Stats, m.Samples))))
		}
	}
	return c
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func surfaceRows(l *lab) {
	for i, f := range slices.Concat(surfaces, hardSurfaces) {
		errors := l.finalErrors(f.scenario(), autoKernel, budgeted, autoKernelAlone)
		theirs, alone := errors[1], errors[2]
		name, gain := f.name, 3.0
		if i >= len(surfaces) {
			name, gain = name+" (past the budget)", 0
		}
		l.table.Add(report.Row{
			Figure: "Error, dB: " + name, Baseline: report.Baseline("fbqdklms", theirs) + ", " + report.Baseline("alone", alone),
			Measured: errors[0], Target: report.AtMost(min(theirs-6, alone-gain)),
		})
	}
	costRows(l, hardSurfaces[len(hardSurfaces)-1].scenario())
}

func realKernelRows(l *lab) {
	for _, k := range slices.Concat(headlineTasks, otherTasks) {
		readings := l.load(k)
		linear, _ := l.score(readings, auto.Algorithm)
		ours, _ := l.score(readings, autokernel.Algorithm)
		l.compare("RMSE: "+readings.name, ours.rmse(), report.AtMost(1.05*linear.rmse()), "auto", linear.rmse())
	}
}
