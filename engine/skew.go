package engine

import (
	"fmt"
	"slices"
	"time"
)

// maxSkew is how far two clocks may differ, beside the two rounds for which a frame
// can wait. It is well over the 20 s for which a stream can stall.
const maxSkew = time.Minute

// skewProblems names the neighbours whose clocks differ from this node's or, if most
// do, this node. It has nothing to add if a monitor has already said so.
func (e *Engine) skewProblems(known []Problem) (problems []Problem) {
	const code = "clock-skew"
	if slices.ContainsFunc(known, func(p Problem) bool { return p.Code == code }) {
		return nil
	}
	report := func(whose string, skew time.Duration, than string) Problem {
		return Problem{
			Code:   code,
			Cause:  fmt.Sprintf("%s is %s %s, so their readings seem to be of different times", whose, describeSkew(skew), than),
			Remedy: "keep the boards' clocks right, as with NTP",
		}
	}
	var skews []time.Duration
	for i, n := range e.neighbours.Peers {
		if n.skew.Abs() > maxSkew+2*n.peer.Interval {
			skews = append(skews, n.skew)
			problems = append(problems, report("the clock of "+e.neighbours.Names[i], n.skew, "this node's"))
		}
	}
	if slices.Sort(skews); len(skews) > 1 && 2*len(skews) > len(e.neighbours.Peers) {
		return []Problem{report("this node's clock", -skews[len(skews)/2], "its neighbours'")}
	}
	return problems
}
