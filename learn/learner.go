// Package learn defines what an estimation algorithm is. The algorithms
// themselves are in the packages below it. None of them does I/O, reads a
// clock, starts a goroutine or uses global randomness, so the daemon and the
// simulator get the same numbers from the same code.
package learn

import (
	"errors"
	"math"
)

// A Learner is one node's estimator of target = f(features).
//
// A round is any number of calls to Adapt, none included, then one Share and
// one Combine. The other methods may come between any two of these, except that
// SetNeighbours never falls between a Share and its Combine. A Learner is used
// by one goroutine at a time and keeps no slice that it is given.
//
// Features are finite and as many as [Config.Features]. A linear learner adds
// the intercept's constant itself.
type Learner interface {
	// Predict estimates the target at x. It teaches nothing.
	Predict(x []float64) Prediction

	// Adapt learns from one labelled sample. After an error the learner is
	// still usable and everything that it publishes is finite.
	Adapt(x []float64, y float64) error

	// SetNeighbours names the current neighbours, in name order. Every index
	// below refers to this list. State about anyone else may be forgotten.
	SetNeighbours(names []string)

	// Share sets out[i] to this round's message for neighbour i. The messages
	// may share the learner's memory, which must then stay unchanged until the
	// next Adapt or Share: neighbours read it during this learner's Combine.
	Share(out []Message)

	// Check reports whether a message of finite numbers has a shape that
	// Combine can use. Drivers call it through [Validate].
	Check(m *Message) error

	// Combine ends the round. in[i] is neighbour i's valid message, which must
	// not be changed, or nil if there is no recent one.
	Combine(in []*Message) error

	// Linked reports whether this node and neighbour i each took the other
	// for its own kind at the last Combine.
	Linked(i int) bool

	// Weights returns a linear model's slopes in the user's units, then its
	// intercept if it has one, reflecting every sample so far. Other models
	// return nil. The slice is valid until the next call to the learner.
	Weights() []float64

	// Report describes the learner for people. It may allocate.
	Report() Report

	// Persist passes everything that must outlive a restart through s, which
	// saves or restores it. Restoring is done only on a new learner.
	Persist(s *State)
}

// A Prediction is an estimate of the target.
type Prediction struct {
	Value float64
	// Alone is what the node would say with no neighbours, or NaN if the
	// algorithm keeps no stand-alone estimate.
	Alone float64
	// Margin is half the width of the 95% prediction interval, or NaN if the
	// algorithm has none, or none yet.
	Margin float64
}

// Point returns a prediction that has only a value.
func Point(value float64) Prediction {
	return Prediction{Value: value, Alone: math.NaN(), Margin: math.NaN()}
}

// A Report is what a learner has to say beyond its weights.
type Report struct {
	// Reasons[i] says in a few words why neighbour i is linked or not.
	Reasons []string
	// Centres is the size of a kernel model's dictionary or basis.
	Centres int
	// Spikes counts the samples that were discounted as absurd.
	Spikes uint64
	// Unshared counts the samples that did not fit in a round's batch.
	Unshared uint64
	// Unlike is set when the node has compared itself with peers on enough
	// data and none of them obeys its model.
	Unlike bool

	// Follows names the neighbours whose labels, or whose groups' labels, the node
	// follows because it has no recent ones of its own.
	Follows []string
	// Redundant lists, by index, the features that add nothing to the others.
	Redundant []int
}

// A ChangeDetector is a learner that notices when its law changes.
type ChangeDetector interface {
	// LastChange returns when the latest change began, and how far it moved the
	// predictions, in the target's unit, or 0 if there was none. It is cheap enough
	// to call after every label.
	LastChange() (at Time, size float64)
}

// A Stepper is a learner whose Adapt can take too long for a driver that has calls to
// answer. Adapt is the same as Queue followed by Step until that returns false.
type Stepper interface {
	// Queue takes a labelled sample, and leaves any long work on it to Step.
	Queue(x []float64, y float64)
	// Step does a few milliseconds of that work at most, and returns false if there
	// was none. Any call may come between two steps, and sees what is learned so far.
	Step() bool
}

// Errors that Adapt and Combine wrap, adding the cause and the remedy.
var (
	// ErrDiverged means that the estimate ran away and was started again.
	ErrDiverged = errors.New("the estimate diverged")
	// ErrFull means that an unbounded dictionary is at its limit and has
	// stopped learning.
	ErrFull = errors.New("the dictionary is full")
)
