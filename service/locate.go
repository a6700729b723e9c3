package service

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"example.com/berth/registry/topology"
	"example.com/berth/service/catalog"
	"example.com/berth/service/keyio"
	"example.com/berth/service/memory"
	"example.com/berth/service/placement"
)

// Locate implements GET /locate.
func (s *Server) Locate(w http.ResponseWriter, r *http.Request) {
	s.withKeys(w, r, func(q *keyRequest) error {
		if err := q.keys.ParseArgs("key", exchangeOf(w).query["key"], formatOf(w)); err != nil {
			return err
		}
		return s.locate(w, r, q)
	})
}

// LocateBatch implements POST /locate.
func (s *Server) LocateBatch(w http.ResponseWriter, r *http.Request) {
	s.withKeys(w, r, func(q *keyRequest) error {
		fields, err := q.read(w, r)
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
		return s.locate(w, r, q)
	})
}

func (s *Server) locate(w http.ResponseWriter, r *http.Request, q *keyRequest) error {
	query := exchangeOf(w).query
	tsv, err := wantsTSV(r)
	if err != nil {
		return err
	}
	wantsDetails := query.Get("details") == "true"
	if wantsDetails && tsv {
		return invalidf("details", "tab-separated text has no place for details; ask for %s", jsonType)
	}
	head, lookups, err := s.resolve(leaseOf(w), query)
	if err != nil {
		return err
	}
	results := keyio.Results{Lookup: lookups[0], TSV: tsv}
	if len(lookups) > 1 {
		results.Compared = lookups[1]
	}
	if err := q.admit(w, results.Footprint(&q.keys), lookups...); err != nil {
		return err
	}
	var named *namedNodes
	if wantsDetails {
		named = newNamedNodes(lookups)
		results.Observe = named.observe
	}

	end := head.start(&q.reply, tsv)
	if err := results.Write(r.Context(), &q.reply, &q.keys); err != nil {
		return err
	}
	if wantsDetails {
		if err := named.write(&q.reply); err != nil {
			return err
		}
	}
	s.metrics.keys.Add(float64(q.keys.Len()))
	return q.reply.end(end)
}

// resolve returns the lookup that a query asks, then any that it compares with.
func (s *Server) resolve(lease *memory.Lease, query url.Values) (head locateHead, lookups []*placement.Lookup, err error) {
	head = locateHead{set: query.Get("set"), stale: s.catalog.Stale()}
	versions := make([]*catalog.Version, 1, 2)
	if versions[0], err = s.catalog.Get(lease, head.set, numberIn(query, "version")); err != nil {
		return head, nil, err
	}
	head.version, head.checksum = versions[0].Stored.Number, versions[0].Stored.Checksum
	if number := numberIn(query, "compare"); number != 0 {
		versions = versions[:2]
		if versions[1], err = s.catalog.Get(lease, head.set, number); err != nil {
			return head, nil, err
		}
	}
	variant := catalog.Variant{Algorithm: query.Get("algorithm"), Replicas: int(numberIn(query, "replicas"))}
	for i, version := range versions {
		if variant.Exclude = query["exclude"]; len(versions) > 1 {
			variant.Exclude = excludedFrom(version, versions[1-i], variant.Exclude)
		}
		if version, err = s.catalog.Vary(lease, version, variant); err != nil {
			return head, nil, err
		}
		lookups, head.degraded = append(lookups, version.Lookup), head.degraded || version.Lookup.Degraded()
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

// numberIn returns a parameter that has passed the contract's check, or 0 if it
// is absent.
func numberIn(query url.Values, name string) (n int64) {
	if query.Has(name) {
		n, _ = strconv.ParseInt(query.Get(name), 10, 64)
	}
	return n
}

// A locateHead is what a reply says beside its results.
type locateHead struct {
	set, checksum   string
	version         int64
	degraded, stale bool
}

// Header values are shared between replies, so they must not be changed.
var (
	jsonHeader = []string{jsonType}
	tsvHeader  = []string{tsvType + "; charset=utf-8"}
)

// start writes all that comes before the results, and returns what ends the reply.
func (h *locateHead) start(to *reply, tsv bool) (end string) {
	header := to.x.Header()
	if tsv {
		header["Content-Type"] = tsvHeader
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Berth-Version", strconv.FormatInt(h.version, 10))
		header.Set("Berth-Checksum", h.checksum)
		header.Set("Berth-Degraded", strconv.FormatBool(h.degraded))
		header.Set("Berth-Stale", strconv.FormatBool(h.stale))
		return ""
	}
	header["Content-Type"] = jsonHeader
	out := keyio.AppendString(append(to.held, `{"set":`...), h.set)
	out = strconv.AppendInt(append(out, `,"version":`...), h.version, 10)
	out = keyio.AppendString(append(out, `,"checksum":`...), h.checksum)
	if h.degraded {
		out = append(out, `,"degraded":true`...)
	}
	if h.stale {
		out = append(out, `,"stale":true`...)
	}
	to.held = append(out, `,"results":`...)
	return "}\n"
}
