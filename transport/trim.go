package transport

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"kindred/learn"
	peerv1 "kindred/proto/kindred/peer/v1"
)

// heartbeatRounds is the most rounds between two frames. It leaves half of a
// message's life for delays. A frame with nothing in it costs 150 bytes, with its
// headers and its acknowledgement, which is most of what a quiet node sends.
const heartbeatRounds = learn.MaxAge / 2

// trim returns a frame without what the other end knows from the last one that was
// sent, or nil if it need not go at all.
func trim(frame, last *peerv1.Frame, interval time.Duration) *peerv1.Frame {
	trimmed := &peerv1.Frame{Round: frame.GetRound(), Clock: frame.GetClock(), Parts: slices.Clone(frame.GetParts())}
	changed := last == nil || len(frame.GetParts()) != len(last.GetParts())
	silence := heartbeatRounds * interval
	for i, part := range frame.GetParts() {
		if r := part.GetReadings(); r != nil {
			silence = min(silence, decodeReadings(r, 0).MaxSilence())
		}
		before := partAt(last, i)
		if proto.Equal(part, repeat(before, part.GetWanted())) {
			trimmed.Parts[i] = &peerv1.Part{Repeat: true, Wanted: part.GetWanted()}
			changed = changed || part.GetWanted() != before.GetWanted()
			continue
		}
		changed = true
		if phi := part.GetEstimates().GetPhi(); len(phi) > 0 && slices.Equal(phi, before.GetEstimates().GetPhi()) {
			trimmed.Parts[i] = proto.CloneOf(part)
			trimmed.Parts[i].Estimates.Phi, trimmed.Parts[i].Estimates.SamePhi = nil, true
		}
	}
	switch {
	case changed:
	case frame.GetRound()-last.GetRound() < uint64(silence/interval):
		return nil
	default:
		trimmed.Parts = nil
	}
	return trimmed
}

// restore puts back what trim left out of a frame, and returns it. The engine cannot be
// left to remember that, since it forgets a peer that is for a while a neighbour of
// other models only.
func restore(frame, last *peerv1.Frame) *peerv1.Frame {
	if len(frame.GetParts()) == 0 {
		for _, part := range last.GetParts() {
			frame.Parts = append(frame.Parts, &peerv1.Part{Repeat: true, Wanted: part.GetWanted()})
		}
	}
	for i, part := range frame.GetParts() {
		if part.GetRepeat() {
			frame.Parts[i] = repeat(partAt(last, i), part.GetWanted())
		} else if part.GetEstimates().GetSamePhi() {
			part.Estimates.Phi, part.Estimates.SamePhi = partAt(last, i).GetEstimates().GetPhi(), false
		}
	}
	return frame
}

func partAt(frame *peerv1.Frame, i int) *peerv1.Part {
	if i >= len(frame.GetParts()) {
		return nil
	}
	return frame.GetParts()[i]
}

// repeat returns the part that follows one if nothing changes but the exchanges wanted.
func repeat(part *peerv1.Part, wanted uint32) *peerv1.Part {
	if part == nil || part.GetReadings() == nil && part.GetWanted() == wanted {
		return part
	}
	next := proto.CloneOf(part)
	next.Wanted = wanted
	if r := next.GetReadings(); r != nil {
		r.Since, r.First, r.Values, r.Doubted, r.Speakers, r.Resend, r.Have = r.GetRevision(), 0, nil, nil, nil, false, 0
	}
	return next
}
