package field

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/testing/protocmp"

	"kindred/internal/noded/store"
	controlv1 "kindred/proto/kindred/control/v1"
)

// noRounds keeps a node's model a function of its readings alone.
const noRounds = "--interval=24h"

// minutes gives the node rows that are dated a minute apart, from the given minute
// of a day long past, and waits for no save.
func (s *station) minutes(first int, values []float64) {
	s.t.Helper()
	rows := &controlv1.Rows{Columns: []string{"y", "a", "b", "c"}, Values: values}
	for i := range len(values) / len(rows.Columns) {
		rows.Times = append(rows.Times, time.Date(2024, 1, 1, 0, first+i, 0, 0, time.UTC).UnixNano())
	}
	_, err := s.control.Inject(s.t.Context(), &controlv1.InjectRequest{Rows: rows, History: true})
	check(s.t, err)
}

// sameModel fails the test unless the two have learned the same, once they have settled.
func sameModel(want, got *station) {
	want.t.Helper()
	want.feed(0)
	got.feed(0)
	w, g := want.estimate(), got.estimate()
	if diff := cmp.Diff(w.GetWeights(), g.GetWeights(), protocmp.Transform(), cmpopts.EquateApprox(0, 1e-6)); diff != "" || w.GetSamples() != g.GetSamples() {
		want.t.Errorf("%s has %d samples, and %s has %d; their weights:\n%s", want.Name, w.GetSamples(), got.Name, g.GetSamples(), diff)
	}
}

func TestSIGKILLLongAfterASaveLosesNoReadingAndNoRevision(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	victim, twin := n.start("victim", noRounds, "--data-dir="+t.TempDir()), n.start("twin", noRounds)
	early, late := twin.rows(300), twin.rows(200)
	victim.minutes(0, early)
	victim.feed(0)
	victim.minutes(300, late)
	revised := twin.rows(50)
	victim.minutes(100, revised)
	victim.restart()

	copy(early[4*100:], revised)
	twin.minutes(0, slices.Concat(early, late))
	if sameModel(twin, victim); victim.estimate().GetSamples() != 500 || len(victim.status().GetProblems()) > 0 {
		t.Errorf("the status is %v", victim.status())
	}
}

func TestNodesWithNoDataDirResumeEachFromItsOwnFolder(t *testing.T) {
	t.Parallel()
	n, home := newNetwork(t), t.TempDir()
	user := place{dial: here.dial, enter: []string{"env", "-u", "STATE_DIRECTORY", "-u", "XDG_STATE_HOME", "HOME=" + home}}
	stations := []*station{n.startIn(user, "a", "--data-dir="), n.startIn(user, "../a", "--data-dir=")}
	for i, s := range stations {
		check(t, s.inject(10+i, false))
		if s.restart(); s.estimate().GetSamples() != uint64(10+i) {
			t.Errorf("%s resumed with %v", s.Name, s.estimate())
		}
		if folder := s.status().GetHistory().GetFolder(); filepath.Dir(folder) != filepath.Join(home, ".local", "state", "kindred") {
			t.Errorf("%s keeps its state in %s", s.Name, folder)
		}
	}
	if stations[0].restart("--data-dir=none"); stations[0].estimate().GetSamples() != 0 || stations[0].status().GetDurable() {
		t.Errorf("with none, the status is %v", stations[0].status())
	}
}

func TestOtherSettingsAreRelearnedAsCheckForetells(t *testing.T) {
	t.Parallel()
	n, folder := newNetwork(t), "--data-dir="+t.TempDir()
	n.model = []string{"--target=y", noRounds}
	s := n.start("a", folder, "--features=a,b")
	rows := s.rows(400)
	s.minutes(0, rows)
	for _, step := range []struct{ features, algorithm, foretold string }{
		{"a,b", "auto", "y resumes"},
		{"c,b,a,a*b@1", "auto", "relearned from the 400 readings in history, because the saved model differs"},
		{"a,b,c", "kong", "relearned"},
		{"a,new", "auto", "history has no readings of new"},
		{"a,b", "auto", "y resumes"},
	} {
		settings := []string{"--features=" + step.features, "--algorithm=" + step.algorithm}
		if out := here.run(t, "noded", slices.Concat(n.model, settings, []string{folder, "--check"})...).OK(t); !strings.Contains(out, step.foretold) {
			t.Errorf("with %v, --check says %q", settings, out)
		}
		s.Kill()
		s = n.start("a", append(settings, folder)...)
		s.logged(step.foretold)
		if step.features == "a,new" {
			s.diagnosed("no-history", "new", "inject")
			continue
		}
		twin := n.start("twin", settings...)
		twin.minutes(0, rows)
		sameModel(twin, s)
		twin.Kill()
	}
}

func TestADamagedHistoryIsNamedAndTheModelGoesOn(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"empty":     func([]byte) []byte { return nil },
		"truncated": func(file []byte) []byte { return file[:len(file)/8] },
		"a stretch": func(file []byte) []byte { clear(file[len(file)/4 : len(file)/4+20000]); return file },
	} {
		t.Run(name, func(t *testing.T) {
			const rows = 5000
			dir := t.TempDir()
			s := newNetwork(t).start("a", "--data-dir="+dir)
			s.feed(rows)
			check(t, s.Stop())
			check(t, os.WriteFile(filepath.Join(dir, store.DatabaseFile), damage(read(t, dir, store.DatabaseFile)), 0o600))

			s.restart()
			s.diagnosed("history-damaged", "readings have been lost", "can put lost readings back")
			s.feed(10)
			for range 2 {
				got := s.status()
				if got.GetCounters().GetReadingsLost()+got.GetHistory().GetReadings() != rows+10 || got.GetCounters().GetSamples() != rows+10 || math.Abs(s.deviation()) > 0.01 {
					t.Errorf("the status is %v, and the estimate %v", got, s.estimate())
				}
				s.restart()
			}
			s.reports("history-damaged", false)
		})
	}
}

func TestReadingsThatAreSentAgainAfterHistoryIsLostCountOnce(t *testing.T) {
	t.Parallel()
	n, dir := newNetwork(t), t.TempDir()
	victim, twin := n.start("victim", noRounds, "--data-dir="+dir), n.start("twin", noRounds)
	rows := twin.rows(500)
	victim.minutes(0, rows[:4*400])
	victim.feed(0)
	check(t, victim.Stop())
	check(t, os.Remove(filepath.Join(dir, store.DatabaseFile)))

	victim.restart()
	victim.minutes(0, rows)
	victim.feed(0)
	victim.restart()
	twin.minutes(0, rows)
	if sameModel(twin, victim); victim.status().GetHistory().GetReadings() != 500 {
		t.Errorf("the status is %v", victim.status())
	}
}
