package autokernel

import (
	"errors"
	"math"

	"kindred/learn"
	"kindred/learn/auto"
)

// own is what a node learns from its own samples. It never takes in anything
// from a neighbour, so a wrong link cannot corrupt the link test.
//
// It finds a change of law as package auto does. While errors stay large, a curve is
// now and then fitted to that run alone, and replaces the old one if it is clearly better.
type own struct {
	window window
	fit    fit
	watch  auto.Watch
	at     point // scratch

	// The refit in progress is not saved, since the rest says that it is due.
	refit   *refit
	repeats int // how many times it is to be done again

	// Of the current run of large errors:
	began        learn.Time
	sum, squares float64
	tried        int // its length at the last trial

	changed    learn.Time
	changeSize float64
}

func newOwn(features int) own {
	return own{window: window{width: features + 1}, fit: newFit(features), at: newPoint(features)}
}

// learn takes in a sample. No refit may be due.
func (o *own) learn(at *point, y float64, now learn.Time) {
	f := &o.fit
	o.window.add(at.u, y, f.seen >= recentRows)
	if f.fitted() {
		noise := f.noise
		err := f.update(at, y)
		if o.watch.Observe(err, noise) <= 1 {
			o.began, o.sum, o.squares, o.tried = now, 0, 0, 0
		}
		o.sum, o.squares = o.sum+err, o.squares+err*err
	}
	f.seen, f.due = min(f.seen+1, maxSeen), max(f.due-1, 0)
}

// busy reports whether a refit is due, or in progress.
func (o *own) busy() bool { return o.fit.due == 0 || o.trialDue() }

// trialDue reports whether a curve is to be fitted to the run alone.
func (o *own) trialDue() bool {
	run := o.watch.Run()
	return run >= max(2*firstFit, o.tried+o.tried/4) && 2*run < o.fit.seen
}

// step does a little of a refit that is due. It reports whether the fit has new terms,
// and whether that is because the law has changed.
func (o *own) step() (refitted, changed bool) {
	trial, r := o.trialDue(), o.refit
	if r == nil {
		r = beginRefit(&o.fit, &o.window)
		if o.refit = r; trial {
			r.restart(o.watch.Run())
			o.repeats = 1 // as each refit builds on the terms of the last
		}
	}
	if !r.step() {
		return false, false
	}
	if o.repeats > 0 {
		o.repeats--
		return false, false
	}
	o.refit = nil
	defer r.release()
	if trial {
		changed = o.try(&r.fit)
		return changed, changed
	}
	r.gap = max(min(2*r.gap, r.seen/4), minRefitGap)
	r.due = r.gap
	o.fit.set(&r.fit)
	return true, false
}

// try adopts a fit to the run if its law is new.
func (o *own) try(fresh *fit) bool {
	o.tried = fresh.seen
	old, n := &o.fit, float64(fresh.seen)
	var squares float64
	for age := range fresh.seen {
		u, y := o.window.at(age)
		o.at.moveTo(u)
		squares += math.Pow(y-fresh.value(&o.at), 2)
	}
	// The new curve's error on labels to come, by generalised cross-validation (Craven
	// and Wahba 1979), with Friedman's (1991) charge for having chosen its terms.
	spare := 1 - optimism*fresh.freedom/n
	noise := squares / n / (spare * spare)
	gain := o.squares/n - noise
	if old.twoClasses(fresh) {
		// A few such labels are easily fitted exactly, which is no proof that there is
		// no noise. Only errors near the classes' distance count.
		noise = max(noise, old.spread*old.spread/16)
	}
	if spare <= 0 || gain < noise || !o.watch.Changed(fresh.freedom, gain, noise) {
		return false
	}
	o.fit.set(fresh)
	o.watch, o.changed, o.changeSize = auto.Watch{}, o.began, math.Copysign(math.Sqrt(gain), o.sum)
	o.window.clearArchive()
	return true
}

// twoClasses reports whether another fit's least and greatest targets are exactly
// among this one's, as with labels of ±1.
func (f *fit) twoClasses(other *fit) bool {
	target := len(f.frames)
	extreme := func(y float64) bool { return y == f.low[target] || y == f.high[target] }
	return extreme(other.low[target]) && extreme(other.high[target])
}

func (o *own) persist(s *learn.State) {
	o.window.persist(s)
	o.persistFit(s, &o.fit)
	o.watch.Persist(s)
	s.Time(&o.began)
	s.Time(&o.changed)
	s.Float(&o.sum, &o.squares, &o.changeSize, &o.fit.marginRatio)
	s.Int(&o.tried, recentRows)
}

func (o *own) persistFit(s *learn.State, f *fit) {
	if f.persist(s); min(f.seen, recentRows) > o.window.size() {
		s.Fail(errors.New("a fit has more samples than were kept"))
	}
}
