package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"kindred/internal/lists"
)

// maxPreamble is how many lines of titles and notes may precede the header.
const maxPreamble = 100

// separators are in order of preference. Spaces come last, since names hold them too.
const separators = "\t;,| "

var (
	dateOrClock = regexp.MustCompile(`^(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}(?:$|[ T])|\d{1,2}:\d\d)`)
	// archives are the starts of a zip file, a gzip file and an old Excel workbook.
	archives = []string{"PK\x03\x04", "\x1f\x8b", "\xd0\xcf"}
)

// records is a table as rows of text, whatever its format.
type records interface {
	// columns may grow from one row to the next.
	columns() header
	// next returns a cell for every named column, valid until the next call.
	next() ([]string, error)
	// line is where the last row, or the last error, is.
	line() int
}

// A candidate is a line read as a header with one of the separators.
type candidate struct {
	cells     header // as they are in the file
	separator rune
	line      int

	found     int  // how many of the wanted columns it has
	complete  bool // it has all those required
	timed     bool
	plausible bool // it names something that is looked for, and is not itself data
	comment   bool
	confirmed bool // a row of data fits it
}

// findHeader reads up to the first JSON object, or to the header. That is the first
// line with all the required columns or, failing that, the likeliest.
func (r *Reader) findHeader(lines *Lines) (records, error) {
	var seen []string
	var candidates []*candidate
	var best *candidate
	for best == nil && len(seen) < maxPreamble {
		text, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		seen = append(seen, text)
		switch trimmed := strings.TrimSpace(text); {
		case err != nil:
			return nil, err
		case trimmed == "":
			continue
		case slices.ContainsFunc(archives, func(start string) bool { return strings.HasPrefix(trimmed, start) }):
			return nil, errors.New("this is a spreadsheet or an archive: if it is .xlsx or .gz, give it as a file whose name ends so; or else unpack it, or save it as CSV")
		case trimmed == "[", trimmed == "{", strings.HasPrefix(trimmed, "[{"):
			return nil, errors.New("this is a JSON array or document: give one object a line, as jq -c '.[]' writes")
		case trimmed[0] == '{':
			return newJSONRecords(lines, trimmed, r)
		}
		if above := lists.Filter(candidates, func(c *candidate) bool { return c.confirm(text) }); len(above) > 0 {
			if c := slices.MaxFunc(above, (*candidate).compare); c.complete || r.source.Stream { // a stream might never reach maxPreamble
				best = c
			}
			continue
		}
		c := r.candidate(text)
		c.line, c.comment, candidates = len(seen), isComment(text), append(candidates, c)
		if c.complete && !c.comment && c.separator != ' ' { // prose can hold the names too, and so must wait for its rows
			best = c
		}
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("it is empty: it needs a header with %s", QuoteAll(r.want.required()))
	} else if best == nil {
		best = slices.MaxFunc(candidates, (*candidate).compare)
	}
	if best.found == 0 && !best.plausible && best.cells.isData() {
		return nil, fmt.Errorf("it has no header: add a first line that names the columns, with %s among them", QuoteAll(r.want.required()))
	}
	lines.unread(seen[best.line:])
	return newCSVRecords(lines, best, r.rename.apply(best.cells)), nil
}

// confirm reports whether a line is a row of data under c, and remembers if it is.
func (c *candidate) confirm(line string) bool {
	if !c.plausible {
		return false
	}
	cells, _ := SplitLine(line, c.separator) // a broken line is no row
	named := c.cells.named()
	if c.separator == ' ' {
		cells = joinDateAndClock(cells, named)
	}
	fits := len(cells) >= named && blank(cells[named:]) && slices.ContainsFunc(cells, startsNumber)
	c.confirmed = c.confirmed || fits
	return fits
}

func (c *candidate) compare(d *candidate) int {
	rank := func(c *candidate) []int {
		return []int{one(c.confirmed), c.found, one(c.timed), one(!c.comment), one(c.separator != ' '), len(c.cells)}
	}
	return slices.Compare(rank(c), rank(d))
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// candidate returns the best reading of a line as a header.
func (r *Reader) candidate(line string) *candidate {
	best := r.judge(header{tidy(line)}, ',')
	for _, separator := range separators {
		cells, err := SplitLine(line, separator)
		if err != nil || separator == ' ' && len(best.cells) > 1 && best.plausible {
			continue
		}
		if separator == ' ' && len(cells) > 1 && cells[0] == "#" {
			cells = cells[1:]
		}
		if c := r.judge(newHeader(cells), separator); c.compare(best) > 0 {
			best = c
		}
	}
	return best
}

func (r *Reader) judge(cells header, separator rune) *candidate {
	c := &candidate{cells: cells, separator: separator}
	if slices.ContainsFunc(cells, dateOrClock.MatchString) {
		return c // a row of a long table has a wanted name too
	}
	h := r.rename.apply(cells)
	absent := h.lacks(r.want.Columns)
	c.found = len(r.want.Columns) - len(absent)
	c.complete = !slices.ContainsFunc(r.want.required(), func(name string) bool { return slices.Contains(absent, name) })
	c.timed = h.timeAmong(usualTimeColumns, nil) != nil || len(r.options.TimeColumns) > 0 && len(h.lacks(r.options.TimeColumns)) == 0
	c.plausible = c.complete || c.timed && len(h) > 2 || (c.timed || c.found > 0 || h.firstOf(valueNames, nil) >= 0) && !cells.isData()
	return c
}

// isData reports whether half the cells, or more, are numbers or times.
func (h header) isData() bool {
	return 2*len(lists.Filter(h, startsNumber)) >= len(lists.Filter(h, func(cell string) bool { return cell != "" }))
}
