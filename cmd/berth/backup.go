package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/service/placement"
)

func backupCommand() *cobra.Command {
	var server serverFlags
	cmd := &cobra.Command{
		Use:     "backup FILE",
		GroupID: groupOperate,
		Short:   "Save a running server's whole registry",
		Long: `Save every set, version and activation of a running server, as of one moment.

FILE appears, or is replaced, only once the backup is whole and checked. With -,
the backup goes to standard output. A server with tokens wants the write token.`,
		Example: `  berth backup berth.backup
  berth backup - | gzip > berth.backup.gz`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := server.connect()
			if err != nil {
				return err
			}
			reply, err := client.API.GetBackup(cmd.Context())
			if err != nil {
				return err
			}
			defer reply.Body.Close()
			if args[0] == "-" {
				_, err := registry.CheckBackup(io.TeeReader(reply.Body, cmd.OutOrStdout()))
				return err
			}
			contents, err := saveBackup(args[0], reply.Body)
			if err != nil {
				return fmt.Errorf("nothing was saved to %s: %w", args[0], err)
			}
			return sayDone(cmd, "Saved %s to %s.", describeContents(contents), args[0])
		},
	}
	server.register(cmd)
	return cmd
}

func saveBackup(path string, backup io.Reader) (contents registry.Contents, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return contents, errors.New("it is not a regular file; name one, or - for standard output")
	}
	if target, _ := filepath.EvalSymlinks(path); filepath.Base(path) == boltstore.FileName || filepath.Base(target) == boltstore.FileName {
		return contents, errors.New("that is the name of a data file, which a backup must not replace; choose another")
	}
	err = files.Write(path, 0o600, func(w io.Writer) (err error) {
		contents, err = registry.CheckBackup(io.TeeReader(backup, w))
		return err
	})
	return contents, err
}

func restoreCommand() *cobra.Command {
	var where storeFlags
	cmd := &cobra.Command{
		Use:     "restore FILE",
		GroupID: groupOperate,
		Short:   "Fill an empty store from a backup",
		Long: `Fill a new data directory, or an unused etcd prefix, from a backup of either kind
of store. It is all or nothing. With -, the backup comes from standard input.

Versions keep their numbers. Revisions and the numbers of later versions skip far
ahead, past any that were given out after the backup was taken.`,
		Example: `  berth restore berth.backup --data /var/lib/berth
  gunzip < berth.backup.gz | berth restore - --etcd https://etcd-1.test:2379`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withBackup(cmd, args[0], func(backup io.Reader) error {
				store, err := where.openStore(boltstore.Open)
				if err != nil {
					return err
				}
				defer store.Close()
				contents, err := registry.Restore(cmd.Context(), store, backup, verifyVersion)
				if errors.Is(err, registry.ErrNotEmpty) {
					return withHint(err, "restore into a new --data directory or under an unused --etcd-prefix")
				}
				if err != nil {
					return err
				}
				return sayDone(cmd, "Restored %s to %s.", describeContents(contents), store)
			})
		},
	}
	where.register(cmd)
	return cmd
}

// withBackup calls use with a backup. One in a regular file is checked first,
// so that a bad one does not leave even an empty data file behind.
func withBackup(cmd *cobra.Command, path string, use func(io.Reader) error) error {
	if path == "-" {
		return use(cmd.InOrStdin())
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return use(file)
	}
	if _, err := registry.CheckBackup(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return use(file)
}

func checkCommand() *cobra.Command {
	var where storeFlags
	cmd := &cobra.Command{
		Use:     "check [BACKUP]",
		GroupID: groupOperate,
		Short:   "Verify every record of a store, or a backup",
		Long: `Verify every record of a store, and that every version still places keys as it
did when it was stored. Nothing is written. A data file's server must be stopped
first; etcd can be checked while it is in use.

Given a backup, verify that it is whole and unaltered instead.`,
		Example: `  berth check --data /var/lib/berth
  berth check berth.backup`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return checkBackup(cmd, args[0])
			}
			name, contents, err := checkStore(cmd.Context(), &where)
			if err != nil {
				return err
			}
			return sayDone(cmd, "%s is sound: %s.", name, describeContents(contents))
		},
	}
	where.register(cmd)
	return cmd
}

func checkStore(ctx context.Context, where *storeFlags) (name string, contents registry.Contents, err error) {
	store, err := where.openStore(boltstore.OpenReadOnly)
	if errors.Is(err, boltstore.ErrInUse) {
		err = withHint(err, "stop the server first; `berth backup` verifies the checksum of every record while it runs")
	} else if errors.Is(err, fs.ErrNotExist) && len(where.etcd.Endpoints) == 0 {
		err = withHint(err, "name the server's data directory with --data")
	}
	if err != nil {
		return "", contents, err
	}
	defer store.Close()
	contents, err = registry.Check(ctx, store, verifyVersion)
	return store.String(), contents, err
}

func checkBackup(cmd *cobra.Command, path string) error {
	backup := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		backup = file
	}
	contents, err := registry.CheckBackup(backup)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return sayDone(cmd, "The backup is whole: %s.", describeContents(contents))
}

// verifyVersion checks that this release takes a topology as the one that stored it did.
func verifyVersion(v registry.Version) error {
	lookup, err := placement.Compile(v.Topology)
	if err != nil {
		return err
	}
	if lookup.Checksum() != v.Checksum {
		return fmt.Errorf("its topology has checksum %s, but was stored with %s", lookup.Checksum(), v.Checksum)
	}
	return nil
}

func describeContents(c registry.Contents) string {
	return fmt.Sprintf("%s, %s and %s",
		english.Plural(c.Sets, "set", ""), english.Plural(c.Versions, "version", ""), english.Plural(c.Activations, "activation", ""))
}

func sayDone(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), render.Lines(fmt.Sprintf(format, args...)))
	return err
}
