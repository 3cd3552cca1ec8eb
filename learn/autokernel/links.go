package autokernel

import (
	"math"

	"kindred/learn"
)

const (
	// testRows is on how many of its latest samples a node tries a curve.
	testRows = 512
	// reviewRounds is the most rounds between two tests. A curve that goes wrong
	// in between is still outvoted.
	reviewRounds = 64
	// reviewGrowth is by what factor either end's samples can grow or shrink
	// before the test is repeated early.
	reviewGrowth = 1.3

	// optimism is how many times the noise that a fit's parameters take up is
	// allowed for. Given terms would need 1, and chosen ones take up more.
	optimism = 3
	// linkDeviations is the chance allowed in a test. A link that holds gets one
	// more, so that it does not come and go.
	linkDeviations = 3
	// A curve with immaturity times this node's uncertainty is not held against
	// its sender.
	immaturity = 8
)

// A finding is the outcome of the link test.
type finding uint8

const (
	unheard finding = iota
	unsound
	noCurve
	noOverlap
	untested
	immature
	otherCurve
	tooEarly
	sameCurve
)

var findings = [...]struct {
	verdict learn.Verdict
	linear  bool // the linear model's verdict stands in, for want of a test
	votes   bool
	reason  string
}{
	unheard:    {verdict: learn.Similar, reason: "not heard from"},
	unsound:    {verdict: learn.Apart, reason: "its curve is impossible"},
	noCurve:    {linear: true},
	noOverlap:  {linear: true},
	untested:   {linear: true, votes: true, reason: "too few labels here to test its curve"},
	immature:   {verdict: learn.Similar, reason: "its curve does not fit, but has far fewer labels or more noise"},
	otherCurve: {verdict: learn.Apart, reason: "its curve does not fit this node's samples"},
	tooEarly:   {verdict: learn.Similar, votes: true, reason: "too few labels to compare"},
	sameCurve:  {verdict: learn.Same, votes: true, reason: "its curve fits this node's samples"},
}

// testSums holds the sums that show how a neighbour's curve does on this node's samples.
type testSums struct {
	rows     float64
	distance float64 // the squared differences from this node's curve
	excess   float64 // how much larger its squared errors are
	squares  float64 // of the excess on each row
}

// chance returns the standard deviation of the excess. The formula for even noise
// is right on few rows, and the rows' own scatter where a few hard places make
// most of the errors.
func (t testSums) chance(noise float64) float64 {
	return math.Sqrt(max(4*noise*t.distance, t.squares-t.excess*t.excess/t.rows))
}

// review tests every curve that this node holds on its latest samples. A test
// has no memory, so a new neighbour is judged as well as an old one.
func (n *neighbours) review(o *own) {
	n.wait, n.reviewed = reviewRounds, float64(o.fit.seen)
	held := false
	for p := range n.withCurves {
		p.testSums, p.reviewed, held = testSums{}, p.count, true
	}
	if held && o.fit.fitted() {
		for age := range min(o.fit.seen, testRows) {
			u, y := o.window.at(age)
			n.testOn(&o.fit, u, y)
		}
	}
	for p := range n.withCurves {
		p.finding = p.classify(&o.fit)
	}
}

func (n *neighbours) testOn(own *fit, u []float64, y float64) {
	n.at.moveTo(u)
	mine := own.value(&n.at)
	if own.weight(y-mine, 0) < minWeight {
		return
	}
	// A vote further off than this is dropped, so it does no more harm.
	limit := voteGate * math.Sqrt(own.noise)
	err := clamp(y-mine, -limit, limit)
	for p := range n.withCurves {
		if p.covers(u) {
			difference := clamp(p.value(&n.at)-mine, -limit, limit)
			excess := difference * (difference - 2*err)
			p.testSums.rows++
			p.testSums.distance += difference * difference
			p.testSums.excess += excess
			p.testSums.squares += excess * excess
		}
	}
}

// classify compares a curve's excess error with what two fits of one function
// would show: the noise that each has taken up, and the chance in the test.
func (p *peer) classify(own *fit) finding {
	rows := p.testSums.rows
	switch {
	case !own.fitted():
		return untested
	case rows < firstFit/2:
		return noOverlap
	}
	mine, theirs := own.noise/own.count, p.noise/p.count
	deviations := float64(linkDeviations)
	if p.finding == sameCurve {
		deviations++
	}
	allowed := optimism*own.freedom*(mine+theirs) + deviations*p.testSums.chance(own.noise)/rows
	switch fits := p.testSums.excess/rows <= min(allowed, voteGate*voteGate/2*own.noise); {
	case !fits && theirs > immaturity*mine:
		return immature
	case !fits:
		return otherCurve
	case allowed > max(own.spread*own.spread, own.noise):
		return tooEarly
	}
	return sameCurve
}

func differsMuch(now, then float64) bool { return now > reviewGrowth*then || then > reviewGrowth*now }
