package main_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kindred/credentials"
	"kindred/internal/netctl/fleet/fleettest"
)

func TestMisuse(t *testing.T) {
	fleettest.Netctl(t, "estimate").Fails(t, 2, "unknown command", "estimates")
	fleettest.Netctl(t, "estimates", "--every").Fails(t, 2, "--every", "netctl estimates --help")
	fleettest.Netctl(t, "members", "extra").Fails(t, 2, "extra")
	fleettest.Netctl(t, "status", "--addr=localhost").Fails(t, 2, "HOST:PORT")
	fleettest.Netctl(t, "predict").Fails(t, 2, "COL=VALUE")
	fleettest.Netctl(t, "demo", "--interval=0").Fails(t, 2, "--interval")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	for _, verb := range strings.Fields("demo doctor estimates events history inject links members pause predict resume status unlearn watch") {
		wantPhrases(t, "^"+fleettest.Netctl(t, verb, "--help").OK(t), "^Usage:\n  netctl "+verb, "Examples:\n  netctl "+verb)
	}
	wantPhrases(t, fleettest.Netctl(t, "help", "algorithms").OK(t), "auto-kernel", "mu=")
	wantPhrases(t, fleettest.Netctl(t, "__complete", "replay", "--algorithm", "").OK(t), "\nkong\t")
	wantPhrases(t, fleettest.Netctl(t, "version").OK(t), "netctl version ")
	wantPhrases(t, fleettest.Netctl(t, "--version").OK(t), "netctl version ")
	wantPhrases(t, fleettest.Netctl(t, "completion", "bash").OK(t), "complete -o default")
}

func TestEveryVerbNamesAnUnreachableNode(t *testing.T) {
	n := startXY(t, "n", "--http=127.0.0.1:0")
	fleettest.Netctl(t, "status", "--addr="+n.HTTP).Fails(t, 1, n.HTTP)
	fleettest.Netctl(t, "status", "--addr="+n.Gossip).Fails(t, 1, n.Gossip, "--listen")
	n.Kill()
	for _, args := range []string{"estimates", "estimates --all", "estimates --watch", "inject -", "links", "members", "pause", "predict a=1", "predict -", "resume", "status", "watch"} {
		ctl(t, n, strings.Fields(args)...).Fails(t, 1, "nothing is listening at "+n.Listen, "start noded")
	}
}

func TestEstimates(t *testing.T) {
	n := startXY(t, "n")
	contract := regexp.MustCompile(`^\[\{"node":"n","round":\d+,"samples":0,"weights":\{"a":0,"b":0,"intercept":0\},"linked":\[\],`)
	cmd := fleettest.Command(t, "netctl", "estimates", "--json")
	cmd.Env = append(os.Environ(), "KINDRED_ADDR="+n.Listen)
	if got := fleettest.Run(t, cmd).OK(t); !contract.MatchString(got) {
		t.Errorf("before the first sample: %s", got)
	}

	watch := inBackground(t, ctlCommand(t, n, "estimates", "--watch", "--json"))
	watch.await(t, `"samples":0`)
	ctl(t, n, "inject", csvFile(t, "a,b,y", xyRows(1, 500, 1.5))).OK(t)
	watch.await(t, `"samples":500`)

	for name, want := range map[string]float64{"a": 1.5, "b": -2, "intercept": 0.5} {
		if got := estimatesOf(t, n)[0].Weights[name]; math.Abs(got-want) > 0.05 {
			t.Errorf("weight %s is %v, want %v", name, got, want)
		}
	}
	if got := ctl(t, n, "estimates", "--formula").OK(t); !regexp.MustCompile(`^y = 1\.\d+\*a - [12]\.\d+\*b \+ 0\.\d+\n$`).MatchString(got) {
		t.Errorf("formula: %s", got)
	}
	wantPhrases(t, ctl(t, n, "estimates").OK(t), "intercept", "ERROR", "ALONE", "500")

	n.Kill()
	watch.await(t, "nothing is listening")
	watch.end(t, os.Interrupt).OK(t)
}

func TestKernelModel(t *testing.T) {
	n := startXY(t, "n", "--algorithm=fbqdklms", "--range=a=-3:3", "--range=b=-3:3")
	ctl(t, n, "inject", csvFile(t, "a,b,y", slices.Repeat([]string{"-2,0,-1", "2,0,1"}, 100))).OK(t)
	wantPhrases(t, ctl(t, n, "estimates", "--json").OK(t), `"weights":{}`, `"centres":2`, `"error_rate":`)
	wantPhrases(t, ctl(t, n, "estimates").OK(t), "CENTRES", "ERROR RATE")
	wantPhrases(t, ctl(t, n, "estimates", "--formula").OK(t), "2 centres", "netctl predict")
	var got []predictionJSON
	if ctl(t, n, "predict", "--json", "a=2", "b=0").JSON(t, &got); math.Abs(*got[0].Prediction-1) > 0.2 {
		t.Errorf("predicted %v, want 1", *got[0].Prediction)
	}
}

