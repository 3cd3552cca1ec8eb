package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// printHelp puts usage and examples first, where cobra's has the description. It uses
// no template, since one makes the linker keep every method, and noded 3 MB larger.
func printHelp(cmd *cobra.Command, _ []string) {
	var verbs, topics, usage, example, flags, inherited string
	for _, sub := range cmd.Commands() {
		line := fmt.Sprintf("  %-*s %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		if sub.IsAvailableCommand() {
			verbs += line
		} else if sub.IsAdditionalHelpTopicCommand() {
			topics += line
		}
	}
	if cmd.Runnable() || cmd.HasSubCommands() { // or else it is a topic
		if usage = "  " + cmd.UseLine(); !cmd.Runnable() {
			usage = "  " + cmd.CommandPath() + " VERB [flags]"
		}
		example, flags, inherited = cmd.Example, cmd.LocalFlags().FlagUsages(), cmd.InheritedFlags().FlagUsages()
	}
	var sections []string
	for _, s := range []struct{ heading, text string }{
		{"Usage:\n", usage},
		{"Examples:\n", example},
		{"", cmp.Or(cmd.Long, cmd.Short)},
		{"Verbs:\n", verbs},
		{"Help topics (" + cmd.CommandPath() + " help TOPIC):\n", topics},
		{"Flags:\n", flags},
		{"Flags of every verb:\n", inherited},
	} {
		if s.text != "" {
			sections = append(sections, s.heading+strings.TrimRight(s.text, " \n")+"\n")
		}
	}
	_, _ = io.WriteString(cmd.OutOrStdout(), strings.Join(sections, "\n"))
}
