package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A renaming gives columns other names.
type renaming struct {
	from, to []string
	taken    []string // names that stand for themselves, and not loosely for one of from
}

func newRenaming(rules, wanted []string) (renaming, error) {
	var r renaming
	for _, rule := range rules {
		at := strings.LastIndexByte(rule, '=')
		if at <= 0 || tidy(rule[at+1:]) == "" {
			return r, fmt.Errorf("--rename %s: write it as OLD=NEW", Quote(rule))
		}
		r.from, r.to = append(r.from, tidy(rule[:at])), append(r.to, tidy(rule[at+1:]))
	}
	r.taken = slices.Concat(r.from, wanted)
	return r, nil
}

// apply returns h with the new names. A later rule wins.
func (r renaming) apply(h header) header {
	renamed := slices.Clone(h)
	for i, name := range r.from {
		for _, column := range h.matches(name, r.taken) {
			renamed[column] = r.to[i]
		}
	}
	return renamed
}

func (r renaming) one(name string) string { return r.apply(header{tidy(name)})[0] }

// A condition is one --where.
type condition struct {
	text     string
	name     string
	operator string
	values   []string
	numbers  []float64 // those of values that are numbers
	specific bool      // it names this file
	field    field
}

var conditionSyntax = regexp.MustCompile(`^(.+?)(!=|<=|>=|==|=|<|>)(.*)$`)

// parseConditions returns those that hold for a file.
func parseConditions(where PerFile, path string) (conditions []condition, err error) {
	general, _ := where.split(path)
	for i, text := range where.all(path) {
		m := conditionSyntax.FindStringSubmatch(text)
		if m == nil {
			return nil, fmt.Errorf("--where %s: write it as COL=VALUE, or with one of != < <= > >=", Quote(text))
		}
		c := condition{text: text, name: m[1], operator: m[2], values: newHeader(strings.Split(m[3], ",")), specific: i >= len(general)}
		for _, value := range c.values {
			if v, err := strconv.ParseFloat(value, 64); err == nil {
				c.numbers = append(c.numbers, v)
			}
		}
		if strings.ContainsAny(c.operator, "<>") && (len(c.values) != 1 || len(c.numbers) != 1) {
			return nil, fmt.Errorf("--where %s: give one number after %s", Quote(text), c.operator)
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

// findConditions keeps the conditions whose columns the table has.
func (r *Reader) findConditions() error {
	var kept []condition
	for _, c := range r.where {
		flag := "--where " + ShellWord(c.text)
		switch found, err := r.need(flag, c.name); {
		case err != nil:
			return err
		case found != nil:
			c.field = field{cell: found[0], numbers: r.newNumbers(found[0])}
			kept = append(kept, c)
		case c.specific:
			return fmt.Errorf("%s: %w", flag, r.header.absent([]string{c.name}))
		}
	}
	r.where = kept
	return nil
}

// selects reports whether a line meets every condition.
func (r *Reader) selects(cells []string) bool {
	for i := range r.where {
		c := &r.where[i]
		cell := strings.TrimSpace(cells[c.field.cell])
		if v, _ := c.field.readOther(cell); !c.holds(cell, v) {
			return false
		}
	}
	return true
}

// holds compares a cell as text and, if it is one, as the number v.
func (c *condition) holds(cell string, v float64) bool {
	if strings.ContainsAny(c.operator, "<>") {
		limit := c.numbers[0]
		return cmp.Or(v < limit && c.operator[0] == '<', v > limit && c.operator[0] == '>', v == limit && len(c.operator) == 2)
	}
	equal := slices.Contains(c.numbers, v) || slices.ContainsFunc(c.values, func(value string) bool { return strings.EqualFold(value, cell) })
	return equal != (c.operator == "!=")
}
