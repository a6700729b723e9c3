package ref

import (
	"context"
	"fmt"

	"example.com/berth/service/preview"
)

// KeyChanged warns that a diff's figures do not hold, as [Comparable] explains.
const KeyChanged preview.WarningCode = "key_changed"

// Comparable returns an error if the sides are configurations that hash
// different things. A diff takes the keys to be the same on both.
func Comparable(before, after *Ref) error {
	was, is := before.Topology().HashKey(), after.Topology().HashKey()
	if was == "" || is == "" || was == is {
		return nil
	}
	return fmt.Errorf("%s hashes %s but %s hashes %s, so any key may move, and Berth cannot tell how many", before.Label, was, after.Label, is)
}

// Attribute fills in what only the sides of a diff know: the set and versions,
// as far as they are of one set, and whether they can be compared.
func Attribute(diff preview.Diff, before, after *Ref) preview.Diff {
	if err := Comparable(before, after); err != nil {
		diff.Warnings = append(diff.Warnings, preview.Warning{Code: KeyChanged, Message: err.Error()})
	}
	diff.Set, diff.From, diff.Stale = before.Set, before.Version, before.Stale || after.Stale
	if before.Set == "" || before.Set == after.Set {
		diff.Set, diff.To = after.Set, after.Version
	}
	return diff
}

// Creation returns the diff of making a new set: every node is added, and as
// there were no keys, none moves.
func Creation(ctx context.Context, set string, r *Ref) (preview.Diff, error) {
	diff, err := preview.Compare(ctx, r.Lookup, r.Lookup, 1)
	diff.Set = set
	for i := range diff.Nodes {
		node := &diff.Nodes[i]
		node.Change, node.Before, node.Gained = preview.Added, 0, node.After
	}
	return diff, err
}
