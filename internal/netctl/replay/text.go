package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
	"kindred/internal/table"
)

// Past these lengths, a list is for --json.
const (
	mostNodes  = 200
	mostGroups = 12
	mostEvents = 20
)

// Text lays the summary out for people. A model's verdict comes last, where a long
// table does not push it off the screen.
func (s *Summary) Text() string {
	paragraphs := []string{output.Lines(s.method()...)}
	if s.Monitors != nil {
		paragraphs = append(paragraphs, "Each reading after the warm-up, against the estimate that would have stood in for it:\n"+s.monitorsTable().String())
	}
	if len(s.Events) > 0 {
		paragraphs = append(paragraphs, s.eventsTable(mostEvents).String()+more(len(s.Events)-mostEvents))
	}
	for _, m := range s.models() {
		if s.Models != nil {
			paragraphs = append(paragraphs, output.Line("== %s ==", m.Target))
		}
		paragraphs = append(paragraphs, m.nodesText(), output.Lines(m.inputText()...)+m.groupsText(),
			output.Line("Error in %s, for the next label and after labels stop:", m.Target)+m.resultsTable().String()+output.Lines(m.scoringText()...), output.Lines(m.verdict()...)+output.Lines(m.advice()...))
	}
	return strings.Join(paragraphs, "\n")
}

// more counts what a list leaves out, if n is over 0.
func more(n int) string { return output.If(n > 0, output.Line("  and %d more", n)) }

// method says what was replayed.
func (s *Summary) method() []string {
	sentences := []string{fmt.Sprintf("Replayed %s in %s on %s.", output.Count(s.Rows, "row"), output.Count(s.Rounds, "round"), output.Count(s.nodes, "node"))}
	if len(s.LeftOut) > 0 {
		sentences = append(sentences, fmt.Sprintf("Left out, with no usable row: %s.", strings.Join(s.LeftOut, ", ")))
	}
	return append(sentences, s.Notes...)
}

func (s *Summary) monitorsTable() *output.Table {
	t := output.NewTable("COLUMN", "READINGS", "RMSE", "COVERAGE")
	for _, m := range s.Monitors {
		t.Add(m.Column, m.Scored, m.RMSE, output.Percent(m.Coverage))
	}
	return t
}

func (s *Summary) eventsTable(most int) *output.Table {
	t := output.NewTable("NODE", "COLUMN", "EVENT", "START", "RAISED", "END", "SIZE")
	for _, e := range s.Events[:min(len(s.Events), most)] {
		t.Add(e.Node, e.Column, e.Kind, e.Start, e.Raised, e.End, e.Size)
	}
	return t
}

func (s *ModelSummary) nodesText() string {
	nodes, footer := s.Nodes, ""
	if len(nodes) > mostNodes {
		nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b NodeSummary) int {
			return cmp.Compare(*cmp.Or(b.Together.RMSE, new(float64)), *cmp.Or(a.Together.RMSE, new(float64)))
		})[:mostNodes]
		footer = output.Line("These %d nodes have the largest errors; --json lists all %d.", mostNodes, len(s.Nodes))
	}
	t := output.NewTable("NODE", "ROWS", "RMSE", "ALONE", "LAST LABEL", "COVERAGE", "AFTER STOP", "ERROR RATE", "CENTRES", "GROUP", "NOTES")
	for _, n := range nodes {
		notes := n.Counts.flaws()
		if n.Unlike {
			notes = slices.Insert(notes, 0, "unlike its peers")
		}
		t.Add(n.Node, n.Counts.Rows, n.Together.RMSE, n.Alone.RMSE, n.LastLabel.RMSE, output.Percent(n.Together.Coverage),
			n.Together.AfterStop.RMSE, output.Percent(n.Together.ErrorRate), output.If(n.Centres > 0, n.Centres), output.If(n.Group > 0, n.Group), notes)
	}
	return t.String() + footer
}

// flaws lists the counts of what was wrong with the rows, where not zero.
func (c Counts) flaws() (flaws []string) {
	names := []string{"missing the target", "missing a feature", "out of range", "stuck", "with a spike"}
	for i, rows := range []int{c.MissingTarget, c.MissingFeature, c.OutOfRange, c.Stuck, c.Spikes} {
		if rows > 0 {
			flaws = append(flaws, fmt.Sprint(rows, " ", names[i]))
		}
	}
	return flaws
}

