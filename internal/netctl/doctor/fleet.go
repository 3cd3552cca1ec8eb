package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindred/client"
	"kindred/internal/lists"
	"kindred/internal/netctl/groups"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	"kindred/learn"
	controlv1 "kindred/proto/kindred/control/v1"
)

// checkVersions names the versions, if there are several. That is a problem only
// if it keeps nodes from learning together.
func (d *Diagnosis) checkVersions(statuses []*status) {
	nodes, first := make(map[string][]string), 0
	for _, s := range statuses {
		version := s.GetVersion()
		if report.FirstRelease(s) {
			version, first = version+" (the earlier)", first+1
		}
		nodes[version] = append(nodes[version], s.GetNode())
	}
	if len(nodes) < 2 {
		return
	}
	var parts []string
	for _, version := range slices.Sorted(maps.Keys(nodes)) {
		parts = append(parts, version+" on "+output.Some(nodes[version]))
	}
	words := "the fleet runs " + strings.Join(parts, ", and ")
	if first == 0 || first == len(statuses) {
		d.Notes = append(d.Notes, words)
		return
	}
	d.Problems = append(d.Problems, report.Problem{Code: versionMismatch, Cause: words,
		Remedy: "upgrade the rest; until then all keep running, but the earlier ones learn only among themselves"})
}

// checkModels names the nodes that share no model or monitored column with the
// greater part of the fleet, either directly or through others.
func (d *Diagnosis) checkModels(statuses []*status) {
	if len(statuses) == 0 {
		return
	}
	byName, holders, sharing := make(map[string]*status), make(map[string]string), make(map[string][]string)
	for _, s := range statuses {
		name := s.GetNode()
		byName[name], sharing[name] = s, nil
		for _, work := range workOf(s) {
			if holder, ok := holders[work]; ok {
				sharing[name], sharing[holder] = append(sharing[name], holder), append(sharing[holder], name)
			} else {
				holders[work] = name
			}
		}
	}
	most := groups.Find(sharing, nil)[0]
	usual := byName[most[0]]
	for _, s := range statuses {
		if !slices.Contains(most, s.GetNode()) {
			d.Problems = append(d.Problems, report.Problem{
				Node: s.GetNode(), Code: modelMismatch,
				Cause:  fmt.Sprintf("it cannot cooperate with %s: %s", usual.GetNode(), report.Mismatch(usual, s)),
				Remedy: "start them with the same model flags",
			})
		} else if difference := client.Difference(usual, s); difference != "" && sharesTarget(usual, s) {
			d.Notes = append(d.Notes, fmt.Sprintf("%s learns only some models with %s: %s", s.GetNode(), usual.GetNode(), difference))
		}
	}
}

// workOf has a key for each thing on which a node can cooperate.
func workOf(s *status) (keys []string) {
	for _, m := range s.GetModels() {
		keys = append(keys, fmt.Sprint("model ", learn.Identity(m.GetIdentity()).Fingerprint()))
	}
	for _, m := range s.GetMonitors() {
		keys = append(keys, "monitor "+m.GetColumn())
	}
	return keys
}

func sharesTarget(a, b *status) bool {
	theirs := lists.Map(b.GetModels(), (*controlv1.ModelStatus).GetTarget)
	return slices.ContainsFunc(a.GetModels(), func(m *controlv1.ModelStatus) bool { return slices.Contains(theirs, m.GetTarget()) })
}
