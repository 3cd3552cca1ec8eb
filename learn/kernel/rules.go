package kernel

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A rule says how a node learns from the n samples (u_l, d_l) of its
// neighbourhood, its own included.
type rule string

const (
	// sound takes every error e_l = d_l − f(u_l) first, then inserts each u_l
	// with η·e_l/n. It averages kernel functions, as diffusion should.
	sound rule = "sound"
	// fullStep inserts each u_l in turn with η·(d_l − f(u_l)).
	fullStep rule = "full-step"
	// literalErrors inserts the node's own input with η times the mean of the
	// errors that each node made on its own sample.
	literalErrors rule = "literal-errors"
	// literalBoth inserts the mean input ū with η times the mean error there.
	// That error is taken with this node's f, which needs no second exchange and
	// on a complete graph is the same.
	literalBoth rule = "literal-both"
)

// ownStep returns the factor on the error of a sample that meets no other.
func (l *learner) ownStep() float64 {
	if l.rule == sound {
		return l.eta / float64(l.members)
	}
	return l.eta
}

// A kernel value costs about as much as the distance over kernelCost more features.
// maxRoundCost, in features, keeps a node that answers nothing during a round busy for
// a few milliseconds. At the default budget it allows 2,600 samples of 8 features.
const kernelCost, maxRoundCost = 8, 1 << 23

// learnRound learns the held sample and those of the trusted neighbours. Where
// neighbours sent several, it goes through them as through as many rounds: to
// take all of a batch's errors at once would multiply the step by its length.
// Those that would take too long wait for the next round.
func (l *learner) learnRound() (err error) {
	d, done := l.model, 0
	width := d.features + 1
	for cost, more := 0.0, true; more && cost < maxRoundCost; done += width {
		l.rows, more = l.rows[:0], false
		for i := range l.peers.Peers {
			if waiting := l.peers.Peers[i].waiting; done < len(waiting) {
				more = true
				if row := waiting[done : done+width]; usable(split(row)) {
					l.rows = append(l.rows, row)
				}
			}
		}
		if len(l.rows) > 0 && len(d.staged) == 0 {
			l.experience++
		}
		cost += float64(len(l.rows)) * float64(len(d.entries)*(d.features+kernelCost))
		err = cmp.Or(l.learnRows(l.rows), err)
	}
	for i := range l.peers.Peers {
		p := &l.peers.Peers[i]
		p.waiting = slices.Delete(p.waiting, 0, min(done, len(p.waiting)))
	}
	return err
}

// learnRows learns the held sample, if any, and one row from each of some
// neighbours.
func (l *learner) learnRows(rows [][]float64) (err error) {
	d := l.model
	switch l.rule {
	case sound:
		for _, row := range rows {
			d.stage(split(row))
		}
	case fullStep:
		for _, row := range rows {
			d.stage(split(row))
			err = cmp.Or(d.commit(l.eta, l.members), err)
		}
	case literalErrors:
		if len(d.staged) > 0 {
			own := &d.staged[0]
			for _, row := range rows {
				own.err += row[d.features]
			}
			own.err /= float64(len(rows) + 1)
		}
	case literalBoth:
		l.stageMean(rows)
	}
	return cmp.Or(d.commit(l.ownStep(), l.members), err)
}

// stageMean replaces the held sample, if any, with the mean of it and rows.
func (l *learner) stageMean(rows [][]float64) {
	if len(rows) == 0 {
		return
	}
	d, count := l.model, len(rows)
	clear(l.mean)
	if len(d.staged) > 0 {
		own := d.staged[0]
		copy(l.mean, own.u)
		l.mean[d.features] = own.err + d.value(own.u)
		d.staged = d.staged[:0]
		count++
	}
	for _, row := range rows {
		floats.Add(l.mean, row)
	}
	floats.Scale(1/float64(count), l.mean)
	d.stage(split(l.mean))
}

// split separates a row of a message into its features and its last number.
func split(row []float64) (u []float64, y float64) {
	return row[:len(row)-1], row[len(row)-1]
}
