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
	"kindred/internal/netctl/offline"
	"kindred/internal/netctl/output"
	"kindred/internal/table"
)

// eventsPrinted is how many events the text lists. The page and JSON have all.
const eventsPrinted = 20

// Text lays the summary out for people. A model's verdict comes last, where a long
// table does not push it off the screen.
func (s *Summary) Text() string {
	paragraphs := []string{output.Lines(s.method()...)}
	if s.Monitors != nil {
		paragraphs = append(paragraphs, "Each reading after the warm-up, against the estimate that would have stood in for it:\n"+s.monitorsTable().String())
	}
	if shown := min(len(s.Events), eventsPrinted); shown > 0 {
		more := output.If(shown < len(s.Events), output.Line("  and %d more", len(s.Events)-shown))
		paragraphs = append(paragraphs, eventsTable(s.Events[:shown]).String()+more)
	}
	for _, m := range s.models() {
		if s.Models != nil {
			paragraphs = append(paragraphs, output.Line("== %s ==", m.Target))
		}
		results := output.Line("Error in %s, for the next label and after labels stop:", m.Target) + m.resultsTable().String() + output.Lines(m.scoringText()...)
		paragraphs = append(paragraphs, m.nodesTable().String(), output.Lines(slices.Concat(m.inputText(), m.groupsText())...), results, output.Lines(m.verdict()...))
	}
	return strings.Join(paragraphs, "\n")
}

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

func eventsTable(events []offline.Event) *output.Table {
	t := output.NewTable("NODE", "COLUMN", "EVENT", "START", "RAISED", "END", "SIZE")
	for _, e := range events {
		t.Add(e.Node, e.Column, e.Kind, e.Start, e.Raised, e.End, e.Size)
	}
	return t
}

func (s *ModelSummary) nodesTable() *output.Table {
	t := output.NewTable("NODE", "ROWS", "RMSE", "ALONE", "LAST LABEL", "COVERAGE", "AFTER STOP", "ERROR RATE", "CENTRES", "GROUP", "NOTES")
	for _, n := range s.Nodes {
		t.Add(n.Node, n.Counts.Rows, n.Together.RMSE, n.Alone.RMSE, n.LastLabel.RMSE, output.Percent(n.Together.Coverage),
			n.Together.AfterStop.RMSE, output.Percent(n.Together.ErrorRate), output.If(n.Centres > 0, n.Centres), output.If(n.Group > 0, n.Group), n.Counts.flaws())
	}
	return t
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

// groupsText names the groups, and says how they differ.
func (s *ModelSummary) groupsText() (sentences []string) {
	if s.Together.RMSE != nil || s.Together.Stopped == "" {
		sentences = append(sentences, fmt.Sprintf("Found %s of linked nodes.", output.Count(len(s.Groups), "group")))
	}
	for i, group := range s.Groups {
		sentences = append(sentences, fmt.Sprintf("  %d: %s", i+1, strings.Join(group, ", ")))
	}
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
