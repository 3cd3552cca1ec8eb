package source

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kindred/intake"
	"kindred/internal/lists"
	"kindred/internal/noded/trouble"
	"kindred/learn"
)

// recentStamps is how many present readings back a late one finds its like.
const recentStamps = 256

// A message is what a sensor said, not yet read.
type message struct {
	from *sensor
	text string
	at   time.Time

	stored  bool   // it was there before the node looked: retained, or in a file
	resent  bool   // the broker may have sent it before
	packet  uint16 // the broker's number for it, or 0 if it is never resent
	partial bool   // its start may be missing
	stale   bool   // it is from a file that has not been written since the last
	ack     func() // if it is not nil, is called once the node has the readings
}

// A reading is ready for the node.
type reading struct {
	intake.Reading
	live bool
}

// A pipeline turns messages into readings with times. It does no I/O and reads no clock.
type pipeline struct {
	sensors []*sensor
	window  time.Duration
	// joined says that several sensors report the present. Their clocks differ, so
	// such readings are timed by their arrival.
	joined bool

	inbox []decoded
	// due is when the inbox is to be read. That is at once, unless a message can
	// only be understood together with those that follow it.
	due time.Time

	deliveries []delivery // the newest last
	marked     delivery   // the last before the start

	arrived         time.Time // of the last record, which no other shares
	changes         uint64    // records so far that had a new value
	featuresChanged bool      // a feature's sensor has said something new since the target's did
	// retimed holds the latest stamps that gave way to an arrival, and the time that
	// each got, so that a late reading with the same stamp joins the same row.
	retimed []timing
	out     []reading
}

type decoded struct {
	message
	records []record
}

func newPipeline(c Config, columns Columns, window time.Duration, problems *trouble.Registry) (*pipeline, error) {
	bindings, err := c.bind(columns)
	if err != nil {
		return nil, err
	}
	prompt := lists.Filter(c.Sensors, func(s Sensor) bool { return !s.Late })
	p := &pipeline{window: cmp.Or(window, intake.DefaultWindow), joined: len(prompt) > 1}
	taken := append(columns.all(), lists.Map(slices.Concat(bindings...), func(b binding) string { return b.column })...)
	for i, config := range c.Sensors {
		s, err := newSensor(config, bindings[i], taken, problems, p.window)
		if err != nil {
			return nil, err
		}
		if p.joined && !s.namesStamp() {
			s.clock.slack = max(s.clock.slack, looseSlack)
		}
		p.sensors = append(p.sensors, s)
	}
	return p, nil
}

// add decodes a message into the inbox.
func (p *pipeline) add(m message) {
	if p.redelivered(m) {
		return
	} else if m.resent {
		p.due = m.at.Add(p.window / 2)
	}
	s, records := m.from, m.from.decode(m)
	p.inbox = append(p.inbox, decoded{m, records})
	if len(records) == 1 && p.due.IsZero() && (s.burst.cached() || !s.Late && !m.stored && s.clock.mayBePresent(records[0].stamp, m.at)) {
		p.due = m.at.Add(p.window / 2) // the rest is left for the other sensors of a row
	}
}

// read empties the inbox. The readings are valid until the next call.
func (p *pipeline) read() []reading {
	p.out = p.out[:0]
	backlogs := p.backlogs()
	for _, d := range p.inbox {
		if len(d.records) == 0 {
			continue
		}
		s := d.from
		s.checkStale(d.records[len(d.records)-1].stamp, d.message)
		if !p.isOld(d) {
			for _, r := range d.records {
				p.place(d, r, !backlogs[s])
			}
		}
		s.lastText = d.text
	}
	clear(p.inbox)
	p.inbox, p.due = p.inbox[:0], time.Time{}
	return p.out
}

