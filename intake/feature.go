package intake

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kindred/learn"
)

// maxLag is the furthest back, in rows, that a feature can look.
const maxLag = 10000

// operators are the characters that make a name a derived feature.
const operators = "*^@"

// A feature is the product of its terms.
type feature struct {
	name  string
	terms []term
	valid learn.Range
}

// A term is a column's value, so many rows ago.
type term struct {
	column, lag int
	wave        wave
}

// factorSyntax matches COLUMN, then optionally @LAG, then optionally ^2.
var factorSyntax = regexp.MustCompile(`(?s)^(.+?)(?:@([0-9]+))?(\^2)?$`)

// addFeature parses a feature's name, and adds it with its columns. Whatever does not
// read as a lag, a square or a product is the name of a column.
func (s *Spec) addFeature(c Config, name string) (err error) {
	f := feature{name: name, valid: Unbounded}
	for _, factor := range splitProduct(name) {
		m := factorSyntax.FindStringSubmatch(factor)
		if m == nil {
			return learn.BadSetting("features", "a feature has an empty name: remove the extra comma")
		}
		column, lag, square := m[1], m[2], m[3] != ""
		if square && lag == "" && endsInUnit(column) {
			column, square = factor, false
		}
		var t term
		if t.lag, err = strconv.Atoi(cmp.Or(lag, "0")); err != nil || t.lag > maxLag {
			return learn.BadSetting("features", "feature %q: a lag can be at most %d rows", name, maxLag)
		}
		if t.column, err = s.addColumn(c, unbrace(column)); err != nil {
			return err
		}
		if t.column == 0 && t.lag == 0 {
			return learn.BadSetting("features", "%q is both the target and a feature, in %q: remove it from the features, or use its previous reading, %[1]s@1", c.Target, name)
		}
		s.columns[t.column].lags = max(s.columns[t.column].lags, t.lag)
		if f.terms = append(f.terms, t); square {
			f.terms = append(f.terms, t)
		}
	}
	if !slices.Contains(s.Columns(), name) { // else the range is the column's
		limits, err := c.Limits(name)
		if err != nil {
			return err
		}
		f.valid = limits.Valid
	}
	parts, err := s.splitAngle(f)
	s.features = append(s.features, parts...)
	return err
}

// splitProduct cuts a name at each * that is outside brackets and between two names.
func splitProduct(name string) []string {
	var parts []string
	depth, start := 0, 0
	for i, c := range name {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth--
		case c == '*' && depth == 0:
			parts = append(parts, strings.TrimSpace(name[start:i]))
			start = i + 1
		}
	}
	parts = append(parts, strings.TrimSpace(name[start:]))
	if slices.Contains(parts, "") {
		return []string{name}
	}
	return parts
}

// endsInUnit reports whether a ^2 after name belongs to a unit, as in W/m^2.
func endsInUnit(name string) bool {
	return strings.HasSuffix(name, "/m") || strings.HasSuffix(name, "/s") || strings.HasSuffix(name, "/cm")
}

// unbrace removes the braces that protect a column with operators in its name.
func unbrace(name string) string {
	if strings.HasPrefix(name, "{") && strings.HasSuffix(name, "}") && strings.ContainsAny(name, operators) {
		return name[1 : len(name)-1]
	}
	return name
}

// Independent returns the indices of the features that owe nothing to the target's past.
func (s *Spec) Independent() (indices []int) {
	for i, f := range s.features {
		if !slices.ContainsFunc(f.terms, func(t term) bool { return t.column == 0 }) {
			indices = append(indices, i)
		}
	}
	return indices
}

// FeatureRanges returns the range of each feature that has one, its own or one
// that follows from its columns'. It is what [learn.Model.Ranges] should hold.
func (s *Spec) FeatureRanges() map[string]learn.Range {
	ranges := make(map[string]learn.Range)
	for _, f := range s.features {
		r := f.valid
		if r == Unbounded {
			r = s.productRange(f.terms)
		}
		if Unbounded.Min < r.Min && r.Max < Unbounded.Max {
			ranges[f.name] = r
		}
	}
	return ranges
}

// productRange multiplies the terms' ranges by interval arithmetic.
func (s *Spec) productRange(terms []term) learn.Range {
	product := learn.Range{Min: 1, Max: 1}
	for _, t := range terms {
		r := s.columns[t.column].limits.Valid
		if t.wave != plain {
			r = learn.Range{Min: -1, Max: 1}
		}
		if r.Min == Unbounded.Min || r.Max == Unbounded.Max {
			return Unbounded
		}
		a, b, c, d := product.Min*r.Min, product.Min*r.Max, product.Max*r.Min, product.Max*r.Max
		product = learn.Range{Min: min(a, b, c, d), Max: max(a, b, c, d)}
	}
	if len(terms) == 2 && terms[0] == terms[1] {
		product.Min = max(product.Min, 0) // a square
	}
	return product
}
