package auto

import (
	"slices"

	"kindred/learn"
	"kindred/learn/moments"
)

func (l *learner) LastChange() (at learn.Time, size float64) {
	return l.own.change.at, l.own.change.size
}

func (l *learner) Report() learn.Report {
	x := l.exchange
	peers := x.peers.Peers
	r := learn.Report{Reasons: make([]string, len(peers))}
	unlabelled := l.own.lasting.Count() == 0
	for i, p := range peers {
		r.Reasons[i] = p.reason()
		if p.source || p.trusted && x.lasting.Count() > 0 && (unlabelled || x.following() && !l.own.has(settledFreedom)) {
			r.Follows = append(r.Follows, x.peers.Names[i])
		}
	}
	r.Unlike = l.own.has(settledFreedom) &&
		slices.ContainsFunc(peers, func(p peer) bool {
			return p.finding == otherModel || p.finding == otherNoise || p.finding == sameSlopes
		}) &&
		!slices.ContainsFunc(peers, func(p peer) bool { return p.finding == sameModel || p.finding == closeModel })

	rows, labels := l.own.lasting, l.own.lasting.Count()
	if l.networked && x.lasting.labels() > labels {
		rows, labels = x.lasting.Moments, x.lasting.labels()
	}
	r.Redundant = l.redundant(rows, labels)
	return r
}

// redundant returns the features that can be left out, the later ones first, for next
// to no loss in the fit to rows that stand for so many labels.
func (f *fitter) redundant(rows moments.Moments, labels float64) (features []int) {
	// With fewer labels, a feature that matters could go unnoticed.
	const minLabels, loss = 100, 0.01
	if f.freedom(labels) < minLabels {
		return nil
	}
	kept := f.design
	kept.Set(rows)
	f.Fit(f.trial, kept, 0)
	least := kept.MeanSquare(f.trial)
	for i := f.width - 2; i >= 0; i-- {
		f.scratch.Set(kept)
		f.scratch.Clear(i)
		f.Fit(f.trial, f.scratch, 0)
		// Chance alone lets any feature explain 4 parts in so many labels, once in 20 times.
		if without := f.scratch.MeanSquare(f.trial); without <= least*(1+loss+4/labels)+f.rounding(rows) {
			features, least = append(features, i), without
			kept.Set(f.scratch)
		}
	}
	slices.Reverse(features)
	return features
}
