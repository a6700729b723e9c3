package service

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/service/internal/problem"
	"example.com/berth/service/internal/transport"
)

const defaultPageSize = 100

func (h *handlers) ListSets(r *transport.Request, params api.ListSetsParams) error {
	sets, next, err := h.registry.Sets(r.Context(), valueOr(params.After, ""), valueOr(params.Limit, defaultPageSize))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, api.SetPage{Sets: convert(sets, setOf), Next: next})
}

func (h *handlers) GetSet(r *transport.Request, name string, params api.GetSetParams) error {
	switch {
	case params.Wait != nil && params.After == nil:
		return problem.Invalid("after", "wait needs after, the revision that you last saw")
	case params.Wait == nil && params.After != nil:
		return problem.Invalid("wait", "after needs wait, the seconds to wait for another revision")
	case params.Wait != nil && h.stopping.Err() != nil:
		return errStopping
	case params.Wait != nil:
		set, err := h.watch(r, name, *params.After, time.Duration(*params.Wait)*time.Second)
		if err == nil {
			return r.JSON(http.StatusOK, setOf(set))
		}
		if h.stopping.Err() == nil {
			return err
		}
		// The server is stopping, so the time is up early.
	}
	snapshot, stale, err := h.catalog.Read(r.Context(), name)
	if err != nil {
		return err
	}
	set := setOf(snapshot.Set)
	set.Stale = stale
	return r.JSON(http.StatusOK, set)
}

// watch waits for another revision. By the time it returns one, lookups see it.
func (h *handlers) watch(r *transport.Request, name string, after int64, limit time.Duration) (registry.Set, error) {
	ctx, done, err := h.startWaiting(r)
	if err != nil {
		return registry.Set{}, err
	}
	defer done()
	set, err := h.registry.Wait(ctx, name, after, limit)
	if err != nil {
		return set, err
	}
	if err := h.catalog.Publish(ctx, set); !errors.Is(err, registry.ErrNoVersion) {
		return set, err
	}
	snapshot, _, err := h.catalog.Read(ctx, name) // The set has moved on, and that version is gone.
	if err != nil {
		return set, err
	}
	return snapshot.Set, nil
}

// startWaiting admits a request that is about to wait for long, until it calls
// done. The context also ends when the server begins to stop.
func (h *handlers) startWaiting(r *transport.Request) (_ context.Context, done func(), _ error) {
	select {
	case h.watchers <- struct{}{}:
	default:
		return nil, nil, problem.New(api.Overloaded, "", "%d watchers are waiting, which is all that fit in the server's --memory; try again shortly", cap(h.watchers))
	}
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(h.stopping, cancel)
	return ctx, func() {
		stop()
		cancel()
		<-h.watchers
	}, nil
}

func (h *handlers) DeleteSet(r *transport.Request, set string, params api.DeleteSetParams) error {
	if err := h.catalog.Delete(r.Context(), set, params.Expect); err != nil {
		return err
	}
	h.log.Info("deleted", "set", set, "client", r.RemoteAddr)
	r.Reply.WriteHeader(http.StatusNoContent)
	return nil
}
