package transport

import (
	"math"
	"slices"
	"time"

	"kindred/discovery/overlay"
	"kindred/engine"
	"kindred/learn"
	"kindred/monitor"
	peerv1 "kindred/proto/kindred/peer/v1"
)

// Encode returns a round's frames as they are sent. The result shares no memory
// with the engine.
func Encode(frames []engine.Frame) []*peerv1.Frame {
	encoded := make([]*peerv1.Frame, len(frames))
	var numbers copies
	for i, frame := range frames {
		encoded[i] = &peerv1.Frame{Round: frame.Round, Clock: int64(frame.Clock), Parts: make([]*peerv1.Part, len(frame.Parts))}
		for j, p := range frame.Parts {
			part := &peerv1.Part{
				Fingerprint: p.Fingerprint, Epoch: uint32(p.Note.Epoch), Links: p.Note.Links, Keep: p.Note.Keep,
				FirstSample: p.FirstSample, Wanted: p.Wanted, Readings: encodeReadings(p.Monitor),
			}
			if m := p.Message; m != nil {
				part.Estimates = &peerv1.Estimates{
					Verdict: peerv1.Verdict(m.Verdict),
					Phi:     numbers.of(m.Phi), Psi: numbers.of(m.Psi), Stats: numbers.of(m.Stats), Samples: numbers.of(m.Samples),
				}
			}
			encoded[i].Parts[j] = part
		}
	}
	return encoded
}

// copies clones slices, but only once one that goes to several neighbours.
type copies []struct{ source, clone []float64 }

func (c *copies) of(v []float64) []float64 {
	if len(v) == 0 {
		return nil
	}
	for _, known := range *c {
		if len(v) == len(known.source) && &v[0] == &known.source[0] {
			return known.clone
		}
	}
	clone := slices.Clone(v)
	*c = append(*c, struct{ source, clone []float64 }{v, clone})
	return clone
}

// Decode returns a frame for [engine.Engine.Receive], which checks it. The two
// share their numbers.
func Decode(frame *peerv1.Frame) *engine.Frame {
	decoded := &engine.Frame{Round: frame.GetRound(), Clock: learn.Time(frame.GetClock()), Parts: make([]engine.Part, len(frame.GetParts()))}
	for i, p := range frame.GetParts() {
		part := &decoded.Parts[i]
		part.Fingerprint, part.FirstSample, part.Wanted = p.GetFingerprint(), p.GetFirstSample(), p.GetWanted()
		part.Monitor = decodeReadings(p.GetReadings(), decoded.Clock)
		part.Note = overlay.Note{Epoch: overlay.Epoch(p.GetEpoch()), Links: p.GetLinks(), Keep: p.GetKeep()}
		if e := p.GetEstimates(); e != nil {
			part.Message = &learn.Message{
				Verdict: learn.Verdict(min(uint32(e.GetVerdict()), math.MaxUint8)), // so that an unknown one stays unknown
				Phi:     e.GetPhi(), Psi: e.GetPsi(), Stats: e.GetStats(), Samples: e.GetSamples(),
			}
		}
	}
	return decoded
}

func encodeReadings(m *monitor.Message) *peerv1.Readings {
	if m == nil {
		return nil
	}
	return &peerv1.Readings{
		Interval: int64(m.Interval), Step: int64(m.Step), Spacing: int64(m.Spacing),
		Since: m.Since, Revision: m.Revision, First: m.First, Values: slices.Clone(m.Values), Doubted: slices.Clone(m.Doubted), Through: m.Through,
		Resend: m.Resend, Have: m.Have, Wanted: m.Wanted, Speakers: slices.Clone(m.Speakers), Speaking: slices.Clone(m.Speaking),
	}
}

func decodeReadings(r *peerv1.Readings, clock learn.Time) *monitor.Message {
	if r == nil {
		return nil
	}
	return &monitor.Message{
		Clock: clock, Interval: time.Duration(r.Interval), Step: time.Duration(r.Step), Spacing: time.Duration(r.Spacing),
		Since: r.Since, Revision: r.Revision, First: r.First, Values: r.Values, Doubted: r.Doubted, Through: r.Through,
		Resend: r.Resend, Have: r.Have, Wanted: r.Wanted, Speakers: r.Speakers, Speaking: r.Speaking,
	}
}
