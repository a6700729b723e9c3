package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/files"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/nodefile"
)

// arguments checks a command's arguments against the names in its usage line,
// where brackets mark an optional one and dots one that repeats.
func arguments(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing; the usage is 'berth %s'", strings.TrimSuffix(names[len(args)], "..."), cmd.Use)
	}
	if len(args) > len(names) && !strings.Contains(cmd.Use, "...") {
		return fmt.Errorf("%q is one argument too many; the usage is 'berth %s'", args[len(names)], cmd.Use)
	}
	if len(args) > 0 && names[0] == "SET" {
		return registry.CheckName(args[0])
	}
	return nil
}

const refHelp = `A REF is SET for a set's active version, SET@N for version N, or a node file:
YAML, JSON, CSV, TSV, plain names, or the configuration of nginx, HAProxy or
twemproxy. With files alone, no server is needed.`

// refFlags say how to turn a REF into a topology.
type refFlags struct {
	server   serverFlags
	pool     string
	settings nodefile.Settings
}

func (f *refFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.settings.Algorithm, "algorithm", "", "the algorithm's `NAME`, where a file gives none")
	flags.Func("replicas", "give each key `N` owners, where a file does not say", func(text string) (err error) {
		if f.settings.Replicas, err = strconv.Atoi(text); err != nil || f.settings.Replicas < 1 {
			return errors.New("it must be a whole number, at least 1")
		}
		return nil
	})
	f.settings.Options = topology.Options{}
	flags.Func("option", "set an option of the algorithm, as `NAME=VALUE`; repeatable", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it must be NAME=VALUE, such as points=160")
		}
		f.settings.Options[name] = nodefile.OptionValue(name, value)
		return nil
	})
	flags.StringVar(&f.pool, "pool", "", "the `NAME` of an nginx upstream, HAProxy backend or twemproxy pool")
	f.server.register(cmd)
	_ = cmd.RegisterFlagCompletionFunc("algorithm", completeAlgorithms) // The flag exists.
}

func (f *refFlags) resolver(cmd *cobra.Command) ref.Resolver {
	open := func(path string) (io.ReadCloser, error) { return files.Open(cmd.Context(), path) }
	return ref.Resolver{Connect: f.server.connect, Open: open, Pool: f.pool, Settings: f.settings}
}

// resolve returns a topology for each REF.
func (f *refFlags) resolve(cmd *cobra.Command, names ...string) ([]*ref.Ref, error) {
	refs, err := f.resolver(cmd).Resolve(cmd.Context(), names...)
	if err != nil {
		return nil, err
	}
	for _, r := range refs {
		if r.Stale {
			note(cmd, "the server is cut off from its store, so %s may no longer be active", r.Label)
		}
	}
	return refs, nil
}

// resolveOne returns the topology of a REF, with the excluded nodes down.
func (f *refFlags) resolveOne(cmd *cobra.Command, name string, exclude excludeFlag) (*ref.Ref, error) {
	refs, err := f.resolve(cmd, name)
	if err != nil {
		return nil, err
	}
	return refs[0], exclude.apply(refs...)
}

// excludeFlag treats nodes as down.
type excludeFlag []string

func (f *excludeFlag) register(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArrayVar((*[]string)(f), "exclude", nil, usage+"; repeatable")
}

func (f excludeFlag) apply(refs ...*ref.Ref) (err error) {
	for _, r := range refs {
		if r.Lookup, err = r.With(0, f); err != nil {
			return fmt.Errorf("%s: %w", r.Label, err)
		}
	}
	return nil
}

// formatFlags choose the form of a command's result.
type formatFlags struct {
	json, markdown, all bool
}

func (f *formatFlags) registerJSON(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON, for scripts")
}

func (f *formatFlags) registerAll(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.all, "all", false, "list every node, however many there are")
}

func (f *formatFlags) registerReport(cmd *cobra.Command) {
	f.registerJSON(cmd)
	f.registerAll(cmd)
	cmd.Flags().BoolVar(&f.markdown, "markdown", false, "print Markdown, for a pull request")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
}

// print writes a result: the value as JSON, or else the page.
func (f *formatFlags) print(w io.Writer, value any, page *render.Page) error {
	switch {
	case f.json:
		return render.JSON(w, value)
	case f.markdown:
		return page.WriteMarkdown(w)
	}
	return page.WriteText(w)
}

// guardFlags stop a change that is larger, or starts elsewhere, than was meant.
type guardFlags struct {
	budget *float64
	expect *int64
}

func (f *guardFlags) registerBudget(cmd *cobra.Command) {
	cmd.Flags().Func("max-moved", "exit with status 3 if more than this `SHARE` moves, such as 10% or 0.1", func(text string) error {
		// Shifting the point in the text makes 7% exactly the number that 0.07 is.
		if percent, ok := strings.CutSuffix(text, "%"); ok {
			text = percent + "e-2"
		}
		share, err := strconv.ParseFloat(text, 64)
		if inRange := share >= 0 && share <= 1; err != nil || !inRange {
			return errors.New("it must be from 0% to 100%, or from 0 to 1")
		}
		f.budget = &share
		return nil
	})
}

func (f *guardFlags) registerExpect(cmd *cobra.Command) {
	cmd.Flags().Func("expect", "exit with status 4 unless the set is at this `REVISION` (0: it does not exist)", func(text string) error {
		revision, err := strconv.ParseInt(text, 10, 64)
		if err != nil || revision < 0 {
			return errors.New("it must be a revision, as 'berth sets' shows it")
		}
		f.expect = &revision
		return nil
	})
}

// oneStdin refuses to read two things from standard input.
func oneStdin(paths ...string) error {
	taken := false
	for _, path := range paths {
		if path == "-" && taken {
			return usagef("only one input can come from standard input")
		}
		taken = taken || path == "-"
	}
	return nil
}

// note tells the user something that is no part of the result.
func note(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.ErrOrStderr(), "note: %s\n", render.Plain(fmt.Sprintf(format, args...)))
}
