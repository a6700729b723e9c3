package service

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/berth/api"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/internal/memory"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
	"example.com/berth/service/preview"
)

const defaultFlows = 1000

// Diff implements GET /diff.
func (s *Server) Diff(w http.ResponseWriter, r *http.Request, _ api.DiffParams) {
	s.withKeys(w, r, func(q *keyRequest) error {
		if err := refuseBody(r); err != nil {
			return err
		}
		return s.diff(w, r, q, keyio.Fields{})
	})
}

// DiffBatch implements POST /diff.
func (s *Server) DiffBatch(w http.ResponseWriter, r *http.Request, params api.DiffBatchParams) {
	format := keyio.Format{Base64: valueOr(params.Encoding, "") == "base64", Sizes: valueOr(params.Sizes, false)}
	s.withKeys(w, r, func(q *keyRequest) error {
		fields, err := q.read(w, r, format)
		if err != nil {
			return err
		}
		return s.diff(w, r, q, fields)
	})
}

// A change is the two sides of a diff.
type change struct {
	set           string
	from, to      int64 // to is 0 unless that side is a stored version
	stale         bool
	before, after *placement.Lookup
	flows         int
}

func (s *Server) diff(w http.ResponseWriter, r *http.Request, q *keyRequest, body keyio.Fields) error {
	c, err := s.changeOf(leaseOf(w), exchangeOf(w).query, body.Proposal)
	if err != nil {
		return err
	}
	if err := leaseOf(w).Take(preview.Footprint(c.before, c.after)); err != nil {
		return err
	}
	w.Header()["Content-Type"] = jsonHeader
	if body.Keys {
		return c.count(w, r, q)
	}
	diff, err := preview.Compare(r.Context(), c.before, c.after, c.flows)
	if err != nil {
		return err
	}
	if err := c.write(&q.reply, diff); err != nil {
		return err
	}
	return q.reply.end("\n")
}

// count sends the moves as it finds them, so they come before the totals.
func (c *change) count(w http.ResponseWriter, r *http.Request, q *keyRequest) error {
	moves := keyio.Moves{Before: c.before, After: c.after}
	if err := q.admit(w, moves.Footprint(&q.keys), c.before, c.after); err != nil {
		return err
	}
	if err := q.keys.Check(c.before, c.after); err != nil {
		return err
	}
	q.reply.held = append(q.reply.held, `{"moves":`...)
	counter, err := moves.Count(r.Context(), &q.reply, &q.keys)
	if err != nil {
		return err
	}
	if err := c.write(keyio.OpenWith(&q.reply, ','), counter.Diff(c.flows)); err != nil {
		return err
	}
	return q.reply.end("\n")
}

func (c *change) write(w io.Writer, diff preview.Diff) error {
	diff.Set, diff.From, diff.To, diff.Stale = c.set, c.from, c.to, c.stale
	return json.MarshalWrite(w, diff)
}

func (s *Server) changeOf(lease *memory.Lease, query url.Values, proposal []byte) (*change, error) {
	if err := checkOneChange(query, proposal != nil); err != nil {
		return nil, err
	}
	c := &change{set: query.Get("set"), to: number(query.Get("to")), stale: s.catalog.Stale(), flows: defaultFlows}
	if query.Has("limit") {
		c.flows = int(number(query.Get("limit")))
	}
	before, err := s.catalog.Get(lease, c.set, number(query.Get("from")))
	if err != nil {
		return nil, err
	}
	c.from, c.before = before.Stored.Number, before.Lookup

	var after *catalog.Version
	switch {
	case proposal != nil:
		c.after, err = compileProposal(lease, proposal)
		return c, err
	case c.to != 0:
		after, err = s.catalog.Get(lease, c.set, c.to)
	default:
		after, err = s.catalog.Vary(lease, before, catalog.Variant{Algorithm: query.Get("algorithm"), Exclude: query["exclude"]})
		if bad, ok := errors.AsType[*topology.Error](err); ok && bad.Field == "replicas" {
			err = problemf(api.InvalidTopology, "algorithm", "%v, in a proposal in the body of a POST", err)
		}
	}
	if err != nil {
		return nil, err
	}
	c.after = after.Lookup
	return c, nil
}

func checkOneChange(query url.Values, hasProposal bool) error {
	const choices = "one of to (a version), exclude (an outage), algorithm (a switch) and a proposal in the body of a POST"
	var given []string
	for _, name := range []string{"to", "exclude", "algorithm"} {
		if query.Has(name) {
			given = append(given, name)
		}
	}
	if hasProposal {
		given = append(given, "proposal")
	}
	switch len(given) {
	case 0:
		return invalidf("to", "there is no change to preview; give %s", choices)
	case 1:
		return nil
	}
	return invalidf(given[1], "%s are each a change; give just %s", strings.Join(given, " and "), choices)
}

func compileProposal(lease *memory.Lease, text []byte) (lookup *placement.Lookup, err error) {
	t, err := parseTopology(lease, text)
	if err == nil {
		lookup, err = catalog.Compile(lease, t)
	}
	if err != nil {
		problem := *problemOf(err)
		if problem.Type == api.InvalidTopology {
			problem.Field = strings.TrimSuffix("proposal."+problem.Field, ".")
		}
		return nil, &problem
	}
	return lookup, nil
}

// Balance implements GET /balance.
func (s *Server) Balance(w http.ResponseWriter, r *http.Request, params api.BalanceParams) {
	balance, err := s.balance(leaseOf(w), params.Set, valueOr(params.Version, 0))
	s.answer(w, r, http.StatusOK, balance, err)
}

func (s *Server) balance(lease *memory.Lease, set string, number int64) (balance preview.Balance, err error) {
	stale := s.catalog.Stale()
	version, err := s.catalog.Get(lease, set, number)
	if err != nil {
		return balance, err
	}
	if err := lease.Take(preview.Footprint(version.Lookup, version.Lookup)); err != nil {
		return balance, err
	}
	balance, err = preview.Measure(lease.Context(), version.Lookup)
	balance.Set, balance.Version, balance.Stale = set, version.Stored.Number, stale
	return balance, err
}
