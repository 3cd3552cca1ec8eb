package transport_test

import (
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kindred/engine"
	peerv1 "kindred/proto/kindred/peer/v1"
	"kindred/transport"
)

// The frames are drawn by reflection, so a field that is added and not carried fails.
func TestEveryFieldOfAFrameIsCarried(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	var encoded *peerv1.Frame
	for range 20 {
		value, _ := quick.Value(reflect.TypeFor[engine.Frame](), random)
		frame := value.Interface().(engine.Frame)
		for _, part := range frame.Parts {
			if part.Monitor != nil {
				part.Monitor.Clock = frame.Clock
			}
		}
		encoded = transport.Encode(&frame, encoded)
		if diff := cmp.Diff(frame, transport.Decode(encoded), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-sent +received):\n%s", diff)
		}
	}
}
