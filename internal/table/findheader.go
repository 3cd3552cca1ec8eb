package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// maxPreamble is how many lines of titles and notes may precede the header.
const maxPreamble = 100

// separators are in order of preference. Spaces come last, since names hold them too.
const separators = "\t;,| "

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
	index     int // of the line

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
	begin := func(c *candidate) (records, error) {
		lines.unread(seen[c.index+1:])
		return newCSVRecords(lines, c, r.rename.apply(c.cells)), nil
	}
	for len(seen) < maxPreamble {
		text, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		seen = append(seen, text)
		switch trimmed := strings.TrimSpace(text); {
		case trimmed == "":
			continue
		case strings.HasPrefix(trimmed, "PK\x03\x04"), strings.HasPrefix(trimmed, "\x1f\x8b"), strings.HasPrefix(trimmed, "\xd0\xcf"):
			return nil, errors.New("this is a spreadsheet or an archive: if it is .xlsx or .gz, give it as a file whose name ends so; or else unpack it, or save it as CSV")
		case trimmed == "[", trimmed == "{", strings.HasPrefix(trimmed, "[{"):
			return nil, errors.New("this is a JSON array or document: give one object a line, as jq -c '.[]' writes")
		case trimmed[0] == '{':
			return newJSONRecords(lines, trimmed, r)
		}
		splits := splitEveryWay(text)
		if above := confirm(candidates, splits); above != nil {
			if above.complete || r.source.Stream { // a stream might never reach maxPreamble
				return begin(above)
			}
			continue
		}
		c := r.candidate(text, splits)
		c.index = len(seen) - 1
		// Prose can hold the names too, so such a line must wait for its rows.
		if c.complete && !c.comment && c.separator != ' ' {
			return begin(c)
		}
		candidates = append(candidates, c)
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("it is empty: it needs a header with %s", QuoteAll(r.want.required()))
	}
	best := slices.MaxFunc(candidates, (*candidate).compare)
	if best.found == 0 && !best.plausible && best.cells.isData() {
		return nil, fmt.Errorf("it has no header: add a first line that names the columns, with %s among them", QuoteAll(r.want.required()))
	}
	return begin(best)
}

func splitEveryWay(line string) map[rune][]string {
	splits := make(map[rune][]string)
	for _, separator := range separators {
		if cells, err := SplitLine(line, separator); err == nil {
			splits[separator] = cells
		}
	}
	return splits
}

// confirm marks the candidates under which a line is a row of data, and returns
// the best of them, or nil.
func confirm(candidates []*candidate, splits map[rune][]string) (best *candidate) {
	for _, c := range candidates {
		cells, named := splits[c.separator], c.cells.named()
		if c.separator == ' ' {
			cells = joinDateAndClock(cells, named)
		}
		if c.plausible && len(cells) >= named && blank(cells[named:]) && slices.ContainsFunc(cells, startsNumber) {
			if c.confirmed = true; best == nil || c.compare(best) > 0 {
				best = c
			}
		}
	}
	return best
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
func (r *Reader) candidate(line string, splits map[rune][]string) *candidate {
	best := r.judge(header{tidy(line)}, ',')
	for _, separator := range separators {
		cells := newHeader(splits[separator])
		if separator == ' ' && len(cells) > 1 && cells[0] == "#" {
			cells = cells[1:]
		}
		if len(cells) == 0 || (separator == ' ' && len(best.cells) > 1 && best.plausible) {
			continue
		}
		if c := r.judge(cells, separator); c.compare(best) > 0 {
			best = c
		}
	}
	best.comment = isComment(line)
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
	c.timed = h.timeAmong(usualTimeColumns, nil) != nil || (len(r.options.TimeColumns) > 0 && len(h.lacks(r.options.TimeColumns)) == 0)
	c.plausible = c.complete || (c.timed && len(h) > 2) || (cmp.Or(c.timed, c.found > 0, h.firstOf(valueNames, nil) >= 0) && !cells.isData())
	return c
}

var dateOrClock = regexp.MustCompile(`^(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}(?:$|[ T])|\d{1,2}:\d\d)`)

// isData reports whether half the cells, or more, are numbers or times.
func (h header) isData() bool {
	balance := 0
	for _, cell := range h {
		balance += 2*one(startsNumber(cell)) - one(cell != "")
	}
	return balance >= 0
}
