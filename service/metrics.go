package service

import (
	"iter"

	"example.com/berth/registry"
	"example.com/berth/service/internal/admission"
	"example.com/berth/service/internal/transport"
)

// scrapeBytes is what a scrape holds for each set.
const scrapeBytes = 1536

func (h *handlers) GetMetrics(r *transport.Request) error {
	var size int64
	for s := range h.catalog.Snapshots() {
		if size += scrapeBytes; s.Set.Protected { // It is likely to have the series of rollouts and clients too.
			size += 2 * scrapeBytes
		}
	}
	r.Lease.Priority = admission.Write // Overload is when metrics matter most.
	if err := r.Lease.Take(size); err != nil {
		return err
	}
	h.metrics.ServeHTTP(&r.Reply, r.Request)
	return nil
}

// addGauges adds the series that are read off the server at each scrape.
func (h *handlers) addGauges() {
	m := h.metrics
	m.SetGauge("berth_active_version", "The version that lookups on a set use.", h.eachSet(func(s registry.Set) int64 { return s.Active }))
	m.SetGauge("berth_revision", "The revision of a set that this server has reached.", h.eachSet(func(s registry.Set) int64 { return s.Revision }))
	h.addRolloutGauges()
	m.Gauge("berth_cache_bytes", "Memory that compiled versions hold, the active ones included.", h.catalog.Size)
	m.Gauge("berth_request_bytes", "Memory that requests in flight have reserved.", h.budget.Used)
	m.Gauge("berth_connections", "Connections that are open.", h.budget.Connections)
	m.Gauge("berth_watchers", "Requests that are waiting for a set to change.", func() int64 { return int64(len(h.watchers)) })
	m.Gauge("berth_stale", "1 while the server is cut off from its store.", func() int64 {
		if h.catalog.Stale() {
			return 1
		}
		return 0
	})
}

func (h *handlers) eachSet(value func(registry.Set) int64) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for snapshot := range h.catalog.Snapshots() {
			if !yield(snapshot.Set.Name, value(snapshot.Set)) {
				return
			}
		}
	}
}
