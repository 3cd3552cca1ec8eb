package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func loadYAML(t *testing.T, text string) (*Config, error) {
	path := filepath.Join(t.TempDir(), "noded.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	addFlags(settings)
	return load(path, settings)
}

func TestYAMLKeepsValuesAsTyped(t *testing.T) {
	c, err := loadYAML(t, `
name: 007
features: [1.10, 2024-01-01]
intercept: false
mqtt: {password: 1e3}
sensors:
  - &board {serial: a, baud: 9600, scale: .5, missing: [-200]}
  - {<<: *board, serial: b}
`)
	if err != nil {
		t.Fatal(err)
	}
	second := c.Sections.Source.Sensors[1]
	if c.Name != "007" || strings.Join(c.Settings.Features, " ") != "1.10 2024-01-01" || c.Settings.Intercept ||
		c.Sections.MQTT.Password != "1e3" || second.Serial != "b" || second.Baud != 9600 || second.Scale != 0.5 || second.Missing[0] != "-200" {
		t.Errorf("got %+v", c)
	}
	for _, empty := range []string{"", "# nothing\n", "---\n"} {
		if _, err := loadYAML(t, empty); err != nil {
			t.Errorf("%q: %v", empty, err)
		}
	}
}

func TestYAMLErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\nname: a\n```":       "line 1 has a code fence",
		"mqtt:\n\tbroker: b":          "line 2 is indented with a tab",
		"name:\u00a0a\ntarget: y":     "line 1 has a no-break space",
		"name=a":                      "key: value",
		"sensors: [{topics: x}]":      `"sensors[0].topics"`,
		"sensors: [{every: 10}]":      "with a unit",
		"mqtt: {password: [hunter2]}": "mqtt.password",
	} {
		if _, err := loadYAML(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave error %v, want one with %q", text, err, want)
		}
	}
}

func TestKernelRangesFollowFromColumns(t *testing.T) {
	c, err := loadYAML(t, "{algorithm: klms, target: y, features: [a@1, a*b], range: {a: 0:1, b: 1:2}, stuck: {a: 0}}")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := c.parse()
	if err == nil {
		_, err = c.node(parsed)
	}
	if err != nil {
		t.Error(err)
	}
}
