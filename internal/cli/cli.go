// Package cli is what noded and netctl share as programs: how they stop, how
// they report an error, and what they exit with.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"kindred/learn"
)

// The exit statuses that users' scripts rely on.
const (
	exitSuccess = 0
	exitFailure = 1
	exitMisuse  = 2
)

// A UsageError is a mistake in how the program was called.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// Misuse marks err as a [UsageError]. It returns nil if err is nil.
func Misuse(err error) error {
	if err == nil {
		return nil
	}
	return &UsageError{err}
}

// Run executes root and returns the exit status, after printing any error as
// one line. Ctrl-C or SIGTERM cancels the command's context, and a second one
// ends the process at once.
func Run(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	// Cobra's own complaints about verbs, flags and arguments have no type.
	// They are the errors that come before any command has begun.
	var begun bool
	onBegin(root, func() { begun = true })
	root.SetHelpFunc(printHelp)
	root.SilenceErrors, root.SilenceUsage = true, true

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitSuccess
	}
	_, misuse := errors.AsType[*UsageError](err)
	message := oneLine(err.Error() + flagAdvice(err))
	switch {
	case !begun:
		misuse = true
		message += fmt.Sprintf(" (see %s --help)", cmd.CommandPath())
	case ctx.Err() != nil && message == context.Canceled.Error():
		message = "interrupted"
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), message)
	if misuse {
		return exitMisuse
	}
	return exitFailure
}

// flagAdvice names the flag of the setting that a library's error is about.
func flagAdvice(err error) string {
	switch bad, ok := errors.AsType[*learn.SettingError](err); {
	case !ok:
		return ""
	case bad.Want != "":
		return ": give --" + bad.Setting + " " + bad.Want
	default:
		return " (see --" + bad.Setting + ")"
	}
}

// onBegin has cmd and every command below it call f before they run.
func onBegin(cmd *cobra.Command, f func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			f()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onBegin(sub, f)
	}
}

// oneLine folds a message of several lines, such as cobra's suggestions.
func oneLine(message string) string {
	var lines []string
	for line := range strings.Lines(message) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return Plain(strings.Join(lines, " "))
}
