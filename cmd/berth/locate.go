package main

import (
	"cmp"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
)

type locateFlags struct {
	refs    refFlags
	keys    keyFlags
	exclude excludeFlag
	compare string
	format  formatFlags
}

func locateCommand() *cobra.Command {
	var f locateFlags
	cmd := &cobra.Command{
		Use:     "locate REF [KEY...]",
		GroupID: groupInspect,
		Short:   "Print the nodes that own keys",
		Long: `Print each key and then its owners, with tabs between. Keys come from the
arguments, from --keys, or else from standard input.

` + refHelp,
		Example: `  berth locate cache user:42 user:43
  berth locate nodes.yaml --keys keys.txt > owners.tsv
  berth locate cache@1 --compare cache@2 user:42`,
		Args:              arguments,
		ValidArgsFunction: completer(&f.refs.server),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1:]) },
	}
	f.keys.register(cmd)
	cmd.Flags().StringVar(&f.compare, "compare", "", "also print each key's owners in this `REF`")
	f.exclude.register(cmd, "treat this `NODE` as down")
	f.format.registerJSON(cmd)
	f.refs.register(cmd)
	return cmd
}

func (f *locateFlags) run(cmd *cobra.Command, name string, keys []string) error {
	if len(keys) > 0 && f.keys.path != "" {
		return usagef("give keys as arguments or with --keys, not both")
	}
	if len(keys) == 0 {
		f.keys.path = cmp.Or(f.keys.path, "-")
	}
	if err := oneStdin(name, f.compare, f.keys.path); err != nil {
		return err
	}
	names := []string{name}
	if f.compare != "" {
		names = append(names, f.compare)
	}
	refs, err := f.refs.resolve(cmd, names...)
	if err != nil {
		return err
	}
	if err := f.exclude.apply(refs...); err != nil {
		return err
	}
	write := func(keys keyio.Source) error { return f.write(cmd, refs, keys) }
	if len(keys) == 0 {
		return f.keys.stream(cmd, !render.IsTerminal(cmd.OutOrStdout()), write)
	}
	if info, err := os.Stat(keys[0]); len(keys) == 1 && err == nil && info.Mode().IsRegular() {
		note(cmd, "%s is taken as a key; to locate the keys in that file, put --keys before it", keys[0])
	}
	var list keyio.List
	if err := list.ParseArgs("KEY", keys, f.keys.format); err != nil {
		return err
	}
	return write(f.keys.filter(&list))
}

// located is the API's reply without its results, and without a set for a file.
type located struct {
	Set      string `json:"set,omitzero"`
	Version  int64  `json:"version,omitzero"`
	Checksum string `json:"checksum"`
	Degraded bool   `json:"degraded,omitzero"`
	Stale    bool   `json:"stale,omitzero"`
}

func (f *locateFlags) write(cmd *cobra.Command, refs []*ref.Ref, keys keyio.Source) error {
	r := refs[0]
	results := keyio.Results{Lookup: r.Lookup, TSV: !f.format.json}
	if len(refs) > 1 {
		results.Compared = refs[1].Lookup
	}
	if f.format.json {
		reply := located{r.Set, r.Version, r.Checksum(), r.Degraded(), r.Stale}
		if r.Record != nil {
			reply.Checksum = r.Record.Checksum // As in the API, the flags do not change it.
		}
		return render.JSONWithList(cmd.OutOrStdout(), "results", func(w io.Writer) (any, error) {
			return reply, results.Write(cmd.Context(), w, keys)
		})
	}
	var unowned atomic.Bool
	results.Observe = func(owners, compared []int32) {
		if slices.Contains(owners, placement.NoOwner) || slices.Contains(compared, placement.NoOwner) {
			unowned.Store(true)
		}
	}
	if r.Degraded() {
		note(cmd, "too few nodes are up to give each key all its replicas")
	}
	err := results.Write(cmd.Context(), cmd.OutOrStdout(), keys)
	if unowned.Load() {
		note(cmd, "a key with an empty column has no fixed owner; the program picks a node each time")
	}
	return err
}
