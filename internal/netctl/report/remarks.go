package report

import (
	"fmt"
	"maps"
	"slices"

	"kindred/internal/lists"
	"kindred/internal/netctl/output"
)

// remarks says what the models of one target have found out, each finding once.
func (estimates Estimates) remarks() string {
	findings := make(map[string][]string)
	for _, e := range estimates {
		for _, finding := range e.Findings() {
			findings[finding] = append(findings[finding], e.Node)
		}
	}
	sentences := estimates.Differences()
	for _, finding := range slices.Sorted(maps.Keys(findings)) {
		nodes := findings[finding]
		sentences = append(sentences, output.If(len(nodes) < len(estimates), output.Some(nodes)+": ")+finding+".")
	}
	return output.Lines(sentences...)
}

// Differences says in sentences how the groups of one target differ from the first.
func (estimates Estimates) Differences() []string {
	differing := lists.Filter(estimates, func(e Estimate) bool { return e.Differs != "" })
	slices.SortFunc(differing, func(a, b Estimate) int { return a.Group - b.Group })
	return lists.Distinct(lists.Map(differing, func(e Estimate) string { return fmt.Sprintf("Group %d %s.", e.Group, e.Differs) }))
}

// Findings are what the model has found out about its data, in words.
func (e Estimate) Findings() (findings []string) {
	if e.Period != nil {
		findings = append(findings, fmt.Sprintf("The labels are %v", e.Period))
	}
	for _, feature := range e.Redundant {
		findings = append(findings, "The feature "+feature+" adds nothing to the others")
	}
	if e.Relearning {
		findings = append(findings, "The model is being learned anew from history; these are the old one's figures")
	}
	return findings
}

func (estimates Estimates) warnings(withTarget bool) (text string) {
	for _, e := range estimates {
		who := e.Node + output.If(withTarget, " ("+e.Target+")")
		text += output.If(e.Unlike, output.Line("%s is unlike every peer that it has tried: check its sensors and their units", who))
		text += output.If(e.Fault != "", output.Line("%s: %s", who, e.Fault))
	}
	return text
}
