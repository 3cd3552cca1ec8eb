package source

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"kindred/internal/noded/broker"
	"kindred/internal/noded/trouble"
)

var (
	columns = Columns{Targets: []string{"y"}, Others: []string{"a", "b"}}
	start   = time.Date(2024, 1, 31, 12, 0, 0, 0, time.Local)
	mqttUp  = broker.Config{Broker: "127.0.0.1"}

	// stampSyntax matches <1h>, which stands for the local time an hour after the
	// start, and <1hZ> for the same in UTC, with its zone.
	stampSyntax = regexp.MustCompile(`<(-?[\d.hms]+)(Z?)>`)
)

// play runs a script through sensors. It gives take each reading, with the time at
// which it is ready, and returns the problems. Each line is "restart", or a message:
// its time, its sensor's index with any of the marks r (retained), d (resent) and t
// (torn), and its text.
func play(t *testing.T, sensors []Sensor, columns Columns, script string, take func(now time.Time, r reading)) (problems string) {
	t.Helper()
	config, board := Config{Sensors: sensors}, trouble.NewRegistry(zap.NewNop())
	if err := config.Validate(columns, mqttUp); err != nil {
		t.Fatal(err)
	}
	after := func(text string) time.Time {
		d, err := time.ParseDuration(text)
		if err != nil {
			t.Fatal(err)
		}
		return start.Add(d)
	}
	script = stampSyntax.ReplaceAllStringFunc(script, func(text string) string {
		if m := stampSyntax.FindStringSubmatch(text); m[2] == "" {
			return after(m[1]).Format(`"2006-01-02 15:04:05.999"`)
		}
		return after(strings.Trim(text, "<Z>")).UTC().Format(`"` + time.RFC3339Nano + `"`)
	})
	var mark []byte
	for life := range strings.SplitSeq(script, "restart") {
		p, err := newPipeline(config, columns, 0, board)
		if err != nil {
			t.Fatal(err)
		}
		p.decodeMark(mark)
		read := func(now time.Time) {
			for _, r := range p.read() {
				take(now, r)
			}
			mark = p.encodeMark()
		}
		for line := range strings.Lines(strings.TrimSpace(life)) {
			words := strings.SplitN(strings.TrimSpace(line), " ", 3)
			now, marked := after(words[0]), func(mark string) bool { return strings.Contains(words[1], mark) }
			if !p.due.IsZero() && now.After(p.due) {
				read(p.due)
			}
			text := strings.ReplaceAll(words[2], `\n`, "\n")
			m := message{from: p.sensors[words[1][0]-'0'], text: text, at: now, packet: 1}
			m.stored, m.resent, m.partial = marked("r"), marked("d"), marked("t")
			if p.add(m); p.due.IsZero() {
				read(now)
			}
		}
		read(p.due)
	}
	for _, p := range board.Problems() {
		problems += p.GetCode() + " " + p.GetCause() + "\n"
	}
	return problems
}

// A scenario is a script, and what should come of it.
type scenario struct {
	name    string
	sensors []Sensor
	script  string
	// want lists the readings as "TIME column=value ...", with "old" before one that is not live.
	want, complaint string
}

func check(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, c := range scenarios {
		var got []string
		problems := play(t, c.sensors, columns, c.script, func(_ time.Time, r reading) {
			text := map[bool]string{false: "old "}[r.live] + r.Time.UTC().Sub(start).Round(time.Millisecond).String()
			for i, v := range r.Values {
				if v == v {
					text += fmt.Sprintf(" %s=%v", r.Columns[i], v)
				}
			}
			got = append(got, text)
		})
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
		if !strings.Contains(problems, c.complaint) || (c.complaint == "" && problems != "") {
			t.Errorf("%s: the problems are %q, want %q", c.name, problems, c.complaint)
		}
	}
}
