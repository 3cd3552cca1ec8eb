package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"kindred/learn"
	"kindred/monitor"
)

func (w *watch) problems(self string) (problems []Problem) {
	add := func(code, remedy, format string, args ...any) {
		problems = append(problems, Problem{Code: code, Cause: fmt.Sprintf(format, args...), Remedy: remedy, Column: w.Column()})
	}
	status, d, column := w.Status(), w.Diagnose(), w.Column()
	for _, e := range status.Open {
		switch since := describeTime(e.Start); {
		case e.Node != self:
			add("board-silent", "check its power and its network; if it is gone for good, run `netctl retire` with its name", "%s has been silent since %s, and this node speaks for its %s", e.Node, since, column)
			problems[len(problems)-1].Board = e.Node
		case e.Kind == monitor.Silent:
			add("sensor-silent", "check the sensor, its wiring and its source; the stand-in serves meanwhile", "%s has had no reading since %s", column, since)
		default:
			remedy := "check the sensor, its unit and its surroundings; if it is right, `netctl unlearn` what came before"
			if e.Kind == monitor.Stuck {
				remedy = "restart or replace the sensor; the stand-in serves meanwhile"
			}
			add("sensor-"+string(e.Kind), remedy, "%s has been %s since %s, and is %.3g from its estimate", column, e.Kind, since, e.Size)
		}
	}

	if w.damage != nil && status.Companions == nil {
		add("damaged-state", "none is needed; it learns again from the history", "%v", w.damage)
	}
	const setClock = "keep the boards' clocks right, as with NTP"
	if d.Skew != 0 {
		add("clock-skew", setClock, "this node's clock is %s its neighbours', so their %s is not used", describeSkew(d.Skew), column)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Skewed)) {
		add("clock-skew", setClock, "the clock of %s is %s this node's, so its %s is not used", name, describeSkew(d.Skewed[name]), column)
	}
	if d.Lag != 0 {
		add("clock-skew", "check the clock and the time zone of whatever stamps the readings", "the stamps of %s seem to be %s its companions'", column, describeSkew(d.Lag))
	}
	if names := slices.Sorted(maps.Keys(d.OtherSteps)); len(names) > 0 {
		add("step-mismatch", "give every node the same --period",
			"%s has steps of %v here and of %v on %s, so the two cannot be compared", column, status.Step, d.OtherSteps[names[0]], names[0])
	}
	if d.Ratio != 0 {
		add("unit-mismatch", "check the sensor's unit; the estimates allow for the difference",
			"%s reads about %.3g times its companions' %+.3g, while they agree with each other", column, d.Ratio, d.Offset)
	}
	switch {
	case d.Unread && w.model == nil && len(status.Open) == 0:
		add("no-data", "feed it with `netctl inject`, or give it a source in its config file", "the monitored column %s has had no reading", column)
	case d.Alone:
		add("no-companions", "join it to nodes that monitor the same column",
			"no neighbour monitors %s, so its stand-ins come from its own past and have wide intervals", column)
	case d.Uninformed && d.Skew == 0:
		add("no-companions", "add a node nearby, or check that the sensor measures what the others do",
			"the neighbours' readings say little about %s, so its stand-ins have wide intervals and it cannot be found high or low", column)
	}
	return problems
}

func describeTime(t learn.Time) string {
	if !t.Dated() {
		return time.Duration(t).String()
	}
	return t.UTC().Format(time.RFC3339)
}

func describeSkew(d time.Duration) string {
	if d < 0 {
		return (-d).Round(time.Second).String() + " behind"
	}
	return d.Round(time.Second).String() + " ahead of"
}
