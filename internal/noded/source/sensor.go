package source

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"kindred/intake"
	"kindred/internal/noded/trouble"
	"kindred/internal/table"
)

const (
	// liveTime is how old a sensor's latest reading can be, and still be published.
	liveTime = time.Minute
	// lingerTime keeps a fault that comes and goes in sight.
	lingerTime = time.Minute
	// staleTime is the age at which a stored message is worth reporting, unless the
	// sensor has a hold: three of Tasmota's periods.
	staleTime = 15 * time.Minute
	// maxRevisions is how many records in a row can correct one. More with its
	// stamp show that the clock has stopped.
	maxRevisions = 2
)

// A sensor is a Sensor and what is known of its messages so far.
type sensor struct {
	Sensor
	key        string // tells it from the others across restarts
	decoder    *decoder
	location   *time.Location
	devices    devices
	duplicates duplicates
	clock      clock
	burst      burst

	givesTarget, onlyTargets bool

	unreadable, lacking, mixed, mistimed, stale *trouble.Tracker
	silences                                    []*silence // by binding; none for a late reference

	begun    bool   // a message has had one of its values
	lastText string // of its last message
	last     timing // its last record
	opened   timing // the record that began its last measurement
	changes  uint64 // the pipeline's count at its last record
	// repeated is the first of its latest records that have one stamp.
	repeated struct {
		stamp, arrived time.Time
		count          int // of those after it
	}
}

// A timing is when a record was made, and when it came.
type timing struct {
	at, arrived time.Time
	age         age
}

func newSensor(config Sensor, bindings []binding, taken []string, problems *trouble.Registry, window time.Duration) (s *sensor, err error) {
	s = &sensor{
		Sensor: config, key: bindings[0].column + " from " + config.String(),
		decoder: newDecoder(config, bindings, taken), devices: make(devices), burst: burst{window: window},
		clock: clock{named: config.namesStamp(), jitter: stampJitter + config.every(), slack: 2*stampJitter + config.every()},
	}
	add := func(code string, linger time.Duration, remedy string) *trouble.Tracker {
		return problems.Add(trouble.Part{Code: code, Subject: "reading " + s.String(), Linger: linger, Remedy: remedy})
	}
	s.unreadable = add("sensor-unreadable", lingerTime, "compare what it sends with its entry under sensors; list any text that means no reading under missing")
	s.lacking = add("sensor-unreadable", 0, "compare what it sends with its entry under sensors: no message has had a reading yet")
	s.mixed = add("sensor-mixed", staleTime, `add where: {FIELD: VALUE} to its entry under sensors, or where: {FIELD: "*"} if all are wanted; pick a list's entry as in LIST(FIELD=VALUE).NAME`)
	s.mistimed = add("sensor-clock", lingerTime, "set the device's clock; or give its entry under sensors late: true if it is a reference that reports late, or time: none to go by arrival")
	s.stale = add("sensor-stale", 0, "check the device: nothing newer has come from it")
	for _, b := range bindings {
		if !s.Late {
			s.silences = append(s.silences, newSilence(problems, config, b, time.Now()))
		}
	}
	s.givesTarget = slices.ContainsFunc(bindings, func(b binding) bool { return b.target })
	s.onlyTargets = !slices.ContainsFunc(bindings, binding.isInput)
	s.location, err = s.zone()
	return s, err
}

// decode returns the records in a message that are this sensor's.
func (s *sensor) decode(m message) (kept []record) {
	if len(m.text) > table.MaxLine {
		s.unreadable.Set(errTooLong)
		return nil
	}
	records, err := s.decoder.decode(m.text)
	if m.partial && (err != nil || s.decoder.positional) {
		return nil // what is left of "23.5,40" may well read as "3.5,40"
	}
	if isUnrelated(err) {
		if !s.begun {
			s.lacking.Set(err)
		}
		return nil
	}
	if !s.begun && records != nil {
		s.begun = true
		s.lacking.Set(nil)
	}
	var mixed error
	for _, r := range records {
		left, why := s.devices.filter(r, s.decoder.bindings, m.at)
		if why != nil {
			mixed = why
		}
		var stampErr error
		switch r.stamp, stampErr = s.stampOf(r, m.at); {
		case !left:
		case stampErr != nil:
			err = stampErr
		default:
			kept = append(kept, r)
		}
	}
	s.mixed.Note(mixed)
	s.unreadable.Set(err)
	return kept
}

var errTooLong = errors.New("a message is over the limit of 1 MiB")

// stampOf reads a record's time. Only a late reference cannot do without one.
func (s *sensor) stampOf(r record, arrived time.Time) (stamp, error) {
	if s.Time == noTime || r.stampText == "" && !s.Late {
		return stamp{}, nil
	}
	at, err := readStamp(r.stampText, s.location)
	at.zoned = at.zoned || s.Zone != ""
	switch {
	case !s.Late:
		if err != nil && s.namesStamp() {
			s.mistimed.Note(err)
		}
		return at, nil
	case r.stampText == "":
		return at, fmt.Errorf("a message has no %q", s.Time)
	case err == nil && at.Sub(arrived) > s.match():
		return at, errors.New(table.Quote(r.stampText) + " is in the future: check zone, and this node's clock")
	}
	return at, err
}

// date returns when a record was made, by its stamp and the sensor's clock.
func (s *sensor) date(stamp stamp, m message, alone bool) timing {
	switch {
	case stamp.IsZero():
		return timing{m.at, m.at, present}
	case s.Late:
		return timing{stamp.Time, m.at, past}
	case !stamp.Equal(s.repeated.stamp):
		s.repeated.stamp, s.repeated.arrived, s.repeated.count = stamp.Time, m.at, 0
	case s.revises(m.at):
		return timing{s.last.at, m.at, s.last.age}
	default: // the stamp is too coarse to tell these records apart, or its clock has stopped
		stamp.Time = stamp.Add(m.at.Sub(s.repeated.arrived))
	}
	at, age := s.clock.read(stamp, m.at, m.stored, alone)
	s.mistimed.Set(s.clock.fault)
	return timing{at, m.at, age}
}

// revises reports whether a record with the stamp of the last corrects that one.
func (s *sensor) revises(arrived time.Time) bool {
	s.repeated.count++
	later := arrived.Sub(s.repeated.arrived) > stampJitter
	return s.last.age != present && (s.onlyTargets && s.namesStamp() || later && s.repeated.count <= maxRevisions)
}

// checkStale reports a stored message that is too old to say anything of the present.
func (s *sensor) checkStale(stamp stamp, m message) {
	made := stamp.Add(s.clock.skew)
	if m.stored && !s.Late && stamp.dated() && m.at.Sub(made) > max(s.Hold, staleTime) {
		s.stale.Set(fmt.Errorf("its stored message is from %s, and is not used for the present", made.Format(time.RFC3339)))
	} else {
		s.stale.Set(nil)
	}
}

// noteReading tells the silences of a record's values.
func (s *sensor) noteReading(values []float64, at time.Time) {
	for i, silence := range s.silences {
		if intake.Present(values[i]) {
			silence.noteReading(at)
		}
	}
}
