package table

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"

	"kindred/internal/lists"
)

// An Error says where a table is wrong.
type Error struct {
	File   string
	Line   int    // from 1; 0 if the fault is the whole file's
	Column string // empty if the fault is the whole row's
	Err    error
}

func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where += fmt.Sprintf(", line %d", e.Line)
	}
	if e.Column != "" {
		where += ", column " + Quote(e.Column)
	}
	return where + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// fail returns the error of a column in the last line, or with -1 of the whole line.
func (r *Reader) fail(column int, err error) error {
	e := &Error{File: r.Name(), Line: r.records.line(), Err: err}
	if column >= 0 {
		e.Column = r.header[column]
	}
	return e
}

func (r *Reader) fileError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the name is given once
	}
	return &Error{File: r.Name(), Err: err}
}

// Quote returns outside text in a form that is short, and safe in a terminal.
func Quote(text string) string {
	const limit = 60
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strconv.Quote(text)
}

// QuoteAll lists names, or as many as are useful in one line.
func QuoteAll(names []string) string {
	const limit = 40
	names = lists.Filter(names, func(name string) bool { return name != "" })
	if len(names) > limit {
		return QuoteAll(names[:limit]) + ", …"
	}
	return strings.Join(lists.Map(names, Quote), ", ")
}

// ShellWord returns text as it can be pasted into a command, or a placeholder.
func ShellWord(text string) string {
	const limit = 200
	switch {
	case len(text) > limit || strconv.Quote(text) != `"`+text+`"` || strings.Contains(text, "'"):
		return "TEXT"
	case strings.ContainsFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_.", c)
	}):
		return "'" + text + "'"
	}
	return text
}
