package main

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/remote"
	"example.com/berth/service/placement"
)

// completionWait is how long a shell may be kept waiting for a server.
const completionWait = 2 * time.Second

// A suggester lists what could stand for an argument, given the set, if any,
// that the command names. Failure is silence.
type suggester func(ctx context.Context, client *remote.Client, set string) []string

// completer completes each argument by its name in the command's usage line.
func completer(server *remote.Server) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		names := argumentNames(cmd)
		if len(args) >= len(names) && !strings.HasSuffix(cmd.Use, "...") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var found []string
		switch strings.Trim(names[min(len(args), len(names)-1)], "[].") {
		case "FILE":
			return nil, cobra.ShellCompDirectiveDefault
		case "REF":
			// Shells offer files only when there is nothing else.
			return suggest(cmd, server, suggestSets, "", typed), cobra.ShellCompDirectiveDefault
		case "SET", "SET|START":
			found = suggest(cmd, server, suggestSets, "", typed)
		case "NODE":
			found = suggest(cmd, server, suggestNodes, args[0], typed)
		case "N":
			found = suggest(cmd, server, suggestVersions, args[0], typed)
		}
		return found, cobra.ShellCompDirectiveNoFileComp
	}
}

// nodeCompleter completes a flag that names a node of the command's set.
func nodeCompleter(server *remote.Server) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return suggest(cmd, server, suggestNodes, args[0], typed), cobra.ShellCompDirectiveNoFileComp
	}
}

// suggest returns the suggestions that begin with what was typed.
func suggest(cmd *cobra.Command, server *remote.Server, list suggester, set, typed string) []string {
	if applyEnv(cmd.Flags()) != nil {
		return nil
	}
	client, err := server.Connect()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionWait)
	defer cancel()
	var found []string
	for _, word := range list(ctx, client, set) {
		if strings.HasPrefix(word, typed) && shellSafe.MatchString(word) {
			found = append(found, word)
		}
	}
	return found
}

// shellSafe matches words that mean nothing to a shell. Completion scripts may
// expand what they are given, and anyone with a write token can name a node.
var shellSafe = regexp.MustCompile(`^[\pL\pN_.:/@%+-]+$`)

func suggestSets(ctx context.Context, client *remote.Client, _ string) (names []string) {
	sets, _ := client.Sets(ctx)
	for _, set := range sets {
		names = append(names, set.Set)
	}
	return names
}

func suggestNodes(ctx context.Context, client *remote.Client, set string) (names []string) {
	active, err := client.Version(ctx, set, 0)
	if err != nil {
		return nil
	}
	for _, node := range active.Topology.Nodes {
		names = append(names, node.Name)
	}
	return names
}

func suggestVersions(ctx context.Context, client *remote.Client, set string) (numbers []string) {
	const newest = 100
	page, _ := client.Versions(ctx, set, newest)
	for _, version := range page.Versions {
		numbers = append(numbers, strconv.FormatInt(version.Version, 10))
	}
	return numbers
}

func completeAlgorithms(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, algorithm := range placement.Algorithms() {
		names = append(names, cobra.CompletionWithDesc(algorithm.Name, algorithm.Description))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
