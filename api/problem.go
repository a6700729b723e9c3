package api

import (
	"encoding/json"
	"io"
	"net/http"
)

// maxProblemSize bounds what is read of a reply that may come from anything.
const maxProblemSize = 1 << 20

// Error returns the problem's detail.
func (p *Problem) Error() string { return p.Detail }

// Error makes a problem's type a target for errors.Is:
//
//	if errors.Is(err, api.StaleRevision) { ... }
func (t ProblemType) Error() string { return string(t) }

// Unwrap returns the problem's type.
func (p *Problem) Unwrap() error { return p.Type }

// ProblemOf returns nil for a 2xx response, whose body it leaves unread, and a
// [*Problem] for any other. An error that does not come from Berth, such as a
// proxy's 502, has the type "about:blank". The caller closes the body.
func ProblemOf(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	var problem Problem
	err := json.NewDecoder(io.LimitReader(response.Body, maxProblemSize)).Decode(&problem)
	if err == nil && problem.Type != "" && problem.Detail != "" {
		return &problem
	}
	return &Problem{
		Type:   "about:blank",
		Title:  http.StatusText(response.StatusCode),
		Status: response.StatusCode,
		Detail: "the server answered " + response.Status,
	}
}
