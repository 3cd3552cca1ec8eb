// Package output prints netctl's results: tables for people, JSON for scripts,
// and progress on a terminal.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"kindred/internal/cli"
	"kindred/internal/lists"
)

// A Format is the choice between text and JSON.
type Format struct{ JSON bool }

// Add declares --json.
func (f *Format) Add(fs *pflag.FlagSet) {
	fs.BoolVar(&f.JSON, "json", false, "print JSON")
}

// Print writes value as one line of JSON, or else what text returns.
func (f Format) Print(w io.Writer, value any, text func() string) error {
	if f.JSON {
		return json.NewEncoder(w).Encode(value)
	}
	_, err := io.WriteString(w, text())
	return err
}

// Line formats one line of text, in which no argument can act on a terminal.
func Line(format string, args ...any) string {
	return cli.Plain(fmt.Sprintf(format, args...)) + "\n"
}

// Lines is [Line] for each of some sentences.
func Lines(sentences ...string) string {
	return strings.Join(lists.Map(sentences, func(s string) string { return cli.Plain(s) + "\n" }), "")
}

// Number rounds v to the four digits that a person reads.
func Number(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 4, 64), 64) // parses what it printed
	return fmt.Sprint(rounded)
}

// Percent spells a share, or is "" if there is none.
func Percent(share *float64) string {
	if share == nil {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}

// If returns a text if something is so, and else "".
func If(so bool, text any) string {
	if !so {
		return ""
	}
	return fmt.Sprint(text)
}

// Count returns "1 row" or "2 rows".
func Count[N int | uint32 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some joins the first of some names, and counts the rest.
func Some(names []string) string {
	const most = 20
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
