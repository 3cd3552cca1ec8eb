package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// missingWords are the spellings of a missing value that need no flag.
var missingWords = []string{"", "NA", "N/A", "#N/A", "nan", "-nan", "null", "None", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "unavailable", "unknown"}

// errNotNumber marks text that --missing could excuse.
var errNotNumber = errors.New("is not a number")

// Numbers reads cells as numbers, and learns their decimal mark as it goes.
type Numbers struct {
	words     []string  // the user's spellings of a missing value
	sentinels []float64 // those of them that are numbers

	mark byte // '.' or ',', or 0 while no number has shown which
	// findMark is asked when a number such as 1,234 needs the mark, and returns 0 if it
	// cannot tell. If it is nil, numbers must be plain: with a point, and not grouped.
	findMark func(separator byte) byte
}

// NewNumbers returns a reader of plain numbers with a decimal point, as
// machines write them. The missing spellings add to the usual ones.
func NewNumbers(missing []string) *Numbers {
	n := &Numbers{mark: '.'}
	for _, word := range missing {
		word = strings.TrimSpace(word)
		n.words = append(n.words, word)
		if v, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64); err == nil {
			n.sentinels = append(n.sentinels, v)
		}
	}
	return n
}

// Parse returns the number in a cell, or NaN if the cell says that it is missing.
func (n *Numbers) Parse(cell string) (v float64, err error) {
	cell = strings.TrimSpace(cell)
	v, ok := n.parsePlain(cell)
	if !ok {
		if isMissing(cell, n.words) || isMissing(cell, missingWords) {
			return math.NaN(), nil
		}
		if v, err = n.parseLocal(cell); err != nil {
			return 0, err
		}
	}
	if math.IsInf(v, 0) || slices.Contains(n.sentinels, v) {
		return math.NaN(), nil
	}
	return v, nil
}

func isMissing(cell string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, cell) })
}

