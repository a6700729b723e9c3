package service

import (
	"net/http"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/service/internal/transport"
)

func (h *handlers) Prune(r *transport.Request, set string, body api.PruneRequest) error {
	pruned, err := h.prune(r, set, body.Keep, body.Expect)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, api.Pruned{Set: set, Versions: pruned.Versions, Activations: pruned.Activations, Kept: pruned.Kept})
}

// autoPrune applies Config.KeepVersions after a write, which stands whatever comes
// of that. It leaves the work to a later write during a backup, which would start the set over.
func (h *handlers) autoPrune(r *transport.Request, set string) {
	if h.keepVersions == 0 || len(h.backups) > 0 {
		return
	}
	if _, err := h.prune(r, set, h.keepVersions, nil); err != nil {
		h.log.Warn("pruning failed", "set", set, "error", err)
	}
}

func (h *handlers) prune(r *transport.Request, set string, keep int, expect *int64) (registry.Pruned, error) {
	pruned, err := h.catalog.Prune(r.Context(), set, keep, expect)
	if err == nil && pruned.Versions > 0 {
		h.log.Info("pruned", "set", set, "versions", pruned.Versions, "kept", pruned.Kept, "client", r.RemoteAddr)
	}
	return pruned, err
}
