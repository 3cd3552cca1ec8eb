package discovery

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"golang.org/x/sync/errgroup"

	"kindred/discovery/overlay"
)

// patience is far above what any wait here takes on an idle machine.
const patience = 90 * time.Second

func start(t *testing.T, config Config) *Gossip {
	t.Helper()
	config.Bind = cmp.Or(config.Bind, "127.0.0.1:0")
	config.RPCAddr = cmp.Or(config.RPCAddr, "127.0.0.1:7400")
	g, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closing.Go(func() { _ = g.Close() }) })
	return g
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	poll, deadline := time.Tick(20*time.Millisecond), time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if (<-poll).After(deadline) {
			t.Fatal(err)
		}
	}
}

func live(g *Gossip) (names []string) {
	for _, m := range g.Members() {
		if !m.Lost {
			names = append(names, m.Name)
		}
	}
	return names
}

func waitForMembers(t *testing.T, want []string, nodes ...*Gossip) {
	t.Helper()
	eventually(t, func() error {
		for _, g := range nodes {
			if got := live(g); !slices.Equal(got, want) {
				return fmt.Errorf("%s sees %s, want %s", g.Name, strings.Join(got, " "), strings.Join(want, " "))
			}
		}
		return nil
	})
}

func TestDozensStartAtOnce(t *testing.T) {
	t.Parallel()
	var names, seeds []string
	var nodes []*Gossip
	for i := range 46 {
		names = append(names, fmt.Sprintf("n%02d", i))
		nodes = append(nodes, start(t, Config{Name: names[i], Seeds: seeds}))
		seeds = []string{nodes[0].Addr()}
	}
	waitForMembers(t, names, nodes...)
}

// closing lets the nodes of a finished test say their farewells side by side.
var closing sync.WaitGroup

type thenClosing struct{ *testing.M }

func (m thenClosing) Run() int {
	defer closing.Wait()
	return m.M.Run()
}

func TestMain(m *testing.M) {
	// memberlist cannot interrupt a probe, which ends by its own timer within 6 s.
	goleak.VerifyTestMain(thenClosing{m}, goleak.IgnoreTopFunction("github.com/hashicorp/memberlist.(*Memberlist).probeNode"))
}

func key(b byte) []byte { return bytes.Repeat([]byte{b}, 32) }

// crash stops a node without telling the others.
func crash(g *Gossip) {
	_ = g.socket.close()
	g.stop()
}

func member(g *Gossip, name string) Member {
	members := g.Members()
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return members[i]
	}
	return Member{}
}

// waitForProblems waits until the node has exactly these problems.
func waitForProblems(t *testing.T, g *Gossip, codes ...string) {
	t.Helper()
	eventually(t, func() error {
		if got := g.Problems(); !slices.EqualFunc(got, codes, func(p Problem, code string) bool { return p.Code == code }) {
			return fmt.Errorf("%s has problems %v, want %v", g.Name, got, codes)
		}
		return nil
	})
}

// private returns a key of the test's own, since a port that one test has freed
// may go to a node of another.
func private(t *testing.T) [][]byte {
	sum := sha256.Sum256([]byte(t.Name()))
	return [][]byte{sum[:]}
}

func TestTheLargestDescriptionArrives(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("é#", 21) + "/"
	choice := overlay.Choice{Position: &overlay.Position{X: 1.5, Y: -2}, Radius: 3, Nearest: 4}
	for i := range overlay.MaxListed - 1 {
		choice.Listed = append(choice.Listed, fmt.Sprintf("%064d", i))
	}
	choice.Listed = append(choice.Listed, "b")
	fingerprints, version := slices.Repeat([]uint64{77}, MaxFingerprints), strings.Repeat("v", maxVersion)
	a := start(t, Config{Name: name, RPCAddr: ":7000", Fingerprints: fingerprints, Version: version, Choice: choice})
	b := start(t, Config{Name: "b", Seeds: []string{a.Addr()}})
	waitForMembers(t, []string{"b", name}, a, b)

	want := Member{Member: overlay.Member{Name: name, Choice: choice}, Addr: "127.0.0.1:7000", GossipAddr: a.Addr(), Fingerprints: fingerprints, Version: version}
	if diff := gocmp.Diff(want, member(a, name)); diff != "" {
		t.Errorf("as it sees itself (-want +got):\n%s", diff)
	}
	got := member(b, name)
	if len(got.Listed) != overlay.MaxListed || got.Listed[overlay.MaxListed-1] != "b" {
		t.Errorf("listed: %v", got.Listed)
	}
	got.Listed = want.Listed
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("as another sees it (-want +got):\n%s", diff)
	}
}

