package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The limits of a JSON document. Within them, reading it takes time and memory in
// proportion to its size.
const (
	maxDepth  = 32      // objects and arrays within each other
	maxPath   = 512     // bytes in the keys that lead to a value
	MaxValues = 100_000 // numbers, strings and so on
)

// nonFinite matches a string, or else the bare nan or inf that Python and
// device firmware write although JSON has none.
var nonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?i)-?\b(?:nan|inf|infinity)\b`)

// A Flattener lists the values in JSON documents. The zero value is ready.
type Flattener struct {
	path   []byte
	values int
}

// Walk calls visit with the path and the text of each value in a document. A
// path is the keys and array indices joined by dots, and is valid only during
// the call. true and false read as 1 and 0; null and nan read as empty.
func (f *Flattener) Walk(document string, visit func(path []byte, text string)) error {
	if tooDeep(document) {
		return fmt.Errorf("the JSON is nested over %d deep: send flatter objects", maxDepth)
	}
	if !gjson.Valid(document) {
		document = nonFinite.ReplaceAllStringFunc(document, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return "null"
		})
		if !gjson.Valid(document) {
			return errors.New("this is not valid JSON: look for a cut-off end, a stray comma or a missing quote")
		}
	}
	f.path, f.values = f.path[:0], 0
	return f.walk(gjson.Parse(document), true, visit)
}

// tooDeep comes before the parser, which recurses.
func tooDeep(document string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(document) && depth <= maxDepth; i++ {
		switch c := document[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			i += one(c == '\\')
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > maxDepth
}

func (f *Flattener) walk(value gjson.Result, root bool, visit func([]byte, string)) (err error) {
	if f.values += one(value.Type != gjson.JSON); f.values > MaxValues {
		return fmt.Errorf("the JSON has over %d values: leave out its long arrays", MaxValues)
	}
	switch value.Type {
	case gjson.Number:
		visit(f.path, value.Raw)
	case gjson.True:
		visit(f.path, "1")
	case gjson.False:
		visit(f.path, "0")
	case gjson.String, gjson.Null:
		visit(f.path, value.Str)
	case gjson.JSON:
		if !root {
			f.path = append(f.path, '.')
		}
		parent := len(f.path)
		value.ForEach(func(key, child gjson.Result) bool {
			if f.path = append(f.path[:parent], key.Str...); key.Type == gjson.Number {
				f.path = strconv.AppendInt(f.path, key.Int(), 10)
			}
			if len(f.path) > maxPath {
				err = fmt.Errorf("the JSON key %s is over %d bytes long: shorten it", Quote(string(f.path)), maxPath)
			} else {
				err = f.walk(child, false, visit)
			}
			return err == nil
		})
	}
	return err
}

// maxPlaces bounds the memory that ever-changing keys can take.
const maxPlaces = 10000

// jsonRecords reads JSON Lines as a table, whose columns are the paths so far.
type jsonRecords struct {
	lines  *Lines
	rename renaming
	wanted []string
	named  map[string]bool // the folded names that the user has given
	flat   Flattener
	header header
	folded map[string]int   // the columns, by their folded names
	places map[string]place // by path
	cells  []string
	ready  bool // cells hold the first object, which was read to learn its keys
}

// A place is where the values of one path go.
type place struct {
	column int // or -1
	exact  bool
}

func newJSONRecords(lines *Lines, first string, r *Reader) (records, error) {
	j := &jsonRecords{
		lines: lines, rename: r.rename, wanted: r.want.Columns, ready: true,
		named: make(map[string]bool), folded: make(map[string]int), places: make(map[string]place),
	}
	for _, name := range slices.Concat(j.wanted, r.options.TimeColumns, strings.Split(r.options.Long.For(r.Name()), ","), []string{r.options.NodeColumn}) {
		j.named[fold(name)] = true
	}
	for _, c := range r.where {
		j.named[fold(c.name)] = true
	}
	if err := j.read(first); err != nil {
		return nil, fmt.Errorf("line %d: %w", lines.count, err)
	}
	return j, nil
}

func (j *jsonRecords) columns() header { return j.header }
func (j *jsonRecords) line() int       { return j.lines.count }

func (j *jsonRecords) next() ([]string, error) {
	for !j.ready {
		line, err := j.lines.Next()
		if text := strings.Trim(line, " \t\uFEFF"); err == nil && text != "" && !isComment(text) {
			j.ready, err = true, j.read(text)
		}
		if err != nil {
			return nil, err
		}
	}
	j.ready = false
	return j.cells, nil
}

func (j *jsonRecords) read(text string) error {
	if text[0] != '{' {
		return fmt.Errorf("%s is not a JSON object: delete the line", Quote(text))
	}
	clear(j.cells)
	return j.flat.Walk(text, func(path []byte, text string) {
		p, known := j.places[string(path)]
		if !known {
			if p = j.place(string(path)); len(j.places) < maxPlaces {
				j.places[string(path)] = p
			}
		}
		if p.column >= 0 && (p.exact || j.cells[p.column] == "") {
			j.cells[p.column] = text
		}
	})
}

// place finds or makes the column of a path. Keys that differ in letter case
// share one, unless the user has named both.
func (j *jsonRecords) place(path string) place {
	name := j.rename.one(path)
	folded, asked := fold(name), j.wanted
	if column, ok := j.folded[folded]; ok {
		if other := j.header[column]; other == name || !slices.Contains(asked, name) || !slices.Contains(asked, other) {
			return place{column: column, exact: other == name || slices.Contains(asked, name)}
		}
	}
	if len(j.header) >= maxOthers && !j.named[folded] && (strings.Contains(name, ".") || len(j.header) >= 2*maxOthers) {
		return place{column: -1} // but for a short path, which may be the time after a long array
	}
	j.folded[folded] = len(j.header)
	j.header, j.cells = append(j.header, name), append(j.cells, "")
	return place{column: len(j.header) - 1, exact: true}
}
