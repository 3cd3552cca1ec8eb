package table

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"

	"kindred/internal/lists"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const stdinName = "standard input"

// A Source is where a table's text comes from.
type Source struct {
	Name     string // a path, or what else errors should call it
	Open     func() (io.ReadCloser, error)
	Encoding encoding.Encoding // nil for UTF-8
	// Stream says that it can be opened only once, and that its rows may be slow
	// to come. Otherwise later rows can settle how to read earlier ones.
	Stream bool
}

// File returns a file as a source, or stdin if the path is [Stdin].
func File(path string, stdin io.Reader) Source {
	if path == Stdin {
		return Source{Name: stdinName, Stream: true, Open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
	}
	info, err := os.Stat(path)
	return Source{Name: path, Stream: err == nil && !info.Mode().IsRegular(), Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// Open reads the header of a plain text file, or of stdin if the path is [Stdin].
func Open(path string, stdin io.Reader, want Want, options Options) (*Reader, error) {
	return NewReader(File(path, stdin), want, options)
}

// open reads the source as far as its first row.
func (r *Reader) open() (records, io.Closer, error) {
	file, err := r.source.Open()
	if err != nil {
		return nil, nil, err
	}
	announced := readerFunc(func(p []byte) (int, error) {
		if r.source.Stream && r.Waiting != nil {
			r.Waiting()
		}
		return file.Read(p)
	})
	rows, err := r.findHeader(NewLines(Decode(announced, cmp.Or(r.source.Encoding, encoding.Nop))))
	if err != nil {
		file.Close()
	}
	return rows, file, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// lookAhead reads the table a second time, and yields the cells of each row. A stream
// yields none. Faults end it, and are left for the reading proper.
func (r *Reader) lookAhead() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if r.source.Stream {
			return
		}
		rows, file, err := r.open()
		if err != nil {
			return
		}
		defer file.Close()
		for {
			if cells, err := rows.next(); err != nil || len(cells) >= len(r.header) && !yield(cells) {
				return
			}
		}
	}
}

// node returns the name of the source without its folder and extension, or what
// a pattern with {node} picks from that.
func (s Source) node(pattern string) (string, error) {
	name := strings.TrimSuffix(filepath.Base(s.Name), ".gz")
	stem := tidy(strings.TrimSuffix(name, filepath.Ext(name)))
	switch {
	case pattern == "" && s.Name == stdinName:
		return "stdin", nil
	case !strings.Contains(pattern, nodePlaceholder):
		return cmp.Or(tidy(pattern), stem), nil
	}
	// Each / in the pattern takes in one more folder.
	folders := strings.Split(filepath.ToSlash(filepath.Dir(s.Name)), "/")
	prefix := strings.Join(append(folders[max(len(folders)-strings.Count(pattern, "/"), 0):], ""), "/")
	if node, _ := compilePattern(pattern, nil, nil).split(prefix+stem, prefix+filepath.Base(s.Name)); node != "" {
		return node, nil
	}
	return "", fmt.Errorf("its name does not fit --node-name %s: correct the pattern, in which * is any text", ShellWord(pattern))
}

const (
	nodePlaceholder   = "{node}"
	columnPlaceholder = "{column}"
)

// A pattern finds the names of a node and a column within another name.
type pattern struct{ *regexp.Regexp }

// compilePattern takes text with *, {node} and {column}. Each of the latter two
// stands for one of the given names or, if those are nil, for any.
func compilePattern(text string, nodes, columns []string) pattern {
	group := func(name string, choices []string) string {
		quoted := lists.Map(newHeader(choices), regexp.QuoteMeta)
		return "(?P<" + name + ">" + cmp.Or(strings.Join(quoted, "|"), ".+?") + ")"
	}
	expression := strings.NewReplacer(`\*`, `.*`, `\{node\}`, group("node", nodes), `\{column\}`, group("column", columns)).Replace(regexp.QuoteMeta(text))
	return pattern{regexp.MustCompile(strings.ToValidUTF8(`(?i)^`+expression+`$`, "."))}
}

// split returns the node and the column in the first of some names that fits.
func (p pattern) split(names ...string) (node, column string) {
	for _, name := range names {
		if at := p.FindStringSubmatchIndex(name); at != nil {
			return string(p.ExpandString(nil, "$node", name, at)), string(p.ExpandString(nil, "$column", name, at))
		}
	}
	return "", ""
}
