package transport

import (
	"strings"

	"github.com/munnerz/goautoneg"

	"example.com/berth/api"
	"example.com/berth/service/internal/problem"
)

// The media types of replies.
const (
	JSON = "application/json"
	TSV  = "text/tab-separated-values"
)

var varyAccept = []string{"Accept"} // shared between replies

// WantsTSV reads the Accept header. JSON wins a tie.
func (r *Request) WantsTSV() (bool, error) {
	r.Reply.Header()["Vary"] = varyAccept
	accept := r.Header.Get("Accept")
	if accept == "" || accept == "*/*" || accept == JSON {
		return false, nil
	}
	clauses := goautoneg.ParseAccept(strings.ToLower(accept))
	forJSON, forTSV := preference(clauses, JSON), preference(clauses, TSV)
	if forJSON == 0 && forTSV == 0 {
		return false, problem.New(api.NotAcceptable, "", "Accept is %.80q; ask for %s or %s", accept, JSON, TSV)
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
