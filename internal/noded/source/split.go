package source

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"kindred/internal/lists"
	"kindred/internal/table"
)

// These bound the pairs or cells of a line, and the lines of a message.
const maxFields, maxLines = 1000, 10000

var (
	errTooMany = errors.New("a message is over the limit of 1,000 values")

	// pairSyntax matches name=value, or name:value as Arduino's plotter takes it.
	pairSyntax = regexp.MustCompile(`([^\s,;=:]+)\s*[=:]\s*([^\s,;]*)(,\d[^\s,;=:]*(?:[\s,;]|$))?`)
	// pairStart tells the next pair from a value with a colon, such as a time.
	pairStart = regexp.MustCompile(`^\pL[^=:]*[=:]`)
	// oneWireSyntax matches the file w1_slave of Linux's driver w1_therm: the nine bytes
	// of the scratchpad, the driver's verdict on their CRC, and thousandths of a degree.
	oneWireSyntax = regexp.MustCompile(`^((?:[0-9a-f]{2} ){9}): crc=[0-9a-f]{2} (YES|NO)\s+(?:[0-9a-f]{2} ){9}t=(-?\d+)$`)
)

// isLines reports whether a message is a batch with one measurement on each line, and
// not one measurement that takes several.
func (d *decoder) isLines(message string) bool {
	first, rest, several := strings.Cut(message, "\n")
	switch {
	case !several || message[0] == '[':
		return false
	case message[0] == '{':
		return strings.HasSuffix(strings.TrimSpace(first), "}") && strings.HasPrefix(rest, "{")
	}
	pairs := splitPairs(message)
	if !d.hasAnyBound(pairs) {
		return strings.ContainsAny(first, ",;\t")
	}
	return len(lists.Filter(pairs, func(f field) bool { return f.name == d.bindings[0].name })) > 1
}

// split lists a message's fields. It finds none in a header or an empty message.
func (d *decoder) split(message string) (fields []field, err error) {
	d.positional = false
	switch {
	case strings.TrimSpace(message) == "":
		return nil, nil
	case message[0] == '{' || message[0] == '[':
		err = d.flat.Walk(message, func(path []byte, text string) { fields = append(fields, field{string(path), text}) })
		return fields, err
	}
	if m := oneWireSyntax.FindStringSubmatch(message); m != nil {
		return d.splitOneWire(strings.Fields(m[1]), m[2], m[3])
	}
	if fields = splitPairs(message); len(fields) > maxFields {
		return nil, errTooMany
	} else if d.hasAnyBound(fields) {
		return fields, nil
	}
	return d.splitCells(message)
}

// splitOneWire gives the temperature as t, and as the sensor's only column.
func (d *decoder) splitOneWire(scratchpad []string, verdict, temperature string) ([]field, error) {
	switch {
	case verdict != "YES":
		return nil, errors.New("the CRC of a 1-Wire read is wrong: check the wiring and the pull-up resistor")
	case slices.Max(scratchpad) == "00": // whose CRC is 0 too
		return nil, errors.New("a 1-Wire read is all zeros: check the wiring and the pull-up resistor")
	case temperature == "85000" && scratchpad[6] == "0c":
		// Byte 6 tells this from a true 85 °C; see the kernel's sysfs-driver-w1_therm.
		return nil, errors.New("the 1-Wire sensor gave its power-on value, 85: check its power supply")
	case len(d.bindings) == 1 && d.bindings[0].name == d.bindings[0].column:
		return []field{{d.bindings[0].name, temperature}}, nil
	}
	return []field{{"t", temperature}}, nil
}

func splitPairs(rest string) (pairs []field) {
	for m := pairSyntax.FindStringSubmatchIndex(rest); m != nil && len(pairs) <= maxFields; m = pairSyntax.FindStringSubmatchIndex(rest) {
		// A decimal comma stays with its number, to be refused and not cut short.
		name, start, end := rest[m[2]:m[3]], m[4], m[1]
		if unicode.IsSpace(rune(rest[start-1])) && pairStart.MatchString(rest[start:m[5]]) {
			end = start // in "y= a=2", y has no value
		}
		pairs, rest = append(pairs, field{name, strings.TrimRight(rest[start:end], " \t\r\n,;")}), rest[end:]
	}
	return pairs
}

// splitCells reads a header, or values in the order of one.
func (d *decoder) splitCells(message string) ([]field, error) {
	separator := ' '
	for _, stronger := range ",;\t" {
		if strings.ContainsRune(message, stronger) {
			separator = stronger
		}
	}
	line := strings.TrimRight(strings.ReplaceAll(message, "\n", " "), " ")
	if strings.Count(line, string(separator)) >= maxFields {
		return nil, errTooMany
	}
	cells, err := table.SplitLine(line, separator)
	if err != nil {
		return nil, fmt.Errorf("%s has a quote out of place", table.Quote(message))
	}
	fields := lists.Map(cells, func(cell string) field { return field{name: strings.TrimSpace(cell)} })
	if d.sensor.Column == "" && d.isHeader(fields) {
		if len(d.sensor.Fields) == 0 {
			d.header = lists.Map(cells, strings.TrimSpace)
		}
		return nil, nil
	}
	switch trailing := len(cells) == len(d.header)+1 && cells[len(d.header)] == ""; {
	case d.header == nil:
		return nil, fmt.Errorf("%s does not name its values: list them in fields, or send a header first", table.Quote(message))
	case len(cells) != len(d.header) && !trailing:
		return nil, fmt.Errorf("%s has %d values, not %d", table.Quote(message), len(cells), len(d.header))
	}
	for i, name := range d.header {
		fields[i] = field{name, strings.TrimSpace(cells[i])}
	}
	d.positional = true
	return fields[:len(d.header)], nil
}

// isHeader reports whether some names are those of every feature that the sensor gives,
// and not just of some, as a device's other output might be.
func (d *decoder) isHeader(names []field) bool {
	return d.hasAnyBound(names) && !slices.ContainsFunc(d.bindings, func(b binding) bool {
		_, found := d.find(names, b.name)
		return !found && b.isInput()
	})
}
