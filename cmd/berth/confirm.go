package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/render"
)

// changeFlags belong to every command that changes a set.
type changeFlags struct {
	diffFlags
	yes     bool
	comment string
}

// registerConfirm adds the flags of any change, even one that has no plan.
func (f *changeFlags) registerConfirm(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "go ahead without asking")
	f.guard.registerExpect(cmd)
}

func (f *changeFlags) register(cmd *cobra.Command) {
	f.registerConfirm(cmd)
	f.guard.registerBudget(cmd)
	cmd.Flags().StringVarP(&f.comment, "comment", "m", "", "say why, in `TEXT` for the history")
	f.format.registerJSON(cmd)
	f.format.registerAll(cmd)
}

// changing completes a command that starts from the active version of the set
// which its first argument names.
func changing(cmd *cobra.Command, guard *guardFlags, run func(c *change, args []string) error) *cobra.Command {
	var server serverFlags
	server.register(cmd)
	cmd.GroupID, cmd.ValidArgsFunction = groupChange, completer(&server)
	if cmd.Args == nil {
		cmd.Args = arguments
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := begin(cmd, &server, args[0], *guard, false)
		if err != nil {
			return err
		}
		return run(c, args[1:])
	}
	return cmd
}

// talk is where a command addresses a person. With --json, standard output is
// kept for the result.
func (f *changeFlags) talk(cmd *cobra.Command) io.Writer {
	if f.format.json {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

// review shows a change's plan and holds it against the budget. It returns the
// question to ask before going ahead.
func (f *changeFlags) review(cmd *cobra.Command, c *change) (question string, err error) {
	diff, err := f.measure(cmd, c)
	if err != nil {
		return "", err
	}
	plan := f.plan(c, diff)
	if err := plan.Page().WriteText(f.talk(cmd)); err != nil {
		return "", err
	}
	return plan.Question(c.set), f.within(c, diff)
}

// confirm returns nil if the user agrees. It never waits without a terminal.
func (f *changeFlags) confirm(cmd *cobra.Command, question string) error {
	if f.yes {
		return nil
	}
	if !render.IsTerminal(cmd.InOrStdin()) {
		return withHint(errors.New("there is no terminal to ask on, so nothing was changed"), "add --yes to go ahead without asking")
	}
	in, err := files.Open(cmd.Context(), "-")
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\n%s Type yes to go ahead: ", render.Plain(question))
	answer, err := bufio.NewReader(in).ReadString('\n')
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr())
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); err != nil || answer != "yes" && answer != "y" {
		return errors.New("cancelled; nothing was changed")
	}
	return nil
}

// done reports a change that was made: the server's record, or else a sentence.
func (f *changeFlags) done(cmd *cobra.Command, record any, format string, args ...any) error {
	if f.format.json {
		return render.JSON(cmd.OutOrStdout(), record)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n", render.Plain(fmt.Sprintf(format, args...)))
	return err
}

// failed explains a write that did not succeed.
func (c *change) failed(err error) error {
	problem, refused := errors.AsType[*api.Problem](err)
	switch {
	case errors.Is(err, api.StaleRevision):
		return fmt.Errorf("someone else changed set %q after this plan was made, so nothing was changed: %w", c.set, err)
	case !refused || problem.Status >= 500:
		return withHint(err, "the change may or may not have been made; 'berth history %s' will tell", c.set)
	}
	return err
}
