package service

import (
	"context"
	"net/http"
	"time"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/service/internal/catalog"
)

const (
	defaultPageSize = 100
	// watcherBytes is what a waiting watcher holds: two goroutines and their buffers.
	watcherBytes = 24 << 10
	// entryBytes is what an entry of a page can hold, as a record and decoded.
	entryBytes = 2*registry.MaxComment + 1024
)

// ListSets implements GET /sets.
func (s *Server) ListSets(w http.ResponseWriter, r *http.Request, params api.ListSetsParams) {
	sets, next, err := s.registry.Sets(r.Context(), valueOr(params.After, ""), valueOr(params.Limit, defaultPageSize))
	s.answer(w, r, http.StatusOK, api.SetPage{Sets: convert(sets, setOf), Next: next}, err)
}

// GetSet implements GET /sets/{set}.
func (s *Server) GetSet(w http.ResponseWriter, r *http.Request, set string, params api.GetSetParams) {
	reply, err := s.getSet(r.Context(), set, params)
	s.answer(w, r, http.StatusOK, reply, err)
}

func (s *Server) getSet(ctx context.Context, name string, params api.GetSetParams) (api.Set, error) {
	switch {
	case params.Wait != nil && params.After == nil:
		return api.Set{}, invalidf("after", "wait needs after, the revision that you last saw")
	case params.Wait == nil && params.After != nil:
		return api.Set{}, invalidf("wait", "after needs wait, the seconds to wait for another revision")
	case params.Wait != nil && s.stopping.Err() != nil:
		return api.Set{}, errStopping
	case params.Wait != nil:
		if set, err := s.watch(ctx, name, *params.After, time.Duration(*params.Wait)*time.Second); err == nil || s.stopping.Err() == nil {
			return setOf(set), err
		}
		// The server is stopping, so the time is up early.
	}
	snapshot, stale, err := s.catalog.Read(ctx, name)
	if err != nil {
		return api.Set{}, err
	}
	set := setOf(snapshot.Set)
	set.Stale = stale
	return set, nil
}

// watch waits for another revision. By the time it returns one, lookups see it.
func (s *Server) watch(ctx context.Context, name string, after int64, limit time.Duration) (registry.Set, error) {
	select {
	case s.watchers <- struct{}{}:
		defer func() { <-s.watchers }()
	default:
		return registry.Set{}, problemf(api.Overloaded, "", "%d watchers are waiting, which is all that fit in the server's --memory; try again shortly", cap(s.watchers))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopping, cancel)()
	set, err := s.registry.Wait(ctx, name, after, limit)
	if err != nil {
		return set, err
	}
	return set, s.catalog.Publish(ctx, set)
}

// GetActiveVersion implements GET /sets/{set}/versions/active.
func (s *Server) GetActiveVersion(w http.ResponseWriter, r *http.Request, set string) {
	snapshot, stale, err := s.catalog.Read(r.Context(), set)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	version := versionOf(registry.Version{Summary: snapshot.Version.Stored, Topology: snapshot.Version.Lookup.Topology()})
	version.Revision, version.Stale = snapshot.Set.Revision, stale
	s.answer(w, r, http.StatusOK, version, nil)
}

// GetVersion implements GET /sets/{set}/versions/{version}.
func (s *Server) GetVersion(w http.ResponseWriter, r *http.Request, set string, number int64) {
	summary, err := s.registry.Summary(r.Context(), set, number)
	if err == nil {
		err = leaseOf(w).Take(catalog.DecodeFootprint(summary.Size, summary.Nodes))
	}
	if err != nil {
		s.fail(w, r, err)
		return
	}
	version, err := s.registry.Version(r.Context(), set, number)
	s.answer(w, r, http.StatusOK, versionOf(version), err)
}

// ListVersions implements GET /sets/{set}/versions.
func (s *Server) ListVersions(w http.ResponseWriter, r *http.Request, set string, params api.ListVersionsParams) {
	page, next, err := readPage(w, s.registry.Versions, set, params.Before, params.Limit)
	s.answer(w, r, http.StatusOK, api.VersionPage{Versions: convert(page, summaryOf), Next: next}, err)
}

// ListActivations implements GET /sets/{set}/activations.
func (s *Server) ListActivations(w http.ResponseWriter, r *http.Request, set string, params api.ListActivationsParams) {
	page, next, err := readPage(w, s.registry.Activations, set, params.Before, params.Limit)
	s.answer(w, r, http.StatusOK, api.ActivationPage{Activations: convert(page, activationOf), Next: next}, err)
}

// readPage reads one page of a set's history.
func readPage[T any](w http.ResponseWriter, read func(context.Context, string, int64, int) ([]T, int64, error), set string, before *int64, limit *int) ([]T, int64, error) {
	lease, size := leaseOf(w), valueOr(limit, defaultPageSize)
	if err := lease.Take(int64(size) * entryBytes); err != nil {
		return nil, 0, err
	}
	return read(lease.Context(), set, valueOr(before, 0), size)
}
