package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"kindred/learn"
)

// A joining node asks for a dictionary by sending its experience in Stats. A
// linked neighbour that is far ahead answers with its centres in Phi and their
// entries in Psi, in every round until the asking stops.
const (
	// joinExperience is the experience up to which a node asks.
	joinExperience = 100
	// minLeadRatio is how many times a joining node's experience, plus joinExperience, is far
	// ahead. Nodes that start together never copy each other.
	minLeadRatio = 4
	// minTested is how many of a joining node's samples the link test sees before
	// it is offered a dictionary that might be of another kind.
	minTested = 10
	// maxOffer is the most numbers in an offer: 128 KiB, or the default budget
	// at the most features. A larger dictionary is not handed over.
	maxOffer = 16384

	entryWidth = 3
)

// offers reports whether p is to get this node's dictionary.
func (l *learner) offers(p *peer) bool {
	d := l.model
	tested := l.test == nil || p.experience == 0 || p.score.count >= minTested || p.experience >= joinExperience/2
	return p.asks && p.linked && tested && l.experience >= minLeadRatio*p.experience+joinExperience &&
		len(d.entries)*(d.features+entryWidth) <= maxOffer
}

// offer returns a copy of the centres and entries, which Combine would
// otherwise change while neighbours read them.
func (d *dictionary) offer() (centres, entries []float64) {
	entries = make([]float64, 0, entryWidth*len(d.entries))
	for _, e := range d.entries {
		entries = append(entries, e.alpha, max(-maxReading, min(e.significance, maxReading)), e.uses)
	}
	return slices.Clone(d.centres), entries
}

func (d *dictionary) checkOffer(m *learn.Message) error {
	size := len(m.Phi) / d.features
	if len(m.Phi)%d.features != 0 || len(m.Phi)+len(m.Psi) > maxOffer {
		return fmt.Errorf("%d numbers are not a dictionary's centres", len(m.Phi))
	}
	if slices.ContainsFunc(m.Psi, func(v float64) bool { return math.Abs(v) > maxReading }) {
		return errors.New("its dictionary has an absurd coefficient")
	}
	return learn.CheckLength("the list of entries", m.Psi, size*entryWidth)
}

// join takes the first dictionary on offer that fits.
func (l *learner) join(in []*learn.Message) {
	l.joining = l.joining && l.experience < joinExperience
	d := l.model
	for i, m := range in {
		if !l.joining || !l.peers.Peers[i].trusted || len(m.Phi) == 0 || len(m.Phi) > d.capacity*d.features {
			continue
		}
		d.centres, d.entries = append(d.centres[:0], m.Phi...), d.entries[:0]
		for e := range slices.Chunk(m.Psi, entryWidth) {
			d.entries = append(d.entries, entry{alpha: e[0], significance: e[1], uses: max(0, min(e[2], maxUses))})
		}
		l.joining, l.experience = false, l.experience+joinExperience
	}
}

// maxUses bounds a copied counter, above any that a default β lets one reach.
const maxUses = 1e6
