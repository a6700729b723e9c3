package registry

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// A Rollout takes a set from one version to another while its data is in use.
// Its zero value stands for none.
type Rollout struct {
	From     int64   `json:"from"`
	To       int64   `json:"to"`
	Phase    Phase   `json:"phase"`
	Progress float64 `json:"progress"` // keys at a lower position are read from To
}

// Open reports whether there is a rollout.
func (r Rollout) Open() bool { return r.Phase != "" }

func rolloutOf(r record.Rollout) Rollout { return Rollout{r.From, r.To, Phase(r.Phase), r.Progress} }

// A Phase says how far a rollout has come.
type Phase string

// The phases of a rollout.
const (
	Shifting Phase = "shifting" // From is active, and both sides are written to
	Finished Phase = "finished" // To is active, and From's copies can be dropped
	Aborted  Phase = "aborted"  // From is active, and To's copies can be dropped
)

// StartRollout opens a rollout from the active version to a stored one, or to what
// edit makes of that, and protects the set. The set must be settled.
func (r *Registry) StartRollout(ctx context.Context, name string, to int64, edit Edit, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if err := checkNoRollout(v.Head); err != nil {
			return Set{}, err
		}
		if err := w.checkSettled(ctx, v.Head); err != nil {
			return Set{}, err
		}
		if _, err := w.Summary(ctx, name, to); err != nil {
			return Set{}, w.retryIfChanged(ctx, v.Head, err)
		}
		edited, err := w.edit(ctx, v.Head, edit)
		if err != nil {
			return Set{}, err
		}
		target, records, err := w.replace(ctx, &v, to, edited)
		if err != nil {
			return Set{}, err
		}
		if target == v.Head.Active {
			return Set{}, fmt.Errorf("%w: version %d of set %q is the active one", ErrNoChange, target, name)
		}
		v.Head.Rollout, v.Head.Protected = record.Rollout{From: v.Head.Active, To: target, Phase: string(Shifting)}, true
		return w.advance(ctx, v, RolloutStarted, v.Head.Active, records...)
	})
}

// ShiftRollout sets a rollout's progress. To raise it, the set must be settled.
func (r *Registry) ShiftRollout(ctx context.Context, name string, progress float64, options WriteOptions) (Set, error) {
	if inRange := progress >= 0 && progress <= 1; !inRange { // nor is NaN
		return Set{}, fmt.Errorf("%w: %v is not from 0 to 1", ErrBadProgress, progress)
	}
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if err := checkPhase(v.Head, "shift", Shifting); err != nil {
			return Set{}, err
		}
		if progress == v.Head.Rollout.Progress {
			return w.unchanged(ctx, v)
		}
		if progress > v.Head.Rollout.Progress {
			if err := w.checkSettled(ctx, v.Head); err != nil {
				return Set{}, err
			}
		}
		v.Head.Rollout.Progress = math.Abs(progress) // not -0
		return w.advance(ctx, v, RolloutShifted, v.Head.Active)
	})
}

// FinishRollout makes To the active version. The set must be settled at progress 1.
func (r *Registry) FinishRollout(ctx context.Context, name string, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if err := w.checkEnd(ctx, v.Head, "finish", 1); err != nil {
			return Set{}, err
		}
		v.Head.Rollout.Phase = string(Finished)
		return w.advance(ctx, v, RolloutFinished, v.Head.Rollout.To)
	})
}

// AbortRollout ends the writes to To. The set must be settled at progress 0.
func (r *Registry) AbortRollout(ctx context.Context, name string, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if err := w.checkEnd(ctx, v.Head, "abort", 0); err != nil {
			return Set{}, err
		}
		v.Head.Rollout.Phase = string(Aborted)
		return w.advance(ctx, v, RolloutAborted, v.Head.Active)
	})
}

// CloseRollout removes a finished or aborted rollout. The set must be settled.
func (r *Registry) CloseRollout(ctx context.Context, name string, options WriteOptions) (Set, error) {
	return r.update(ctx, name, options, func(w *writer, v record.View) (Set, error) {
		if err := checkPhase(v.Head, "close", Finished, Aborted); err != nil {
			return Set{}, err
		}
		if err := w.checkSettled(ctx, v.Head); err != nil {
			return Set{}, err
		}
		v.Head.Rollout = record.Rollout{}
		return w.advance(ctx, v, RolloutClosed, v.Head.Active)
	})
}

func checkNoRollout(h record.Head) error {
	if r := rolloutOf(h.Rollout); r.Open() {
		return fmt.Errorf("%w: that of set %q from version %d to %d is %s; it must be closed first", ErrInRollout, h.Name, r.From, r.To, r.Phase)
	}
	return nil
}

func checkPhase(h record.Head, step string, phases ...Phase) error {
	switch r := rolloutOf(h.Rollout); {
	case slices.Contains(phases, r.Phase):
		return nil
	case !r.Open():
		return fmt.Errorf("%w: set %q has no rollout to %s", ErrWrongPhase, h.Name, step)
	case r.Phase == Shifting:
		return fmt.Errorf("%w: the rollout of set %q is still shifting; finish or abort it first", ErrWrongPhase, h.Name)
	default:
		return fmt.Errorf("%w: the rollout of set %q is %s, so it can only be closed", ErrWrongPhase, h.Name, r.Phase)
	}
}

// checkEnd lets the writes to one side end only once no client reads from it.
func (w *writer) checkEnd(ctx context.Context, h record.Head, step string, progress float64) error {
	if err := checkPhase(h, step, Shifting); err != nil {
		return err
	}
	if h.Rollout.Progress != progress {
		return fmt.Errorf("%w: the rollout of set %q is at progress %v; shift it to %v to %s it", ErrWrongPhase, h.Name, h.Rollout.Progress, progress, step)
	}
	return w.checkSettled(ctx, h)
}

// checkSettled returns ErrNotSettled unless every client is at the head's revision.
//
// The commit that follows needs no condition on the clients, only the usual one on
// the head. While a revision stands, a settled set stays settled: an acknowledgement
// never goes back, and a join commits only while the revision that it got stands.
func (w *writer) checkSettled(ctx context.Context, h record.Head) error {
	clients, err := w.Clients(ctx, w.name)
	switch {
	case err != nil:
		return err
	case clients.Revision != h.Revision:
		return kv.ErrConflict
	case clients.Lagging == 0:
		return nil
	}
	var names []string
	for _, c := range clients.List[:min(clients.Lagging, 5)] {
		names = append(names, c.Name)
	}
	if more := clients.Lagging - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return fmt.Errorf("%w: revision %d of set %q has not been acknowledged by %s; wait, or evict a client that is gone",
		ErrNotSettled, h.Revision, w.name, english.WordSeries(names, "and"))
}
