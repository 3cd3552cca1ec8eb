package linear

import "kindred/learn"

const (
	// minDistance2 floors a squared distance, so that its inverse is finite.
	minDistance2 = 1e-60
	// softLink is the least weight, relative to the node's own, that is reported
	// as trust. It has no part in the estimate. In the paper's scenarios the
	// ratio is near 1 within a cluster and near 0.01 across two.
	softLink = 0.1
)

// mixByDistance ends a Combine for the rules that have no links, but weigh every
// estimate by the inverse of some squared distance.
func (a *agent[P]) mixByDistance(in []*learn.Message, own float64, theirs func(i int) float64) {
	own = max(own, minDistance2)
	for i := range a.Peers {
		p := &a.Peers[i]
		if p.heard {
			p.weight = own / max(theirs(i), minDistance2)
		}
		p.trusted = p.weight >= softLink
	}
	a.mix(in, 1)
}
