package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func TestNoErrorQuotesAPassword(t *testing.T) {
	for text, want := range map[string]string{
		"mqtt: {password: *SECRET}\nwindow: 1s":    "line 2: put",
		"mqtt:\n  password: *SECRET":               "line 3: put",
		"mqtt:\n  password: !!null SECRET":         "line 3: put",
		"mqtt:\n  password: {{SECRET}}":            "line 3: put",
		"mqtt:\n  password: &SECRET [*SECRET]":     "line 3: put",
		"mqtt:\n  password: @SECRET":               "line 3",
		"mqtt: {password:SECRET, password:SECRET}": "line 2: the key is already defined",
		"mqtt: {password:SECRET}":                  "mqtt has a key with no value",
		"mqtt: {password SECRET}":                  "space after each colon",
		"mqtt: {password: top,SECRET}":             "password in quotes",
		"mqtt: {password: {SECRET}}":               "mqtt.password",
		"mqtt: {pasword: SECRET}":                  `"mqtt.pasword"`,
		"publish: {password=SECRET}":               `"publish.password=…"`,
		"window: 1s\n  password:SECRET":            "window",
	} {
		var config struct {
			MQTT struct {
				Password string `koanf:"password"`
			} `koanf:"mqtt"`
			Publish struct{}      `koanf:"publish"`
			Window  time.Duration `koanf:"window"`
		}
		path := filepath.Join(t.TempDir(), "noded.yaml")
		if err := os.WriteFile(path, []byte("# a node\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Load(&config, path, nil, new(pflag.FlagSet)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gave the error %v, want one with %q", text, err, want)
		}
	}
}
