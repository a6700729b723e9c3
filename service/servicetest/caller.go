package servicetest

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"example.com/berth/api"
)

// A Caller sends requests to a server for a test. Its methods end the test when
// they fail, so they belong on the test's own goroutine; other goroutines can
// use [Caller.Try] and the client from [Caller.API].
type Caller struct {
	T     testing.TB
	URL   string
	Token string // may be empty
	HTTP  *http.Client
}

// A Reply is a whole response.
type Reply struct {
	t      testing.TB
	Status int
	Header http.Header
	Body   string
}

// As returns a Caller with another token.
func (c Caller) As(token string) Caller {
	c.Token = token
	return c
}

// API returns the generated client, on which a refusal is an *api.Problem.
func (c Caller) API() *api.ClientWithResponses {
	c.T.Helper()
	client, err := api.Connect(c.URL, c.Token, api.WithHTTPClient(c.HTTP))
	if err != nil {
		c.T.Fatal(err)
	}
	return client
}

// Try sends a request to a path with its query. Headers come as name and value
// in turn, and there is no Content-Type unless they give one.
func (c Caller) Try(method, path, body string, headers ...string) (Reply, error) {
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Reply{t: c.T, Status: response.StatusCode, Header: response.Header, Body: string(text)}, err
}

// Do is [Caller.Try] for a request that must get a whole reply, of any status.
func (c Caller) Do(method, path, body string, headers ...string) Reply {
	c.T.Helper()
	reply, err := c.Try(method, path, body, headers...)
	if err != nil {
		c.T.Fatalf("%s %.200s: %v", method, path, err)
	}
	return reply
}

// Get sends a GET.
func (c Caller) Get(path string) Reply {
	c.T.Helper()
	return c.Do(http.MethodGet, path, "")
}

// Store stores a topology, given as JSON. Only a set's first becomes active.
func (c Caller) Store(set, topology string) api.Version {
	c.T.Helper()
	return Decode[api.Version](c.Do(http.MethodPost, "/sets/"+set+"/versions", topology))
}

// Apply stores a topology, given as JSON, and activates it.
func (c Caller) Apply(set, topology string) api.Version {
	c.T.Helper()
	return Decode[api.Version](c.Do(http.MethodPost, "/sets/"+set+"/versions?activate=true", topology))
}

// Metric returns the value of a series, written as /metrics writes it, or 0 if
// there is none.
func (c Caller) Metric(series string) float64 {
	c.T.Helper()
	reply := c.Get("/metrics")
	reply.mustSucceed()
	_, rest, found := strings.Cut(reply.Body, "\n"+series+" ")
	if !found {
		return 0
	}
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		c.T.Fatal(err)
	}
	return value
}

// Decode returns the JSON of a reply, which must be a success.
func Decode[T any](reply Reply) (value T) {
	reply.t.Helper()
	reply.mustSucceed()
	if err := json.Unmarshal([]byte(reply.Body), &value); err != nil {
		reply.t.Fatalf("decoding %.500s: %v", reply.Body, err)
	}
	return value
}

func (r Reply) mustSucceed() {
	r.t.Helper()
	if r.Status/100 != 2 {
		r.t.Fatalf("got %d %.500s, want a success", r.Status, r.Body)
	}
}

// Refused returns the reply's problem. It must be of the given type, and its
// detail must have each of the phrases.
func (r Reply) Refused(kind api.ProblemType, phrases ...string) (problem api.Problem) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &problem); err != nil || problem.Type != kind {
		r.t.Errorf("got %d %.500s, want a problem of type %s", r.Status, r.Body, kind)
		return problem
	}
	for _, phrase := range phrases {
		if !strings.Contains(problem.Detail, phrase) {
			r.t.Errorf("the problem says %q, want it to say %q", problem.Detail, phrase)
		}
	}
	return problem
}

// Eventually waits for a condition, and ends the test if a minute passes first.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
