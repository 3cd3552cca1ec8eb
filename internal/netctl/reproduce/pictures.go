package reproduce

import (
	"bytes"
	"encoding/csv"
	"os"
	"strconv"

	"kindred/internal/netctl/chart"
	"kindred/sim/scenario"
)

// A diagram is a figure of a set-up, which needs no simulation.
type diagram func(seed uint64) pictures

func (diagram) needs() []experiment { return nil }

func (s diagram) write(stem, heading string, job *Job) (string, error) {
	return "", s(job.seed).save(stem, heading)
}

// pictures are the panels of one figure, ready to draw.
type pictures []chart.Panel

// save draws the panels, and lists every point in them as CSV. A network's
// points are its nodes' clusters.
func (ps pictures) save(stem, heading string) error {
	rows := [][]string{{"panel", "quantity", "series", "x", "y"}}
	for _, p := range ps {
		switch p := p.(type) {
		case chart.Lines:
			for _, s := range p.Series {
				for i, y := range s.Y {
					rows = append(rows, []string{p.Title, p.YLabel, s.Label, number(s.At(i)), number(y)})
				}
			}
		case chart.Network:
			for i, node := range p.Nodes {
				rows = append(rows, []string{p.Title, "Cluster", "", strconv.Itoa(i + 1), strconv.Itoa(node.Group + 1)})
			}
		}
	}
	if err := saveCSV(stem+".csv", rows); err != nil {
		return err
	}
	return chart.Save(stem+".png", heading, ps...)
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

func saveCSV(path string, rows [][]string) error {
	var file bytes.Buffer
	if err := csv.NewWriter(&file).WriteAll(rows); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}

// classes draws the samples of a task with two features and the labels ±1.
func classes(title string, s scenario.Scenario) diagram {
	s.Graph = scenario.Isolated(1)
	return func(seed uint64) pictures {
		series := []chart.Series{{Label: "d = −1", Style: 0, Scatter: true}, {Label: "d = +1", Style: 1, Scatter: true}}
		for _, samples := range s.Samples(seed, 0) {
			class := &series[0]
			if samples[0].Y > 0 {
				class = &series[1]
			}
			class.X, class.Y = append(class.X, samples[0].X[0]), append(class.Y, samples[0].X[1])
		}
		return pictures{chart.Lines{Title: title, XLabel: "u1", YLabel: "u2", Series: series}}
	}
}