func TestARestartOnANewAddressIsNoDuplicate(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.WarnLevel)
	a := start(t, Config{Name: "a", Keys: private(t), Logger: zap.New(core)})
	known := []string{a.Addr()}
	var b *Gossip
	for range 3 {
		if b != nil {
			crash(b)
		}
		b = start(t, Config{Name: "b", Keys: private(t), Known: known})
		eventually(t, func() error {
			if m := member(a, "b"); m.GossipAddr != b.Addr() || m.Lost || len(live(b)) != 2 {
				return fmt.Errorf("a sees %+v", m)
			}
			return nil
		})
		known = b.Known()
	}
	eventually(t, func() error {
		if got := a.Known(); !slices.Equal(got, []string{b.Addr()}) {
			return fmt.Errorf("a would save %v", got)
		}
		return nil
	})
	if n := logs.FilterField(zap.String("problem", DuplicateName)).Len(); n > 0 || member(a, "b").Lost {
		t.Errorf("a sees %+v, and logged %v", member(a, "b"), logs.All())
	}
}

func TestALostMemberIsCalledUntilItReturns(t *testing.T) {
	t.Parallel()
	a := start(t, Config{Name: "a", Keys: private(t), Bind: quietPort(t)})
	b := start(t, Config{Name: "b", Keys: private(t), Known: []string{a.Addr()}})
	waitForMembers(t, []string{"a", "b"}, a, b)
	crash(a)
	waitForMembers(t, []string{"b"}, b)
	if !member(b, "a").Lost || !slices.Equal(b.Known(), []string{a.Addr()}) {
		t.Fatalf("b sees %+v, and would save %v", b.Members(), b.Known())
	}
	a = start(t, Config{Name: "a", Keys: private(t), Bind: a.Addr()}) // knows nobody
	waitForMembers(t, []string{"a", "b"}, a, b)
}

// quietPort returns a free address below the range from which the system hands
// out ports, so that it stays free while its node is down.
func quietPort(t *testing.T) string {
	t.Helper()
	for range 100 {
		addr := port(20000 + rand.IntN(10000))
		if s, err := listen(addr); err == nil && s.close() == nil {
			return addr.String()
		}
	}
	t.Fatal("no free port")
	return ""
}

func TestASeedThatIsDownAtFirst(t *testing.T) {
	t.Parallel()
	addr := quietPort(t)
	b := start(t, Config{Name: "b", Keys: private(t), Seeds: []string{strings.Replace(addr, "127.0.0.1", "localhost", 1)}})
	waitForProblems(t, b, SeedUnreachable)
	a := start(t, Config{Name: "a", Keys: private(t), Bind: addr, Seeds: []string{addr}})
	waitForMembers(t, []string{"a", "b"}, a, b)
	waitForProblems(t, a)
	waitForProblems(t, b)
}

func TestTheOlderKeepsADuplicateName(t *testing.T) {
	t.Parallel()
	old := start(t, Config{Name: "pi", Keys: private(t)})
	other := start(t, Config{Name: "other", Keys: private(t), Seeds: []string{old.Addr()}})
	waitForMembers(t, []string{"other", "pi"}, old, other)
	eventually(t, func() error {
		if time.Since(old.started) < 3*tick {
			return errors.New("not yet clearly the older")
		}
		return nil
	})

	clone := start(t, Config{Name: "pi", Keys: private(t), Seeds: []string{other.Addr()}})
	for _, g := range []*Gossip{old, other, clone} {
		eventually(t, func() error {
			if p := g.Problems(); len(p) != 1 || p[0].Code != DuplicateName || !strings.Contains(p[0].Cause, "only the one at "+old.Addr()) {
				return fmt.Errorf("problems: %v", p)
			}
			return nil
		})
	}
	waitForMembers(t, []string{"pi"}, clone)
	waitForMembers(t, []string{"other", "pi"}, old, other)

	_ = old.Close()
	waitForProblems(t, other)
	waitForMembers(t, []string{"other", "pi"}, clone, other)
	if got := member(other, "pi").GossipAddr; got != clone.Addr() {
		t.Errorf("pi is at %s, want %s", got, clone.Addr())
	}
}

