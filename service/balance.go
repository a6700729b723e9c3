package service

import (
	"net/http"

	"example.com/berth/api"
	"example.com/berth/service/bulk"
	"example.com/berth/service/internal/problem"
	"example.com/berth/service/internal/transport"
	"example.com/berth/service/keyio"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

func (h *handlers) Balance(r *transport.Request, params api.BalanceParams) error {
	side, err := h.measuredSide(r, params)
	if err != nil {
		return err
	}
	return writeBalance(r, side)
}

func writeBalance(r *transport.Request, side scenario.Side) error {
	balance, err := side.Balance(r.Context())
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, balance)
}

func (h *handlers) BalanceBatch(r *transport.Request, p api.BalanceBatchParams) error {
	keys := newRequestKeys()
	defer keys.release()
	if err := keys.readSized(r, p.Encoding, p.Sizes); err != nil {
		return err
	}
	side, err := h.measuredSide(r, api.BalanceParams{Set: p.Set, Version: p.Version, Replicas: p.Replicas, Exclude: p.Exclude, ExcludeZone: p.ExcludeZone})
	if err != nil {
		return err
	}
	if valueOr(p.ByPartition, false) {
		if side.Sizes, err = keys.partitionSizes(r, side); err != nil {
			return err
		}
		return writeBalance(r, side)
	}
	if err := keys.admit(r, 0, side.Lookup); err != nil {
		return err
	}
	balance, err := bulk.Balance(r.Context(), side, &keys.List)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, balance)
}

func (h *handlers) Outages(r *transport.Request, p api.OutagesParams) error {
	side, err := h.measuredSide(r, api.BalanceParams{Set: p.Set, Version: p.Version, Replicas: p.Replicas, Exclude: p.Exclude, ExcludeZone: p.ExcludeZone})
	if err != nil {
		return err
	}
	return writeOutages(r, side, p.By)
}

func writeOutages(r *transport.Request, side scenario.Side, by *preview.Unit) error {
	if err := r.Lease.Take(preview.OutagesFootprint(side.Lookup, 0)); err != nil {
		return err
	}
	report, err := side.Outages(r.Context(), valueOr(by, preview.ByNode))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, report)
}

func (h *handlers) OutagesBatch(r *transport.Request, p api.OutagesBatchParams) error {
	keys := newRequestKeys()
	defer keys.release()
	if err := keys.readSized(r, p.Encoding, p.Sizes); err != nil {
		return err
	}
	side, err := h.measuredSide(r, api.BalanceParams{Set: p.Set, Version: p.Version, Replicas: p.Replicas, Exclude: p.Exclude, ExcludeZone: p.ExcludeZone})
	if err != nil {
		return err
	}
	if valueOr(p.ByPartition, false) {
		if side.Sizes, err = keys.partitionSizes(r, side); err != nil {
			return err
		}
		return writeOutages(r, side, p.By)
	}
	if err := keys.admit(r, preview.OutagesFootprint(side.Lookup, keys.Len()), side.Lookup); err != nil {
		return err
	}
	report, err := bulk.Outages(r.Context(), side, valueOr(p.By, preview.ByNode), &keys.List)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, report)
}

// measuredSide finds the side that the parameters ask about, and takes the memory for its tally.
func (h *handlers) measuredSide(r *transport.Request, p api.BalanceParams) (scenario.Side, error) {
	side, err := h.catalog.Side(r.Lease, p.Set, valueOr(p.Version, 0))
	if err != nil {
		return side, err
	}
	side, err = side.Vary(h.catalog.Compiler(r.Lease), scenario.Variant{Replicas: valueOr(p.Replicas, 0), Exclude: p.Exclude, ExcludeZones: p.ExcludeZone})
	if err != nil {
		return side, err
	}
	return side, r.Lease.Take(preview.Footprint(side.Lookup, side.Lookup))
}

// readSized reads a body of keys, which may have sizes.
func (k *requestKeys) readSized(r *transport.Request, encoding *api.KeyEncoding, sizes *bool) error {
	fields, err := k.read(r, keyio.Format{Base64: encoding != nil, Sizes: valueOr(sizes, false)})
	switch {
	case err != nil:
		return err
	case fields.Proposal != nil:
		return problem.Invalid("proposal", "the field proposal is for /diff; store the topology, and give its version")
	case k.Len() == 0:
		return problem.Invalid("keys", `there are no keys; send a body such as {"keys": ["user:42"]}, or use GET for all possible keys`)
	}
	return nil
}
