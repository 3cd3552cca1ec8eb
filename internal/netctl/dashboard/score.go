package dashboard

import (
	"math"

	"kindred/intake"
)

// scoreMemory is about how many of the latest polls a score is of.
const scoreMemory = 10

// A score is of a node's first model against a column of true values, from the
// one estimate that each poll sees.
type score struct {
	time                    int64 // of the last estimate
	together, alone, weight float64
}

func (s score) after(seen replies, column string) score {
	truth := seen.reading(column)
	for _, p := range seen.current.GetPredictions() {
		if truth == nil || p.GetMonitored() || p.GetColumn() != seen.status.GetTarget() || p.Value == nil || p.GetTime() != truth.GetTime() || p.GetTime() == s.time {
			continue
		}
		const keep = 1 - 1.0/scoreMemory
		together, alone := p.GetValue()-truth.GetValue(), intake.OrNaN(p.Alone)-truth.GetValue()
		return score{p.GetTime(), keep*s.together + together*together, keep*s.alone + alone*alone, keep*s.weight + 1}
	}
	return s
}

// errors returns the root mean squares, or nil for one that is unknown.
func (s score) errors() (together, alone *float64) {
	return intake.Optional(math.Sqrt(s.together / s.weight)), intake.Optional(math.Sqrt(s.alone / s.weight))
}
