package api

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Connect returns a client for the server at an http or https URL, such as
// "http://localhost:7654". The token may be empty. It sends nothing yet.
//
// A call returns an error for every reply that is not 2xx, as [ProblemOf]
// does. So when the error is nil, the reply's JSON field for its status is set.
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
	client.Client = checkedDoer{next: client.Client, token: token}
	return &ClientWithResponses{ClientInterface: client}, nil
}

// checkedDoer adds the token to requests, and turns refusals into errors.
type checkedDoer struct {
	next  HttpRequestDoer
	token string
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
		err = checkForm(request, response)
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

// checkForm refuses a success that is not the JSON that the caller will read,
// such as a proxy's login page or the reply of some other program.
func checkForm(request *http.Request, response *http.Response) error {
	form := response.Header.Get("Content-Type")
	switch {
	case strings.HasPrefix(form, "application/json"),
		request.Header.Get("Accept") != "",
		request.Method == http.MethodDelete && response.StatusCode == http.StatusNoContent:
		return nil
	}
	if want, ok := documents[path.Base(request.URL.Path)]; ok && strings.HasPrefix(form, want) {
		return nil
	}
	return fmt.Errorf("%s answered with %q, so it does not seem to be a Berth server", request.URL.Host, form)
}

// documents are the routes that do not answer in JSON.
var documents = map[string]string{
	"backup":       "application/octet-stream",
	"metrics":      "text/plain",
	"openapi.yaml": "application/yaml",
}
