package doctor

import (
	"context"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"google.golang.org/grpc"

	"kindred/client"
	"kindred/internal/netctl/report"
	controlv1 "kindred/proto/kindred/control/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fake is a node that says what the test wants gossip to believe.
type fake struct {
	controlv1.UnimplementedControlServiceServer
	name, target string
	members      []*controlv1.Member
}

func (f *fake) Status(context.Context, *controlv1.StatusRequest) (*controlv1.StatusResponse, error) {
	return &controlv1.StatusResponse{Node: f.name, Target: f.target, Model: map[string]string{"target": f.target}}, nil
}

func (f *fake) Members(context.Context, *controlv1.MembersRequest) (*controlv1.MembersResponse, error) {
	return &controlv1.MembersResponse{Node: f.name, Members: f.members}, nil
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serve(t *testing.T, listener net.Listener, f *fake) string {
	server := grpc.NewServer()
	controlv1.RegisterControlServiceServer(server, f)
	go func() { _ = server.Serve(listener) }() // until Stop
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestExamineSeesWhatNodesCannot(t *testing.T) {
	sound := serve(t, listen(t), &fake{name: "sound", target: "y"})
	deaf := serve(t, listen(t), &fake{name: "deaf", target: "y"})
	odd, closed := listen(t), listen(t)
	closed.Close()
	serve(t, odd, &fake{name: "odd", target: "z", members: []*controlv1.Member{
		{Name: "copy", Address: sound},
		{Name: "deaf", Address: deaf, Lost: true},
		{Name: "gone", Address: closed.Addr().String(), Lost: true},
		{Name: "odd", Address: odd.Addr().String()},
		{Name: "sound", Address: sound},
		{Name: "walled", Address: closed.Addr().String()},
	}})

	c, _ := client.New("") // there is no file to fail on
	defer c.Close()
	d, err := Examine(t.Context(), c.Node(odd.Addr().String()))
	if err != nil {
		t.Fatal(err)
	}
	got := make(map[string]string)
	for _, p := range d.Problems {
		got[p.Node] += p.Code
	}
	want := map[string]string{"copy": "wrong-address", "deaf": "gossip-blocked", "gone": "lost", "odd": "model-mismatch", "walled": "unreachable-address"}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"deaf", "odd", "sound"}, d.Checked); diff != "" || d.Err() == nil {
		t.Errorf("%s\nerror: %v", diff, d.Err())
	}
}

func TestSharedModelsAndVersions(t *testing.T) {
	node := func(name, version string, targets ...string) *status {
		s := &status{Node: name, Version: version}
		for _, target := range targets {
			s.Models = append(s.Models, &controlv1.ModelStatus{Target: target, Identity: map[string]string{"target": target}})
		}
		if version != "v1" {
			s.History = new(controlv1.HistoryStatus)
		}
		return s
	}
	var d Diagnosis
	chain := []*status{node("a", "v2", "pm"), node("b", "v2", "pm", "no2"), node("c", "v3", "no2", "o3"), node("d", "v3", "o3"), node("odd", "v3", "co")}
	d.checkVersions(chain)
	d.checkModels(chain)
	d.checkVersions([]*status{node("old", "v1", "pm"), chain[0]})
	want := []string{
		"odd: it cannot cooperate with a: its target is co, not pm [model-mismatch]",
		"the fleet runs v1 (the earlier) on old, and v2 on a [version-mismatch]",
		"Note: the fleet runs v2 on a, b, and v3 on c, d, odd.",
	}
	got := slices.DeleteFunc(strings.Split(strings.TrimSpace(d.Text()), "\n"), func(line string) bool { return strings.Contains(line, "Remedy") })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCausesComeFirstAndHideTheirEffects(t *testing.T) {
	for _, c := range []struct{ checked, found, want string }{
		{"a", "b:lost c:lost d:lost a:unreachable-neighbour a:broker-down a:no-data a:no-network", "a:no-network"},
		{"a", "a:paused b:lost c:lost a:unreachable-neighbour", "a:isolated a:paused"},
		{"a c", "a:sensor-high a:unreachable-neighbour c:unreachable-neighbour c:board-silent b:lost", "b:lost a:sensor-high"},
		{"a b", "a:unreachable-neighbour", "a:unreachable-neighbour"},
	} {
		d := Diagnosis{Checked: strings.Fields(c.checked)}
		for p := range strings.FieldsSeq(c.found) {
			node, code, _ := strings.Cut(p, ":")
			d.Problems = append(d.Problems, report.Problem{Node: node, Code: code, Cause: `b is silent: nothing comes from "b"`})
		}
		d.leadWithCauses("a")
		var got []string
		for _, p := range d.Problems {
			got = append(got, p.Node+":"+p.Code)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s became %v", c.found, got)
		}
	}
}

func TestAProblemOfManyNodesIsPrintedOnce(t *testing.T) {
	var d Diagnosis
	for _, node := range []string{"a", "b", "c"} {
		d.Problems = append(d.Problems, report.Problem{Node: node, Code: "broker-down", Cause: "it is down"})
	}
	if got, want := d.Text(), "each of a, b, c: it is down [broker-down]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestModelsOfOneTargetMustAgreeWhateverElseIsShared(t *testing.T) {
	node := func(name, pm string) *status {
		s := &status{Node: name, Monitors: []*controlv1.MonitorStatus{{Column: "temp"}}}
		if pm != "" {
			s.Models = []*controlv1.ModelStatus{
				{Target: "no2", Identity: map[string]string{"target": "no2"}},
				{Target: "pm", Identity: map[string]string{"target": "pm", "features": pm}},
			}
		}
		return s
	}
	var d Diagnosis
	d.checkModels([]*status{node("a", ""), node("b", "rh,raw"), node("c", "raw,rh"), node("d", "raw,rh")})
	want := "b: it cannot learn pm with c: its features are rh,raw, not raw,rh [model-mismatch]\n"
	if len(d.Problems) != 1 || d.Notes != nil || !strings.HasPrefix(d.Text(), want) {
		t.Errorf("got %s", d.Text())
	}
}
