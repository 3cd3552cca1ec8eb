//go:build integration

package field

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"kindred/internal/netctl/fleet/fleettest"
	controlv1 "kindred/proto/kindred/control/v1"
)

// buildRelease returns the folder with the programs of the first release.
func buildRelease(t *testing.T) string {
	dir := t.TempDir()
	build := exec.Command("sh", "-ec", `git -C ../.. archive 25ce9a1 | tar -x -C "$0"; cd "$0"
		go build -buildvcs=false -trimpath -ldflags '-s -w -X kindred/internal/version.release=v0.1.0' -o bin/ ./cmd/noded ./cmd/netctl`, dir)
	fleettest.Run(t, build).OK(t)
	return filepath.Join(dir, "bin")
}

func (s *station) predicts() float64 {
	s.t.Helper()
	reply, err := s.control.Predict(s.t.Context(), &controlv1.PredictRequest{Rows: &controlv1.Rows{Columns: []string{"a", "b", "c"}, Values: []float64{1, -1, 2}}})
	check(s.t, err)
	return reply.GetPredictions()[0].GetValue()
}

// The node "follower" has no labels, and so knows only what its neighbours told it.
func TestIntegrationAHalfUpgradedFleetKeepsRunning(t *testing.T) {
	t.Parallel()
	const truth = 7
	upgraded, release := newNetwork(t), buildRelease(t)
	released := upgraded
	released.program = filepath.Join(release, "noded")
	var stations []*station
	folders := make(map[string]string)
	for _, name := range []string{"a", "follower", "c", "d"} {
		folders[name] = "--data-dir=" + t.TempDir()
		flags := []string{quick, folders[name]}
		if stations != nil {
			flags = append(flags, "--join="+stations[0].Gossip)
		}
		s := released.start(name, flags...)
		if stations = append(stations, s); name != "follower" {
			s.feed(500)
		}
	}
	together(stations...)
	waitFor(t, func() error {
		if got := stations[1].predicts(); math.Abs(got-truth) > 0.1 {
			return fmt.Errorf("the follower predicts %g", got)
		}
		return nil
	})
	upgrade := func(i int) {
		old := stations[i]
		check(t, old.Stop())
		old.restart(noRounds)
		before, samples := old.predicts(), old.estimate().GetSamples()
		check(t, old.Stop())
		s := upgraded.start(old.Name, noRounds, folders[old.Name])
		if !(math.Abs(s.predicts()-before) < 1e-9) || s.estimate().GetSamples() != samples {
			t.Errorf("%s predicted %v from %d samples, and now %v from %d", s.Name, before, samples, s.predicts(), s.estimate().GetSamples())
		}
		check(t, s.Stop())
		s.restart(quick)
		stations[i] = s
	}
	upgrade(1)
	upgrade(0)

	for i, s := range stations {
		waitFor(t, func() error {
			if links := s.links(); s.status().GetMembers() != 4 || len(links) != 1 || links[0].GetPeer() != stations[i^1].Name || !links[0].GetHeard() {
				return fmt.Errorf("%s has the links %v and the status %v", s.Name, links, s.status())
			}
			return nil
		})
	}
	stations[0].diagnosed("version-mismatch", "v0.1.0", "upgrade")
	stations[2].diagnosed("version-mismatch", "v0.1.0", "upgrade")
	stations[2].reports("model-mismatch", true)
	// Each netctl feeds the other's node.
	stations[2].netctl("inject", stations[2].file(50)).OK(t)
	fleettest.Run(t, exec.Command(filepath.Join(release, "netctl"), "--addr", stations[0].Listen, "--credentials", upgraded.operator, "inject", stations[0].file(50))).OK(t)

	upgrade(2)
	upgrade(3)
	together(stations...)
	for i, s := range stations {
		s.reports("version-mismatch", false)
		// Until it has linked, a node predicts as the released one did when it was stopped.
		waitFor(t, func() error {
			if e := s.estimate(); len(e.GetLinked()) == 0 && i != 1 || math.Abs(s.predicts()-truth) > 0.1 || e.GetSamples() != []uint64{550, 0, 550, 500}[i] {
				return fmt.Errorf("%s predicts %v, with %v", s.Name, s.predicts(), e)
			}
			return nil
		})
	}
}
