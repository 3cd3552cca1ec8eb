package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the length in bytes up to which a row is always read. A longer one
// is refused, at the latest one buffer further on.
const MaxLine = 1 << 20

// bufferSize keeps the cost of system calls below that of parsing.
const bufferSize = 64 << 10

// ErrLineTooLong means that a row is over [MaxLine].
var ErrLineTooLong = errors.New("the row is over the limit of 1 MiB: check for a quote that is not closed, and that this is a text file")

// Decode returns the text of r as UTF-8. A byte-order mark overrules the encoding.
func Decode(r io.Reader, e encoding.Encoding) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(r, bufferSize), unicode.BOMOverride(e.NewDecoder()))
}

// Lines reads lines that end in LF, CRLF or CR, each as soon as its end arrives.
type Lines struct {
	buffer   *bufio.Reader
	lineEnds lineEnds
	count    int
}

// NewLines returns a reader of the lines of r.
func NewLines(r io.Reader) *Lines {
	l := &Lines{lineEnds: lineEnds{source: r}}
	l.buffer = bufio.NewReaderSize(&l.lineEnds, bufferSize)
	return l
}

// Next returns the next line without its end, or io.EOF. After
// [ErrLineTooLong] it goes on from within the long line.
func (l *Lines) Next() (string, error) {
	l.lineEnds.taken = 0
	line, err := l.buffer.ReadString('\n')
	if err == io.EOF && line != "" {
		err = nil
	}
	if err != io.EOF {
		l.count++
	}
	return strings.TrimRight(line, "\r\n"), err
}

// unread puts back the last lines that were read.
func (l *Lines) unread(lines []string) {
	if len(lines) > 0 {
		l.buffer = bufio.NewReaderSize(io.MultiReader(strings.NewReader(strings.Join(lines, "\n")+"\n"), l.buffer), bufferSize)
		l.count -= len(lines)
	}
}

// lineEnds turns each lone CR into LF, and bounds how much one row may take.
type lineEnds struct {
	source  io.Reader
	taken   int  // bytes read for the current row
	afterCR bool // the last read ended in a CR, which has become LF
}

func (m *lineEnds) Read(p []byte) (int, error) {
	if m.taken > MaxLine {
		return 0, ErrLineTooLong
	}
	n, err := m.source.Read(p)
	if n > 0 {
		if m.afterCR && p[0] == '\n' {
			n = copy(p, p[1:n])
		}
		m.afterCR = n > 0 && p[n-1] == '\r'
	}
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			break
		}
		if i+1 == len(rest) || rest[i+1] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
	m.taken += n
	return n, err
}
