package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"kindred/learn"
)

func TestRun(t *testing.T) {
	for _, c := range []struct {
		args   string
		result error
		status int
		line   string
	}{
		{"verb", nil, 0, ""},
		{"verb", errors.New("it broke\n\tbadly \x1b[2J"), 1, `prog: it broke badly \x1b[2J` + "\n"},
		{"verb", fmt.Errorf("in a file: %w", Misuse(errors.New("no target"))), 2, "prog: in a file: no target\n"},
		{"verb", learn.BadSetting("range", "it is empty"), 1, "prog: it is empty (see --range)\n"},
		{"verb", &learn.SettingError{Setting: "range", Want: "x=MIN:MAX", Err: errors.New("x has none")}, 1, "prog: x has none: give --range x=MIN:MAX\n"},
		{"verb --what", nil, 2, "prog: unknown flag: --what (see prog verb --help)\n"},
		{"verv", nil, 2, `prog: unknown command "verv" for "prog" Did you mean this? verb (see prog --help)` + "\n"},
	} {
		root := &cobra.Command{Use: "prog"}
		root.AddCommand(&cobra.Command{Use: "verb", RunE: func(*cobra.Command, []string) error { return c.result }})
		root.SetArgs(strings.Fields(c.args))
		var stderr strings.Builder
		root.SetErr(&stderr)
		if status := Run(root); status != c.status || stderr.String() != c.line {
			t.Errorf("%s: got %d and %q, want %d and %q", c.args, status, stderr.String(), c.status, c.line)
		}
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"Zürich µg/m³ 北京":    "Zürich µg/m³ 北京",
		"a\x1b]0;title\ab":   `a\x1b]0;title\ab`,
		"one\r\ntwo\t":       `one\r\ntwo\t`,
		"\u009b2J\u202eevil": `\u009b2J\u202eevil`,
		"\x9b2J":             "\ufffd2J",
	} {
		if got := Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}
