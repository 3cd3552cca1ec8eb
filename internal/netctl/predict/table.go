package predict

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"kindred/client"
	"kindred/intake"
	"kindred/internal/cli"
	"kindred/internal/lists"
	"kindred/internal/netctl/input"
	"kindred/internal/netctl/report"
	"kindred/internal/netctl/route"
	"kindred/internal/table"
	controlv1 "kindred/proto/kindred/control/v1"
)

// batchRows keeps a call short even on a slow board, which does nothing else meanwhile.
const batchRows = 1024

// lagged matches a feature with a lag, such as temp@1 or temp@1^2*rh.
var lagged = regexp.MustCompile(`@0*[1-9][0-9]*(\^2)?\s*(\*|$)`)

// A Table is rows to predict, each by the node that it names.
type Table struct {
	Path    string // [table.Stdin] stands for Stdin
	Stdin   io.Reader
	Options table.Options
	Only    []string // if not empty, the rows of other nodes are left out
	Target  string   // if not "", the one model to ask
	JSON    bool     // write JSON Lines, and not CSV
	Explain bool     // give each prediction's terms
}

// A query is one row for one node.
type query struct {
	node   *route.Known
	values []float64
	line   int
}

// Predict writes the predictions to w in the order of the rows, and without
// waiting for rows that have yet to arrive.
func (t Table) Predict(ctx context.Context, node *client.Node, w io.Writer) error {
	directory, err := route.NewDirectory(ctx, node)
	if err != nil {
		return err
	}
	want, err := t.want(directory.Home.Self)
	if err != nil {
		return err
	}
	write := csvLines(w, len(directory.Home.Self.GetModels()) > 1)
	if t.JSON {
		write = JSONLines(w)
	}
	read := func(ctx context.Context, emit func([]query) error) error {
		return t.read(ctx, directory, want, emit)
	}
	return input.Pipe(ctx, read, func(batch []query) error {
		predictions, err := t.ask(ctx, want.Columns, batch)
		if err != nil || len(batch) == 0 {
			return err
		}
		return write(predictions)
	})
}

// want returns the columns that a node's models read. Their targets are optional.
func (t Table) want(self *controlv1.StatusResponse) (want table.Want, err error) {
	models, err := modelsOf(self, t.Target)
	if err != nil {
		return want, cli.Misuse(err)
	}
	want.IgnoreTime, want.Home = true, self.GetNode()
	for _, m := range models {
		if i := slices.IndexFunc(m.GetFeatures(), lagged.MatchString); i >= 0 {
			return want, fmt.Errorf("the feature %s looks back at the node's own rows, not at this table's: use netctl inject with netctl watch, or netctl replay", m.GetFeatures()[i])
		}
		want.Columns, want.Optional = lists.Distinct(append(want.Columns, m.GetColumns()...)), append(want.Optional, m.GetTarget())
	}
	return want, nil
}

// read emits the rows in batches, which may be empty.
func (t Table) read(ctx context.Context, directory *route.Directory, want table.Want, emit func([]query) error) error {
	r, err := input.Open(t.Path, t.Stdin, want, t.Options)
	if err != nil {
		return err
	}
	defer r.Close()
	var batch []query
	flush := func() {
		_ = emit(batch) // it fails only once ctx has ended
		batch = nil
	}
	defer flush()
	for r.Waiting = flush; ctx.Err() == nil; {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		node, err := directory.Pick(ctx, row.Node, t.Only)
		if err != nil {
			return &table.Error{File: r.Name(), Line: row.Line, Err: err}
		}
		if node != nil {
			batch = append(batch, query{node, slices.Clone(row.Values), row.Line})
		}
		if len(batch) == batchRows {
			flush()
		}
	}
	return ctx.Err()
}

// ask makes one call to each node of a batch.
func (t Table) ask(ctx context.Context, columns []string, batch []query) (predictions []report.Prediction, err error) {
	values := make(map[*route.Known][]float64)
	for _, q := range batch {
		values[q.node] = append(values[q.node], q.values...)
	}
	answers := make(map[*route.Known][][]*controlv1.Prediction, len(values)) // by row
	for node, cells := range values {
		reply, err := node.Predict(ctx, &controlv1.PredictRequest{Rows: &controlv1.Rows{Columns: columns, Values: cells}, Target: t.Target, Explain: t.Explain})
		if err != nil {
			return nil, err
		}
		rows, all := len(cells)/len(columns), reply.GetPredictions()
		if len(all) == 0 || len(all)%rows != 0 {
			return nil, fmt.Errorf("node %s gave %d predictions for %d rows: check its models and its version", node.Self.GetNode(), len(all), rows)
		}
		answers[node] = slices.Collect(slices.Chunk(all, len(all)/rows))
	}
	for _, q := range batch {
		for _, wire := range answers[q.node][0] {
			p := report.NewPrediction(q.node.Self, wire)
			// The row's own reading is shown, whatever the node makes of it.
			if i := slices.Index(columns, p.Target); i >= 0 && intake.Present(q.values[i]) {
				p.Reading, p.Estimated = &q.values[i], false
			}
			p.Line = q.line
			predictions = append(predictions, p)
		}
		answers[q.node] = answers[q.node][1:]
	}
	return predictions, nil
}
