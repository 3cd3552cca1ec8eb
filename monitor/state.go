package monitor

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"kindred/intake/screen"
	"kindred/learn"
)

// stateVersion counts the changes to what the fields of a saved mean.
const stateVersion = 1

// saved is what outlives a restart. The neighbours send their readings again, so it
// has only those of the boards for which the node may have to speak.
type saved struct {
	Version       int
	Step, Spacing time.Duration
	Closed        int64
	Started       bool

	Own, Flawed series
	Inputs      []series
	Revision    uint64
	Screen      []byte
	Bin         bin
	Last        learn.Time
	Through     int64
	Live        bool
	Lag         time.Duration

	Tracker *tracker
	Alarm   alarm
	Silence finding
	Open    []Event
	Wards   []*peer
}

// Save returns the state for [Monitor.Resume].
func (m *Monitor) Save() []byte {
	s := saved{
		Version: stateVersion, Step: m.step, Spacing: m.spacer.spacing, Closed: m.closed, Started: m.started,
		Own: m.own.series, Flawed: m.flawed, Inputs: m.inputs, Revision: m.own.revision, Screen: learn.Save(m.screen),
		Bin: m.bin, Last: m.last, Through: m.pace.through, Live: m.live, Lag: m.lag,
		Tracker: m.tracker, Alarm: m.alarm, Silence: m.silence, Open: m.open,
		Wards: slices.DeleteFunc(slices.Clone(m.peers), func(p *peer) bool { return p.Rank == 0 }),
	}
	var b bytes.Buffer
	_ = gob.NewEncoder(&b).Encode(s) // it fails only for types that it cannot encode
	return b.Bytes()
}

// Resume has a new monitor go on from a state, which may be nil, and from the
// history. If the state is damaged it says so, and goes on from the history alone.
// Events that were open in a state that it does not use are not ended.
func (m *Monitor) Resume(state []byte) (err error) {
	if state != nil {
		if err = m.restore(state); err != nil {
			*m = *New(m.config)
			err = fmt.Errorf("the saved state of the monitor of %s is unusable: %w", m.config.Column, err)
		}
	}
	if !m.started {
		m.measureSpacing()
		if step := cmp.Or(m.config.Step, m.spacer.spacing); step > 0 {
			m.setStep(step)
		}
		return err
	}
	// What came after the state was saved has been published already.
	m.quiet = m.stepAt(m.config.History.Latest())
	live, lag := m.live, m.lag
	for r := range m.config.History.After(m.last) {
		m.Take(r, false)
	}
	m.live, m.lag = live, lag
	return nil
}

// measureSpacing reads back through the history until it has enough gaps.
func (m *Monitor) measureSpacing() {
	latest := m.config.History.Latest()
	for reach := time.Minute; latest != learn.Earliest && m.spacer.count < keptGaps/4 && reach < keptGaps*maxStep; reach *= 8 {
		m.spacer, m.last = spacer{}, learn.Earliest
		m.history(max(latest.Add(-reach), learn.Earliest), func(t learn.Time, _ float64) bool {
			if m.last != learn.Earliest {
				m.spacer.add(t.Sub(m.last))
			}
			m.last = t
			return m.spacer.count < keptGaps
		})
	}
}

func (m *Monitor) restore(state []byte) error {
	var s saved
	if err := gob.NewDecoder(bytes.NewReader(state)).Decode(&s); err != nil {
		return err
	}
	if s.Version != stateVersion || !s.Started || m.config.Step != 0 && m.config.Step != s.Step {
		return nil
	}
	if s.Step < minGap || s.Step > maxStep {
		return fmt.Errorf("its step is %v", s.Step)
	}
	m.step, m.spacer.spacing, m.closed, m.started = s.Step, s.Spacing, s.Closed, true
	m.own.revision, m.flawed, m.bin, m.last, m.pace.through, m.live, m.lag = s.Revision, s.Flawed, s.Bin, s.Last, s.Through, s.Live, s.Lag
	m.own.replace(s.Own)
	m.alarm, m.silence, m.open = s.Alarm, s.Silence, s.Open
	for range keptGaps {
		m.spacer.add(s.Spacing)
	}
	if learn.Restore(m.screen, s.Screen) != nil {
		m.screen = screen.NewColumn(m.config.Limits)
	}
	if len(s.Inputs) == len(m.inputs) {
		copy(m.inputs, s.Inputs)
		m.tracker = s.Tracker
	}
	sound := s.Own.sound() && s.Flawed.sound() && !slices.ContainsFunc(m.inputs, func(s series) bool { return !s.sound() })
	for _, board := range s.Wards {
		p := m.peer(board.Name)
		p.Series, p.Speakers, p.Rank, p.Tracker = board.Series, board.Speakers, 1+slices.Index(board.Speakers, m.config.Node), board.Tracker
		sound = sound && p.Series.sound() && m.bind(p.Tracker, nil)
	}
	if !sound || !m.bind(m.tracker, m.inputs) {
		return errors.New("its parts do not fit together")
	}
	for _, p := range m.peers {
		p.heard, p.companion = joinTime, m.tracker != nil && m.tracker.uses(p.Name)
	}
	return nil
}

func (s *series) sound() bool { return len(s.Values) == len(s.Marks) }

// bind points a restored tracker at its series, and reports whether it is whole.
func (m *Monitor) bind(t *tracker, inputs []series) bool {
	if t == nil {
		return true
	}
	law := &t.Law
	if law.Size != len(t.Members) || law.Stations != law.Size-len(inputs) || law.Stations < 1 || law.Stations > maxCompanions+1 ||
		len(law.Moments) != triangleSize(law.width()) {
		return false
	}
	for i := range t.Members {
		switch member := &t.Members[i]; {
		case i < len(inputs):
			member.series = &inputs[i]
		case member.Name == m.config.Node:
			member.series = &m.own.series
		default:
			member.series = &m.peer(member.Name).Series
		}
	}
	t.restart(m.closed)
	return true
}
