package source

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kindred/internal/table"
)

const (
	// successionTime is how long a new device must report while the old one does not
	// before it takes its place. A radio sensor's id changes with its batteries.
	successionTime = 10 * time.Minute
	// maxDevices is more devices than one receiver hears.
	maxDevices = 256
	// countedIDs is how many ids with no repeat show that they number the messages.
	countedIDs = 8
)

// These names are in the form that [plainName] gives.
var (
	deviceNames = strings.Fields(`id model channel mac device deviceid device.id devicename deveui enddeviceids.deviceid
		deviceinfo.deveui sensor sensorid station stationid site siteid location locationid entityid`)
	// quantityNames count only beside a lone value. Beside several they are more
	// likely to tell kinds of report apart.
	quantityNames = strings.Fields(`parameter parameter.name parametername param pollutant species gas quantity
		variable metric measurement field valuetype type kind name unit units`)
)

// A tag is a field that says which device or quantity some values are from.
type tag struct {
	field
	scope string // the path that those values begin with
}

// tagScopes returns the scope of each tag that the sensor's values may have,
// by its plain name. Those that the sensor's where settles are left out.
func tagScopes(s Sensor, bindings []binding) map[string]string {
	values := make(map[string]int) // by scope
	for _, b := range bindings {
		values[""]++
		for i, c := range b.name {
			if c == '.' {
				values[b.name[:i+1]]++
			}
		}
	}
	scopes := make(map[string]string)
	for scope, count := range values {
		names := deviceNames
		if count == 1 {
			names = slices.Concat(names, quantityNames)
		}
		for _, name := range names {
			scopes[plainName(scope)+name] = scope
		}
	}
	for name := range s.Where {
		delete(scopes, plainName(name))
	}
	for _, b := range bindings {
		delete(scopes, plainName(b.name))
	}
	return scopes
}

func (d *decoder) tags(fields []field) (tags []tag) {
	for _, f := range fields {
		if scope, ok := d.scopes[plainName(f.name)]; ok && f.text != "" {
			tags = append(tags, tag{field{strings.Clone(f.name), strings.Clone(f.text)}, scope})
		}
	}
	return tags
}

// devices keeps a sensor to the first device or quantity that it hears, by the
// plain name of each tag.
type devices map[string]*tagFilter

// A tagFilter holds the value of one tag whose readings are taken.
type tagFilter struct {
	text   string
	heard  time.Time
	others map[string]time.Time // the other values that have come, and when each first did
	// unsure says that the tag may be a message's number, which is different each time.
	unsure   bool
	previous string
}

// filter takes out of a record the values that are from another device, and says
// why. It reports whether any are left.
func (ds devices) filter(r record, bindings []binding, now time.Time) (left bool, mixed error) {
	left = true
	for _, t := range r.tags {
		name := plainName(t.name)
		if ds[name] == nil {
			hasModel := slices.ContainsFunc(r.tags, func(t tag) bool { return t.name == "model" })
			ds[name] = &tagFilter{text: t.text, others: make(map[string]time.Time), unsure: name == "id" && !hasModel}
		}
		if ds[name].accepts(t.text, now) {
			continue
		}
		left = left && t.scope != ""
		for i, b := range bindings {
			if strings.HasPrefix(b.name, t.scope) {
				r.values[i] = math.NaN()
			}
		}
		if mixed == nil || name == "id" { // which is the one to filter by
			mixed = fmt.Errorf("the field %s is %s in some messages, and those with %s are passed over", table.Quote(t.name), table.Quote(ds[name].text), table.Quote(t.text))
		}
	}
	return left, mixed
}

func (f *tagFilter) accepts(text string, now time.Time) bool {
	first, known := f.others[text]
	if (known || text == f.text) && text != f.previous && len(f.others) > 0 && len(f.others) < countedIDs {
		f.unsure = false // a value has come back
	}
	f.previous = text
	switch {
	case text == f.text, known && !f.unsure && first.After(f.heard) && now.Sub(first) >= successionTime:
		delete(f.others, text)
		f.text, f.heard = text, now
		return true
	case !known && len(f.others) < maxDevices:
		f.others[text] = now
	}
	return f.unsure
}
