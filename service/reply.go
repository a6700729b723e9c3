package service

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/munnerz/goautoneg"

	"example.com/berth/api"
	"example.com/berth/service/keyio"
)

const (
	jsonType = "application/json"
	tsvType  = "text/tab-separated-values"

	// replyBuffer is the size of the longest reply that is sent in one piece.
	replyBuffer = 256 << 10
	// selfMeasured is a size of reply whose length net/http adds by itself.
	selfMeasured = 1 << 10
)

// A reply is a 200 that is held back while it is short, so that it can go out
// with its length and in the fewest writes. A longer one streams.
type reply struct {
	x         *exchange
	held      []byte
	streaming bool
}

func (r *reply) reset(x *exchange) { *r = reply{x: x, held: r.held[:0]} }

func (r *reply) Write(p []byte) (int, error) {
	if !r.streaming {
		if len(r.held)+len(p) <= replyBuffer {
			r.held = append(r.held, p...)
			return len(p), nil
		}
		r.streaming = true
		if _, err := r.x.Write(r.held); err != nil {
			return 0, err
		}
	}
	return r.x.Write(p)
}

// end writes the last bytes, and sends what was held back.
func (r *reply) end(last string) (err error) {
	if r.streaming {
		_, err = r.x.Write([]byte(last))
		return err
	}
	r.held = append(r.held, last...)
	if len(r.held) > selfMeasured {
		r.x.Header()["Content-Length"] = []string{strconv.Itoa(len(r.held))}
	}
	_, err = r.x.Write(r.held)
	return err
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
	out = append(out, `,"results":`...)
	to.held = out
	return "}\n"
}

// wantsTSV reads a request's Accept header. JSON wins a tie.
func wantsTSV(r *http.Request) (bool, error) {
	accept := r.Header.Get("Accept")
	if accept == "" || accept == "*/*" || accept == jsonType {
		return false, nil
	}
	clauses := goautoneg.ParseAccept(strings.ToLower(accept))
	forJSON, forTSV := preference(clauses, jsonType), preference(clauses, tsvType)
	if forJSON == 0 && forTSV == 0 {
		return false, problemf(api.NotAcceptable, "", "Accept is %.80q; ask for %s or %s", accept, jsonType, tsvType)
	}
	return forTSV > forJSON, nil
}

// preference returns the quality that the most specific clause gives a media
// type, raised by a hair for being specific. It is 0 for one not accepted.
func preference(clauses []goautoneg.Accept, mediaType string) float64 {
	kind, _, _ := strings.Cut(mediaType, "/")
	for i, pattern := range []string{mediaType, kind + "/*", "*/*"} {
		for _, clause := range clauses {
			if clause.Type+"/"+clause.SubType == pattern {
				return clause.Q * (1 - float64(i)/1e6)
			}
		}
	}
	return 0
}
