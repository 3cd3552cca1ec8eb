package intake

import (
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

// A factor is one column of a feature, as the user named it.
type factor struct {
	column string
	lag    int
}

// factorSyntax matches COLUMN, then optionally @LAG, then optionally ^2.
var factorSyntax = regexp.MustCompile(`(?s)^(.+?)(?:@([0-9]+))?(\^2)?$`)

// parseFeature returns the factors whose product a feature is. Whatever does
// not read as a lag, a square or a product is the name of a column.
func parseFeature(name string) ([]factor, error) {
	var factors []factor
	for _, part := range splitProduct(name) {
		m := factorSyntax.FindStringSubmatch(part)
		if m == nil {
			return nil, learn.BadSetting("features", "a feature has an empty name: remove the extra comma")
		}
		column, lag, square := m[1], m[2], m[3] != ""
		if square && lag == "" && endsInUnit(column) {
			column, square = part, false
		}
		f := factor{column: unbrace(column)}
		if lag != "" {
			var err error
			if f.lag, err = strconv.Atoi(lag); err != nil || f.lag > maxLag {
				return nil, learn.BadSetting("features", "feature %q: a lag can be at most %d rows", name, maxLag)
			}
		}
		factors = append(factors, f)
		if square {
			factors = append(factors, f)
		}
	}
	return factors, nil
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
