package overlay

import (
	"fmt"
	"slices"
	"testing"
)

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("n%03d", i))
	}
	return names
}

func TestTheDefaultOverlayIsSymmetricConnectedAndBounded(t *testing.T) {
	for _, size := range []int{1, 2, everyoneUpTo, everyoneUpTo + 1, 200} {
		names := numbered(size)
		fleet, reached := Default(names), []string{names[0]}
		for i := 0; i < len(reached); i++ {
			name, neighbours := reached[i], fleet.Fixed(reached[i])
			if size <= everyoneUpTo && len(neighbours) != size-1 || size > everyoneUpTo && len(neighbours) > 2*fixedRings {
				t.Errorf("of %d, %s has %d neighbours", size, name, len(neighbours))
			}
			for _, other := range neighbours {
				if other == name || !slices.Contains(fleet.Fixed(other), name) {
					t.Errorf("of %d, the edge from %s to %s is one-sided", size, name, other)
				}
				if !slices.Contains(reached, other) {
					reached = append(reached, other)
				}
			}
		}
		if len(reached) != size || fleet.Static() != (size <= everyoneUpTo) {
			t.Errorf("of %d, %d are connected, and static is %v", size, len(reached), fleet.Static())
		}
	}
}

func TestALeavingMemberDisturbsOnlyItsNeighbours(t *testing.T) {
	names := numbered(100)
	before := Default(names)
	gone, rest := names[0], names[1:]
	slices.Reverse(rest) // the order of the list must not matter
	after := Default(rest)
	for _, name := range rest {
		if !slices.Contains(before.Fixed(gone), name) && !slices.Equal(before.Fixed(name), after.Fixed(name)) {
			t.Errorf("%s went from %v to %v", name, before.Fixed(name), after.Fixed(name))
		}
	}
}

func TestEitherEndCanChooseAnEdge(t *testing.T) {
	fleet := NewFleet([]Member{
		{"a", Choice{Position: &Position{0, 0}, Radius: 5}},
		{"b", Choice{Position: &Position{3, 4}, Radius: 1}},
		{"c", Choice{Position: &Position{9, 4}, Nearest: 1}},
		{"d", Choice{Listed: []string{"a", "absent", "d"}}},
		{"e", Choice{Position: &Position{99, 99}, Radius: 1, Nearest: 1}},
	})
	for name, want := range map[string][]string{"a": {"b", "d"}, "b": {"a", "c"}, "c": {"b"}, "d": {"a"}, "e": nil} {
		if got := fleet.Fixed(name); !slices.Equal(got, want) {
			t.Errorf("%s has %v, not %v", name, got, want)
		}
	}
}

func TestNobodyExceedsTheLimit(t *testing.T) {
	names := numbered(MaxNeighbours + 2)
	var star []Member
	for _, name := range names {
		star = append(star, Member{name, Choice{Listed: names[:1]}})
	}
	if got := len(NewFleet(star).Fixed(names[0])); got != MaxNeighbours-maxExtra {
		t.Errorf("the hub has %d neighbours", got)
	}
	if _, err := FromEdges(names, Complete(names)); err == nil {
		t.Error("too many edges were accepted")
	}
}

func TestFromEdgesKeepsEachEdgeOnce(t *testing.T) {
	names := []string{"a", "b", "c"}
	fleet, err := FromEdges(names, []Edge{{"c", "a"}, {"a", "b"}, {"b", "a"}, {"a", "a"}})
	if err != nil || !slices.Equal(fleet.Fixed("a"), names[1:]) || !fleet.Static() {
		t.Errorf("got %v and error %v", fleet, err)
	}
	if _, err := FromEdges(names, []Edge{{"a", "z"}}); err == nil {
		t.Error("an unknown node was accepted")
	}
}
