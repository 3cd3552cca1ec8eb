package evaluation

import (
	"math"
	"regexp"
	"slices"
	"time"

	"kindred/internal/netctl/output"
)

// A standard is the US EPA's targets for one pollutant's sensors in the field. The
// numbers are those of sensortoolkit's ParameterTargets.
type standard struct {
	Pollutant, Unit string
	interval        time.Duration // of the means that the targets are for
	// These are in the order of the figures of the functions with their names.
	accuracy, precision []target

	deviceClass string
	units       []string       // spellings of Unit
	column      *regexp.Regexp // the names that its columns go by
}

var standards = []standard{
	{
		Pollutant: "PM2.5", Unit: "µg/m³", interval: day,
		accuracy:    []target{atLeast(0.7), near(1, 0.35), near(0, 5), atMost(7), orAtMost(30), {}},
		precision:   []target{atMost(5), orAtMost(30)},
		deviceClass: "pm25", units: []string{"µg/m³", "μg/m³", "ug/m3"}, // a micro sign, and a mu
		column: regexp.MustCompile(`(?i)(^|[^a-z])pm([ _]?2[._]?5|([ _][a-z]+)*$)`),
	},
	{
		Pollutant: "ozone", Unit: "ppb", interval: time.Hour,
		accuracy:    []target{atLeast(0.8), near(1, 0.2), near(0, 5), atMost(5), {}, {}},
		precision:   []target{atMost(5), orAtMost(30)},
		deviceClass: "ozone", units: []string{"ppb", "ppbv"},
		column: regexp.MustCompile(`(?i)(^|[^a-z])(o3|ozone)($|[^a-z])`),
	},
}

// neutral matches the names that say that a column is a reference, and not of what.
var neutral = regexp.MustCompile(`(?i)^(ref|reference|target|truth|label|frm|fem|y)$`)

// standard returns the targets that suit the model's pollutant and unit, or nil.
func (m Model) standard() *standard {
	name := m.Target
	if neutral.MatchString(name) {
		name = m.Raw
	}
	for i, s := range standards {
		measured := m.DeviceClass == s.deviceClass || m.DeviceClass == "" && s.column.MatchString(name)
		if measured && (m.Unit == "" || slices.Contains(s.units, m.Unit)) {
			return &standards[i]
		}
	}
	return nil
}

// A target is the range in which a figure should lie. The zero target is none.
type target struct {
	text      string
	low, high float64
	or        bool // meeting it makes up for missing the one before
}

func atLeast(v float64) target  { return target{"≥ " + output.Number(v), v, math.Inf(1), false} }
func atMost(v float64) target   { return target{"≤ " + output.Number(v), math.Inf(-1), v, false} }
func orAtMost(v float64) target { return target{"or " + atMost(v).text, math.Inf(-1), v, true} }

func near(v, by float64) target {
	return target{output.Number(v) + " ± " + output.Number(by), v - by, v + by, false}
}

// The classes of a cell that has a target.
const met, missed = "met", "missed"

// judge marks the cells of some figures.
func judge(cells []cell, targets []target) []cell {
	for i, t := range targets {
		switch ok := t.low <= cells[i].Value && cells[i].Value <= t.high; {
		case t.text == "" || !cells[i].Known():
		case t.or && ok && cells[i-1].Class != met:
			cells[i-1].Class, cells[i].Class = "", met
		case t.or:
		case ok:
			cells[i].Class = met
		default:
			cells[i].Class = missed
		}
	}
	return cells
}
