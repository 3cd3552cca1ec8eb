package field

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	grpccreds "google.golang.org/grpc/credentials"

	"kindred/credentials"
	"kindred/internal/netctl/fleet"
	"kindred/internal/netctl/fleet/fleettest"
	controlv1 "kindred/proto/kindred/control/v1"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so the number of cores is the wrong limit.
	if err := flag.Set("test.parallel", "32"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A network is one set of credentials. Each test has its own, which also keeps
// its nodes apart from another test's when a port is used again.
type network struct {
	t               *testing.T
	board, operator string
	program         string   // noded
	model           []string // the flags that say what its nodes learn
}

func newNetwork(t *testing.T) network {
	t.Helper()
	// Built on first use, netctl would stall a test while its nodes run on.
	fleettest.Binary(t, "netctl")
	board, operator, err := credentials.Init(t.TempDir())
	check(t, err)
	return network{t, board, operator, fleettest.Binary(t, "noded"), model}
}

// A place is where programs run and connections begin.
type place struct {
	enter []string // the command that runs a program there
	dial  func(ctx context.Context, network, addr string) (net.Conn, error)
}

var here = place{dial: new(net.Dialer).DialContext}

// A station is a running noded and an operator's connection to it.
type station struct {
	*fleet.Node
	network
	place
	control controlv1.ControlServiceClient
	rand    *rand.Rand
	truth   [4]float64 // the weights of a, b and c, and the intercept
}

var model = []string{"--target=y", "--features=a,b,c"}

func (n network) start(name string, flags ...string) *station {
	n.t.Helper()
	return n.startIn(here, name, flags...)
}

func (n network) startIn(p place, name string, flags ...string) *station {
	n.t.Helper()
	command := slices.Concat(p.enter, []string{n.program, "--credentials=" + n.board}, n.model)
	node, err := fleet.New(command...).Start(n.t.Context(), name, flags...)
	check(n.t, err)
	n.t.Cleanup(func() {
		if node.Kill(); n.t.Failed() {
			n.t.Logf("log of %s:\n%s", name, node.Log())
		}
	})
	var seed [32]byte
	copy(seed[:], name)
	s := &station{Node: node, network: n, place: p, rand: rand.New(rand.NewChaCha8(seed)), truth: [4]float64{2, -1, 0.5, 3}}
	s.connect()
	return s
}

// restart kills the node and starts it again, on new ports unless it has fixed ones.
func (s *station) restart(flags ...string) {
	s.t.Helper()
	check(s.t, s.Restart(s.t.Context(), flags...))
	s.connect()
}

// local returns the gRPC address as seen from the node's own host.
func (s *station) local() string {
	_, port, _ := net.SplitHostPort(s.Listen)
	return "127.0.0.1:" + port
}

func (s *station) connect() {
	s.t.Helper()
	creds, err := credentials.Load(s.operator)
	check(s.t, err)
	conn, err := grpc.NewClient("passthrough:///"+s.local(), grpc.WithTransportCredentials(grpccreds.NewTLS(creds.ClientTLS())),
		grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) { return s.dial(ctx, "tcp", addr) }))
	check(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	s.control = controlv1.NewControlServiceClient(conn)
}

// netctl runs on the node's host, with the operator's credentials unless args give others.
func (s *station) netctl(args ...string) fleettest.Result {
	s.t.Helper()
	return s.run(s.t, "netctl", slices.Concat([]string{"--addr", s.local(), "--credentials", s.operator}, args)...)
}

func (p place) run(t *testing.T, program string, args ...string) fleettest.Result {
	t.Helper()
	command := slices.Concat(p.enter, []string{fleettest.Binary(t, program)}, args)
	return fleettest.Run(t, exec.CommandContext(t.Context(), command[0], command[1:]...))
}

// rows draws n readings of y, a, b and c.
func (s *station) rows(n int) []float64 {
	var values []float64
	for range n {
		a, b, c, w := s.rand.NormFloat64(), s.rand.NormFloat64(), s.rand.NormFloat64(), s.truth
		values = append(values, w[0]*a+w[1]*b+w[2]*c+w[3]+0.3*s.rand.NormFloat64(), a, b, c)
	}
	return values
}

func (s *station) inject(rows int, sync bool) error {
	_, err := s.control.Inject(s.t.Context(), &controlv1.InjectRequest{
		Rows: &controlv1.Rows{Columns: []string{"y", "a", "b", "c"}, Values: s.rows(rows)}, Sync: sync,
	})
	return err
}

// feed gives the node rows, and has it save them.
func (s *station) feed(rows int) {
	s.t.Helper()
	check(s.t, s.inject(rows, true))
}

// file writes rows as CSV, and returns the path.
func (s *station) file(rows int) string {
	s.t.Helper()
	text := []byte("y,a,b,c\n")
	for v := range slices.Chunk(s.rows(rows), 4) {
		text = fmt.Appendf(text, "%.4f,%.4f,%.4f,%.4f\n", v[0], v[1], v[2], v[3])
	}
	return write(s.t, text)
}

