package source

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kindred/engine"
	"kindred/intake"
	"kindred/internal/settings"
	"kindred/learn"
	"kindred/learn/algorithms"
)

// An outcome is what an engine has made of a script.
type outcome struct {
	*testing.T
	model     *engine.Model
	estimates []engine.Estimate // those that would be published
	problems  string
}

// learnFrom plays a script to an engine that predicts y from x.
func learnFrom(t *testing.T, sensors []Sensor, script string, ranges ...string) outcome {
	t.Helper()
	parsed, err := (&settings.Settings{Target: "y", Features: []string{"x"}, Algorithm: algorithms.Default, Intercept: true, Range: ranges}).Parse()
	if err != nil {
		t.Fatal(err)
	}
	columns := Columns{Targets: []string{"y"}, Others: []string{"x"}}
	timing, _ := Config{Sensors: sensors}.Timing(columns) // play checks the config
	e, err := engine.New(engine.Config{Name: "n", Models: parsed.Models, Timing: intake.Timing{Sensors: timing}, Interval: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	o := outcome{T: t, model: e.Models()[0]}
	settle := func() {
		o.estimates = append(o.estimates, slices.DeleteFunc(e.Estimates(), func(e engine.Estimate) bool { return !e.Live })...)
		for e.Work() {
		}
	}
	o.problems = play(t, sensors, columns, script, func(now time.Time, r reading) {
		e.Tick(learn.TimeOf(now))
		e.Take(r.Reading, engine.Origin{Live: r.live})
		settle()
	})
	e.Flush()
	settle()
	return o
}

func (o outcome) has(samples uint64, slope float64, problem string) outcome {
	o.Helper()
	got, weights := o.model.Counts(), o.model.Learner().Weights()
	if got.Samples != samples || math.Abs(weights[0]-slope) > 0.02*math.Abs(slope) {
		o.Errorf("the counts are %+v and the weights %v; want %d samples and a slope of %v", got, weights, samples, slope)
	}
	if !strings.Contains(o.problems, problem) || problem == "" && o.problems != "" {
		o.Errorf("the problems are %q, want %q", o.problems, problem)
	}
	return o
}

// recorded makes a script of a file in testdata, whose lines are "TOPIC PAYLOAD" or
// "sleep SECONDS". @N@ is the time N seconds from then, in whole seconds.
func recorded(t *testing.T, name string, sensors []Sensor) string {
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	var script strings.Builder
	var now time.Duration
	jitter := rand.New(rand.NewPCG(1, 2))
	seconds := func(text string) time.Duration {
		d, _ := time.ParseDuration(strings.Trim(text, "@\"\n") + "s")
		return d
	}
	for line := range strings.Lines(string(text)) {
		topic, payload, _ := strings.Cut(line, " ")
		if topic == "sleep" {
			now += seconds(payload)
			continue
		}
		now += time.Duration(35+jitter.IntN(15)) * time.Millisecond // as a shell sends them
		payload = regexp.MustCompile(`"@-?\d+@"`).ReplaceAllStringFunc(payload, func(n string) string {
			return fmt.Sprintf("<%vZ>", (now + seconds(n)).Truncate(time.Second))
		})
		fmt.Fprintf(&script, "%v %d %s", now, slices.IndexFunc(sensors, func(s Sensor) bool { return s.Topic == topic }), payload)
	}
	return script.String()
}

func learnRecorded(t *testing.T, name string, sensors ...Sensor) outcome {
	t.Helper()
	return learnFrom(t, sensors, recorded(t, name, sensors), "y=0:10000")
}

// series joins the lines that line returns for 0 to n-1.
func series(n int, line func(i int, x float64) string) (script string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		script += line(i, float64(10+i%2*40+random.IntN(40))) + "\n"
	}
	return script
}

func TestABacklogIsNotThePresent(t *testing.T) {
	o := learnRecorded(t, "backlog-taken-as-now", Sensor{Topic: "roof/irr", Column: "x"}, Sensor{Topic: "inv/data", Values: names{"y": "watts"}, Time: "time"})
	if o.has(21, 4, ""); len(o.estimates) != 21 {
		t.Errorf("%d estimates are live, want 21", len(o.estimates))
	}
}

func TestBatchesAreLearned(t *testing.T) {
	learnRecorded(t, "batched-message", Sensor{Topic: "box/bulk"}).has(30, 2.003, "")
}

func TestAListEntryThatIsGoneGivesNoEstimate(t *testing.T) {
	for path, problem := range map[string]string{"sensordatavalues(value_type=SDS_P2).value": "", "sensordatavalues.1.value": "value_type"} {
		o := learnRecorded(t, "list-position-shifts", Sensor{Topic: "air/data", Values: names{"x": path, "y": "ref"}})
		if o.has(40, 0.6, problem); len(o.estimates) != 40 {
			t.Errorf("%s: %d estimates, want 40", path, len(o.estimates))
		}
	}
}

func TestTwoDevicesOnOneTopic(t *testing.T) {
	for problem, where := range map[string]names{"": {"id": "11"}, `the field "id" is "11"`: nil} {
		radio := Sensor{Topic: "radio/events", Values: names{"x": "temperature_C"}, Where: where}
		if o := learnRecorded(t, "two-devices-one-topic", Sensor{Topic: "ref/temp", Column: "y"}, radio).has(12, 1, problem); len(o.estimates) != 12 {
			t.Errorf("%d estimates, want 12", len(o.estimates))
		}
	}
}

var (
	bothTopics = []Sensor{{Topic: "x", Column: "x"}, {Topic: "y", Column: "y"}}
	lateTopic  = []Sensor{{Topic: "x", Values: names{"x": "x"}}, {Topic: "y", Values: names{"y": "y"}, Time: "time", Late: true}}
)

func TestACachedStateIsLearnedOnce(t *testing.T) {
	last, pressure := 60.0, 1000
	state := func(at, x, y float64) string {
		return fmt.Sprintf(`%vs 0 {"y":%v,"linkquality":120,"pressure":%d,"x":%v}`+"\n", at, y, pressure, x)
	}
	var x float64
	script := series(20, func(i int, next float64) string {
		x = next
		text := state(float64(i), x, last)
		last = 100 - 2*x
		text += state(float64(i)+0.05, x, last)
		pressure++
		return text + strings.TrimSpace(state(float64(i)+0.1, x, last))
	})
	pressure++
	learnFrom(t, oneTopic, script+state(22, x, last)).has(20, -2, "")
}

func TestOneLostMessageMispairsNoOthers(t *testing.T) {
	for _, apart := range []int{5, 125} {
		learnFrom(t, bothTopics, series(80, func(i int, x float64) string {
			label := fmt.Sprintf("%dms 1 %v", 250*i+apart-2+i%5, 2*x)
			if i == 20 {
				return label
			}
			return fmt.Sprintf("%dms 0 %v\n", 250*i, x) + label
		})).has(79, 2, "")
	}
}

func TestBufferedRowsAndTheirLateReferences(t *testing.T) {
	for _, zone := range []string{"", "Z"} {
		rows := series(30, func(i int, x float64) string {
			return fmt.Sprintf(`%dms 0 {"time":<%dm%s>,"x":%v}`, 30*i, i-60, zone, x)
		})
		labels := func(at string, slope float64) string {
			return series(30, func(i int, x float64) string {
				return fmt.Sprintf(`%s 1 {"time":<%dm%s>,"y":%v}`, at, i-60, zone, slope*x)
			})
		}
		learnFrom(t, lateTopic, rows+labels("5s", 2)).has(30, 2, "")
		learnFrom(t, lateTopic, rows+labels("5s", 2)+labels("9s", 3)).has(30, 3, "") // revisions
	}
}

func TestAnOldRetainedFeatureIsNotUsed(t *testing.T) {
	script := `0s 0r {"Time":<-720h>,"x":80}` + "\n" + series(6, func(i int, y float64) string { return fmt.Sprintf("%ds 1 %v", i+1, y) })
	learnFrom(t, []Sensor{{Topic: "x", Values: names{"x": "x"}, Time: "Time"}, bothTopics[1]}, script).has(0, 0, "sensor-stale")
}

func TestATargetOnItsOwnTimerIsEstimatedOnlyOnceOverdue(t *testing.T) {
	const healthy = 10
	o := learnFrom(t, bothTopics, series(2*healthy, func(i int, x float64) string {
		if i >= healthy {
			return fmt.Sprintf("%dm 0 %v", i, x)
		}
		return fmt.Sprintf("%[1]dm 0 %[2]v\n%[1]dm30s 1 %[3]v", i, x, x/2)
	})).has(healthy, 0.5, "")
	for _, e := range o.estimates[1:] {
		since := e.Time.UTC().Sub(start) - (healthy*time.Minute - 30*time.Second)
		if estimated := math.IsNaN(e.Reading); estimated != (since > 3*time.Minute) {
			t.Errorf("%v after the last label, estimated is %v", since, estimated)
		}
	}
}

func TestAnHourlyMeanCalibratesAPerfectSensor(t *testing.T) {
	const hours = 120
	random := rand.New(rand.NewPCG(1, 2))
	var rows, labels strings.Builder
	x := 0.0
	for hour := range hours {
		sum := 0.0
		for i := range 12 {
			x = 0.9*x + 3*random.NormFloat64()
			sum += 30 + x
			fmt.Fprintf(&rows, "%dm 0 {\"x\":%.2f}\n", 60*hour+5*i, 30+x)
		}
		fmt.Fprintf(&labels, "%dh %d {\"y\":%.2f,\"time\":<%dhZ>}\n", hours, 1, sum/12, hour+1)
	}
	o := learnFrom(t, lateTopic, rows.String()+labels.String())
	if slope, period := o.model.Learner().Weights()[0], o.model.Period(); math.Abs(slope-1) > 0.02 || period != (intake.Period{Length: time.Hour, Stamp: intake.End}) {
		t.Errorf("the slope is %v and the period %+v", slope, period)
	}
}

func TestAnErrorCodeIsNotPublishedAsSound(t *testing.T) {
	script := series(60, func(i int, x float64) string { return fmt.Sprintf(`%dm 0 {"x":%v,"y":%v}`, i, x, 2*x+float64(i%3)/10) })
	o := learnFrom(t, oneTopic, script+`60m 0 {"x":-9999}`+"\n"+`61m 0 {"x":20,"y":-9999}`)
	feature, label := o.estimates[60], o.estimates[61]
	if !math.IsNaN(feature.Value) && !feature.Suspect() || !math.IsNaN(label.Reading) || math.Abs(label.Value-40) > 0.5 {
		t.Errorf("the estimates are %+v and %+v", feature, label)
	}
}

func TestAnEstimateStaysInItsRange(t *testing.T) {
	script := series(40, func(i int, x float64) string { return fmt.Sprintf(`%dm 0 {"x":%v,"y":%v}`, i, x, x-9) })
	if e := learnFrom(t, oneTopic, script+`40m 0 {"x":5}`, "y=0:1000").estimates[40]; e.Value != 0 || e.Low != 0 {
		t.Errorf("the estimate is %+v", e)
	}
}
