package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindred/internal/netctl/groups"
	"kindred/internal/netctl/output"
	"kindred/internal/netctl/report"
	"kindred/learn"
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
// greater part of the fleet, either directly or through others, and then those
// of that part whose models of one target differ.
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
	var joined []*status
	for _, s := range statuses {
		if slices.Contains(most, s.GetNode()) {
			joined = append(joined, s)
		} else {
			d.addMismatch(s.GetNode(), fmt.Sprintf("it cannot cooperate with %s: %s", usual.GetNode(), report.Mismatch(usual, s)))
		}
	}
	d.checkTargets(joined)
}

// checkTargets names the nodes whose model of a target is not the commonest.
func (d *Diagnosis) checkTargets(statuses []*status) {
	type holding struct {
		node string
		id   learn.Identity
	}
	byTarget, counts := make(map[string][]holding), make(map[uint64]int)
	for _, s := range statuses {
		for _, m := range s.GetModels() {
			h := holding{s.GetNode(), m.GetIdentity()}
			byTarget[m.GetTarget()] = append(byTarget[m.GetTarget()], h)
			counts[h.id.Fingerprint()]++
		}
	}
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		usual := slices.MaxFunc(byTarget[target], func(a, b holding) int { return counts[a.id.Fingerprint()] - counts[b.id.Fingerprint()] })
		for _, h := range byTarget[target] {
			if difference := usual.id.Difference(h.id); difference != "" {
				d.addMismatch(h.node, fmt.Sprintf("it cannot learn %s with %s: %s", target, usual.node, difference))
			}
		}
	}
}

func (d *Diagnosis) addMismatch(node, cause string) {
	d.Problems = append(d.Problems, report.Problem{Node: node, Code: modelMismatch, Cause: cause, Remedy: "start them with the same model flags"})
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
