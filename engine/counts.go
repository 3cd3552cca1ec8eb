package engine

import (
	"encoding/binary"

	"kindred/intake/screen"
	"kindred/learn"
)

// Counts say what has become of a model's rows. Those of labels follow the history,
// so a revision adds nothing and unlearning takes some away.
type Counts struct {
	Samples    uint64 `json:"samples"`      // complete, labelled rows, spikes included
	Spikes     uint64 `json:"spikes"`       // samples that the screen took for absurd
	Unlabelled uint64 `json:"unlabelled"`   // rows with every feature and no label
	Incomplete uint64 `json:"incomplete"`   // rows or labels that lacked a feature
	OutOfRange uint64 `json:"out_of_range"` // rows with a value outside its range
	Stuck      uint64 `json:"stuck"`        // rows with a value that was stuck
	Paused     uint64 `json:"paused"`       // labelled rows of a time when learning was paused
	Faults     uint64 `json:"faults"`       // times that the learner diverged or refused a sample
}

// Rows returns how many rows there have been, usable or not.
func (c Counts) Rows() uint64 {
	return c.Samples + c.Unlabelled + c.Incomplete + c.OutOfRange + c.Stuck + c.Paused
}

func (c Counts) plus(d Counts) Counts {
	return Counts{
		c.Samples + d.Samples, c.Spikes + d.Spikes, c.Unlabelled + d.Unlabelled, c.Incomplete + d.Incomplete,
		c.OutOfRange + d.OutOfRange, c.Stuck + d.Stuck, c.Paused + d.Paused, c.Faults + d.Faults,
	}
}

// of returns the count for rows with a flaw, or else the given one.
func (c *Counts) of(flaw screen.Flaw, usable *uint64) *uint64 {
	switch flaw {
	case screen.Missing:
		return &c.Incomplete
	case screen.OutOfRange:
		return &c.OutOfRange
	case screen.Stuck:
		return &c.Stuck
	default:
		return usable
	}
}

// A rowCount is an estimate pass's counts, and how far they go.
type rowCount struct {
	Model        uint64 // a digest of its identity and settings
	Counts       Counts
	Reading, Row learn.Time // the latest of each that the counts allow for
}

// RowCounts returns the counts of rows with no label, for [State.RowCounts]. A driver
// stores them in one piece with each batch of readings: after a crash, the history does
// not show which labels and older rows have come since the state was saved.
func (e *Engine) RowCounts() (encoded []byte) {
	for _, m := range e.models {
		c := m.estimator.counted
		c.Reading = m.estimator.countedTo()
		encoded, _ = binary.Append(encoded, binary.LittleEndian, c) // it fails only for a type of no fixed size
	}
	return encoded
}

// resumeCounts takes the model's part of [Engine.RowCounts], if that is no older than its state.
func (est *estimator) resumeCounts(encoded []byte) {
	counts := make([]rowCount, len(encoded)/binary.Size(rowCount{}))
	_, _ = binary.Decode(encoded, binary.LittleEndian, counts) // it fails only if there are too few bytes
	for _, c := range counts {
		if c.Model == est.counted.Model && c.Reading >= est.latest {
			est.counted = c
		}
	}
}
