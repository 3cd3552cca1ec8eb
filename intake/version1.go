package intake

import (
	"math"
	"slices"
	"time"

	"kindred/intake/screen"
	"kindred/learn"
)

// Checkpoints of version 1 held these many distinct values of a column at most,
// and these many rows that waited for a late label.
const version1Levels, version1Rows = 16, 1280

// version1Flaws are the flaws in the order of their numbers in that format.
var version1Flaws = [...]screen.Flaw{screen.Sound, screen.Stuck, screen.OutOfRange, screen.Missing}

// Upgrade gives a new joiner the past behind its lags, from the input's part of a
// version 1 checkpoint. It returns the rows that were waiting for a late label, as
// readings of those features that are plain columns.
func (j *Joiner) Upgrade(state []byte) ([]Reading, error) {
	old := version1{joiner: j}
	err := learn.Restore(&old, state)
	return old.waiting, err
}

// Upgrade is [Joiner.Upgrade] for a new sampler.
func (s *Sampler) Upgrade(state []byte) error {
	_, err := s.joiner.Upgrade(state)
	return err
}

type version1 struct {
	joiner  *Joiner
	waiting []Reading
}

// Persist only restores.
func (v *version1) Persist(s *learn.State) {
	for i := range v.joiner.columns {
		restoreLags(s, &v.joiner.columns[i])
	}
	spec := v.joiner.spec
	columns, x := spec.Columns(), make([]float64, len(spec.features))
	var rows int
	s.Int(&rows, version1Rows)
	for range rows {
		var unixMilli uint64
		var labelled bool
		s.Uint(&unixMilli)
		s.Bool(&labelled)
		s.Skip(1) // the row's flaw
		s.Floats(x)
		values := slices.Repeat([]float64{math.NaN()}, len(columns))
		for i, f := range spec.features {
			if len(f.terms) == 1 && f.terms[0].lag == 0 {
				values[f.terms[0].column] = x[i]
			}
		}
		if !labelled {
			v.waiting = append(v.waiting, Reading{learn.TimeOf(time.UnixMilli(int64(unixMilli))), columns, values})
		}
	}
}

func restoreLags(s *learn.State, c *column) {
	var levels, flaw int
	s.Skip(4) // counts of runs of equal values, which the screen cannot use
	s.Int(&levels, version1Levels)
	s.Skip(levels)
	s.Int(&c.oldest, max(len(c.past)-1, 0))
	for i := range c.past {
		s.Float(&c.past[i].value)
		s.Int(&flaw, len(version1Flaws)-1)
		c.past[i].flaw = version1Flaws[flaw]
	}
}
