package overlay

import (
	"math"
	"slices"
	"testing"
)

// A crowd is a fleet's planners. Two members link if they are of one kind.
type crowd struct {
	names    []string
	planners map[string]*Planner
	kind     map[string]int
}

func newCrowd(size, kinds int) crowd {
	c := crowd{numbered(size), map[string]*Planner{}, map[string]int{}}
	fleet := Default(c.names)
	for i, name := range c.names {
		c.planners[name], c.kind[name] = NewPlanner(name, fleet), i%kinds
	}
	return c
}

// run plays rounds, and returns how many edges only one end had in the last.
func (c crowd) run(rounds int) (oneSided int) {
	for range rounds {
		oneSided = 0
		for _, p := range c.planners {
			p.Advance()
		}
		for name, p := range c.planners {
			for i, other := range p.Neighbours() {
				if seat := slices.Index(c.planners[other].Neighbours(), name); seat >= 0 {
					p.Hear(i, c.planners[other].Note(seat))
					p.Observe(i, c.kind[name] == c.kind[other])
				} else {
					oneSided++
				}
			}
		}
	}
	return oneSided
}

// kept returns a member's neighbours that are neither fixed nor on trial.
func (c crowd) kept(name string) (extras []string) {
	p := c.planners[name]
	for i, other := range p.Neighbours() {
		if !p.Trial(i) && !slices.Contains(p.fleet.Fixed(name), other) {
			extras = append(extras, other)
		}
	}
	return extras
}

func TestEveryoneFindsAndKeepsItsOwnKind(t *testing.T) {
	c := newCrowd(60, 10)
	for round := range 500 {
		if oneSided := c.run(1); oneSided > 0 {
			t.Fatalf("round %d: %d edges are one-sided", round, oneSided)
		}
		for name, p := range c.planners {
			if len(p.Neighbours()) > 16 {
				t.Fatalf("round %d: %s has %d neighbours", round, name, len(p.Neighbours()))
			}
		}
	}
	for name, p := range c.planners {
		stranger := func(other string) bool { return c.kind[other] != c.kind[name] }
		if p.links == 0 || slices.ContainsFunc(c.kept(name), stranger) {
			t.Errorf("%s has %d links, and keeps %v", name, p.links, c.kept(name))
		}
	}
}

// Live members begin an epoch some rounds apart.
func TestExtraNeighboursAreKeptOutOfStep(t *testing.T) {
	c := newCrowd(30, 5)
	c.planners[c.names[0]].rounds = epochRounds / 4
	c.run(20*epochRounds + epochRounds/2)
	before := map[string][]string{}
	for _, name := range c.names {
		before[name] = c.kept(name)
	}
	if oneSided := c.run(3 * epochRounds); oneSided > 0 {
		t.Errorf("%d edges are one-sided in the middle of an epoch", oneSided)
	}
	for name, extras := range before {
		for _, extra := range extras {
			if !slices.Contains(c.kept(name), extra) {
				t.Errorf("%s has lost %s", name, extra)
			}
		}
	}
}

func TestAnExtraNeighbourGoesWithItsLinkOrItsMembership(t *testing.T) {
	c := newCrowd(30, 1)
	c.run(3 * epochRounds)
	host := c.names[0]
	extras := c.kept(host)
	if len(extras) < 2 {
		t.Fatalf("%s keeps only %v", host, extras)
	}
	changed, gone := extras[0], extras[1]
	c.kind[changed] = 1
	if c.run(2 * epochRounds); slices.Contains(c.kept(host), changed) {
		t.Errorf("%s is kept with no link", changed)
	}
	p := c.planners[host]
	p.SetFleet(Default(slices.DeleteFunc(c.names, func(name string) bool { return name == gone })))
	if !p.Advance() || slices.Contains(p.Neighbours(), gone) {
		t.Errorf("%s is kept after leaving", gone)
	}
}

func TestARestartedMemberCatchesUpWithTheEpoch(t *testing.T) {
	for _, epoch := range []Epoch{1000, math.MaxInt32, math.MaxUint32 - 2} {
		c := newCrowd(30, 3)
		for _, p := range c.planners {
			p.epoch, p.latest = epoch, epoch
		}
		c.run(epochRounds + 7)
		name := c.names[0]
		c.planners[name] = NewPlanner(name, c.planners[name].fleet)
		// Members are out of step for part of each epoch, so take the best round.
		c.run(5 * epochRounds)
		fewest := math.MaxInt
		for range epochRounds {
			fewest = min(fewest, c.run(1))
		}
		if fewest > 0 {
			t.Errorf("from epoch %d, %d edges stay one-sided", epoch, fewest)
		}
	}
}
