package overlay

import (
	"fmt"
	"slices"
	"testing"
)

// rankedRound plays one round, in which each planner ranks its neighbours by worth.
func rankedRound(planners map[string]*Planner, worth func(self, other string) float64) {
	for _, p := range planners {
		p.Advance()
	}
	for name, p := range planners {
		for i, other := range p.Neighbours() {
			if seat := slices.Index(planners[other].Neighbours(), name); seat >= 0 {
				p.Hear(i, planners[other].Note(seat))
				p.Rank(i, worth(name, other))
			}
		}
	}
}

func rankedFleet(size int, r Ranking) map[string]*Planner {
	var names []string
	for i := range size {
		names = append(names, fmt.Sprintf("%03d", i))
	}
	fleet, planners := Default(names), map[string]*Planner{}
	for _, name := range names {
		planners[name] = NewRankedPlanner(name, fleet, r)
	}
	return planners
}

// sameTen is worth most between names that differ only in their last digit.
func sameTen(a, b string) float64 {
	if a[:2] == b[:2] {
		return 2
	}
	return 1
}

func TestRankedPlannersKeepTheBestWithinTheirSlots(t *testing.T) {
	const slots = 12
	planners := rankedFleet(60, Ranking{Slots: slots, Quick: true})
	for range 360 {
		rankedRound(planners, sameTen)
	}
	missed := 0
	for name, p := range planners {
		if n := len(p.Neighbours()); n > slots+2*(fixedRings+trialRings) {
			t.Errorf("%s has %d neighbours", name, n)
		}
		for other := range planners {
			if other != name && sameTen(name, other) == 2 && !slices.Contains(p.Neighbours(), other) {
				missed++
			}
		}
	}
	if missed > 4 {
		t.Errorf("%d of 540 best neighbours are missing", missed)
	}
}

func TestInvitedNeighboursMeetAtOnceAndStayOnlyIfWanted(t *testing.T) {
	for _, worth := range []float64{0, 1} {
		planners := rankedFleet(200, Ranking{Slots: 4})
		pair := func(a, b string) float64 {
			if a+b == "000100" || a+b == "100000" {
				return worth
			}
			return 0
		}
		met := func() bool { return slices.Contains(planners["000"].Neighbours(), "100") }
		if rankedRound(planners, pair); met() {
			t.Fatal("the two are neighbours by chance")
		}
		planners["000"].Invite([]string{"100", "gone"})
		planners["100"].Invite([]string{"000"})
		if rankedRound(planners, pair); !met() || slices.Contains(planners["000"].Neighbours(), "gone") {
			t.Fatalf("got the neighbours %v", planners["000"].Neighbours())
		}
		for range 3 * epochRounds {
			rankedRound(planners, pair)
		}
		if met() != (worth > 0) {
			t.Errorf("with a worth of %g, got the neighbours %v", worth, planners["000"].Neighbours())
		}
	}
}
