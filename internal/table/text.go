package table

import (
	"errors"
	"io"
	"os"
	"slices"

	"kindred/internal/lists"
)

// A TextRow is one row of a table of names.
type TextRow struct {
	Cells []string // in the order asked for, tidied as node names are
	Line  int
	// Repeat says that the row is like the header, as where two files were joined.
	Repeat bool
}

// ReadText reads the named columns of a small table, such as a list of links.
func ReadText(path string, columns ...string) (rows []TextRow, err error) {
	r := &Reader{source: Source{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}, want: Want{Columns: columns}}
	if r.records, r.text, err = r.open(); err != nil {
		return nil, r.fileError(err)
	}
	defer r.Close()
	r.header = r.records.columns()
	indices, err := r.header.locate(columns...)
	if slices.Contains(indices, -1) {
		err = r.header.absent(r.header.lacks(columns))
	}
	if err != nil {
		return nil, r.fileError(err)
	}
	if records, ok := r.records.(*csvRecords); ok {
		records.textFirst, records.keepRepeats = true, true
	}
	for {
		cells, err := r.records.next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, r.fail(-1, err)
		}
		picked := lists.Map(indices, func(i int) string { return tidy(cells[i]) })
		rows = append(rows, TextRow{Cells: picked, Line: r.records.line(), Repeat: slices.Equal(newHeader(cells), r.header)})
	}
}
