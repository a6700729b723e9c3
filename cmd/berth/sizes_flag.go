package main

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/console"
)

// A sizesFlag is a switch beside --keys, and alone takes a file of its own.
// Flags cannot do both, so that file arrives among the arguments.
type sizesFlag struct {
	cmd  *cobra.Command
	keys *console.KeyFile
	at   int // the number of arguments before it
}

func (f *sizesFlag) String() string { return strconv.FormatBool(f.keys.Sizes) }

func (f *sizesFlag) Type() string { return "bool" }

func (f *sizesFlag) IsBoolFlag() bool { return true }

func (f *sizesFlag) Set(text string) error {
	on, err := strconv.ParseBool(text)
	f.keys.Sizes, f.at = on, f.cmd.Flags().NArg()
	if err != nil {
		f.keys.PartitionSizes = text // It was --sizes=FILE.
	}
	return nil
}

// ownArguments returns a command's arguments without the file of --sizes.
func ownArguments(cmd *cobra.Command, args []string) []string {
	flag := cmd.Flags().Lookup("sizes")
	if flag == nil {
		return args
	}
	f, ok := flag.Value.(*sizesFlag)
	if !ok || !f.keys.Sizes || f.keys.Path != "" || f.at >= len(args) || len(args) == 1 {
		return args
	}
	f.keys.PartitionSizes = args[f.at]
	return slices.Delete(slices.Clone(args), f.at, f.at+1)
}
