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

// Encode returns a frame as it is sent. The result shares no memory with the engine. It
// takes that of old, an earlier result that is no longer needed, unless old is nil.
func Encode(frame *engine.Frame, old *peerv1.Frame) *peerv1.Frame {
	f := orNew(old)
	f.Round, f.Clock, f.Parts = frame.Round, int64(frame.Clock), slices.Grow(f.Parts[:0], len(frame.Parts))[:len(frame.Parts)]
	for i, part := range frame.Parts {
		p := orNew(f.Parts[i])
		f.Parts[i], p.Fingerprint, p.FirstSample, p.Wanted = p, part.Fingerprint, part.FirstSample, part.Wanted
		p.Epoch, p.Links, p.Keep = uint32(part.Note.Epoch), part.Note.Links, part.Note.Keep
		p.Estimates, p.Readings = encodeEstimates(part.Message, p.Estimates), encodeReadings(part.Monitor)
	}
	return f
}

func orNew[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

// Decode returns a frame for [engine.Engine.Receive], which checks it. The two
// share their numbers.
func Decode(f *peerv1.Frame) engine.Frame {
	frame := engine.Frame{Round: f.GetRound(), Clock: learn.Time(f.GetClock()), Parts: make([]engine.Part, len(f.GetParts()))}
	for i, p := range f.GetParts() {
		frame.Parts[i] = engine.Part{
			Fingerprint: p.GetFingerprint(), FirstSample: p.GetFirstSample(), Wanted: p.GetWanted(),
			Note:    overlay.Note{Epoch: overlay.Epoch(p.GetEpoch()), Links: p.GetLinks(), Keep: p.GetKeep()},
			Message: decodeEstimates(p.GetEstimates()), Monitor: decodeReadings(p.GetReadings(), frame.Clock),
		}
	}
	return frame
}

func encodeEstimates(m *learn.Message, old *peerv1.Estimates) *peerv1.Estimates {
	if m == nil {
		return nil
	}
	e := orNew(old)
	e.Verdict, e.Phi, e.Psi = peerv1.Verdict(m.Verdict), append(e.Phi[:0], m.Phi...), append(e.Psi[:0], m.Psi...)
	e.Stats, e.Samples = append(e.Stats[:0], m.Stats...), append(e.Samples[:0], m.Samples...)
	return e
}

func decodeEstimates(e *peerv1.Estimates) *learn.Message {
	if e == nil {
		return nil
	}
	verdict := learn.Verdict(min(uint32(e.Verdict), math.MaxUint8)) // so that an unknown one stays unknown
	return &learn.Message{Verdict: verdict, Phi: e.Phi, Psi: e.Psi, Stats: e.Stats, Samples: e.Samples}
}

func encodeReadings(m *monitor.Message) *peerv1.Readings {
	if m == nil {
		return nil
	}
	return &peerv1.Readings{
		Interval: int64(m.Interval), Step: int64(m.Step), Spacing: int64(m.Spacing),
		Since: m.Since, Revision: m.Revision, First: m.First, Values: slices.Clone(m.Values), Doubted: slices.Clone(m.Doubted), Through: m.Through,
		Resend: m.Resend, Have: m.Have, Wanted: m.Wanted, Speakers: slices.Clone(m.Speakers), Speaking: slices.Clone(m.Speaking), Spoken: m.Spoken,
	}
}

func decodeReadings(r *peerv1.Readings, clock learn.Time) *monitor.Message {
	if r == nil {
		return nil
	}
	return &monitor.Message{
		Clock: clock, Interval: time.Duration(r.Interval), Step: time.Duration(r.Step), Spacing: time.Duration(r.Spacing),
		Since: r.Since, Revision: r.Revision, First: r.First, Values: r.Values, Doubted: r.Doubted, Through: r.Through,
		Resend: r.Resend, Have: r.Have, Wanted: r.Wanted, Speakers: r.Speakers, Speaking: r.Speaking, Spoken: r.Spoken,
	}
}
