// Package history writes nodes' stored readings as a table that inject and replay take.
package history

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/table"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// A Source is a node and what it has said of its history.
type Source struct {
	Node *client.Node
	*controlv1.StatusResponse
}

// Ask returns a node as a source. It suits [client.Ask].
func Ask(ctx context.Context, node *client.Node) (Source, error) {
	self, err := client.Status(ctx, node)
	return Source{node, self}, err
}

// A Table is the readings of some nodes in a span.
type Table struct {
	Sources []Source
	Span    *controlv1.Span
	Named   bool // it has a node column
}

// Write writes CSV: the time, the node if it is named, and every stored column.
func (t Table) Write(ctx context.Context, w io.Writer) error {
	var columns []string
	dated := false
	for _, s := range t.Sources {
		columns = lists.Distinct(append(columns, s.GetHistory().GetColumns()...))
		dated = dated || learn.Time(s.GetHistory().GetLast()).Dated()
	}
	out := table.NewWriter(w)
	t.begin(out, "time", "node")
	for _, name := range columns {
		if strings.EqualFold(name, "time") || strings.EqualFold(name, "node") {
			name += " (reading)" // which would otherwise be taken for the first columns
		}
		out.Text(name)
	}
	_ = out.EndRow() // Flush reports it
	for _, s := range t.Sources {
		var last time.Time
		var stamp string
		for reading, err := range s.Node.Readings(ctx, t.Span) {
			if err != nil {
				return err
			}
			// Rows that shared a stamp are stored a nanosecond apart, and get it back.
			if reading.Time.Sub(last) != time.Nanosecond {
				stamp = spell(reading.Time, dated)
			}
			last = reading.Time
			t.begin(out, stamp, s.GetNode())
			for _, name := range columns {
				if v, ok := reading.Values[name]; ok {
					out.Number(v)
				} else {
					out.Number(math.NaN())
				}
			}
			if err := out.EndRow(); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func (t Table) begin(out *table.Writer, stamp, node string) {
	if out.Text(stamp); t.Named {
		out.Text(node)
	}
}

// spell writes all of a table's times in one way: as dates, or as seconds.
func spell(t time.Time, dated bool) string {
	if dated {
		return t.Format(time.RFC3339Nano)
	}
	return strconv.FormatFloat(t.Sub(time.Unix(0, 0)).Seconds(), 'f', -1, 64)
}
