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
	options := catalog.WriteOptions{Comment: body.Comment, Expect: body.Expect, MaxMoved: body.MaxMoved}
	switch {
	case body.Rollback == (body.Version != nil):
		return problem.Invalid("version", `give either a version, as in {"version": 2}, or "rollback": true`)
	case body.Rollback:
		set, err = h.catalog.Rollback(r.Lease, name, options)
	default:
		set, err = h.catalog.Activate(r.Lease, name, *body.Version, options)
	}
	if err != nil {
		return err
	}
	h.log.Info("activated", "set", name, "version", set.Active, "revision", set.Revision, "client", r.RemoteAddr)
	return r.JSON(http.StatusOK, setOf(set))
}

func (h *handlers) ListActivations(r *transport.Request, set string, params api.ListActivationsParams) error {
	page, next, err := readPage(r, h.registry.Activations, set, params.Before, params.Limit)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, api.ActivationPage{Activations: convert(page, activationOf), Next: next})
}