func write(t *testing.T, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return text
}

func (s *station) status() *controlv1.StatusResponse {
	s.t.Helper()
	reply, err := s.control.Status(s.t.Context(), &controlv1.StatusRequest{})
	check(s.t, err)
	return reply
}

func (s *station) estimate() *controlv1.EstimateResponse {
	s.t.Helper()
	reply, err := s.control.Estimate(s.t.Context(), &controlv1.EstimateRequest{})
	check(s.t, err)
	return reply
}

// deviation is the squared distance of the node's weights from the truth.
func (s *station) deviation() (sum float64) {
	for i, w := range s.estimate().GetWeights() {
		sum += (w.GetValue() - s.truth[i]) * (w.GetValue() - s.truth[i])
	}
	return sum
}

func (s *station) links() []*controlv1.Link {
	s.t.Helper()
	reply, err := s.control.Links(s.t.Context(), &controlv1.LinksRequest{})
	check(s.t, err)
	return reply.GetLinks()
}

// scrape returns the values of Prometheus metrics.
func (s *station) scrape(names ...string) []float64 {
	s.t.Helper()
	reply, err := http.Get("http://" + s.HTTP + "/metrics")
	check(s.t, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	check(s.t, err)
	values := make([]float64, len(names))
	for i, name := range names {
		_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
		if _, err := fmt.Sscan(rest, &values[i]); err != nil {
			s.t.Fatalf("%s: %v", name, err)
		}
	}
	return values
}

// waitFor waits for a condition, and returns how long that took.
func waitFor(t *testing.T, condition func() error) time.Duration {
	t.Helper()
	began := time.Now()
	fleettest.Eventually(t, condition)
	return time.Since(began).Round(100 * time.Millisecond)
}

// together waits until the stations, twelve at most, count just each other as
// members and each hears the rounds of all the rest.
func together(stations ...*station) time.Duration {
	stations[0].t.Helper()
	return waitFor(stations[0].t, func() error {
		for _, s := range stations {
			if n := int(s.status().GetMembers()); n != len(stations) {
				return fmt.Errorf("%s has %d members, want %d", s.Name, n, len(stations))
			}
			links := s.links()
			if len(links) != (len(stations)-1)*max(1, len(s.status().GetModels())) || slices.ContainsFunc(links, func(l *controlv1.Link) bool { return !l.GetHeard() }) {
				return fmt.Errorf("%s has the links %v", s.Name, links)
			}
		}
		return nil
	})
}

// runRounds waits while the node runs n more rounds.
func (s *station) runRounds(n uint64) {
	s.t.Helper()
	for round, last := s.estimate().GetRound(), s.estimate().GetRound()+n; round < last; {
		before := round
		waitFor(s.t, func() error {
			if round = s.estimate().GetRound(); round <= before {
				return fmt.Errorf("%s is stuck in round %d", s.Name, round)
			}
			return nil
		})
	}
}

func (s *station) problem(code string) *controlv1.Problem {
	s.t.Helper()
	for _, p := range s.status().GetProblems() {
		if p.GetCode() == code {
			return p
		}
	}
	return nil
}

// reports waits until the node has, or no longer has, a problem.
func (s *station) reports(code string, want bool) time.Duration {
	s.t.Helper()
	return waitFor(s.t, func() error {
		if (s.problem(code) != nil) != want {
			return fmt.Errorf("%s has the problems %v; want %s to be %t", s.Name, s.status().GetProblems(), code, want)
		}
		return nil
	})
}

// diagnosed checks that netctl doctor, given flags, fails with a problem that has
// this code, and the phrases in its cause and its remedy.
func (s *station) diagnosed(code, cause, remedy string, flags ...string) {
	s.t.Helper()
	result := s.netctl(append(flags, "doctor", "--json")...)
	type problem struct{ Code, Cause, Remedy string }
	var diagnosis struct{ Problems []problem }
	if err := json.Unmarshal([]byte(result.Stdout), &diagnosis); err != nil {
		s.t.Fatalf("%v; doctor exited with %d and said %s", err, result.Code, result.Stderr)
	}
	if result.Code != 1 || !slices.ContainsFunc(diagnosis.Problems, func(p problem) bool {
		return p.Code == code && strings.Contains(p.Cause, cause) && strings.Contains(p.Remedy, remedy)
	}) {
		s.t.Errorf("want %s (%q, %q); doctor exited with %d and said %s", code, cause, remedy, result.Code, result.Stdout)
	}
}

func (s *station) logged(phrase string) {
	s.t.Helper()
	waitFor(s.t, func() error {
		if !strings.Contains(s.Log(), phrase) {
			return fmt.Errorf("%s has not logged %q", s.Name, phrase)
		}
		return nil
	})
}
