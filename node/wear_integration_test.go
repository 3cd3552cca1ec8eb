//go:build integration && linux

package node

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/noded/store"
	"kindred/learn"
)

// A day passes as fast as it can: the test does what the node's timers would.
func TestIntegrationADayOfTenColumnsAMinuteWritesUnder50MiB(t *testing.T) {
	columns := strings.Fields("y z w a b c d e f g")
	for name, width := range map[string]int{"in one message": 10, "in ten": 1} {
		config := Config{Name: "a", DataDir: t.TempDir(), Interval: time.Hour, Monitor: []string{"a"}}
		for _, target := range columns[:3] {
			config.Models = append(config.Models, testModel("auto", target))
		}
		n, random := start(t, config), rand.New(rand.NewPCG(1, 1))
		midnight, before := learn.TimeOf(time.Now().Add(-24*time.Hour)), written(t)
		for now := time.Duration(0); now < 24*time.Hour; now += time.Second {
			if gap := time.Minute / time.Duration(len(columns)/width); now%gap == 0 {
				r := intake.Reading{Time: midnight.Add(now), Columns: columns[int(now%time.Minute/gap):][:width]}
				for range width {
					r.Values = append(r.Values, random.NormFloat64())
				}
				must(0, n.Take(t.Context(), []intake.Reading{r}, engine.Origin{Live: true}))
			}
			switch {
			case now%DefaultCheckpointInterval == 0:
				must(0, must(ask(t.Context(), n, func() (*store.Write, error) { return n.save(), nil })).Wait())
			case now%store.SyncInterval == 0:
				must(0, must(ask(t.Context(), n, func() (*store.Write, error) { return n.store.Sync(), nil })).Wait())
			}
		}
		must(0, n.Close())
		mib := float64(written(t)-before) / (1 << 20)
		if t.Logf("%s: %.1f MiB", name, mib); mib > 50 {
			t.Error("that is too much")
		}
	}
}

// written returns the greater of the bytes that this process has passed to the
// kernel, and of those that the kernel has had to write for it.
func written(t *testing.T) uint64 {
	t.Helper()
	io := must(must(procfs.Self()).IO())
	return max(io.WChar, io.WriteBytes)
}
