package predict

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"kindred/intake"
	"kindred/internal/netctl/report"
	"kindred/internal/table"
)

// JSONLines returns a function that writes predictions to w, one to a line.
func JSONLines(w io.Writer) func([]report.Prediction) error {
	buffer := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffer)
	return func(predictions []report.Prediction) error {
		for _, p := range predictions {
			if err := encoder.Encode(p); err != nil {
				return err
			}
		}
		return buffer.Flush()
	}
}

// csvLines returns a function that writes predictions to w, the first under a header.
// If they are of several models, a last column names each one's target.
func csvLines(w io.Writer, several bool) func([]report.Prediction) error {
	out, begun := table.NewWriter(w), false
	return func(predictions []report.Prediction) error {
		if !begun {
			begun = true
			out.Text("line", "node", "target", "prediction", "low", "high", "note")
			if several {
				out.Text("column")
			}
			_ = out.EndRow() // Flush reports it
		}
		for _, p := range predictions {
			out.Text(strconv.Itoa(p.Line), p.Node)
			out.Number(intake.OrNaN(p.Reading), intake.OrNaN(p.Prediction), intake.OrNaN(p.Low), intake.OrNaN(p.High))
			if out.Text(p.Note()); several {
				out.Text(p.Target)
			}
			_ = out.EndRow() // Flush reports it
		}
		return out.Flush()
	}
}