// backlogs returns the sensors whose stamps in the inbox are further apart than their arrivals.
func (p *pipeline) backlogs() map[*sensor]bool {
	backlogs, firsts := make(map[*sensor]bool), make(map[*sensor]time.Duration)
	for _, d := range p.inbox {
		for _, r := range d.records {
			lag := d.at.Sub(r.stamp.Time)
			if first, ok := firsts[d.from]; ok && r.stamp.dated() && (lag-first).Abs() > stampJitter {
				backlogs[d.from] = true
			} else if !ok && r.stamp.dated() && !d.stored {
				firsts[d.from] = lag
			}
		}
	}
	return backlogs
}

// isOld records a message, and reports whether it is a copy, or an old target beside
// newer features. To learn from that would pair readings of different moments.
func (p *pipeline) isOld(d decoded) bool {
	s, stamp := d.from, d.records[0].stampText
	// Each line is a new reading, and so is each read of a file that does not give its time.
	seen := (s.Topic != "" || s.Late || stamp != "" && s.File != "") && s.duplicates.seen(d.message, stamp)
	if s.givesTarget {
		p.featuresChanged = p.featuresChanged && d.stale
		return seen || p.featuresChanged
	}
	p.featuresChanged = p.featuresChanged || s.lastText != "" && d.text != s.lastText
	return seen
}

// place makes a reading of a record, or adds it to the last.
func (p *pipeline) place(d decoded, r record, alone bool) {
	s, m := d.from, d.message
	if !m.at.After(p.arrived) && p.arrived.Sub(m.at) < time.Second { // more is a clock that was put back
		m.at = p.arrived.Add(1)
	}
	p.arrived = m.at
	this := p.retime(s, r.stamp, s.date(r.stamp, m, alone))
	gap := this.arrived.Sub(s.last.arrived).Abs()
	if this.age != present || s.last.age != present {
		gap = max(gap, this.at.Sub(s.last.at).Abs())
	}
	s.last = this
	if this.age != past || !m.stored {
		s.noteReading(r.values, m.at)
	}

	role, changed, bound := newMeasurement, true, r.values[:len(s.decoder.bindings)]
	if stamped := r.stampText != ""; len(d.records) == 1 && !s.Late && (s.Topic != "" || stamped && s.File == "") {
		role, changed = s.burst.add(observation{bound, gap, m.text == s.lastText, stamped, r.others, p.changes != s.changes})
	}
	if changed {
		p.changes++
	}
	s.changes = p.changes
	switch role {
	case repeat:
		return
	case cachedOnly:
		for i := range bound {
			bound[i] = math.NaN()
		}
	}
	if role == newMeasurement || gap >= p.window {
		s.opened = this
	}
	p.emit(intake.Reading{Time: learn.TimeOf(s.opened.at), Columns: s.decoder.columns[:len(r.values)], Values: r.values}, s, role)
}

// retime settles whether a present reading has its stamp's time or its arrival's.
func (p *pipeline) retime(s *sensor, stamp stamp, this timing) timing {
	if this.age != present {
		if i := slices.IndexFunc(p.retimed, func(earlier timing) bool { return earlier.at.Equal(this.at) }); i >= 0 {
			this.at = p.retimed[i].arrived
		}
		return this
	}
	if p.joined {
		if stamp.Equal(this.at) {
			p.retimed = appendRecent(p.retimed, this, recentStamps)
		}
		this.at = this.arrived
	} else if behind := s.last.at.Sub(this.at); s.last.age == present && 0 <= behind && behind < s.clock.slack {
		this.at = s.last.at.Add(1)
	}
	return this
}

// emit appends a reading to the output, or merges an update into the one that it is for.
func (p *pipeline) emit(r intake.Reading, s *sensor, role role) {
	for i := len(p.out) - 1; i >= 0 && role != newMeasurement; i-- {
		if p.out[i].Time == r.Time {
			p.out[i].Reading, _ = intake.Merge(p.out[i].Reading, r)
			return
		}
	}
	if role != cachedOnly || slices.ContainsFunc(r.Values, intake.Present) {
		o := s.opened
		p.out = append(p.out, reading{r, !s.Late && (o.age != past || o.arrived.Sub(o.at) < liveTime)})
	}
}
