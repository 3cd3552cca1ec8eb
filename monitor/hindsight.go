package monitor

import "slices"

// Estimates in hindsight are made for hindsightBatch steps at once, when the last
// of them is hindsightLag steps old. By then later readings add nothing, and the
// law has learned from both sides of the gap.
const hindsightBatch, hindsightLag = 256, 128

func (m *Monitor) publish(e Estimate, step int64) {
	const usualDelay = 3 // steps
	e.Stale = e.Stale || m.live && step+usualDelay < m.stepAt(m.now.Add(-m.lag-lateRounds*m.config.Interval))
	switch {
	case step <= m.quiet:
	case !m.config.Hindsight:
		m.estimates = append(m.estimates, e)
	default:
		if m.pending = append(m.pending, e); len(m.pending) >= hindsightBatch+hindsightLag {
			m.release(hindsightBatch)
		}
	}
}

// Conclude gives out the estimates that are held back for hindsight.
func (m *Monitor) Conclude() { m.release(len(m.pending)) }

// release improves the first n estimates that are held back, and gives them out.
func (m *Monitor) release(n int) {
	batch := m.pending[:n]
	var s smoother
	recalled := idle.through
	for i, e := range batch {
		if first := m.stepAt(e.Time); e.Source != Measured && first > recalled && m.tracker != nil {
			recalled = s.recall(m.tracker, first, func(step int64, value, low, high float64) {
				if j := i + int(step-first); j < n && batch[j].Time == m.timeOf(step) && batch[j].Source != Measured {
					m.expect(&batch[j], value, low, high)
				}
			})
		}
	}
	m.estimates = append(m.estimates, batch...)
	m.pending = slices.Delete(m.pending, 0, n)
}

// amend dates an event's flag from its start to its end, in the estimates that are held back.
func (m *Monitor) amend(event Event) {
	for i := len(m.pending) - 1; i >= 0 && m.pending[i].Time >= max(event.Start, event.End); i-- {
		switch e := &m.pending[i]; {
		case !event.Open():
			if e.Flag == event.Kind {
				e.Flag = ""
			}
		case event.Kind == Stuck && e.Source == Measured:
			e.Flag, e.Source, e.Value = Stuck, Replaced, e.Expected
		case e.Flag != Silent:
			e.Flag = event.Kind
		}
	}
}

// reinstate gives back the reading of the last step, if that is held back and was taken for an error code.
func (m *Monitor) reinstate(step int64) {
	if len(m.pending) == 0 {
		return
	}
	e, valid := &m.pending[len(m.pending)-1], m.config.Limits.Valid
	if e.Time == m.timeOf(step) && valid.Min <= e.Reading && e.Reading <= valid.Max {
		e.Source, e.Value = Measured, e.Reading
	}
}

// A smoother holds the steps of one gap in the subject's trusted values.
type smoother struct {
	trail              []belief
	roughness, centres []float64
}

// recall gives visit the estimate for each step of a gap from first on, in the light of
// both its ends. It returns the last step that it has read.
func (s *smoother) recall(t *tracker, first int64, visit func(step int64, value, low, high float64)) (last int64) {
	subject := t.subject()
	from, last := first-1, first
	for from > first-hindsightLag && !present(subject.series.trusted(from)) {
		from--
	}
	for last < t.at && !present(subject.series.trusted(last)) {
		last++
	}
	steps, centre := int(last-from+1), subject.Scale.Centre // that of an angle moves
	s.trail, s.roughness, s.centres = slices.Grow(s.trail[:0], steps)[:steps], s.roughness[:0], s.centres[:0]
	before := new(belief)
	for i := range s.trail {
		roughness := t.read(from + int64(i))
		t.Law.advance(&s.trail[i], before, t.z, weightOf(roughness))
		before, s.roughness, s.centres = &s.trail[i], append(s.roughness, roughness), append(s.centres, subject.Scale.Centre)
	}
	bridged := present(subject.series.trusted(last))
	smooth(s.trail, func(i int, variance float64) {
		step, outage := from+int64(i), i
		if step < first {
			return
		} else if bridged {
			outage = min(i, steps-1-i)
		}
		mean, _ := s.trail[i].subject()
		mean = t.Errors.blend(mean+settled(outage)*t.shift(&s.trail[i]), t.modelled(step))
		subject.Scale.Centre = s.centres[i]
		value, low, high := t.interval(step, mean, variance*s.roughness[i]*weightOf(s.roughness[i]), outage)
		visit(step, value, low, high)
	})
	subject.Scale.Centre = centre
	return last
}
