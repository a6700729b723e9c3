package service

import (
	"net/http"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/internal/problem"
	"example.com/berth/service/internal/transport"
)

func (h *handlers) Activate(r *transport.Request, name string, body api.ActivationRequest) (err error) {
	var set registry.Set
	options := catalog.WriteOptions{Comment: body.Comment, Expect: body.Expect, MaxMoved: body.MaxMoved, AtOnce: body.AtOnce}
	switch {
	case body.Rollback == (body.Version != nil):
		return problem.Invalid("version", `give either a version, as in {"version": 2}, or "rollback": true`)
	case body.Rollback:
		set, err = h.catalog.Rollback(r.Lease, name, options)
	default:
		set, err = h.catalog.Activate(r.Lease, name, *body.Version, options)
	}
	return h.replyChanged(r, "activated", set, err)
}

func (h *handlers) Protect(r *transport.Request, name string, body api.ProtectionRequest) error {
	set, err := h.registry.Protect(r.Context(), name, body.Protected, registry.WriteOptions{Comment: body.Comment, Expect: body.Expect})
	return h.replyChanged(r, "set the protection", set, h.catalog.Written(r.Context(), set, err))
}

// replyChanged ends a write that answers with the set's record.
func (h *handlers) replyChanged(r *transport.Request, what string, set registry.Set, err error) error {
	if err != nil {
		return err
	}
	fields := []any{"set", set.Name, "version", set.Active, "revision", set.Revision, "client", r.RemoteAddr}
	if rollout := set.Rollout; rollout.Open() {
		fields = append(fields, "from", rollout.From, "to", rollout.To, "progress", rollout.Progress)
	}
	h.log.Info(what, fields...)
	h.autoPrune(r, set.Name)
	return r.JSON(http.StatusOK, setOf(set))
}

func (h *handlers) ListActivations(r *transport.Request, set string, params api.ListActivationsParams) error {
	page, next, err := readPage(r, h.registry.Activations, set, params.Before, params.Limit)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, api.ActivationPage{Activations: convert(page, activationOf), Next: next})
}
