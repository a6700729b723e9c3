package service

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/internal/memory"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
)

// A question is the query of a /locate.
type question struct {
	set              string
	version, compare int64 // 0 if absent
	variant          catalog.Variant
	details          bool
	keys             []string
	format           keyio.Format
}

// questionOf reads a query that has passed the contract's checks. For a lone key,
// looking up each parameter that it might have would cost more than the answer.
func questionOf(query url.Values) (ask question) {
	for name, values := range query {
		switch value := values[0]; name {
		case "set":
			ask.set = value
		case "key":
			ask.keys = values
		case "encoding":
			ask.format.Base64 = value == "base64"
		case "version":
			ask.version = number(value)
		case "compare":
			ask.compare = number(value)
		case "replicas":
			ask.variant.Replicas = int(number(value))
		case "exclude":
			ask.variant.Exclude = values
		case "algorithm":
			ask.variant.Algorithm = value
		case "details":
			ask.details = value == "true"
		}
	}
	return ask
}

// number returns the value of a checked parameter, or 0 for an absent one.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// Locate implements GET /locate.
func (s *Server) Locate(w http.ResponseWriter, r *http.Request) {
	ask := questionOf(exchangeOf(w).query)
	s.withKeys(w, r, func(q *keyRequest) error {
		if err := refuseBody(r); err != nil {
			return err
		}
		if err := q.keys.ParseArgs("key", ask.keys, ask.format); err != nil {
			return err
		}
		return s.locate(w, r, q, &ask)
	})
}

// LocateBatch implements POST /locate.
func (s *Server) LocateBatch(w http.ResponseWriter, r *http.Request) {
	ask := questionOf(exchangeOf(w).query)
	s.withKeys(w, r, func(q *keyRequest) error {
		fields, err := q.read(w, r, ask.format)
		switch {
		case err != nil:
			return err
		case fields.Sizes:
			return invalidf("sizes", "the field sizes is for /diff; /locate takes only keys")
		case fields.Proposal != nil:
			return invalidf("proposal", "the field proposal is for /diff; to locate in a topology, store it and give its version")
		case !fields.Keys:
			return invalidf("keys", `the field keys is missing; send a body such as {"keys": ["user:42"]}`)
		}
		return s.locate(w, r, q, &ask)
	})
}

func (s *Server) locate(w http.ResponseWriter, r *http.Request, q *keyRequest, ask *question) error {
	tsv, err := wantsTSV(r)
	if err != nil {
		return err
	}
	if ask.details && tsv {
		return invalidf("details", "tab-separated text has no place for details; ask for %s", jsonType)
	}
	head, lookups, err := s.resolve(leaseOf(w), ask)
	if err != nil {
		return err
	}
	results := keyio.Results{Lookup: lookups[0], Compared: lookups[1], TSV: tsv}
	var named *namedNodes
	if ask.details {
		if err := leaseOf(w).Take(detailsFootprint(lookups)); err != nil {
			return err
		}
		named = newNamedNodes(lookups)
		results.Observe = named.observe
	}

	end := head.start(&q.reply, tsv)
	err = q.writeResults(w, r, &results)
	if err == nil && ask.details {
		err = named.write(&q.reply)
	}
	if err != nil {
		return err
	}
	s.metrics.keys.Add(float64(q.keys.Len()))
	return q.reply.end(end)
}

func (q *keyRequest) writeResults(w http.ResponseWriter, r *http.Request, results *keyio.Results) (err error) {
	lookups, footprint := []*placement.Lookup{results.Lookup, results.Compared}, results.Footprint(&q.keys)
	if results.Compared == nil {
		lookups = lookups[:1]
	}
	if err := q.admit(w, footprint, lookups...); err != nil {
		return err
	}
	if footprint <= replyBuffer {
		q.reply.held, err = results.Append(q.reply.held, &q.keys)
		return err
	}
	// Once the reply streams, it is too late to refuse a key.
	if err := q.keys.Check(lookups...); err != nil {
		return err
	}
	return results.Write(r.Context(), &q.reply, &q.keys)
}

// resolve returns the lookup to ask, and the one to compare with or nil.
func (s *Server) resolve(lease *memory.Lease, ask *question) (head locateHead, lookups [2]*placement.Lookup, err error) {
	head = locateHead{set: ask.set, stale: s.catalog.Stale()}
	versions := make([]*catalog.Version, 1, 2)
	if versions[0], err = s.catalog.Get(lease, ask.set, ask.version); err != nil {
		return head, lookups, err
	}
	head.version, head.checksum = versions[0].Stored.Number, versions[0].Stored.Checksum
	if ask.compare != 0 {
		versions = versions[:2]
		if versions[1], err = s.catalog.Get(lease, ask.set, ask.compare); err != nil {
			return head, lookups, err
		}
	}
	variant := ask.variant
	for i, version := range versions {
		if ask.compare != 0 {
			variant.Exclude = excludedFrom(version, versions[1-i], ask.variant.Exclude)
		}
		if version, err = s.catalog.Vary(lease, version, variant); err != nil {
			return head, lookups, err
		}
		lookups[i], head.degraded = version.Lookup, head.degraded || version.Lookup.Degraded()
		variant.Algorithm = "" // The compared version is asked where it has put the keys.
	}
	return head, lookups, nil
}

// excludedFrom leaves out the names that only the other version has. A name that
// neither has stays, to be refused.
func excludedFrom(version, other *catalog.Version, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	onlyOther := make(map[string]bool, len(names))
	for _, name := range names {
		onlyOther[name] = false
	}
	mark := func(nodes []topology.Node, value bool) {
		for i := range nodes {
			if _, asked := onlyOther[nodes[i].Name]; asked {
				onlyOther[nodes[i].Name] = value
			}
		}
	}
	mark(other.Lookup.Topology().Nodes, true)
	mark(version.Lookup.Topology().Nodes, false)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return onlyOther[name] })
}
