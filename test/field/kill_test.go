//go:build integration

package field

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"kindred/internal/netctl/fleet/fleettest"
	controlv1 "kindred/proto/kindred/control/v1"
)

// Each file is injected until netctl reports success, while the node is killed at
// random moments and saves as fast as it can. A twin gets each file once, in peace.
func TestIntegrationNoRowIsLostOrDoubledIn200Kills(t *testing.T) {
	t.Parallel()
	const kills, rowsPerFile = 200, 5000
	n := newNetwork(t)
	victim := n.start("victim", noRounds, "--data-dir="+t.TempDir(), "--checkpoint-interval=10ms")
	const room = "--history-size=256MiB" // a quick machine gets through more files than the default in memory holds
	twin := n.start("twin", noRounds, room)
	random := rand.New(rand.NewPCG(1, 2))

	var confirmed uint64
	var killed, interrupted, partial int
	for killed < kills {
		file := twin.file(rowsPerFile)
		twin.netctl("inject", file).OK(t)
		// The kills are spread over a little more than an injection, however slow the machine.
		for window, done := 200*time.Millisecond, false; !done; window += window / 4 {
			inject := fleettest.Command(t, "netctl", "--addr", victim.Listen, "--credentials", n.operator, "inject", "--rate=40000", file)
			check(t, inject.Start())
			<-time.After(time.Duration(random.Int64N(int64(window))))
			victim.Kill()
			killed++
			if done = inject.Wait() == nil; done {
				confirmed += rowsPerFile
			} else {
				interrupted++
			}

			victim.restart()
			samples := victim.estimate().GetSamples()
			if samples < confirmed || done && samples != confirmed || samples > confirmed+rowsPerFile {
				t.Fatalf("after kill %d the node has %d samples, and %d were confirmed", killed, samples, confirmed)
			}
			if samples > confirmed {
				partial++
			}
			if p := victim.problem("state-damaged"); p != nil {
				t.Fatalf("after kill %d: %v", killed, p)
			}
		}
	}
	t.Logf("%d kills; %d interrupted an injection, and %d left part of a file learned; %d rows confirmed", killed, interrupted, partial, confirmed)
	if partial == 0 {
		t.Error("no kill came in the middle of a file")
	}

	// The paced rows have the times of their arrival, so the weights are compared with
	// those of a node that gets the same times.
	var kept, sent []float64
	unharmed := n.start("unharmed", noRounds, room)
	for _, rows := range victim.history() {
		kept = append(kept, rows.GetValues()...)
		_, err := unharmed.control.Inject(t.Context(), &controlv1.InjectRequest{Rows: rows, History: true})
		check(t, err)
	}
	for _, rows := range twin.history() {
		sent = append(sent, rows.GetValues()...)
	}
	if !slices.Equal(kept, sent) || len(kept) != 4*int(confirmed) {
		t.Errorf("the victim's %d values differ from the twin's %d", len(kept), len(sent))
	}
	unharmed.feed(0)
	if diff := cmp.Diff(unharmed.estimate().GetWeights(), victim.estimate().GetWeights(), protocmp.Transform()); diff != "" {
		t.Errorf("the weights differ (-unharmed +victim):\n%s", diff)
	}
}

func (s *station) history() (pieces []*controlv1.Rows) {
	s.t.Helper()
	stream, err := s.control.History(s.t.Context(), &controlv1.HistoryRequest{})
	for check(s.t, err); ; {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return pieces
		}
		check(s.t, err)
		pieces = append(pieces, reply.GetRows())
	}
}
