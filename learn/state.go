package learn

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// A State carries a learner's fields to or from bytes. One Persist method
// serves both ways, so saving and restoring cannot fall out of step. Every
// value is a little-endian 64-bit word, whatever the processor.
//
// After a failure, further calls restore nothing and [Restore] reports it.
type State struct {
	data      []byte
	restoring bool
	err       error
}

// A Persister is anything whose fields can pass through a State.
type Persister interface{ Persist(s *State) }

// Save returns the state of p.
func Save(p Persister) []byte {
	var s State
	p.Persist(&s)
	return s.data
}

// Restore loads saved state into p, which is new and has the configuration of
// the one that was saved. After an error p must be discarded.
func Restore(p Persister, data []byte) error {
	s := State{data: data, restoring: true}
	p.Persist(&s)
	if len(s.data) > 0 {
		s.Fail(fmt.Errorf("%d bytes are left over", len(s.data)))
	}
	return s.err
}

// Restoring reports whether fields are being loaded, not saved.
func (s *State) Restoring() bool { return s.restoring }

// Fail rejects the state being restored. The first failure is kept.
func (s *State) Fail(err error) {
	if s.err == nil {
		s.err = fmt.Errorf("saved state is unusable: %w", err)
	}
}

// Uint saves or restores a counter.
func (s *State) Uint(v *uint64) {
	const size = 8
	switch {
	case !s.restoring:
		s.data = binary.LittleEndian.AppendUint64(s.data, *v)
	case len(s.data) < size:
		s.Fail(errors.New("it ends early"))
	case s.err == nil:
		*v, s.data = binary.LittleEndian.Uint64(s.data), s.data[size:]
	}
}

// Time saves or restores a time.
func (s *State) Time(t *Time) {
	word := uint64(*t)
	s.Uint(&word)
	if Time(word) < Earliest || Time(word) > Latest {
		s.Fail(fmt.Errorf("%d is not a time", Time(word)))
		return
	}
	*t = Time(word)
}

// Int saves or restores a length or an index from 0 to limit.
func (s *State) Int(v *int, limit int) {
	word := uint64(*v)
	s.Uint(&word)
	if word > uint64(limit) {
		s.Fail(fmt.Errorf("%d is over the limit of %d", word, limit))
		return
	}
	*v = int(word)
}

// Bool saves or restores a flag.
func (s *State) Bool(v *bool) {
	var bit int
	if *v {
		bit = 1
	}
	s.Int(&bit, 1)
	*v = bit == 1
}

// Float saves or restores finite numbers.
func (s *State) Float(values ...*float64) { s.within(-math.MaxFloat64, math.MaxFloat64, values...) }

// Number saves or restores numbers that are small enough to send: see [MaxMagnitude].
func (s *State) Number(values ...*float64) { s.within(-MaxMagnitude, MaxMagnitude, values...) }

// Size is Number for counts and variances, which are not negative.
func (s *State) Size(values ...*float64) { s.within(0, MaxMagnitude, values...) }

// Floats saves or restores finite numbers in place. Where the length varies,
// pass it through Int and size the slice first.
func (s *State) Floats(v []float64) {
	for i := range v {
		s.Float(&v[i])
	}
}

// Numbers is Floats for numbers that are small enough to send.
func (s *State) Numbers(v []float64) {
	for i := range v {
		s.Number(&v[i])
	}
}

func (s *State) within(low, high float64, values ...*float64) {
	for _, v := range values {
		bits := math.Float64bits(*v)
		s.Uint(&bits)
		if f := math.Float64frombits(bits); low <= f && f <= high {
			*v = f
		} else {
			s.Fail(fmt.Errorf("it holds %g", f))
		}
	}
}

// Skip passes over so many values that an earlier version saved.
func (s *State) Skip(values int) {
	for range values {
		s.Uint(new(uint64))
	}
}
