// Package screen decides which readings a model may learn from. It stands in
// front of every algorithm.
//
// A [Column] judges one column's raw readings by their own past, so it works
// where there are no labels. A [Screen] judges labelled samples by a linear fit of
// its own. Both are pure, and depend only on the order of what they are given.
package screen

import "kindred/learn"

// A Flaw is what is wrong with a reading. The greater is the worse.
type Flaw uint8

// The flaws.
const (
	Sound      Flaw = iota
	Spike           // far from the others, as an error code is
	Stuck           // it has stopped changing
	OutOfRange      // outside the range that the user gave
	Missing
)

// Persist implements [learn.Persister].
func (f *Flaw) Persist(s *learn.State) {
	n := int(*f)
	s.Int(&n, int(Missing))
	*f = Flaw(n)
}

// Automatic is the stuck limit of a column for which the user set none.
const Automatic = -1

// Limits are what the user has said about a column.
type Limits struct {
	Valid learn.Range
	// Stuck is how many equal readings in a row are stuck: 0 for never, or Automatic.
	Stuck int
}

// A Sample is some features and their label.
type Sample struct {
	Time learn.Time
	X    []float64
	Y    float64
	// Flaw is at first the worst that the features' columns found, and at last
	// the screen's verdict. Only a sound sample is learned from.
	Flaw Flaw
}

const (
	// changeRun is how many different outliers, close together, make a change.
	changeRun = 6
	// ties is how many of them may be equal by chance, as rounded readings are.
	ties = 2
	// maxReading is the largest magnitude that is ever sound. It is under the fill
	// values of float32 formats, and its fourth power is still finite.
	maxReading = 1e30
)
