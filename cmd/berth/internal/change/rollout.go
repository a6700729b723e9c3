package change

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/console"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/ref"
	"example.com/berth/cmd/berth/internal/render"
)

// RolloutOptions hold what a command line says about a rollout. Each command takes some of them.
type RolloutOptions struct {
	Change Options
	// To is a stored version to roll out, in place of a file or edits.
	To int64
	// Copy and Drop are the user's command lines. NoCopy says that there is nothing to copy.
	Copy, Drop string
	NoCopy     bool
	// Every is the pause between steps, and Settle the time that clients without
	// a name are given to see each one. After EvictAfter, unless 0, laggards are evicted.
	Every, Settle, EvictAfter time.Duration
}

// A rollout takes a set through the steps of one. Each write names the revision
// that the one before it left, so it stops when anyone else changes the set.
type rollout struct {
	*change
	RolloutOptions
}

func beginRollout(ctx context.Context, con *console.Console, o RolloutOptions, set string) (rollout, error) {
	c, err := begin(ctx, con, o.Change, set)
	if errors.Is(err, api.NotFound) && ref.IsFile(set) {
		err = exit.WithHint(err, "the set comes first, as in 'berth rollout run SET FILE'")
	}
	return rollout{c, o}, err
}

// StartRollout reviews what a file, which may be "", and the options propose, and
// starts the rollout to it.
func StartRollout(ctx context.Context, con *console.Console, o RolloutOptions, set, file string) error {
	r, err := beginRollout(ctx, con, o, set)
	if err != nil {
		return err
	}
	if err := r.open(ctx, file); err != nil {
		return err
	}
	return r.done()
}

// ShiftRollout sets a rollout's progress.
func ShiftRollout(ctx context.Context, con *console.Console, o RolloutOptions, set string, progress float64) error {
	return oneStep(ctx, con, o, set, func(r rollout) error { return r.shift(ctx, progress, r.Comment) })
}

// FinishRollout ends the writes to a rollout's old side.
func FinishRollout(ctx context.Context, con *console.Console, o RolloutOptions, set string) error {
	return oneStep(ctx, con, o, set, func(r rollout) error { return r.step(ctx, r.client.FinishRollout) })
}

// CloseRollout removes a finished or aborted rollout.
func CloseRollout(ctx context.Context, con *console.Console, o RolloutOptions, set string) error {
	return oneStep(ctx, con, o, set, func(r rollout) error { return r.step(ctx, r.client.CloseRollout) })
}

func oneStep(ctx context.Context, con *console.Console, o RolloutOptions, set string, step func(rollout) error) error {
	r, err := beginRollout(ctx, con, o, set)
	if err != nil {
		return err
	}
	if err := r.checkExpect(); err != nil {
		return err
	}
	if err := step(r); err != nil {
		return err
	}
	return r.done()
}

// RolloutStatus prints where a set's rollout is, and whom it waits for. With
// wait, it first waits until the set is settled.
func RolloutStatus(ctx context.Context, con *console.Console, o RolloutOptions, set string, wait bool) error {
	r, err := beginRollout(ctx, con, o, set)
	if err == nil && wait {
		err = r.awaitClients(ctx)
	}
	if err != nil && exit.Status(err) != exit.Stale { // A set that has moved on is read again below.
		return err
	}
	clients, err := r.client.Clients(ctx, set, namedLaggards)
	if err != nil {
		return err
	}
	if clients.Revision != r.record.Revision {
		return RolloutStatus(ctx, con, o, set, wait)
	}
	status := struct {
		*api.Set
		Settled bool `json:"settled"`
	}{r.record, clients.Settled}
	return con.Print(status, render.RolloutStatus(r.record, clients))
}

func (r rollout) shift(ctx context.Context, progress float64, comment string) error {
	return r.wrote(r.client.SetRollout(ctx, r.set, api.RolloutRequest{Progress: &progress, Expect: &r.record.Revision, Comment: comment}))
}

func (r rollout) step(ctx context.Context, call func(context.Context, string, api.StepRequest) (*api.Set, error)) error {
	return r.wrote(call(ctx, r.set, api.StepRequest{Expect: &r.record.Revision, Comment: r.Comment}))
}

// wrote takes the outcome of a write.
func (c *change) wrote(record *api.Set, err error) error {
	if err != nil {
		return c.failed(err)
	}
	c.record = record
	return nil
}

// done reports where the set now is, and what comes next.
func (r rollout) done() error {
	return r.con.Done(r.record, "%s", strings.TrimSpace(render.State(r.record)+" "+render.NextStep(r.record)))
}

// say tells a person how the work goes.
func (r rollout) say(format string, args ...any) {
	fmt.Fprintln(r.con.Human(), render.Plain(fmt.Sprintf(format, args...)))
}
