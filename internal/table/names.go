package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"kindred/internal/lists"
)

var errEncoding = errors.New("the text is not UTF-8: name its encoding, as in --encoding windows-1252")

// tidy removes the differences in a name that nobody can see.
func tidy(name string) string {
	return norm.NFC.String(strings.TrimFunc(name, func(c rune) bool { return unicode.IsSpace(c) || c == '\uFEFF' }))
}

// fold also removes those of letter case and width.
func fold(name string) string {
	if !strings.ContainsFunc(name, func(c rune) bool { return c >= utf8.RuneSelf }) {
		return strings.ToLower(strings.TrimSpace(name)) // the same, with no allocation
	}
	return cases.Fold().String(norm.NFKC.String(tidy(name)))
}

// LooseName also removes a full stop at the end. Names that differ in no more are
// probably meant to be the same.
func LooseName(name string) string { return strings.TrimSuffix(fold(name), ".") }

// A header is the tidied names of a table's columns.
type header []string

func newHeader(cells []string) header { return lists.Map(cells, tidy) }

// named returns how many columns there are, up to the last that has a name.
func (h header) named() int {
	n := len(h)
	for n > 1 && h[n-1] == "" {
		n--
	}
	return n
}

// addition matches what loggers add to a name: a unit or a serial number in
// brackets or after a comma, or a unit that begins with a sign.
var addition = regexp.MustCompile(`(?s)\s*(?:[(\[,]|\s[°%µμ]).*$`)

// baseName is Temp for "Temp, °C (S/N: 1)" and for "#Temp [K]".
func baseName(name string) string {
	if !strings.ContainsAny(name, "([, #") {
		return name
	}
	if at := addition.FindStringIndex(name); at != nil && at[0] > 0 {
		name = name[:at[0]]
	}
	return cmp.Or(strings.TrimLeft(name, "# "), name)
}

// plainName keeps only the letters and digits of a base name, in lower case.
func plainName(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, baseName(name))
}

// firstOf returns the column with the earliest of some plain names, or -1. It
// passes over those that are taken.
func (h header) firstOf(names []string, taken []int) int {
	best, rank := -1, len(names)
	for i, column := range h {
		if at := slices.Index(names[:rank], plainName(column)); at >= 0 && !slices.Contains(taken, i) {
			best, rank = i, at
		}
	}
	return best
}

// matches returns the columns with exactly this name; failing that, those with it
// in another letter case; and failing that, those that add a unit to it. A column
// that is exactly one of others matches in no looser way.
func (h header) matches(name string, others []string) []int {
	var exact, folded, based []int
	name, loose := tidy(name), fold(name)
	for i, column := range h {
		switch {
		case column == name:
			exact = append(exact, i)
		case slices.Contains(others, column):
		case fold(column) == loose:
			folded = append(folded, i)
		case fold(baseName(column)) == loose:
			based = append(based, i)
		}
	}
	switch {
	case exact != nil:
		return exact
	case folded != nil:
		return folded
	}
	return based
}

// Match returns which of columns a wanted name means, or -1 if none or several do.
func Match(columns []string, name string, wanted []string) int {
	if found := header(columns).matches(name, wanted); len(found) == 1 {
		return found[0]
	}
	return -1
}

// lacks returns those of names that no column has.
func (h header) lacks(names []string) []string {
	return lists.Filter(names, func(name string) bool { return h.matches(name, names) == nil })
}

// locate returns the index of each name's column, or -1 where there is none.
func (h header) locate(names ...string) ([]int, error) {
	indices := make([]int, len(names))
	for i, name := range names {
		switch found := h.matches(name, names); {
		case len(found) == 0:
			indices[i] = -1
		case len(found) > 1 && h[found[0]] != h[found[1]]:
			return nil, fmt.Errorf("%s could be %s or %s: ask for one by its full name, or --rename it", Quote(name), Quote(h[found[0]]), Quote(h[found[1]]))
		case len(found) > 1:
			return nil, fmt.Errorf("columns %d and %d are both called %s: rename one", found[0]+1, found[1]+1, Quote(name))
		case slices.Contains(indices[:i], found[0]):
			return nil, fmt.Errorf("column %s is asked for twice: name it once", Quote(h[found[0]]))
		default:
			indices[i] = found[0]
		}
	}
	return indices, nil
}

// absent explains that the header lacks some columns.
func (h header) absent(names []string) error {
	if all := strings.Join(h, ""); !utf8.ValidString(all) || strings.Contains(all, "\x00") {
		return fmt.Errorf("no column %s, and %w", QuoteAll(names), errEncoding)
	}
	for _, column := range h {
		if rest, ok := strings.CutPrefix(column, names[0]); ok && strings.IndexAny(strings.TrimSpace(rest), "*^@") == 0 {
			return fmt.Errorf("no column %s: to use %s as it stands, write it in braces, as %s", QuoteAll(names), Quote(column), Quote("{"+column+"}"))
		}
	}
	return fmt.Errorf("no column %s: the columns are %s", QuoteAll(names), QuoteAll(h))
}

// maxNodes bounds the memory that a wrong node column can take.
const maxNodes = 100000

// nodeNames checks the names in a node column, and keeps one copy of each.
type nodeNames struct {
	byCell   map[string]string
	byFolded map[string]string
}

func (n nodeNames) lookup(cell string) (string, error) {
	if name, ok := n.byCell[cell]; ok {
		return name, nil
	}
	cell = strings.Clone(cell)
	name := tidy(cell)
	folded := LooseName(name)
	switch other, seen := n.byFolded[folded]; {
	case name == "":
		return "", errors.New("the row names no node: fill in the cell or delete the row")
	case !utf8.ValidString(name):
		return "", errEncoding
	case strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("the node %s has a control character in its name: remove it", Quote(name))
	case seen && other != name:
		return "", fmt.Errorf("the nodes %s and %s differ only in letter case or form: spell them alike if they are one, or rename one", Quote(other), Quote(name))
	case len(n.byCell) == maxNodes:
		return "", fmt.Errorf("there are over %d nodes: check --node-column", maxNodes)
	}
	n.byCell[cell], n.byFolded[folded] = name, name
	return name, nil
}