type predictionJSON struct {
	Node                           string
	Line                           int
	Prediction, Low, High, Reading *float64
	Estimated                      bool
}

func predictionLines(t *testing.T, text string) (predictions []predictionJSON) {
	t.Helper()
	for line := range strings.Lines(text) {
		var p predictionJSON
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			t.Fatal(err)
		}
		predictions = append(predictions, p)
	}
	return predictions
}

func TestPredict(t *testing.T) {
	nodes := startJoined(t, []string{"p", "q"})
	p := nodes[0]
	ctl(t, p, "predict", "a=1", "b=1").Fails(t, 1, "nothing to predict from yet")
	ctl(t, p, "inject", csvFile(t, "a,b,y", xyRows(1, 500, 1))).OK(t)
	ctl(t, nodes[1], "inject", csvFile(t, "a,b,y", xyRows(2, 500, 5))).OK(t)
	near := func(got predictionJSON, node string, want float64) error {
		if got.Node != node || math.Abs(*got.Prediction-want) > 0.2 || *got.Low > want || *got.High < want {
			return fmt.Errorf("%s predicts %v (%v to %v), want %v from %s", got.Node, *got.Prediction, *got.Low, *got.High, want, node)
		}
		return nil
	}
	fleettest.Eventually(t, func() error {
		var all []predictionJSON
		ctl(t, p, "predict", "--all", "--json", "a=1", "b=-1").JSON(t, &all)
		return errors.Join(near(all[0], "p", 3.5), near(all[1], "q", 7.5))
	})
	wantPhrases(t, ctl(t, p, "predict", "a=1", "b=-1").OK(t), "95% INTERVAL", " to ")

	file := csvFile(t, "node,b,a", []string{"q,-1,1", "p,-1,1", "q,,1"})
	rows := predictionLines(t, ctl(t, p, "predict", "--json", file).OK(t))
	if err := errors.Join(near(rows[0], "q", 7.5), near(rows[1], "p", 3.5)); err != nil || rows[2].Line != 4 || rows[2].Prediction != nil {
		t.Errorf("got %+v: %v", rows, err)
	}
	wantPhrases(t, ctl(t, p, "predict", file).OK(t), "line,node,target,prediction,low,high,note\n2,q,,7.", "\n4,q,,,,,\n")

	stream := inBackground(t, ctlCommand(t, p, "predict", "-"))
	stream.send(t, "a,b,y\n1,-1,9\n")
	stream.await(t, "2,p,9,3.")

	ctl(t, p, "predict", "a=1").Fails(t, 2, `no value for "b"`)
	ctl(t, p, "predict", "a=1", "c=2").Fails(t, 2, `unknown column "c"`, "b=")
	ctl(t, p, "predict", "a=1", "b=warm").Fails(t, 2, "b=warm")
	ctl(t, p, "predict", "a=1", "a=2").Fails(t, 2, "twice")
	ctl(t, p, "predict", "--all", file).Fails(t, 2, "--all")
	ctl(t, p, "predict", "absent.csv").Fails(t, 1, "absent.csv")
	if got := estimatesOf(t, p)[0].Samples; got != 500 {
		t.Errorf("predicting changed the samples to %d", got)
	}

	lagged := fleettest.Start(t, "lagged", "--target=y", "--features=a,b@1")
	ctl(t, lagged, "predict", file).Fails(t, 1, "b@1", "netctl replay")
}

func TestWatchMarksEstimatesAndOutlastsARestart(t *testing.T) {
	n := startXY(t, "n", "--data-dir="+t.TempDir())
	ctl(t, n, "inject", csvFile(t, "a,b,y", append(xyRows(1, 100, 1), "1,-1,3.5"))).OK(t)
	watch := inBackground(t, ctlCommand(t, n, "watch", "--recent"))
	watch.await(t, `"reading":3.5,"estimated":false`)

	n.Kill()
	watch.await(t, "lost node n")
	if err := n.Restart(t.Context(), n.Flags()...); err != nil {
		t.Fatal(err)
	}
	ctl(t, n, "inject", csvFile(t, "a,b,y", []string{"1,-1,"})).OK(t)
	watch.await(t, `"reading":null,"estimated":true`)

	all := predictionLines(t, watch.end(t, os.Interrupt).OK(t))
	if last := all[len(all)-1]; len(all) != 102 || math.Abs(*last.Prediction-3.5) > 0.2 {
		t.Errorf("got %d predictions, the last %v", len(all), *last.Prediction)
	}
}

