package service

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"example.com/berth/api"
	"example.com/berth/registry/topology"
	"example.com/berth/service/keyio"
	"example.com/berth/service/placement"
)

const (
	// MaxOwners is the most owners that one request may ask for, on all its sides.
	MaxOwners = 10_000_000

	maxPooledBody = 1 << 20
)

// A keyRequest is a request with keys: the buffers that they are read into, and
// the one that its reply is built in.
type keyRequest struct {
	body  []byte
	keys  keyio.List
	reply reply
}

var keyRequests = sync.Pool{New: func() any { return new(keyRequest) }}

// withKeys runs a handler on a pooled keyRequest, and answers with its error.
func (s *Server) withKeys(w http.ResponseWriter, r *http.Request, handle func(*keyRequest) error) {
	q := keyRequests.Get().(*keyRequest)
	q.reply.reset(exchangeOf(w))
	err := handle(q)
	if q.reply.reset(nil); cap(q.body) <= maxPooledBody {
		keyRequests.Put(q)
	}
	if err != nil {
		s.fail(w, r, keyProblem(err))
	}
}

// refuseBody keeps a GET from answering as if it had not been sent keys.
func refuseBody(r *http.Request) error {
	if r.ContentLength != 0 {
		return invalidf("", "a GET takes no body; send it with POST")
	}
	return nil
}

var ourJSON = regexp.MustCompile(`^\s*\{\s*"(keys|sizes|proposal)"\s*:`)

// isOurJSON recognises a JSON body, which a browser's fetch calls text/plain
// unless told otherwise. It would pass for a list of keys.
func isOurJSON(body []byte) bool {
	start, _ := keyio.Decode(body[:min(len(body), 200)]) // The cut may split a character.
	return ourJSON.Match(start)
}

// read reads and checks the whole body, which may be empty.
func (q *keyRequest) read(w http.ResponseWriter, r *http.Request, format keyio.Format) (fields keyio.Fields, err error) {
	isText, err := hasTextBody(r)
	if err != nil {
		return fields, err
	}
	if q.body, err = readBody(w, r, q.body); err != nil {
		return fields, err
	}
	if err := leaseOf(w).Take(keyio.ParseFootprint(q.body)); err != nil {
		return fields, err
	}
	switch {
	case isText && isOurJSON(q.body):
		return fields, invalidf("", "the body is JSON, but its Content-Type says text; send it as application/json")
	case isText:
		return keyio.Fields{Keys: true, Sizes: format.Sizes}, q.keys.ParseText(q.body, format)
	case format.Sizes:
		return fields, invalidf("sizes", "the parameter sizes is for a text/plain body; in JSON, give a list of sizes beside keys")
	case len(q.body) == 0:
		return fields, nil
	}
	return q.keys.ParseJSON(q.body, format)
}

// hasTextBody tells a key list from JSON, as which a bare `curl -d` counts.
func hasTextBody(r *http.Request) (bool, error) {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	switch strings.ToLower(strings.TrimSpace(mediaType)) {
	case "application/json", "application/x-www-form-urlencoded", "":
		return false, nil
	case "text/plain":
		return true, nil
	}
	return false, problemf(api.UnsupportedMediaType, "", "the body is %.80q; send application/json, or text/plain with one key a line", mediaType)
}

// admit holds the keys against the limit on owners, and takes the memory that
// writing their reply needs.
func (q *keyRequest) admit(w http.ResponseWriter, footprint int64, lookups ...*placement.Lookup) error {
	width := 0
	for _, lookup := range lookups {
		width += lookup.Width()
	}
	if owners := int64(q.keys.Len()) * int64(width); owners > MaxOwners {
		return problemf(api.TooLarge, "keys", "%d keys with %d owners each are over the limit of 10,000,000 owners; send at most %d keys at once",
			q.keys.Len(), width, MaxOwners/width)
	}
	return leaseOf(w).Take(footprint + min(footprint, replyBuffer))
}

// keyProblem words an error about keys for HTTP, and passes any other on.
func keyProblem(err error) error {
	if refused, ok := errors.AsType[*topology.Error](err); ok && refused.Field == "keys" {
		return invalidf("keys", "%v", err)
	}
	bad, ok := errors.AsType[*keyio.Error](err)
	switch {
	case !ok:
		return err
	case errors.Is(bad, keyio.ErrTooLarge):
		return problemf(api.TooLarge, bad.Field, "%v", bad)
	case errors.Is(bad, keyio.ErrBinary):
		return invalidf(bad.Field, "%v; to send keys of any bytes, use encoding=base64", bad)
	case errors.Is(bad, keyio.ErrNotObject):
		return invalidf("", "%v; to send one key a line, use Content-Type: text/plain", bad)
	}
	return invalidf(bad.Field, "%v", bad)
}
