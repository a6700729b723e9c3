package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
)

func activateCommand() *cobra.Command {
	var version int64
	cmd := &cobra.Command{
		Use:     "activate SET N",
		Short:   "Make a stored version the active one",
		Example: "  berth activate cache 4\n  berth activate cache 4 --yes --expect 7 --max-moved 30%",
		Args: cobra.MatchAll(arguments, func(_ *cobra.Command, args []string) (err error) {
			if version, err = strconv.ParseInt(args[1], 10, 64); err != nil || version < 1 {
				return fmt.Errorf("%q is not the number of a version", args[1])
			}
			return nil
		}),
	}
	var flags changeFlags
	flags.register(cmd)
	return changing(cmd, &flags.guard, func(c *change, _ []string) error {
		return flags.activate(cmd, c, version, api.ActivationRequest{Version: &version})
	})
}

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rollback SET",
		Short:   "Undo the last activation",
		Long:    "Undo the last activation that still stands. Doing it twice goes back two.",
		Example: "  berth rollback cache\n  berth rollback cache --yes -m \"cache-d is not ready\"",
	}
	var flags changeFlags
	flags.register(cmd)
	return changing(cmd, &flags.guard, func(c *change, _ []string) error {
		set, err := c.client.Set(cmd.Context(), c.set)
		switch {
		case err != nil:
			return err
		case set.Revision != c.revision:
			return staleError(fmt.Sprintf("someone else has just changed set %q", c.set))
		case set.Previous == 0:
			return withHint(fmt.Errorf("set %q has no activation left to undo", c.set),
				"'berth history %s' lists the versions, and 'berth activate %[1]s N' picks one", c.set)
		}
		return flags.activate(cmd, c, set.Previous, api.ActivationRequest{Rollback: true})
	})
}

// activate reviews a change to a stored version, and sends the request for it.
func (f *changeFlags) activate(cmd *cobra.Command, c *change, number int64, request api.ActivationRequest) error {
	version, err := c.client.Version(cmd.Context(), c.set, number)
	if err != nil {
		return err
	}
	if c.after, err = ref.Stored(version); err != nil {
		return err
	}
	if number != c.before.Version {
		question, err := f.review(cmd, c)
		if err != nil {
			return err
		}
		if err := f.confirm(cmd, question); err != nil {
			return err
		}
	}
	request.Expect, request.Comment = &c.revision, f.comment
	set, err := c.client.Activate(cmd.Context(), c.set, request)
	switch {
	case err != nil:
		return c.failed(err)
	case set.Revision == c.revision:
		return f.done(cmd, set, "%s stays active, at revision %d.", c.after.Label, set.Revision)
	}
	return f.done(cmd, set, "%s is now active, at revision %d.", c.after.Label, set.Revision)
}

func deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete SET",
		Short:   "Delete a set, with all its versions and history",
		Example: "  berth delete cache\n  berth delete cache --yes --expect 7",
	}
	var flags changeFlags
	flags.registerConfirm(cmd)
	return changing(cmd, &flags.guard, func(c *change, _ []string) error {
		if err := render.Deletion(c.before.Record).WriteText(cmd.OutOrStdout()); err != nil {
			return err
		}
		if err := flags.confirm(cmd, fmt.Sprintf("Delete %s for good?", c.set)); err != nil {
			return err
		}
		if err := c.client.Delete(cmd.Context(), c.set, c.revision); err != nil {
			return c.failed(err)
		}
		return flags.done(cmd, nil, "%s is deleted.", c.set)
	})
}
