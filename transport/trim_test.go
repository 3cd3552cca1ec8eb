package transport

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	peerv1 "kindred/proto/kindred/peer/v1"
)

// sizesOf passes one frame a second through a stream's two ends, checks that each
// which is sent arrives whole, and returns the size of each, or 0.
func sizesOf(t *testing.T, rounds ...[]*peerv1.Part) (sizes []int) {
	t.Helper()
	var sent, received *peerv1.Frame
	for i, parts := range rounds {
		frame := &peerv1.Frame{Round: uint64(i + 1), Clock: int64(i + 1), Parts: parts}
		trimmed := trim(frame, sent, time.Second)
		if sizes = append(sizes, proto.Size(trimmed)); trimmed == nil {
			continue
		}
		if sent, received = frame, restore(proto.CloneOf(trimmed), received); !proto.Equal(sent, received) {
			t.Errorf("%v arrived as %v", sent, received)
		}
	}
	return sizes
}

func TestOnlyWhatHasChangedIsSent(t *testing.T) {
	model := func(fingerprint uint64, phi, psi float64) *peerv1.Part {
		return &peerv1.Part{Fingerprint: fingerprint, Keep: true, Estimates: &peerv1.Estimates{Phi: slices.Repeat([]float64{phi}, 100), Psi: []float64{psi}}}
	}
	a, b := model(1, 1, 1), model(2, 5, 5)
	sizes := sizesOf(t, []*peerv1.Part{a, b}, []*peerv1.Part{a, b}, []*peerv1.Part{model(1, 1, 2), b},
		[]*peerv1.Part{model(1, 1+1e-15, 2), b}, []*peerv1.Part{b}, []*peerv1.Part{b, a})
	for i, whole := range []int{2, 0, 0, 1, 1, 1} {
		if sizes[i]/800 != whole || (sizes[i] == 0) != (i == 1) {
			t.Errorf("frame %d has %d bytes, and should have %d estimates φ", i+1, sizes[i], whole)
		}
	}
}

func TestAQuietStreamCarriesOnlyHeartbeats(t *testing.T) {
	for step, want := range map[time.Duration]int{time.Minute: 4, 4 * time.Second: 10, time.Second: 20} {
		reading := &peerv1.Readings{Step: int64(step), Since: 6, Revision: 7, First: 99, Values: []float64{1}, Speakers: []string{"b"}}
		quiet := &peerv1.Readings{Step: int64(step), Since: 7, Revision: 7}
		rounds := append([][]*peerv1.Part{{{Readings: reading}}}, slices.Repeat([][]*peerv1.Part{{{Readings: quiet}}}, 20)...)
		beats := slices.DeleteFunc(sizesOf(t, rounds...)[1:], func(size int) bool { return size == 0 })
		if len(beats) != want || slices.Max(beats) > 12 {
			t.Errorf("with steps of %v, 20 quiet rounds sent frames of %v bytes; want %d empty ones", step, beats, want)
		}
	}
}

func TestACountdownOfExchangesSendsNoEstimatesAgain(t *testing.T) {
	var rounds [][]*peerv1.Part
	for _, wanted := range []uint32{3, 2, 2, 2, 2, 2, 2, 1, 0} {
		rounds = append(rounds, []*peerv1.Part{{Wanted: wanted, Estimates: &peerv1.Estimates{Psi: make([]float64, 100)}}})
	}
	sizes := sizesOf(t, rounds...)[1:]
	if sent := slices.DeleteFunc(sizes, func(size int) bool { return size == 0 }); len(sent) != 4 || slices.Max(sent) > 20 {
		t.Errorf("three changes and a heartbeat sent frames of %v bytes", sent)
	}
}
