package replay

import (
	"cmp"
	"math"
	"slices"

	"kindred/engine"
	"kindred/intake"
)

// A Score says how good some predictions were, each made before its label came. A
// figure is nil if it is unknown or does not apply.
type Score struct {
	RMSE *float64 `json:"rmse"`
	// Explained is 1 less the ratio of the squared errors to the labels' squared
	// distances from their node's mean: the coefficient of determination, R².
	Explained *float64 `json:"explained,omitempty"`
	// Coverage is the share of the 95% intervals that held their target.
	Coverage *float64 `json:"coverage,omitempty"`
	// ErrorRate is the share of wrong signs, if every label is +1 or -1.
	ErrorRate *float64 `json:"error_rate,omitempty"`
}

// Scores are a predictor's, for the next label and after labels stop.
type Scores struct {
	Score
	AfterStop Score `json:"after_labels_stop,omitzero"`
}

// A Result is how one predictor did over all the nodes.
type Result struct {
	Name string `json:"name"`
	Scores
	WarmUp Score `json:"warm_up,omitzero"`
	// Centres is the size of the largest dictionary.
	Centres int `json:"centres,omitempty"`
	// Stopped says why a run did not finish, and so has no score.
	Stopped string `json:"stopped,omitempty"`

	total tallies
	nodes []tallies
	curve []tally // of the next label, over stretches of rounds
}

// A tally scores predictions, and sums their labels' squared distances from their
// mean (Welford 1962).
type tally struct {
	engine.Tally
	mean, spread float64
}

func (t *tally) add(label float64, p prediction) {
	if !math.IsNaN(p.value) {
		t.Add(label, p.value, p.margin)
		distance := label - t.mean
		t.mean += distance / float64(t.Count())
		t.spread += distance * (label - t.mean)
	}
}

// merge adds another node's tally, whose labels keep their own mean.
func (t *tally) merge(u tally) {
	t.Merge(u.Tally)
	t.spread += u.spread
}

func (t tally) score() Score {
	return Score{
		RMSE: intake.Optional(t.RMSE()), Explained: intake.Optional(1 - t.RMSE()*t.RMSE()*float64(t.Count())/t.spread),
		Coverage: intake.Optional(t.Coverage()), ErrorRate: intake.Optional(t.ErrorRate()),
	}
}

type tallies struct {
	next, after, warmUp tally
	heldOut             int // labels, with those for which the predictor knew nothing
}

func (t tallies) scores() Scores { return Scores{t.next.score(), t.after.score()} }

// beside returns the scores to set beside a rival's: after labels stop, those of the
// nodes for which the rival has one too.
func (r Result) beside(rival Result) Scores {
	var after tally
	for i, t := range r.nodes {
		if rival.nodes[i].after.Count() > 0 {
			after.merge(t.after)
		}
	}
	return Scores{r.Score, after.score()}
}

// A predictor is one way to predict a model's labels: an algorithm, or a baseline.
// It gives a prediction for each sample of a node, or nil if it has none.
type predictor func(node int, labelsStop bool) []prediction

// curvePoints is how many stretches of rounds a plot shows the error of.
const curvePoints = 100

// stretch is how many rounds make one point of a curve.
func (r *recording) stretch() int { return (len(r.ends) + curvePoints - 1) / curvePoints }

// score scores a predictor of model m.
func (x *experiment) score(m int, name string, predict predictor) Result {
	r, ends := Result{Name: name}, merge(x.ends, x.stretch())
	r.curve = make([]tally, len(ends))
	for i, n := range x.nodes {
		var t tallies
		truth, scored, informed, point := n.truths[m], x.scored(m, i, false), x.firstInformed(m, n, false), 0
		knowsNothing := func(k int, p prediction) bool {
			return k < informed && p.value == truth.spec.Near(0, truth.samples[k].y)
		}
		for k, p := range predict(i, false) {
			switch s := truth.samples[k]; {
			case !scored(k) || knowsNothing(k, p):
			case k < informed || !x.warm(s.time):
				t.warmUp.add(s.y, p)
			default:
				for point+1 < len(ends) && s.time > ends[point] {
					point++
				}
				t.next.add(s.y, p)
				r.curve[point].add(s.y, p)
			}
		}
		scored, informed = x.scored(m, i, true), x.firstInformed(m, n, true)
		for k, p := range predict(i, true) {
			if !scored(k) {
				continue
			}
			if t.heldOut++; !knowsNothing(k, p) {
				t.after.add(truth.samples[k].y, p)
			}
		}
		r.nodes = append(r.nodes, t)
		r.total.next.merge(t.next)
		r.total.after.merge(t.after)
		r.total.warmUp.merge(t.warmUp)
		r.total.heldOut += t.heldOut
	}
	r.Scores, r.WarmUp = r.total.scores(), r.total.warmUp.score()
	return r
}

// scored says which of node i's samples count, for every predictor alike: those
// for which the chosen algorithm had an estimate, unless it has stopped, and after
// labels stop only those that were held out.
func (x *experiment) scored(m, i int, labelsStop bool) func(k int) bool {
	n, chosen := x.nodes[i], x.together.predictor(m)(i, labelsStop)
	return func(k int) bool {
		return (chosen == nil || !math.IsNaN(chosen[k].value)) && (!labelsStop || n.heldOut(m, n.truths[m].samples[k].row))
	}
}

// firstInformed returns the first of a node's samples before which it has had a
// label. Until then it can only say 0 if it is alone.
func (r *recording) firstInformed(m int, n *node, labelsStop bool) int {
	samples := n.truths[m].samples
	first := slices.IndexFunc(samples, func(s sample) bool { return n.gives(m, s.row, labelsStop) })
	for k := first + 1; first >= 0 && k < len(samples); k++ {
		if r.cameBefore(n, samples[first], samples[k]) {
			return k
		}
	}
	return len(samples)
}

// cameBefore reports whether a node gets a label in time to predict a later one.
func (r *recording) cameBefore(n *node, label, later sample) bool {
	return r.Labels.Late == 0 || n.Times[label.row].Add(r.Labels.Late) < later.time
}

func (c candidate) predictor(m int) predictor {
	return func(i int, labelsStop bool) []prediction {
		r := c.next
		if labelsStop {
			r = c.after
		}
		if r.stopped != nil {
			return nil
		}
		return r.drivers[i].predictions[m]
	}
}

// scoreCandidate names the result after the algorithm of model m, and a suffix.
func (x *experiment) scoreCandidate(m int, c candidate, suffix string) Result {
	r := x.score(m, c.next.settings.Models[m].Algorithm.Name+suffix, c.predictor(m))
	if err := cmp.Or(c.next.stopped, c.after.stopped); err != nil {
		r.Stopped = err.Error()
	}
	for i := range x.nodes {
		r.Centres = max(r.Centres, c.next.standing(i, m).Centres)
	}
	return r
}
