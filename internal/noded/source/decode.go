package source

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"kindred/internal/lists"
	"kindred/internal/table"
)

// maxColumns is the most that one sensor gives.
const maxColumns = 64

var (
	// switchWords are the states of a switch.
	switchWords = map[string]string{"on": "1", "off": "0", "true": "1", "false": "0"}
	// stampNames are where common firmware puts a message's time.
	stampNames = []string{"time", "timestamp", "ts", "last_seen"}
)

// A record is one measurement: a message, or an entry of a batch.
type record struct {
	// values follows the decoder's columns as they were then. NaN is no reading.
	values    []float64
	stampText string // its own time, if it gives one
	stamp     stamp  // that time, once the sensor has read it
	tags      []tag  // what it says of the device or quantity that it is from
	others    bool   // it has more fields than the sensor's values and the stamp
}

// A decoder reads one sensor's messages: JSON, pairs of name and value, or
// values in the order of a header.
type decoder struct {
	sensor   Sensor
	bindings []binding
	// columns are those of the bindings, and then any other numbers that have come.
	columns []string
	taken   []string // the columns that the node reads or a sensor names
	scopes  map[string]string
	numbers *table.Numbers
	flat    table.Flattener
	header  []string

	positional bool // the last message had values with no names
}

func newDecoder(s Sensor, bindings []binding, taken []string) *decoder {
	d := &decoder{
		sensor: s, bindings: bindings, columns: lists.Map(bindings, func(b binding) string { return b.column }),
		taken: taken, scopes: tagScopes(s, bindings), numbers: table.NewNumbers(s.Missing), header: s.Fields,
	}
	if len(d.header) == 0 && len(bindings) == 1 {
		d.header = []string{bindings[0].name}
	}
	return d
}

// errUnrelated marks a sound message about something else. Devices send those between
// their readings, so it is a fault only while there have been no readings.
type errUnrelated struct{ error }

func isUnrelated(err error) bool { return errors.As(err, new(errUnrelated)) }

// decode returns a message's records: none for a header or an empty message. A
// value that cannot be read is an error, and is missing among the others.
func (d *decoder) decode(message string) (records []record, failure error) {
	if message = strings.Trim(message, " \r\n\x00"); !d.isLines(message) {
		return d.decodeOne(message)
	} else if strings.Count(message, "\n") >= maxLines {
		return nil, errors.New("a message is over the limit of 10,000 lines")
	}
	for line := range strings.Lines(message) {
		more, err := d.decodeOne(strings.Trim(line, " \r\n"))
		if records = append(records, more...); failure == nil || isUnrelated(failure) {
			failure = cmp.Or(err, failure)
		}
	}
	if records != nil && isUnrelated(failure) {
		failure = nil
	}
	return records, failure
}

func (d *decoder) decodeOne(message string) (records []record, failure error) {
	all, err := d.split(message)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	entries, shared := d.batch(all)
	var fields []field
	var unwanted error
	for _, entry := range entries {
		if fields = append(append(fields[:0], entry...), shared...); !d.hasAnyBound(fields) {
			continue
		}
		if err := d.filter(fields); err != nil {
			unwanted = err
			continue
		}
		r, err := d.record(fields)
		records, failure = append(records, r), cmp.Or(failure, err)
	}
	if records == nil {
		return nil, errUnrelated{cmp.Or(unwanted, lacks(all, d.bindings[0].name))}
	}
	return records, failure
}

// filter says why the sensor's where does not let the fields through.
func (d *decoder) filter(fields []field) error {
	for name, want := range d.sensor.Where {
		switch text, found := d.find(fields, name); {
		case want == "*":
		case !found:
			return lacks(fields, name)
		case !sameValue(text, want):
			return fmt.Errorf("a message has %s %s, and where asks for %s", table.Quote(name), table.Quote(text), table.Quote(want))
		}
	}
	return nil
}

func (d *decoder) record(fields []field) (r record, failure error) {
	stampName := d.stampName(fields)
	if stampName != "" {
		r.stampText, _ = d.find(fields, stampName)
	}
	r.values = slices.Repeat([]float64{math.NaN()}, len(d.columns))
	used := min(len(r.stampText), 1)
	for i, b := range d.bindings {
		text, found := d.find(fields, b.name)
		if !found {
			failure = cmp.Or(failure, misspelled(fields, b.name))
			continue
		}
		used++
		number, err := d.numbers.Parse(cmp.Or(switchWords[strings.ToLower(text)], text))
		if err == nil {
			r.values[i] = (number + d.sensor.Offset) * cmp.Or(d.sensor.Scale, 1)
		} else if !b.unread || len(d.sensor.Fields) == 0 {
			failure = fmt.Errorf("%s: %w", b.name, err)
		}
	}
	r.tags, r.others = d.tags(fields), len(fields) > used
	if d.sensor.Column == "" && len(d.sensor.Values) == 0 {
		for _, f := range fields {
			if !strings.EqualFold(f.name, stampName) {
				r.values = d.addNumber(r.values, f)
			}
		}
	}
	return r, failure
}

// addNumber keeps a field that nothing reads yet, for the node's history.
func (d *decoder) addNumber(values []float64, f field) []float64 {
	const maxName = 100 // a longer name is no quantity's
	i := slices.Index(d.columns, f.name)
	isTaken := func(column string) bool { return strings.EqualFold(column, f.name) }
	isNew := i < 0 && len(d.columns) < maxColumns && f.name != "" && len(f.name) <= maxName && !slices.ContainsFunc(d.taken, isTaken)
	if !isNew && i < len(d.bindings) {
		return values
	}
	switch number, err := d.numbers.Parse(f.text); {
	case err != nil || math.IsNaN(number):
	case isNew:
		d.columns, values = append(slices.Clip(d.columns), strings.Clone(f.name)), append(values, number)
	default:
		values[i] = number
	}
	return values
}

// stampName returns the name of the field that holds the time, if there is one.
func (d *decoder) stampName(fields []field) string {
	if d.sensor.namesStamp() {
		return d.sensor.Time
	}
	for _, name := range stampNames {
		// The sensor's own column, such as ts for the soil's temperature, is a reading.
		bound := slices.ContainsFunc(d.bindings, func(b binding) bool { return strings.EqualFold(b.name, name) })
		if text, _ := d.find(fields, name); text != "" && !bound {
			return name
		}
	}
	return ""
}

// misspelled returns an error if a name that no field has is plainly meant for one.
func misspelled(fields []field, name string) error {
	loose := table.LooseName(name)
	for _, f := range fields {
		if !strings.EqualFold(f.name, name) && table.LooseName(f.name) == loose {
			return fmt.Errorf("a message has %s, and its entry asks for %q", table.Quote(f.name), name)
		}
	}
	return nil
}

func lacks(fields []field, name string) error {
	return fmt.Errorf("a message has no %q: it has %s", name, table.QuoteAll(lists.Map(fields, func(f field) string { return f.name })))
}
