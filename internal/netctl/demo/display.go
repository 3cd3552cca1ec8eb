package demo

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"kindred/internal/netctl/output"
)

const introduction = `Twelve cheap dust sensors, each with its own Kindred node: a real process on
this machine. Each node learns the true PM2.5 from its sensor's raw reading, the
humidity and the temperature, with a noisy reference for one row in five. The
sensors are of three makes, which respond differently. No node is told which.
The readings are generated, so errors can be measured against the truth, and
an hour of them passes in a moment.
`

// logEvery is the steps between lines of progress when output is piped.
const logEvery = 10

var groupColours = []text.Color{text.FgCyan, text.FgYellow, text.FgMagenta, text.FgGreen, text.FgBlue, text.FgRed}

// A display shows observations: as a live picture on a terminal, elsewhere as a log.
type display struct {
	out    io.Writer
	screen *output.Screen // nil unless out is a terminal
	err    error          // the first failure to write

	together, alone []float64 // the fleet's errors, step by step
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out}
	if output.IsTerminal(out) {
		d.screen = output.NewScreen(out)
	}
	return d
}

func (d *display) write(w io.Writer, words string) {
	if d.err == nil {
		_, d.err = io.WriteString(w, words)
	}
}

// say adds words below what is there.
func (d *display) say(words string) {
	if d.screen != nil {
		d.screen.Keep()
	}
	d.write(d.out, words)
}

func (d *display) show(s observation, step int, last bool) {
	together, alone := s.errors()
	d.together, d.alone = append(d.together, together), append(d.alone, alone)
	progress := fmt.Sprintf("   label %3d: %-10s error %5.2f µg/m³, alone %5.2f\n", step, output.Count(len(s.groups), "group")+",", together, alone)
	switch {
	case d.screen != nil:
		d.write(d.screen, d.table(s)+"\n"+progress)
	case last:
		d.say("\n" + d.table(s))
	case step == 1 || step%logEvery == 0:
		d.say(progress)
	}
	if last {
		d.say("\n" + d.verdict(s))
	}
}

// table has a row for each node, by make, in the colour of the group it found.
func (d *display) table(s observation) string {
	views := slices.SortedStableFunc(slices.Values(s.views), func(a, b view) int { return cmp.Compare(a.make, b.make) })
	table := output.NewTable("NODE", "MAKE", "GROUP", "raw", "humidity", "temp", "ERROR", "ALONE", "LINKED")
	for _, v := range views {
		if v.estimate == nil {
			table.Add(v.name, makeName(v.make), "killed")
			continue
		}
		row := []any{v.name, makeName(v.make), fmt.Sprintf("%-6d", s.group(v.name)+1)}
		for _, w := range v.estimate.GetWeights()[:3] {
			row = append(row, fmt.Sprintf("%5.2f", w.GetValue()))
		}
		table.Add(append(row, fmt.Sprintf("%5.2f", v.together), fmt.Sprintf("%5.2f", v.alone), strings.Join(v.estimate.GetLinked(), " "))...)
	}
	lines := strings.Split(table.String(), "\n")
	for i, v := range views {
		if group := s.group(v.name); group >= 0 && d.screen != nil {
			lines[i+1] = groupColours[group%len(groupColours)].Sprint(lines[i+1])
		}
	}
	return strings.Join(lines, "\n")
}

// verdict sums an act up. Its errors are over the act's last third, since
// those of one moment are mostly luck.
func (d *display) verdict(s observation) string {
	outcome := "exactly the three makes"
	if !s.groupedByMake() {
		outcome = "which are not yet the three makes"
	}
	settled := len(d.together) * 2 / 3
	return fmt.Sprintf("The nodes form %s, %s.\nTheir recent error is %.2f µg/m³; learning alone, it would be %.2f.\n",
		output.Count(len(s.groups), "group"), outcome, rms(d.together[settled:]), rms(d.alone[settled:]))
}

func makeName(i int) string { return string(rune('A' + i)) }
