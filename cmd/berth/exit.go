package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/render"
)

// Exit statuses. Pipelines rely on these numbers.
const (
	exitDone       = 0
	exitFailed     = 1
	exitUsage      = 2
	exitOverBudget = 3
	exitStale      = 4
)

// A usageError is a command line that could not have worked anywhere.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns an error that exits with exitUsage.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// A hintedError carries what to do next.
type hintedError struct {
	error
	hint string
}

func (e hintedError) Unwrap() error { return e.error }

// withHint adds a line that names the fix to err, which must not be nil.
func withHint(err error, format string, args ...any) error {
	return hintedError{err, fmt.Sprintf(format, args...)}
}

// complain prints err, with its hint, and returns the exit status for it.
func complain(cmd *cobra.Command, err error) int {
	status, hint := classify(cmd, err)
	if hinted, ok := errors.AsType[hintedError](err); ok {
		hint = hinted.hint
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "berth: %s\n", render.Lines(err.Error()))
	if hint != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "hint: %s\n", render.Lines(hint))
	}
	return status
}

// classify returns the exit status and the usual hint for a kind of error.
func classify(cmd *cobra.Command, err error) (status int, hint string) {
	if errors.As(err, new(usageError)) {
		return exitUsage, fmt.Sprintf("see '%s --help'", cmd.CommandPath())
	}
	return exitFailed, ""
}
