package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/edit"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/keyio"
	"example.com/berth/service/preview"
)

// Exit statuses. Pipelines rely on these numbers.
const (
	exitDone       = 0
	exitFailed     = 1
	exitUsage      = 2
	exitOverBudget = 3
	exitStale      = 4
)

// grace is how long an interrupted command has to clean up and say so.
const grace = 3 * time.Second

// exitAfterGrace ends a command that cannot notice a signal, as when it writes
// to a pipe that no one reads. It prints nothing, since that too could block.
func exitAfterGrace() {
	time.Sleep(grace)
	os.Exit(exitFailed)
}

// A usageError is a command line that could not have worked anywhere.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// usagef returns an error that exits with exitUsage.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// A staleError is a set that is not at the revision that a command relied on.
type staleError string

func (e staleError) Error() string { return string(e) }
func (e staleError) Unwrap() error { return api.StaleRevision }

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
	switch {
	case errors.As(err, new(usageError)), errors.As(err, new(edit.SyntaxError)), errors.Is(err, ref.ErrSyntax):
		return exitUsage, fmt.Sprintf("see '%s --help'", cmd.CommandPath())
	case errors.As(err, new(*preview.BudgetError)):
		return exitOverBudget, "make the change in smaller steps, or raise --max-moved"
	case errors.Is(err, api.StaleRevision):
		return exitStale, "see what changed with 'berth history SET', then plan again"
	case errors.Is(err, context.Canceled):
	case errors.Is(err, api.Unauthorized):
		hint = "give the server's token in BERTH_TOKEN or with --token"
	case errors.Is(err, api.NotFound):
		hint = "'berth sets' lists the sets, and 'berth history SET' their versions"
	case errors.As(err, new(*url.Error)) && !errors.As(err, new(*api.Problem)):
		hint = "start a server with 'berth serve', or name one in BERTH_SERVER or with --server"
	case errors.Is(err, keyio.ErrBinary):
		hint = "write the keys in base64, and add --base64"
	}
	return exitFailed, hint
}
