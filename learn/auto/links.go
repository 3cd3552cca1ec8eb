package auto

import (
	"math"

	"kindred/learn"
	"kindred/learn/moments"
)

// A finding is the outcome of comparing the node with a neighbour.
type finding uint8

const (
	unheard finding = iota
	tooEarly
	sameModel
	closeModel
	sameSlopes
	otherModel
	otherNoise
	unsound
)

var findings = [...]struct {
	verdict learn.Verdict
	reason  string
}{
	unheard:    {learn.Similar, "not heard from"},
	tooEarly:   {learn.Similar, "too few labels to compare"},
	sameModel:  {learn.Same, "same model"},
	closeModel: {learn.Similar, "similar model: shares trends only"},
	sameSlopes: {learn.Similar, "similar slopes, other offset: shares trends only"},
	otherModel: {learn.Apart, "different model"},
	otherNoise: {learn.Apart, "its errors are on another scale"},
	unsound:    {learn.Apart, "its statistics are impossible"},
}

// A peer is what a node knows of one neighbour.
type peer struct {
	message      message // in this round; its head is nil if there was none
	finding      finding
	sent, theirs learn.Verdict // in the last round
	quarantine   int           // rounds for which the finding stays unsound

	asked  period          // the period of its labels
	heard  bool            // asked is known
	shared moments.Moments // this node's labels of that period
	due    bool            // shared is yet to be worked out
	basis  basis           // from which it last was
	tested moments.Moments // its labels at the last comparison; none if this node's have changed since

	then  []float64 // its fit to its labels of this node's period
	shift []float64 // how much higher this node's features were than its, in that period

	vote   []float64 // a model that it puts forward to the majority
	chosen bool      // it is a candidate, and afterwards that it is of the majority
	// A node that cannot judge pools by its own labels takes those of trusted peers.
	// One whose labels have stopped takes its ageing from sources.
	trusted, source bool
}

func newPeer(f *fitter) peer {
	return peer{shared: f.newMoments(), tested: f.newMoments(), then: f.newModel(), shift: f.newModel(), vote: f.newModel()}
}

// A basis is what decides which of a node's labels it tells a neighbour.
type basis struct {
	mine, theirs period
	labels       float64
}

// outdates reports whether b differs from an earlier basis by over a hundredth. Less
// than that hardly moves the link test, which is most of the cost of a round.
func (b basis) outdates(old basis) bool {
	const share = 0.01
	moved := max(math.Abs(b.mine.from-old.mine.from), math.Abs(b.mine.to-old.mine.to), math.Abs(b.theirs.from-old.theirs.from), math.Abs(b.theirs.to-old.theirs.to))
	return moved > share*min(b.mine.length(), b.theirs.length()) || math.Abs(b.labels-old.labels) > share*old.labels
}

func (p *peer) linked() bool { return min(p.sent, p.theirs) == learn.Same }

// open reports whether it has been heard, and neither end has refused the other.
func (p *peer) open() bool {
	return p.message.head != nil && min(findings[p.finding].verdict, p.theirs) > learn.Apart
}

// related reports whether the two have been found close enough to share trends.
func (p *peer) related() bool { return p.open() && p.finding > tooEarly }

// used reports whether the node takes anything from it.
func (p *peer) used() bool { return p.related() || p.open() && p.trusted }

func (p *peer) reason() string {
	if p.finding == sameModel && !p.linked() {
		return "seems the same model, but both have yet to agree"
	}
	return findings[p.finding].reason
}

// compare asks how much worse one model fits both nodes' labels of the same period
// than a model for each, by equation (7): the test of Chow (1960), with each side
// weighted by its noise and by how independent its labels are.
func (o *own) compare(p *peer) finding {
	mine, theirs := p.shared, p.message.shared
	if !bounded(theirs) || !o.Fit(p.then, theirs, 0) {
		return unsound
	}
	myLabels, theirLabels := mine.Count(), min(theirs.Count(), o.maxLabels())
	myFreedom, theirFreedom := o.freedom(myLabels), o.freedom(theirLabels)
	least, freedom := min(myFreedom, theirFreedom), myFreedom+theirFreedom
	if least < minFreedom {
		return tooEarly
	}
	for i := range o.width - 1 {
		p.shift[i] = mine.Mean(i) - theirs.Mean(i)
	}
	o.Fit(o.trial, mine, 0)
	myNoise := max(mine.MeanSquare(o.trial)*myLabels/myFreedom, o.rounding(mine))
	theirNoise := max(theirs.MeanSquare(p.then)*theirLabels/theirFreedom, o.rounding(mine))
	doubt := 1 + settledFreedom/least // a variance from few labels can be far out
	if max(myNoise, theirNoise) > o.NoiseRatio*doubt*doubt*min(myNoise, theirNoise) {
		return otherNoise
	}
	noise := (myFreedom*myNoise + theirFreedom*theirNoise) / freedom
	// What a label of each is worth. Much of a run of errors is common to both, and cancels.
	myWorth := noise / (temper(myNoise, myFreedom, noise) * math.Sqrt(o.watch.Inflation()))
	theirWorth := noise / (temper(theirNoise, theirFreedom, noise) * math.Sqrt(min(max(p.message.head[atInflation], 1), maxInflation)))
	a, b := myWorth*myLabels, theirWorth*theirLabels

	o.scratch.Set(mine)
	o.scratch.Scale(myWorth)
	o.scratch.Merge(theirs, b)
	if !o.Fit(o.trial, o.scratch, 0) {
		return unsound
	}
	excess := ((a+b)*o.scratch.MeanSquare(o.trial) - myWorth*myFreedom*myNoise - theirWorth*theirFreedom*theirNoise) / noise
	deviations := o.LinkDeviations
	if p.finding == sameModel {
		deviations++ // so that a link does not flap
	}
	_, spread := mine.Residual(p.then)
	switch bar := threshold(o.weights, deviations, freedom); {
	case excess < bar:
		return sameModel
	case excess < bar+o.CloseGap*a*b/(a+b):
		return closeModel
	case spread < myNoise+o.SlopeGap*o.power(mine):
		return sameSlopes
	}
	return otherModel
}

// maxLabels returns the most labels that a neighbour is believed to have.
func (o *own) maxLabels() float64 { return o.Trust * max(o.lasting.Count(), 1000) }

// majority narrows the chosen peers to the largest set that agrees with one of them,
// and returns that one, or nil if none was chosen. A peer that has hardly any labels
// only repeats others, and so only breaks ties.
func majority(peers []peer, agree func(p, q *peer) bool) (leader *peer) {
	var most float64
	for i := range peers {
		p, support := &peers[i], 0.0
		for j := 0; j < len(peers) && p.chosen; j++ {
			if q := &peers[j]; q.chosen && (p == q || agree(p, q)) {
				support += min(max(q.message.head[atFreedom]/minFreedom, 0.01), 1)
			}
		}
		if support > most {
			leader, most = p, support
		}
	}
	for i := range peers {
		p := &peers[i]
		p.chosen = p.chosen && (p == leader || agree(leader, p))
	}
	return leader
}
