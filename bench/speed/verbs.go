package speed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"

	"kindred/bench/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

const verbTurns = 9

// timeVerbs times what a user waits for, with a small history and with a large one.
func timeVerbs(ctx context.Context, l *lab) error {
	const smallRows, largeRows = 1000, 525_600 // a year of minutes
	network, err := l.startNetwork(ctx, 2)
	if err != nil {
		return err
	}
	small, large := l.path("small.csv"), l.path("large.csv")
	err = cmp.Or(
		newReadings(features).writeCSV(small, smallRows), l.netctl(ctx, network[0], "inject", small),
		newReadings(features).writeCSV(large, largeRows), l.netctl(ctx, network[1], "inject", large),
	)
	if err != nil {
		return err
	}
	compare := func(what string, turns int, run func(i int) error) error {
		seconds, err := race(turns, func() error { return run(0) }, func() error { return run(1) })
		if err == nil {
			l.Add(report.Row{Figure: "netctl " + what + ": ms with a year of minutes", Baseline: report.Baseline("1,000 readings", 1e3*seconds[0]), Measured: 1e3 * seconds[1]})
		}
		return err
	}
	for _, verb := range []struct {
		what, args string
		turns      int // fewer for those that read all of history
	}{
		{"status", "status", verbTurns},
		{"estimates", "estimates", verbTurns},
		{"links", "links", verbTurns},
		{"members", "members", verbTurns},
		{"events", "events", verbTurns},
		{"doctor", "doctor", verbTurns},
		{"resume", "resume", verbTurns},
		{"predict, one row", "predict " + strings.Join(featureNames(features), "=1 ") + "=1", verbTurns},
		{"history, one row", "history " + firstRowOnly, verbTurns},
		{"history, all", "history", 3},
		{"unlearn, the first row", "unlearn " + firstRowOnly, 3},
	} {
		if err := compare(verb.what, verb.turns, func(i int) error { return l.netctl(ctx, network[i], strings.Fields(verb.args)...) }); err != nil {
			return err
		}
	}
	err = cmp.Or(
		compare("--node NAME status", verbTurns, func(i int) error { return l.netctl(ctx, network[1-i], "--node="+network[i].Name, "status") }),
		l.timeIt("netctl predict, a file of a year of minutes", 3, func() error { return l.netctl(ctx, network[0], "predict", large) }),
	)
	if err != nil {
		return err
	}
	if err := l.timeIt("a checkpoint, synced", 51, func() error { return save(ctx, network[1]) }); err != nil {
		return err
	}
	return timeFirstLink(ctx, l, network[0])
}

func timeFirstLink(ctx context.Context, l *lab, seed station) error {
	joined := 0
	return l.timeIt("from a node's start to its first link", 3, func() error {
		joined++
		s, err := l.startDurable(ctx, fmt.Sprint("late", joined), "--join="+seed.Gossip)
		if err != nil {
			return err
		}
		if err := newReadings(features).feed(ctx, s, 0, 100); err != nil { // a link needs labels at both ends
			return err
		}
		return awaitAll(ctx, []station{s}, func(s *controlv1.StatusResponse) bool { return s.GetLinks() > 0 })
	})
}

// timeIt adds a row with the median time of f.
func (l *lab) timeIt(what string, turns int, f func() error) error {
	seconds, err := race(turns, f)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	l.Add(report.Row{Figure: what + ": ms", Measured: 1e3 * seconds[0]})
	return nil
}

func (l *lab) timeVerb(ctx context.Context, s station, where string, verb ...string) error {
	return l.timeIt("netctl "+strings.Join(verb, " ")+where, verbTurns, func() error { return l.netctl(ctx, s, verb...) })
}

// timeDashboard times netctl dashboard from its start until it shows every node.
func timeDashboard(ctx context.Context, l *lab, network []station, where string) error {
	return l.timeIt("dashboard's first picture"+where, 3, func() error {
		addr, err := freeAddress()
		if err != nil {
			return err
		}
		cmd := exec.Command(l.path("netctl"), "--addr="+network[0].Listen, "--credentials="+l.operator, "dashboard", "--listen="+addr)
		stop, err := background(cmd)
		if err != nil {
			return err
		}
		defer stop()
		return await(ctx, "the dashboard", func() bool {
			response, err := http.Get("http://" + addr + "/api/fleet")
			if err != nil {
				return false
			}
			defer response.Body.Close()
			var picture struct{ Nodes []struct{} }
			return json.NewDecoder(response.Body).Decode(&picture) == nil && len(picture.Nodes) == len(network)
		})
	})
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// background starts a process, and returns the function that kills it.
func background(cmd *exec.Cmd) (stop func(), err error) {
	return func() {
		_ = cmd.Process.Kill() // fails only if it has ended already
		_ = cmd.Wait()         // says that it was killed
	}, cmd.Start()
}
