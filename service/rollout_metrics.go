package service

import (
	"context"
	"time"

	"example.com/berth/registry"
	"example.com/berth/service/internal/metrics"
)

// clientsTime bounds what a scrape waits for the store.
const clientsTime = 2 * time.Second

func (h *handlers) addRolloutGauges() {
	h.metrics.RolloutGauges(func(yield func(metrics.SetState) bool) {
		revisions := h.clientRevisions()
		for snapshot := range h.catalog.Snapshots() {
			set := snapshot.Set
			state := metrics.SetState{Name: set.Name, Phase: string(set.Rollout.Phase), Progress: set.Rollout.Progress}
			for revision, count := range revisions[set.Name] {
				state.Clients += count
				if revision < set.Revision {
					state.Lagging += count
				}
			}
			if !yield(state) {
				return
			}
		}
	})
}

// clientRevisions counts each set's clients by revision. Without the store it
// returns nil, so that their series are absent rather than wrong.
func (h *handlers) clientRevisions() map[string]map[int64]int {
	if h.catalog.Stale() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), clientsTime)
	defer cancel()
	counts := map[string]map[int64]int{}
	err := h.registry.EachClient(ctx, func(set string, c registry.Client) {
		if counts[set] == nil {
			counts[set] = map[int64]int{}
		}
		counts[set][c.Revision]++
	})
	if err != nil {
		h.log.Warn("the metrics lack the clients", "error", err)
		return nil
	}
	return counts
}
