package linear

import (
	"slices"

	"kindred/learn"
)

// LMS is the least-mean-squares filter with no cooperation, equation (5).
var LMS = learn.Algorithm{
	Name:    "lms",
	Summary: "least mean squares, each node alone",
	Params:  []learn.Param{stepParam},
	New: func(c learn.Config) (learn.Learner, error) {
		return &lms{filter: filter{mu: c.Float("mu")}, w: newVector(c)}, nil
	},
}

type lms struct {
	filter
	w          []float64
	neighbours int
}

func (l *lms) Predict(x []float64) learn.Prediction {
	p := learn.Point(dot(l.w, x))
	p.Alone = p.Value
	return p
}

func (l *lms) Adapt(x []float64, y float64) error {
	err := l.step(l.w, x, y, 1)
	if err != nil {
		clear(l.w)
	}
	return err
}

func (l *lms) SetNeighbours(names []string)   { l.neighbours = len(names) }
func (l *lms) Share(out []learn.Message)      { clear(out) }
func (l *lms) Check(*learn.Message) error     { return nil }
func (l *lms) Combine([]*learn.Message) error { return nil }
func (l *lms) Linked(int) bool                { return false }
func (l *lms) Weights() []float64             { return l.w }

func (l *lms) Report() learn.Report {
	return learn.Report{Reasons: slices.Repeat([]string{"lms never cooperates"}, l.neighbours)}
}

func (l *lms) Persist(s *learn.State) {
	l.persist(s)
	persistVector(s, l.w)
}
