package service

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/internal/memory"
	"example.com/berth/service/keyio"
)

// readJSON reads a body as UTF-8, whichever way Windows may have saved it.
func readJSON(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := readBody(w, r, nil)
	if err != nil {
		return nil, err
	}
	if err := leaseOf(w).Take(keyio.DecodeFootprint(body)); err != nil {
		return nil, err
	}
	if body, err = keyio.Decode(body); err != nil {
		return nil, invalidf("", "%v", err)
	}
	return body, nil
}

// StoreVersion implements POST /sets/{set}/versions.
func (s *Server) StoreVersion(w http.ResponseWriter, r *http.Request, set string, params api.StoreVersionParams) {
	stored, err := s.storeVersion(w, r, set, params)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	version, status := versionOf(stored.Version), http.StatusOK
	if stored.Set.Active == version.Version {
		version.Revision = stored.Set.Revision
	}
	if stored.New {
		status = http.StatusCreated
		w.Header().Set("Location", fmt.Sprintf("/sets/%s/versions/%d", set, version.Version))
	}
	s.log.Info("stored", "set", set, "version", version.Version, "new", stored.New,
		"active", stored.Set.Active, "revision", stored.Set.Revision, "client", r.RemoteAddr)
	s.answer(w, r, status, version, nil)
}

func (s *Server) storeVersion(w http.ResponseWriter, r *http.Request, set string, params api.StoreVersionParams) (registry.Stored, error) {
	body, err := readJSON(w, r)
	if err != nil {
		return registry.Stored{}, err
	}
	t, err := parseTopology(leaseOf(w), body)
	if err != nil {
		return registry.Stored{}, err
	}
	terms := catalog.Terms{Comment: valueOr(params.Comment, ""), Expect: params.Expect, MaxMoved: params.MaxMoved}
	return s.catalog.Put(leaseOf(w), set, t, valueOr(params.Activate, false), terms)
}

// parseTopology takes the memory that a topology will hold, then parses it.
func parseTopology(lease *memory.Lease, text []byte) (topology.Topology, error) {
	nodes := min(bytes.Count(text, []byte("{")), topology.MaxNodes)
	if err := lease.Take(catalog.DecodeFootprint(int64(len(text)), nodes)); err != nil {
		return topology.Topology{}, err
	}
	return topology.Parse(text)
}

// Activate implements PUT /sets/{set}/active.
func (s *Server) Activate(w http.ResponseWriter, r *http.Request, name string) {
	set, err := s.activate(w, r, name)
	if err == nil {
		s.log.Info("activated", "set", name, "version", set.Active, "revision", set.Revision, "client", r.RemoteAddr)
	}
	s.answer(w, r, http.StatusOK, setOf(set), err)
}

func (s *Server) activate(w http.ResponseWriter, r *http.Request, set string) (registry.Set, error) {
	body, err := readJSON(w, r)
	if err != nil {
		return registry.Set{}, err
	}
	request, err := parseActivation(body)
	if err != nil {
		return registry.Set{}, err
	}
	terms := catalog.Terms{Comment: request.Comment, Expect: request.Expect, MaxMoved: request.MaxMoved}
	if request.Rollback {
		return s.catalog.Rollback(leaseOf(w), set, terms)
	}
	return s.catalog.Activate(leaseOf(w), set, *request.Version, terms)
}

// maxActivation leaves room for the longest comment, with every byte escaped.
const maxActivation = 8 * registry.MaxComment

// activationFields says what each field of an activation must be.
var activationFields = map[string]string{
	"version":   "a whole number from 1",
	"rollback":  "true or false",
	"expect":    "a whole number from 0",
	"max_moved": "a number from 0 to 1",
	"comment":   "a string",
}

func parseActivation(body []byte) (request api.ActivationRequest, _ error) {
	if len(body) > maxActivation {
		return request, problemf(api.TooLarge, "", "the body is over the limit of %d KiB for an activation", maxActivation>>10)
	}
	// A null would decode as a field left out, and so switch its check off.
	refuseNull := json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ any) error {
		if d.PeekKind() == 'n' {
			return errors.New("null")
		}
		return errors.ErrUnsupported
	})
	err := json.Unmarshal(body, &request, json.RejectUnknownMembers(true), json.WithUnmarshalers(refuseNull))

	var field string
	bad, wrongValue := errors.AsType[*json.SemanticError](err)
	switch {
	case wrongValue && bad.JSONPointer != "":
		field = bad.JSONPointer.LastToken()
	case wrongValue:
		return request, invalidf("", `the body must be a JSON object such as {"version": 2}, not %.40q`, body)
	case err != nil:
		return request, invalidf("", `the body must be a JSON object such as {"version": 2}: %s`, strings.TrimPrefix(err.Error(), "jsontext: "))
	case request.Rollback == (request.Version != nil):
		return request, invalidf("version", `give either a version, or "rollback": true`)
	case valueOr(request.Version, 1) < 1:
		field = "version"
	case valueOr(request.Expect, 0) < 0:
		field = "expect"
	case valueOr(request.MaxMoved, 0) < 0, valueOr(request.MaxMoved, 0) > 1:
		field = "max_moved"
	default:
		return request, nil
	}
	if want, ok := activationFields[field]; ok {
		return request, invalidf(field, "%s must be %s", field, want)
	}
	return request, invalidf(field, "unknown field %.64q; an activation has version or rollback, expect, max_moved and comment", field)
}

// DeleteSet implements DELETE /sets/{set}.
func (s *Server) DeleteSet(w http.ResponseWriter, r *http.Request, set string, params api.DeleteSetParams) {
	if err := s.catalog.Delete(r.Context(), set, params.Expect); err != nil {
		s.fail(w, r, err)
		return
	}
	s.log.Info("deleted", "set", set, "client", r.RemoteAddr)
	w.WriteHeader(http.StatusNoContent)
}