func TestKeys(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		seed, joiner [][]byte
		join         bool
	}{
		"different":       {[][]byte{key(1)}, [][]byte{key(2)}, false},
		"only the seed":   {[][]byte{key(1)}, nil, false},
		"only the joiner": {nil, [][]byte{key(1)}, false},
		"being replaced":  {[][]byte{key(1), key(2)}, [][]byte{key(2), key(1)}, true},
		"a step left out": {[][]byte{key(1)}, [][]byte{key(2), key(1)}, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := start(t, Config{Name: "a", Keys: test.seed})
			b := start(t, Config{Name: "b", Keys: test.joiner, Seeds: []string{a.Addr()}})
			if test.join {
				waitForMembers(t, []string{"a", "b"}, a, b)
				return
			}
			waitForProblems(t, b, WrongCredentials)
			if len(a.Members())+len(b.Members()) != 2 {
				t.Errorf("they met: %v and %v", live(a), live(b))
			}
		})
	}
}

// Nobody reads Changed here, as if the node were stalled.
func TestChurnWhileTheListIsPolled(t *testing.T) {
	t.Parallel()
	a := start(t, Config{Name: "a", Keys: private(t)})
	var group errgroup.Group
	group.SetLimit(4)
	for i := range 50 {
		g := start(t, Config{Name: fmt.Sprint("guest", i), Keys: private(t), Seeds: []string{a.Addr()}})
		eventually(t, func() error {
			if member(a, g.Name).Name == "" || member(g, "a").Name == "" {
				return fmt.Errorf("%s has not joined", g.Name)
			}
			return nil
		})
		group.Go(g.Close)
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
	waitForMembers(t, []string{"a"}, a)
	if len(a.Members()) != 51 || len(a.Changed()) != 1 {
		t.Errorf("%d members, and %d changes waiting", len(a.Members()), len(a.Changed()))
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	taken := start(t, Config{Name: "a"}).Addr()
	for want, change := range map[string]func(*Config){
		"stop what is using the port": func(c *Config) { c.Bind = taken },
		`cannot gossip on "7401"`:     func(c *Config) { c.Bind = "7401" },
		"1 to 64 bytes":               func(c *Config) { c.Name = strings.Repeat("x", MaxName+1) },
		"over the limit of 32":        func(c *Config) { c.Choice.Listed = make([]string, overlay.MaxListed+1) },
		"not two finite numbers":      func(c *Config) { c.Choice.Position = &overlay.Position{X: math.NaN()} },
		"is not an IP address":        func(c *Config) { c.Advertise = "0.0.0.0" },
		"another node's gossip":       func(c *Config) { c.Seeds = []string{"http://localhost:7401"} },
		"gossip key":                  func(c *Config) { c.Keys = [][]byte{{1}} },
	} {
		config := Config{Name: "b", Bind: "127.0.0.1:0", RPCAddr: "127.0.0.1:1"}
		change(&config)
		if _, err := Start(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// This calls only the checks, so that no socket opens even if one of them fails.
func TestOnlyLoopbackWithoutKeys(t *testing.T) {
	const elsewhere = "192.0.2.1"
	_, open := Config{Name: "a", Bind: ":0", RPCAddr: "127.0.0.1:1"}.check()
	_, advertised := Config{Name: "a", Bind: "127.0.0.1:0", RPCAddr: "127.0.0.1:1", Advertise: elsewhere}.check()
	_, address := parseSeeds([]string{elsewhere}, true)
	_, name := parseSeeds([]string{"pi.local"}, true)
	_, sent := (&socket{addr: port(1)}).destination(elsewhere + ":1")
	for i, err := range []error{open, advertised, address, name, sent} {
		if err == nil || !strings.Contains(err.Error(), "netctl init") {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}