func TestPauseAndResume(t *testing.T) {
	nodes := startJoined(t, []string{"p", "q"})
	p, q, file := nodes[0], nodes[1], csvFile(t, "a,b,y", xyRows(1, 10, 1))
	wantPhrases(t, ctl(t, p, "pause", "--all").OK(t), "Paused learning on 2 nodes")
	ctl(t, q, "inject", file).Fails(t, 1, "node q is paused", "netctl resume")
	wantPhrases(t, ctl(t, q, "inject", "--rate=1000", file).OK(t), "0 learned from", "10 rows taught nothing", "netctl resume")
	wantPhrases(t, ctl(t, q, "status").OK(t), "paused (netctl resume)")
	wantPhrases(t, ctl(t, p, "doctor").Stdout, "q: learning was left paused", "[paused]")
	ctl(t, p, "--node=Q", "resume").OK(t)
	wantPhrases(t, ctl(t, q, "inject", file).OK(t), "10 learned from")
	wantPhrases(t, ctl(t, p, "status", "--json").OK(t), `"paused":true`)

	q.Kill()
	if r := ctl(t, p, "resume", "--all"); r.Code != 1 || lacking(r.Stderr, "q is left out") != nil {
		t.Errorf("with a member down: %+v", r)
	}
}

func TestPredictWarnsOfAFeatureOutOfRange(t *testing.T) {
	const note = "out of range"
	n := startXY(t, "n", "--range=a=-10:10")
	ctl(t, n, "inject", csvFile(t, "a,b,y", xyRows(1, 50, 1))).OK(t)
	if out := ctl(t, n, "predict", "a=1", "b=1").OK(t); strings.Contains(out, note) {
		t.Errorf("a row in range got %s", out)
	}
	wantPhrases(t, ctl(t, n, "predict", "a=11", "b=1").OK(t), note)
	wantPhrases(t, ctl(t, n, "predict", "a=11", "b=1", "--json").OK(t), `"suspect":true`)
	wantPhrases(t, ctl(t, n, "predict", csvFile(t, "a,b", []string{"11,1"})).OK(t), note)
}

func TestMembersLinksAndDoctor(t *testing.T) {
	nodes := startJoined(t, []string{"p", "q"}, "--position=1,2")
	p := nodes[0]
	wantPhrases(t, ctl(t, p, "doctor").Stdout, "p: ", "q: ", "[no-data]", "Remedy: ")
	for _, n := range nodes {
		ctl(t, n, "inject", csvFile(t, "a,b,y", xyRows(1, 200, 1))).OK(t)
	}
	eventuallyPrints(t, p, "Group 1: p, q", "links", "--all")
	wantPhrases(t, ctl(t, p, "links", "--json").OK(t), `[{"node":"p","peer":"q","linked":true,"heard":true,`)
	wantPhrases(t, ctl(t, p, "status", "--all").OK(t), "\np  ", "\nq  ", "200")
	eventuallyPrints(t, p, "Checked 2 nodes and found no problem", "doctor")

	odd := fleettest.Start(t, "odd", "--target=z", "--features=a,b", "--join="+p.Gossip)
	eventuallyPrints(t, p, "its target is z, not y", "members")
	wantPhrases(t, ctl(t, p, "members", "--json").OK(t), `"address":"`+odd.Listen, `"position":{"x":1,"y":2}`)
	eventuallyPrints(t, odd, "its target is z, not y [model-mismatch]", "doctor")
	ctl(t, p, "doctor", "--json").Fails(t, 1, "3 nodes answered")

	odd.Kill()
	eventuallyPrints(t, p, `"lost":true`, "members", "--json")
	eventuallyPrints(t, p, `{"node":"odd","code":"lost"`, "doctor", "--json")
}

func TestASharedMonitorHidesNoModelMismatch(t *testing.T) {
	p := startJoined(t, []string{"p", "q"}, "--monitor=a")[0]
	fleettest.Start(t, "odd", "--target=y", "--features=b,a", "--monitor=a", "--join="+p.Gossip)
	eventuallyPrints(t, p, "its features are b,a, not a,b", "members")
	eventuallyPrints(t, p, "odd: it cannot learn y with p: its features are b,a, not a,b [model-mismatch]", "doctor")
}

func TestCredentialsMistakesAreNamed(t *testing.T) {
	board, operator, err := credentials.Init(t.TempDir())
	_, stranger, errStranger := credentials.Init(t.TempDir())
	if err := errors.Join(err, errStranger); err != nil {
		t.Fatal(err)
	}
	closed, open := startXY(t, "closed", "--credentials="+board), startXY(t, "open")
	file := csvFile(t, "a,b,y", []string{"1,2,3"})

	ctl(t, closed, "inject", file, "--credentials="+operator).OK(t)
	ctl(t, closed, "inject", file, "--credentials="+board).Fails(t, 1, "can only read", "operator")
	ctl(t, closed, "status").Fails(t, 1, "--credentials")
	ctl(t, closed, "status", "--credentials="+stranger).Fails(t, 1, "another network")
	ctl(t, closed, "status", "--credentials="+filepath.Join(t.TempDir(), "absent.pem")).Fails(t, 1, "absent.pem")
	ctl(t, open, "status", "--credentials="+operator).Fails(t, 1, "without credentials")
	wantPhrases(t, ctl(t, closed, "doctor").Stdout, "[missing-credentials]")
	wantPhrases(t, ctl(t, closed, "doctor", "--credentials="+stranger).Stdout, "[wrong-credentials]")
}
