package change

import (
	"cmp"
	"context"
	"fmt"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/edit"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
	"example.com/berth/service/placement"
)

// Apply reviews what a file, which may be "", and the options propose, and stores
// it. It asks first only if the version is to become active.
func Apply(ctx context.Context, con *console.Console, o Options, set, file string, activate bool) error {
	c, err := propose(ctx, con, o, set, file)
	if err != nil {
		return err
	}
	return c.store(ctx, activate)
}

// Mark marks nodes down or up, as the edits say.
func Mark(ctx context.Context, con *console.Console, o Options, set string) error {
	c, err := begin(ctx, con, o, set)
	if err != nil {
		return err
	}
	if err := c.propose(ctx, ""); err != nil {
		return err
	}
	return c.store(ctx, true)
}

func (c *change) store(ctx context.Context, activate bool) error {
	plan, err := c.review(ctx)
	if err != nil {
		return err
	}
	if c.changesNothing() {
		return c.con.Done(c.before.Record, "%s stays active, at revision %d.", c.before.Label, c.revision)
	}
	if activate {
		if err := c.con.Confirm(ctx, plan.Question(c.set)); err != nil {
			return err
		}
	}
	params := api.StoreVersionParams{Activate: &activate, Comment: &c.Comment, Expect: &c.revision}
	v, err := c.client.Store(ctx, c.set, c.after.Topology(), params)
	switch {
	case err != nil:
		return c.failed(err)
	case activate:
		return c.con.Done(v, "%s@%d is now active, at revision %d.", v.Set, v.Version, v.Revision)
	}
	return c.con.Done(v, "%s@%d is stored. To activate it: berth activate %[1]s %[2]d", v.Set, v.Version)
}

// Activate makes a stored version the active one.
func Activate(ctx context.Context, con *console.Console, o Options, set string, version int64) error {
	c, err := begin(ctx, con, o, set)
	if err != nil {
		return err
	}
	if err := c.checkExpect(); err != nil && version != c.before.Version {
		return err
	}
	if err := c.target(ctx, version); err != nil {
		return err
	}
	if err := c.checkRevivals(); err != nil {
		return err
	}
	return c.activate(ctx, api.ActivationRequest{Version: &version})
}

// checkRevivals refuses a version that brings a down node back and does anything else too.
func (c *change) checkRevivals() error {
	down, masked := edit.DownNodes(c.current()), c.after.Topology().Clone()
	var revived []string
	for i, node := range masked.Nodes {
		if down[node.Name] && !node.Down {
			revived, masked.Nodes[i].Down = append(revived, node.Name), true
		}
	}
	if len(revived) == 0 || placement.Same(c.current(), masked) {
		return nil
	}
	return exit.WithHint(fmt.Errorf("node %q is down, and %s would bring it back along with its other changes", revived[0], c.after.Label),
		"if the node is ready, name it in 'berth up %s' first; to keep it down, run 'berth show %s | berth apply %s - --down NODE --yes'", c.set, c.after.Label, c.set)
}

// Rollback undoes the last activation that still stands.
func Rollback(ctx context.Context, con *console.Console, o Options, set string) error {
	c, record, err := beginWithRecord(ctx, con, o, set)
	if err != nil {
		return err
	}
	if record.Previous == 0 {
		return exit.WithHint(fmt.Errorf("set %q has no activation left to undo", set),
			"'berth history %s' lists the versions, and 'berth activate %[1]s N' picks one", set)
	}
	if err := c.target(ctx, record.Previous); err != nil {
		return err
	}
	return c.activate(ctx, api.ActivationRequest{Rollback: true})
}

// beginWithRecord is begin, with the set's record as of the same revision, which must be the expected one.
func beginWithRecord(ctx context.Context, con *console.Console, o Options, set string) (*change, *api.Set, error) {
	c, err := begin(ctx, con, o, set)
	if err != nil {
		return nil, nil, err
	}
	record, err := c.client.Set(ctx, set)
	if err == nil && record.Revision != c.revision {
		err = c.stale(fmt.Errorf("someone else has just changed set %q", set))
	}
	return c, record, cmp.Or(err, c.checkExpect())
}

// target makes a stored version what the set is to become.
func (c *change) target(ctx context.Context, number int64) error {
	version, err := c.client.Version(ctx, c.set, number)
	if err == nil {
		c.after, err = ref.Stored(version)
	}
	return err
}

func (c *change) activate(ctx context.Context, request api.ActivationRequest) error {
	if c.after.Version != c.before.Version {
		plan, err := c.review(ctx)
		if err != nil {
			return err
		}
		if err := c.con.Confirm(ctx, plan.Question(c.set)); err != nil {
			return err
		}
	}
	request.Expect, request.Comment = &c.revision, c.Comment
	set, err := c.client.Activate(ctx, c.set, request)
	switch {
	case err != nil:
		return c.failed(err)
	case set.Revision == c.revision:
		return c.con.Done(set, "%s stays active, at revision %d.", c.after.Label, set.Revision)
	}
	return c.con.Done(set, "%s is now active, at revision %d.", c.after.Label, set.Revision)
}

// Delete removes a set, with its versions and history.
func Delete(ctx context.Context, con *console.Console, o Options, set string) error {
	c, err := begin(ctx, con, o, set)
	if err != nil {
		return err
	}
	if err := c.checkExpect(); err != nil {
		return err
	}
	if err := con.Show(render.Deletion(c.before.Record)); err != nil {
		return err
	}
	if err := con.Confirm(ctx, fmt.Sprintf("Delete %s for good?", set)); err != nil {
		return err
	}
	if err := c.client.Delete(ctx, set, c.revision); err != nil {
		return c.failed(err)
	}
	return con.Done(nil, "%s is deleted.", set)
}
