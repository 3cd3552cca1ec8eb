package input

import (
	"context"
	"errors"
	"io"
	"time"

	"kindred/internal/table"
	"kindred/learn"
)

// blockRows are a millisecond or two of parsing, between looks at Ctrl-C.
const blockRows = 4096

// A file is the rows of one table.
type file struct {
	*table.Reader // at its end
	parts         []*part
	clock         Clock
	zone          *time.Location // from --zone, or nil
	// zoneless says that it has dates whose zone neither it nor the user gives.
	zoneless    bool
	first, last learn.Time

	// shared says that its readings are for other files' nodes: those in serves,
	// or all if that is empty.
	shared bool
	serves []string
}

// read fills f from the table at path.
func (f *file) read(ctx context.Context, q Request, path string, want table.Want) (err error) {
	f.shared, f.serves = q.joins(path)
	if f.zone, err = zoneOf(path, q.Options); err != nil {
		return err
	}
	if f.Reader, err = Open(path, q.Stdin, want, q.Options); err != nil {
		return err
	}
	defer f.Close()
	parts, texts := make(map[track]*part), make(interner)
	for rows := 1; ; rows++ {
		row, err := f.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		p := parts[trackOf(row)]
		if p == nil {
			p = &part{Series: Series{Name: row.Node}, file: f}
			parts[trackOf(row)], f.parts, f.clock = p, append(f.parts, p), ClockOf(f.Reader, row)
		}
		f.zoneless = f.zoneless || (row.Local && f.zone == nil)
		if p.add(row); q.Text {
			p.addText(row, texts)
		}
		if q.TimeText && f.clock != Untimed {
			p.spelling = append(p.spelling, texts.intern(f.TimeText()))
		}
		if rows%blockRows == 0 {
			if q.Progress != nil {
				q.Progress(blockRows)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
}
