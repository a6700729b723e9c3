// Package inspect runs the commands that only look: at keys, at one topology, or at a server's sets.
package inspect

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/bulk"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
	"example.com/berth/service/scenario"
)

// Options hold what a command line says about a question. Each command takes some of them.
type Options struct {
	Refs    ref.Resolver
	Exclude ref.Exclusions
	// Compare is a second REF to locate keys in.
	Compare string
	// Keys are located or, in a question of load, counted in place of calculating shares.
	Keys console.KeyFile
	// Capacity is 0 unless nodes are held to one.
	Capacity scenario.Capacity
}

// Locate prints the owners of the given keys, or else of those in the key file or on standard input.
func Locate(ctx context.Context, con *console.Console, o Options, name string, keys []string) error {
	if len(keys) > 0 && o.Keys.Path != "" {
		return exit.Usagef("give keys as arguments or with --keys, not both")
	}
	if len(keys) == 0 {
		o.Keys.Path = cmp.Or(o.Keys.Path, "-")
	}
	if err := files.OneStdin(name, o.Compare, o.Keys.Path); err != nil {
		return err
	}
	question, err := newLocate(ctx, con, o, name)
	if err != nil {
		return err
	}
	write := func(keys keyio.Source) error { return writeOwners(ctx, con, &question, keys) }
	if len(keys) == 0 {
		return con.ReadKeys(ctx, o.Keys, !render.IsTerminal(con.Out), write)
	}
	if info, err := os.Stat(keys[0]); len(keys) == 1 && err == nil && info.Mode().IsRegular() {
		con.Note("%s is taken as a key; to locate the keys in that file, put --keys before it", keys[0])
	}
	var list keyio.List
	if err := list.ParseArgs("KEY", keys, o.Keys.Format); err != nil {
		return err
	}
	return write(o.Keys.Filter(&list))
}

func newLocate(ctx context.Context, con *console.Console, o Options, name string) (scenario.Locate, error) {
	if v := o.Refs.Variant(o.Exclude, name); o.Compare == "" && !v.Recompiles() && ref.IsActive(name) {
		return o.Refs.Follow(ctx, con, name, v)
	}
	names := []string{name}
	if o.Compare != "" {
		names = append(names, o.Compare)
	}
	refs, err := o.Refs.Resolve(ctx, con, names...)
	if err != nil {
		return scenario.Locate{}, err
	}
	var compared *scenario.Side
	if o.Compare != "" {
		compared = &refs[1].Side
	}
	return scenario.NewLocate(scenario.Direct, refs[0].Side, compared, o.Refs.Variant(o.Exclude, names...))
}

func writeOwners(ctx context.Context, con *console.Console, question *scenario.Locate, keys keyio.Source) error {
	question.Explain = true
	results := bulk.Results{Question: question, TSV: !con.JSON, Partitions: true}
	if con.JSON {
		return render.JSONWithList(con.Out, "results", func(w io.Writer) (any, error) {
			return question.Head(), results.Write(ctx, w, keys)
		})
	}
	if r := question.Rollout; r.Shifting() {
		con.Note("the set is shifting to version %d; a key is also written to any nodes after an empty column", r.To)
	}
	var unowned atomic.Bool
	results.Observe = func(_ int, owners []int32) {
		if slices.Contains(owners, placement.NoOwner) {
			unowned.Store(true)
		}
	}
	head := question.Head()
	for _, line := range render.HashingNotes(head.Hashing) {
		con.Note("%s", line)
	}
	if head.Degraded {
		con.Note("too few nodes are up to give each key all its replicas")
	}
	err := results.Write(ctx, con.Out, keys)
	if unowned.Load() {
		con.Note("a key with an empty column has no fixed owner; the program picks a node each time")
	}
	return err
}
