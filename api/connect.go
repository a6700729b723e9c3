package api

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Connect returns a client for the server at an http or https URL, such as
// "http://localhost:7654". The token may be empty. It sends nothing yet.
//
// A call returns an error for every reply that is not 2xx, as [ProblemOf]
// does, and for a 2xx that the contract does not list for that call.
// So when the error is nil, the reply's JSON field for its status is set.
// Calls end with their context, and have no other time limit.
func Connect(server, token string, options ...ClientOption) (*ClientWithResponses, error) {
	address, err := url.Parse(server)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fmt.Errorf("the server %q is not a URL such as http://localhost:7654", server)
	}
	client, err := NewClient(server, options...)
	if err != nil {
		return nil, err
	}
	client.Client = checkedDoer{next: client.Client, token: token, prefix: strings.TrimSuffix(address.EscapedPath(), "/")}
	return &ClientWithResponses{ClientInterface: client}, nil
}

// checkedDoer adds the token to requests, and turns refusals into errors.
type checkedDoer struct {
	next   HttpRequestDoer
	token  string
	prefix string // of every path, as behind a proxy
}

func (d checkedDoer) Do(request *http.Request) (*http.Response, error) {
	if d.token != "" {
		request.Header.Set("Authorization", "Bearer "+d.token)
	}
	response, err := d.next.Do(request)
	if err != nil {
		return nil, err
	}
	if err = ProblemOf(response); err == nil {
		err = d.checkSuccess(request, response)
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

// A success is a 2xx reply that the contract lists.
type success struct {
	method, path string
	status       int
	forms        []string // media types, of which the first needs no Accept header
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// checkSuccess refuses a 2xx reply that the contract does not list, such as a
// proxy's login page or the reply of some other program.
func (d checkedDoer) checkSuccess(request *http.Request, response *http.Response) error {
	route, form := strings.TrimPrefix(request.URL.EscapedPath(), d.prefix), response.Header.Get("Content-Type")
	for _, s := range successes {
		if s.method != request.Method || s.status != response.StatusCode {
			continue
		}
		if matches, _ := path.Match(pathParameter.ReplaceAllString(s.path, "*"), route); !matches {
			continue
		}
		i := slices.IndexFunc(s.forms, func(listed string) bool { return strings.HasPrefix(form, listed) })
		if len(s.forms) == 0 || i == 0 || i > 0 && request.Header.Get("Accept") != "" {
			return nil
		}
	}
	return fmt.Errorf("%s answered %d with %q, so it does not seem to be a Berth server", request.URL.Host, response.StatusCode, form)
}
