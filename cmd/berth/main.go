// Berth says which nodes own a key and, before a topology changes, what would
// move. This one binary is both the server and the command line.
//
// Package main holds flags and wiring. Reading files, talking to a server and
// laying out reports are the jobs of the packages under internal.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The headings under which help lists the commands.
const (
	groupChange  = "change"
	groupInspect = "inspect"
	groupOperate = "operate"
)

// commands returns every command, in the order of the help.
func commands() []*cobra.Command {
	return []*cobra.Command{
		// Change a set.
		planCommand(),
		applyCommand(),
		downCommand(),
		upCommand(),
		activateCommand(),
		rollbackCommand(),
		deleteCommand(),

		// Look at sets and files.
		locateCommand(),
		diffCommand(),
		balanceCommand(),
		verifyCommand(),
		showCommand(),
		historyCommand(),
		setsCommand(),

		// Run a server.
		serveCommand(), probeCommand(),
		backupCommand(),
		restoreCommand(),
		checkCommand(),

		versionCommand(),
	}
}

func main() {
	// The first signal asks the command to stop; a second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, rootCommand()))
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "berth",
		Short: "Which nodes own this key, and what would move if they changed?",
		Long: `Berth says which nodes own a key and, before a topology changes, what would move.

Exit status: 0 done, 1 failed, 2 wrong usage, 3 over the move budget, 4 stale --expect.`,
		Example: `  berth diff old.yaml new.yaml            what would move; needs no server
  berth serve                             run a server on this machine
  berth apply cache nodes.yaml --create   store a set of nodes
  berth locate cache user:42              which node owns a key`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applyEnv(cmd.Flags()) },
	}
	root.SetVersionTemplate("berth {{.Version}}\n")
	root.AddGroup(
		&cobra.Group{ID: groupChange, Title: "Change a set:"},
		&cobra.Group{ID: groupInspect, Title: "Look at sets and node files:"},
		&cobra.Group{ID: groupOperate, Title: "Run a server:"},
	)
	root.AddCommand(commands()...)
	return root
}

// execute runs the command that the arguments name, reports its error, and
// returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	// Whatever fails before a command's own work begins is wrong usage.
	began := false
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
		work := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			began = true
			if cmd.Name() != "serve" { // which has its own time to finish requests
				context.AfterFunc(ctx, exitAfterGrace)
			}
			return work(cmd, args)
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if !began {
		err = usageError{err}
	}
	return complain(cmd, err)
}
