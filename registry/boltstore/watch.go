package boltstore

import (
	"context"
	"maps"
	"slices"
	"sync"

	"example.com/berth/registry/kv"
)

// Watch implements kv.Store. No other process can commit, so it misses nothing.
func (s *Store) Watch(ctx context.Context, changed func(keys []string) error) error {
	wake := s.watchers.add()
	defer s.watchers.remove(wake)
	if err := changed(nil); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-wake:
		}
		if keys := s.watchers.take(wake); len(keys) > 0 {
			if err := changed(keys); err != nil {
				return err
			}
		}
	}
}

// watchers holds, under the channel that wakes each call of Watch, the keys
// that it has yet to report.
type watchers struct {
	mu      sync.Mutex
	pending map[chan struct{}]map[string]bool
}

func (w *watchers) add() chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending == nil {
		w.pending = map[chan struct{}]map[string]bool{}
	}
	wake := make(chan struct{}, 1)
	w.pending[wake] = map[string]bool{}
	return wake
}

func (w *watchers) remove(wake chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.pending, wake)
}

func (w *watchers) take(wake chan struct{}) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.pending[wake])
	return slices.Collect(maps.Keys(w.pending[wake]))
}

func (w *watchers) notify(put []kv.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for wake, keys := range w.pending {
		for _, e := range put {
			keys[e.Key] = true
		}
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}
