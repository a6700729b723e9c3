package service

import (
	"net/http"

	"example.com/berth/api"
	"example.com/berth/service/internal/transport"
	"example.com/berth/service/preview"
)

func (h *handlers) Balance(r *transport.Request, params api.BalanceParams) error {
	side, err := h.catalog.Side(r.Lease, params.Set, valueOr(params.Version, 0))
	if err != nil {
		return err
	}
	if err := r.Lease.Take(preview.Footprint(side.Lookup, side.Lookup)); err != nil {
		return err
	}
	balance, err := side.Balance(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, balance)
}
