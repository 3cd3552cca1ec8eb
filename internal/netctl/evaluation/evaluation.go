// Package evaluation writes the page that says how well calibrated sensors agree
// with a reference. Its figures are those of the US EPA's protocols for testing air
// sensors (2021), as the EPA's sensortoolkit computes them.
package evaluation

import (
	"time"

	"kindred/internal/netctl/output"
	"kindred/learn"
)

// A Report is what the page is made from.
type Report struct {
	// Method says in sentences what was replayed, and what was held out.
	Method string
	// Dated is set if the times are calendar times, so that there are hours and days.
	Dated            bool
	Models           []Model
	Monitors, Events *output.Table
}

// A Model is one target's calibration.
type Model struct {
	Target string
	// Raw names the feature that is in the target's unit, if one is.
	Raw string
	// Unit and DeviceClass are as in Home Assistant, or empty.
	Unit, DeviceClass string

	// Verdict, Notes and Groups are sentences.
	Verdict, Notes, Groups []string
	Predictors             *output.Table
	Nodes                  []Node
}

// A Node is one sensor's part in a [Model].
type Node struct {
	Name    string
	Formula string
	Note    string // a sentence on its labels
	// Pairs are its held-out labels, in order of time, and Spacing is the time that
	// each stands for.
	Pairs   []Pair
	Spacing time.Duration
}

// A Pair is a reference value and what a node made of the same moment or period.
type Pair struct {
	Time                     learn.Time
	Reference, Estimate, Raw float64 // Raw is NaN if the model has no such feature
}
