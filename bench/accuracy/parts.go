package accuracy

import (
	"gonum.org/v1/gonum/floats"

	"kindred/bench/report"
	"kindred/learn/auto"
)

// partTasks returns the moves, the next label with all and with few labels, and the
// awkward fleets whose laws move.
func partTasks(l *lab) (tasks []timeline) {
	for _, m := range realMoves {
		whole := l.load(m.task)
		for i, name := range []string{", moved", ", moved with no anchors"} {
			readings := whole.moved(m.labels, i == 0)
			readings.name += name
			tasks = append(tasks, readings)
		}
	}
	for _, k := range headlineTasks {
		tasks = append(tasks, l.load(k))
	}
	for _, a := range awkwardFleets {
		if a.wander > 0 || a.drift > 0 || a.jump > 0 {
			tasks = append(tasks, a.timeline())
		}
	}
	return tasks
}

// partRows leaves out each part of the model in turn. One that earns under 1% on every
// task should go.
func partRows(l *lab) {
	tasks := partTasks(l)
	without := func(part auto.Part) (errors []float64) {
		tuning := auto.Defaults()
		tuning.Without = part
		for _, readings := range tasks {
			s, _ := l.score(readings, auto.Tuned(tuning))
			errors = append(errors, s.rmse())
		}
		return errors
	}
	whole := without("")
	for _, part := range auto.Parts {
		ratios := without(part)
		floats.Div(ratios, whole)
		worst, best := floats.MaxIdx(ratios), floats.MinIdx(ratios)
		l.table.Add(
			report.Row{Figure: "Most that RMSE rises, %, without " + string(part), Baseline: tasks[worst].name, Measured: 100 * (ratios[worst] - 1), Target: report.AtLeast(1)},
			report.Row{Figure: "  and most that it falls", Baseline: tasks[best].name, Measured: 100 * (1 - ratios[best])},
		)
	}
}
