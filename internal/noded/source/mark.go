package source

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"time"
)

// markKey names what the pipeline keeps in the node's store. It is saved in one piece
// with the readings, and so stays true after a crash.
const markKey = "sensors"

// A sensorMark is what is kept of one sensor across restarts.
type sensorMark struct {
	Sensor         uint64 // the digest of its key
	Last, Retained uint64
	Skew           time.Duration
	SkewKnown      bool
}

// encodeMark encodes the last delivery and the sensors' marks.
func (p *pipeline) encodeMark() []byte {
	last := p.marked
	if n := len(p.deliveries); n > 0 {
		last = p.deliveries[n-1]
	}
	mark, _ := binary.Append(nil, binary.BigEndian, last) // which fails only for a type of no fixed size
	for _, s := range p.sensors {
		if n := len(s.duplicates.recent); n > 0 {
			mark, _ = binary.Append(mark, binary.BigEndian, sensorMark{digest(s.key), s.duplicates.recent[n-1].text, s.duplicates.retained, s.clock.skew, s.clock.known})
		}
	}
	return mark
}

// decodeMark undoes encodeMark, for the sensors that are still there.
func (p *pipeline) decodeMark(mark []byte) {
	in := bytes.NewReader(mark)
	_ = binary.Read(in, binary.BigEndian, &p.marked) // a new node has no mark
	for m := (sensorMark{}); binary.Read(in, binary.BigEndian, &m) == nil; {
		if i := slices.IndexFunc(p.sensors, func(s *sensor) bool { return digest(s.key) == m.Sensor }); i >= 0 {
			s := p.sensors[i]
			s.duplicates, s.clock.skew, s.clock.known = duplicates{[]digests{{text: m.Last}}, m.Retained}, m.Skew, m.SkewKnown
		}
	}
}

// load reads what the node has kept. The first release kept each of a
// sensor's two digests as a mark of its own.
func (p *pipeline) load(ctx context.Context, node Node) error {
	mark, err := node.Mark(ctx, markKey)
	if mark != nil || err != nil {
		p.decodeMark(mark)
		return err
	}
	for _, s := range p.sensors {
		for _, key := range []string{s.key + " (retained)", s.key} {
			if mark, err = node.Mark(ctx, key); err != nil {
				return err
			} else if len(mark) == 8 {
				s.duplicates.recent = append(s.duplicates.recent, digests{text: binary.BigEndian.Uint64(mark)})
			}
		}
	}
	return nil
}