// parsePlain hands strconv what needs no more than the known decimal mark.
func (n *Numbers) parsePlain(cell string) (float64, bool) {
	if !startsNumber(cell) || strings.IndexByte(cell, '_') >= 0 || n.mark != '.' && strings.Contains(cell, ".") {
		return 0, false // Go would take 1_000 and "infinity" for numbers
	}
	if n.mark == ',' {
		if whole, fraction, ok := strings.Cut(cell, ","); ok {
			v, err := strconv.ParseFloat(whole+"."+fraction, 64)
			return v, err == nil
		}
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil
}

// withUnit matches a number and then text that begins as units do, and has no other number.
var withUnit = regexp.MustCompile(`^([-+−]?[\d.,'’ \x{a0}\x{202f}]*\d)[ \x{a0}\x{202f}]?([\pL°%‰℃℉](?:[\pL\p{No}°%/·^() -]|[\pL^-][23]|-1)*)$`)

// parseWithUnit is Parse for a cell such as 10.5 °C.
func (n *Numbers) parseWithUnit(cell string) (v float64, unit string, err error) {
	if v, err = n.Parse(cell); err != nil && errors.Is(err, errNotNumber) {
		if m := withUnit.FindStringSubmatch(strings.TrimSpace(cell)); m != nil {
			if v, err := n.Parse(m[1]); !errors.Is(err, errNotNumber) {
				return v, m[2], err
			}
		}
	}
	return v, "", err
}

// looksNumeric reports whether a cell is a number in any country, with or without a unit.
func looksNumeric(cell string) bool {
	cell = strings.TrimSpace(cell)
	return withUnit.MatchString(cell) || withPoint.MatchString(cell) || withComma.MatchString(cell)
}

func startsNumber(cell string) bool {
	if len(cell) > 1 && (cell[0] == '-' || cell[0] == '+') {
		cell = cell[1:]
	}
	return cell != "" && (isDigit(cell[0]) || cell[0] == '.')
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// The ways to write a number, with or without separators between thousands.
var (
	withPoint = regexp.MustCompile(`^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$`)
	withComma = regexp.MustCompile(`^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d*)?|,\d+)(?:[eE][+-]?\d+)?$`)
	// accountancy matches (12.5) and 12.5-, which elsewhere mark a doubtful reading.
	accountancy = regexp.MustCompile(`^(?:\(\d[\d.,]*\)|\d[\d.,]*-)$`)

	fromPoint = strings.NewReplacer(",", "", " ", "", "'", "", "’", "")
	fromComma = strings.NewReplacer(".", "", " ", "", "'", "", "’", "", ",", ".")
	// typography covers the minus sign and the no-break spaces.
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ")
)

// parseLocal reads a number as people and spreadsheets in various countries write it.
func (n *Numbers) parseLocal(cell string) (float64, error) {
	text := width.Narrow.String(typography.Replace(cell))
	point, comma := withPoint.MatchString(text), withComma.MatchString(text)
	separator := strings.IndexAny(text, ".,")
	switch {
	case !point && !comma && accountancy.MatchString(text):
		return 0, fmt.Errorf("%s is not a plain number: write a negative one with the minus sign first", Quote(cell))
	case !point && !comma:
		return 0, fmt.Errorf("%s %w", Quote(cell), errNotNumber)
	case n.findMark == nil && (!point || fromPoint.Replace(text) != text):
		return 0, fmt.Errorf("%s is not a plain number: write it with a decimal point and no separators", Quote(cell))
	case n.mark != 0 || separator < 0:
	case !comma:
		n.mark = '.'
	case !point:
		n.mark = ','
	default:
		if n.mark = n.findMark(text[separator]); n.mark == 0 {
			return 0, fmt.Errorf("the %q in %s could mark decimals or thousands: add --decimal comma or --decimal point", text[separator], Quote(cell))
		}
	}
	switch {
	case n.mark == ',' && comma:
		text = fromComma.Replace(text)
	case n.mark != ',' && point:
		text = fromPoint.Replace(text)
	default:
		return 0, fmt.Errorf("%s does not fit the decimal mark %q of the other numbers: correct it, or set the mark with --decimal", Quote(cell), n.mark)
	}
	v, _ := strconv.ParseFloat(text, 64) // the syntax is checked, and an overflow gives an infinity
	return v, nil
}

// newNumbers returns a parser for the wanted columns or, if one is given, for another,
// in which junk must not decide how the rest are read.
func (r *Reader) newNumbers(other ...int) *Numbers {
	n := NewNumbers(r.options.Missing)
	if r.isJSON {
		return n
	}
	found := make(map[byte]byte) // an open question is not asked for every row
	n.mark = map[string]byte{"point": '.', "comma": ','}[r.options.Decimal]
	n.findMark = func(separator byte) byte {
		if _, asked := found[separator]; !asked && r.numbers.mark == 0 {
			found[separator] = r.markAhead(separator, append(r.numberColumns(), other...))
		}
		return cmp.Or(r.numbers.mark, found[separator])
	}
	return n
}

// markAhead looks in some columns for a number that shows the decimal mark. It returns
// 0 if they leave open what the separator in 1,234 or 1.234 means.
func (r *Reader) markAhead(separator byte, columns []int) byte {
	n := Numbers{findMark: func(byte) byte { return 0 }}
	whole, grouped := make([]bool, len(columns)), make([]bool, len(columns))
	mixed := false // some column has both 513 and 3.559
	for cells := range r.lookAhead() {
		for i, column := range columns {
			if cell := strings.TrimSpace(cells[column]); startsNumber(cell) {
				_, _, err := n.parseWithUnit(cell)
				whole[i], grouped[i] = whole[i] || err == nil, grouped[i] || err != nil
				mixed = mixed || whole[i] && grouped[i]
			}
		}
		if n.mark != 0 {
			return n.mark
		}
	}
	// A point is a decimal point, unless the file may come from a country with decimal commas.
	if separator != '.' || mixed && r.records.(*csvRecords).reader.Comma == ';' {
		return 0
	}
	return '.'
}