// inputText says what became of the model's rows.
func (s *ModelSummary) inputText() (sentences []string) {
	periods := make(map[[2]string][]string)
	for _, n := range s.Nodes {
		if period := [2]string{n.Period, n.Stamp}; n.Period != "" {
			periods[period] = append(periods[period], n.Node)
		}
	}
	for period, nodes := range periods {
		sentences = append(sentences, fmt.Sprintf("Each label of %s%s is the mean over %s, stamped at its %s (--period %[3]s --stamp %[4]s), and is scored against the mean of the estimates.",
			s.Target, output.If(len(nodes) < len(s.Nodes), " on "+output.Some(nodes)), period[0], period[1]))
	}
	slices.Sort(sentences)
	add := func(format, separator string, items []string) {
		if len(items) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(items, separator)))
		}
	}
	add("Rows not scored: %s.", ", ", s.Counts.flaws())
	add("Labels that the screen rejected, by the column at fault: %s.", ", ",
		lists.Map(slices.Sorted(maps.Keys(s.Rejected)), func(column string) string { return fmt.Sprint(s.Rejected[column], " for ", column) }))
	add("Ranges, as noded needs them: %s", " ",
		lists.Map(slices.Sorted(maps.Keys(s.Ranges)), func(name string) string { return "--range " + table.ShellWord(name) + "=" + s.Ranges[name] }))
	return sentences
}

func (s *ModelSummary) groupsText() string {
	if s.Together.RMSE == nil && s.Together.Stopped != "" {
		return ""
	}
	text := output.Line("Found %s of linked nodes.", output.Count(len(s.Groups), "group"))
	for i, group := range s.Groups[:min(len(s.Groups), mostGroups)] {
		text += output.Line("  %d: %s", i+1, output.Some(group))
	}
	return text + more(len(s.Groups)-mostGroups) + output.Lines(s.differencesText()...)
}

func (s *ModelSummary) differencesText() (sentences []string) {
	if len(s.Unlike) > 0 {
		sentences = append(sentences, fmt.Sprintf("Unlike every peer tried, so check the sensor and its units: %s.", output.Some(s.Unlike)))
	}
	for _, d := range s.Differences {
		sentences = append(sentences, fmt.Sprintf("For the same readings, %s %s.", cmp.Or(d.Node, "group "+strconv.Itoa(d.Group)), d.Text))
	}
	return sentences
}

// results returns the predictors in the order in which they are shown.
func (s *ModelSummary) results() []Result {
	results := []Result{s.Together}
	if len(s.Nodes) > 1 {
		results = append(results, s.Alone)
	}
	if results = append(results, s.Compared...); s.Raw != nil {
		results = append(results, *s.Raw)
	}
	if results = append(results, s.LeastSquares); s.Pooled.AfterStop.RMSE != nil {
		results = append(results, s.Pooled)
	}
	return append(results, s.LastLabel)
}

func (s *ModelSummary) resultsTable() *output.Table {
	t := output.NewTable("PREDICTOR", "NEXT LABEL", "COVERAGE", "ERROR RATE", "AFTER LABELS STOP", "COVERAGE", "CENTRES")
	for _, r := range s.results() {
		rmse := func(score Score) any {
			if score.RMSE == nil && r.Stopped != "" {
				return "stopped"
			}
			return score.RMSE
		}
		t.Add(r.Name, rmse(r.Score), output.Percent(r.Coverage), output.Percent(r.ErrorRate), rmse(r.AfterStop), output.Percent(r.AfterStop.Coverage), output.If(r.Centres > 0, r.Centres))
	}
	return t
}

// scoringText says what is behind the results' table.
func (s *ModelSummary) scoringText() []string {
	text := fmt.Sprintf("These are RMSEs over %s, each predicted before it came, and over %d held out.", output.Count(s.Scored, "label"), s.HeldOut)
	if rmse := s.Together.WarmUp.RMSE; rmse != nil {
		text += fmt.Sprintf(" Over the %d of the warm-up, %s has %s.", s.Warming, s.Algorithm, output.Number(*rmse))
	}
	sentences := []string{text}
	for _, r := range s.results() {
		if r.Stopped != "" {
			sentences = append(sentences, r.Name+" stopped at "+r.Stopped)
		}
	}
	return sentences
}

// flagDuration spells d as a user would for a flag: 1h, and not 1h0m0s.
func flagDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
