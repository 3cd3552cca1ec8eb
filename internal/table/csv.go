package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// SplitLine cuts one line of CSV into its cells.
func SplitLine(line string, separator rune) ([]string, error) {
	return newCSVReader(strings.NewReader(line), separator).Read()
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return reader
}

// csvRecords reads the rows below a header.
type csvRecords struct {
	lines  *Lines
	reader *csv.Reader // shares the buffer of lines, and takes only one row from it
	cells  header      // the header as it is in the file
	header header      // and as it is after renaming
	named  int         // the columns up to the last that has a name
	at     int         // the last row's line
	begun  bool

	// textFirst says that the first column holds names, which may begin with #.
	textFirst bool
	// keepRepeats takes a row that is like the header for data.
	keepRepeats bool
}

func newCSVRecords(lines *Lines, c *candidate, renamed header) *csvRecords {
	named := c.cells.named()
	return &csvRecords{lines: lines, reader: newCSVReader(lines.buffer, c.separator), cells: c.cells, header: renamed[:named], named: named}
}

func (c *csvRecords) columns() header { return c.header }
func (c *csvRecords) line() int       { return c.at }

func (c *csvRecords) next() ([]string, error) {
	closing := 0 // the line of a lone field, which is ordinary only at the end
	for {
		cells, err := c.split()
		if _, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, errors.New(`a quote is out of place or not closed: put the whole cell in quotes, and write "" for a quote within it`)
		} else if err != nil {
			return nil, err
		}
		if c.reader.Comma == ' ' {
			cells = joinDateAndClock(cells, c.named)
		}
		switch {
		case blank(cells) || (!c.keepRepeats && c.repeatsHeader(cells)):
		case closing > 0:
			c.at = closing
			return nil, c.wrongWidth(1)
		case len(cells) == 1 && c.named > 1:
			if closing = c.at; !c.begun && strings.ContainsAny(cells[0], ",;\t") {
				return nil, errors.New("the row and the header have different separators: use the same in both")
			}
		case len(cells) != len(c.cells) && (len(cells) < c.named || !blank(cells[c.named:])):
			return nil, c.wrongWidth(len(cells))
		default:
			c.begun = true
			return cells, nil
		}
	}
}

// split returns the cells of the next row, or none for an empty line or a comment.
func (c *csvRecords) split() ([]string, error) {
	c.at, c.lines.lineEnds.taken = c.lines.count+1, 0
	first, err := c.lines.buffer.Peek(1)
	if err != nil {
		return nil, err
	}
	if strings.IndexByte("\r\n#/", first[0]) >= 0 {
		line, err := c.lines.Next()
		if err != nil || line == "" {
			return nil, err
		}
		cells, err := SplitLine(line, c.reader.Comma)
		if isComment(line) && (!c.textFirst || len(cells) < c.named || strings.HasPrefix(line, "# ")) {
			return nil, nil
		}
		return cells, err
	}
	cells, err := c.reader.Read()
	if err != nil {
		return nil, err
	}
	last := len(cells) - 1
	begins, _ := c.reader.FieldPos(0)
	ends, _ := c.reader.FieldPos(last)
	c.lines.count += 1 + ends - begins + strings.Count(cells[last], "\n")
	return cells, nil
}

// isComment spares a spreadsheet's #N/A and its like, which are cells.
func isComment(line string) bool {
	cell := func(word string) bool { return strings.HasPrefix(line, word) }
	return strings.HasPrefix(line, "//") || (strings.HasPrefix(line, "#") && !slices.ContainsFunc([]string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"}, cell))
}

// joinDateAndClock mends a row that spaces set apart, and that is one cell too
// wide because its time has a space in it.
func joinDateAndClock(cells []string, width int) []string {
	if len(cells) <= width || cells[width] == "" {
		return cells
	}
	for i := 1; i < len(cells); i++ {
		if strings.Contains(cells[i], ":") && dateOrClock.MatchString(cells[i-1]) {
			return slices.Concat(cells[:i-1], []string{cells[i-1] + " " + cells[i]}, cells[i+1:])
		}
	}
	return cells
}

func (c *csvRecords) wrongWidth(n int) error {
	if n < c.named {
		return fmt.Errorf("the row has only %d of the header's %d fields: complete it or delete it", n, c.named)
	}
	return fmt.Errorf("the row has %d fields and the header %d: put quotes around any cell that contains %q", n, c.named, c.reader.Comma)
}

// repeatsHeader recognises the seam between files that were joined end to end.
func (c *csvRecords) repeatsHeader(cells []string) bool {
	last := c.named - 1
	return len(cells) > last && strings.TrimSpace(cells[last]) == c.cells[last] && slices.Equal(newHeader(cells), c.cells)
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
