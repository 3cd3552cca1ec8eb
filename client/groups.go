package client

import (
	"maps"
	"slices"
)

// Groups returns the connected sets of mutual links, given whom each node says
// that it is linked to. A link counts if both ends say so. Each group is in name
// order, and so are the groups by their first names. A lone node is a group.
func Groups(linked map[string][]string) [][]string {
	var groups [][]string
	placed := make(map[string]bool, len(linked))
	for _, first := range slices.Sorted(maps.Keys(linked)) {
		if placed[first] {
			continue
		}
		placed[first] = true
		group := []string{first}
		for i := 0; i < len(group); i++ {
			for _, peer := range linked[group[i]] {
				if !placed[peer] && slices.Contains(linked[peer], group[i]) {
					placed[peer] = true
					group = append(group, peer)
				}
			}
		}
		slices.Sort(group)
		groups = append(groups, group)
	}
	return groups
}
