package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/berth/cmd/berth/internal/change"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/service/preview"
)

const proposalHelp = `FILE is a node file, or - for standard input. What it leaves unsaid of the
algorithm, replicas and options comes from the flags, and then from the active
version. Without FILE, the flags change the active version.`

// proposalFlags say what a set should become.
func (c command) proposalFlags(o *change.Options) {
	flags := c.Flags()
	flags.StringArrayVar(&o.Edits.Add, "add", nil, "add a `NODE`, as NAME or NAME,weight=2,zone=Z,address=A,labels.L=V; repeatable")
	flags.StringArrayVar(&o.Edits.Remove, "remove", nil, "remove a `NODE`; repeatable")
	flags.StringArrayVar(&o.Edits.Weight, "weight", nil, "set a weight, as `NODE=WEIGHT`; repeatable")
	flags.StringArrayVar(&o.Edits.Down, "down", nil, "mark a `NODE` as down; repeatable")
	flags.StringArrayVar(&o.Edits.Up, "up", nil, "mark a `NODE` as up; repeatable")
	flags.BoolVar(&o.Rebalance, "rebalance", false, "even out the table of partitions, by the fewest moves")
	for _, name := range []string{"remove", "weight", "down", "up"} {
		_ = c.RegisterFlagCompletionFunc(name, nodeCompleter(&o.Refs.Server)) // The flag exists.
	}
	c.refFlags(&o.Refs)
}

func (c command) createFlag(o *change.Options) {
	c.Flags().BoolVar(&o.Create, "create", false, "allow a set that does not exist yet")
}

// diffFlags say how to measure a change and report it.
func (c command) diffFlags(o *change.Options) {
	c.sizedKeyFlags(&o.Keys)
	c.Flags().StringVar(&o.Moves, "moves", "", "write each key that moves, or without --keys each partition, to `FILE`, as JSON Lines")
	c.Flags().Func("range", "take only the keys in this `RANGE` of a rollout, such as 0.25-0.5", func(text string) (err error) {
		o.Range, err = preview.ParseRange(text)
		return err
	})
	c.gateFlags(o)
	c.capacityFlag(&o.Capacity)
	c.reportFlags()
	c.Flags().StringVar(&c.console.MarkdownFile, "markdown-file", "", "also write the report to `FILE` as Markdown")
}

// gateFlags stop a change for what its plan shows.
func (c command) gateFlags(o *change.Options) {
	c.Flags().Func("max-moved", "exit with status 3 if more than this `SHARE` moves, such as 10% or 0.1", func(text string) error {
		share, err := preview.ParseShare(text)
		o.Budget = &share
		return err
	})
	c.Flags().Func("fail-on", "exit with status 3 on the warning with this `CODE`; repeatable", func(text string) error {
		for code := range strings.SplitSeq(text, ",") {
			if !slices.Contains(preview.WarningCodes, preview.WarningCode(code)) {
				return fmt.Errorf("the codes are %v", preview.WarningCodes)
			}
			o.FailOn = append(o.FailOn, preview.WarningCode(code))
		}
		return nil
	})
}

func (c command) expectFlag(o *change.Options) {
	c.Flags().Func("expect", "exit with status 4 unless the set is at this `REVISION` (0: it does not exist)", func(text string) error {
		revision, err := strconv.ParseInt(text, 10, 64)
		if err != nil || revision < 0 {
			return errors.New("it must be a revision, as 'berth sets' shows it")
		}
		o.Expect = &revision
		return nil
	})
}

func (c command) atOnceFlag(o *change.Options) {
	c.Flags().BoolVar(&o.AtOnce, "at-once", false, "move a protected set's keys without a rollout")
}

func parseVersion(text string) (int64, error) {
	version, err := strconv.ParseInt(text, 10, 64)
	if err != nil || version < 1 {
		return 0, exit.Usagef("%q is not the number of a version", text)
	}
	return version, nil
}

func (c command) yesFlag() {
	c.Flags().BoolVarP(&c.console.Yes, "yes", "y", false, "go ahead without asking")
}

// writeFlags belong to every command that raises a set's revision.
func (c command) writeFlags(o *change.Options) {
	c.expectFlag(o)
	c.Flags().StringVarP(&o.Comment, "comment", "m", "", "say why, in `TEXT` for the history")
	c.jsonFlag()
}

// reviewFlags belong to the commands that show a plan, ask, and write.
func (c command) reviewFlags(o *change.Options) {
	c.yesFlag()
	c.gateFlags(o)
	c.writeFlags(o)
	c.allFlag()
}
