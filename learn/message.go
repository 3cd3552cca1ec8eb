package learn

import (
	"fmt"
	"math"
	"slices"
)

// A Verdict is one node's opinion of a neighbour: the flag t of Kong et al.
// (2018), with one more level between its 0 and 1.
type Verdict uint8

// The verdicts, from least to most trust. A link is as strong as the lesser of
// the two ends' verdicts.
const (
	Apart   Verdict = iota // obeys another model
	Similar                // close enough to borrow from, or too early to tell
	Same                   // obeys the same model
)

// A Message is what one node tells one neighbour in one round. An algorithm
// leaves empty the parts that it does not use.
type Message struct {
	Verdict Verdict
	Phi     []float64 // the stand-alone estimate φ
	Psi     []float64 // the adapted estimate ψ
	Stats   []float64 // other state, in a layout that the algorithm defines

	// Samples holds at most [MaxBatch] rows, each the features and then one
	// more number. Unlike the fields above, which the next message replaces,
	// each row reaches Combine at most once.
	Samples []float64
}

// Clone returns a copy of m that shares no memory with it.
func (m *Message) Clone() Message {
	c := *m
	c.Phi, c.Psi = slices.Clone(m.Phi), slices.Clone(m.Psi)
	c.Stats, c.Samples = slices.Clone(m.Stats), slices.Clone(m.Samples)
	return c
}

const (
	// MaxBatch bounds the samples in a message, and so the work that one
	// neighbour can ask of a node in a round.
	MaxBatch = 256

	// MaxAge is for how many rounds a neighbour's last message stands in for newer
	// ones. At one round a second it rides out the stalls of up to 3 s that Wi-Fi
	// power saving causes, and a TCP retransmission after them.
	MaxAge = 10

	// MaxMagnitude bounds every number in a message. The square of such a
	// number, summed over any message, is still finite.
	MaxMagnitude = 1e150
)

// Validate reports whether m, which came from a peer, is safe to pass to the
// Combine of l, a learner with the given number of features.
func Validate(l Learner, features int, m *Message) error {
	if m.Verdict > Same {
		return fmt.Errorf("unknown link flag %d", m.Verdict)
	}
	if n, width := len(m.Samples), features+1; n%width != 0 || n > MaxBatch*width {
		return fmt.Errorf("%d numbers are not up to %d samples of %d", n, MaxBatch, width)
	}
	for _, part := range [...][]float64{m.Phi, m.Psi, m.Stats, m.Samples} {
		for _, v := range part {
			if !(math.Abs(v) <= MaxMagnitude) {
				return fmt.Errorf("the value %g is not a usable number", v)
			}
		}
	}
	return l.Check(m)
}

// CheckLength is for a learner's Check: it fails unless the named part of a
// message has the wanted length.
func CheckLength(name string, part []float64, want int) error {
	if len(part) != want {
		return fmt.Errorf("%s has %d numbers, not %d", name, len(part), want)
	}
	return nil
}
