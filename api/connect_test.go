package api_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/berth/api"
)

// getSet calls a server that gives one canned reply.
func getSet(t *testing.T, status int, form, body string) (*api.GetSetResponse, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer secret" {
			t.Errorf("Authorization is %q", got)
		}
		w.Header().Set("Content-Type", form)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	client, err := api.Connect(server.URL+"/behind/a%20proxy", "secret")
	if err != nil {
		t.Fatal(err)
	}
	return client.GetSetWithResponse(t.Context(), "metrics", nil)
}

func TestSuccessIsDecoded(t *testing.T) {
	reply, err := getSet(t, 200, "application/json", `{"set": "cache", "revision": 7}`)
	if err != nil || reply.JSON200.Revision != 7 {
		t.Fatalf("got %+v, %v", reply, err)
	}
}

func TestRefusalIsAProblem(t *testing.T) {
	_, err := getSet(t, 404, "application/problem+json", `{"type": "urn:berth:problem:not-found", "status": 404, "detail": "no such set"}`)
	if !errors.Is(err, api.NotFound) || errors.Is(err, api.OverBudget) || err.Error() != "no such set" {
		t.Errorf("got %#v", err)
	}
}

func TestAProxysErrorIsAProblem(t *testing.T) {
	_, err := getSet(t, 502, "text/html", "<h1>Bad Gateway</h1>")
	if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Status != 502 || !strings.Contains(problem.Detail, "502") {
		t.Errorf("got %#v", err)
	}
}

func TestAnotherProgramsSuccessIsAnError(t *testing.T) {
	for status, form := range map[int]string{200: "text/plain", 201: "application/json", 202: "application/json", 204: ""} {
		if _, err := getSet(t, status, form, "{}"); err == nil || !strings.Contains(err.Error(), "Berth") {
			t.Errorf("%d as %q gives %v", status, form, err)
		}
	}
}

func TestConnectWantsAURL(t *testing.T) {
	for _, server := range []string{"", "localhost:7654", "ftp://berth.test", "http://"} {
		if _, err := api.Connect(server, ""); err == nil {
			t.Errorf("Connect(%q) succeeded", server)
		}
	}
}

func TestTheEmbeddedContractIsCurrent(t *testing.T) {
	source, err := os.ReadFile("../openapi.yaml")
	if err != nil || string(source) != api.Contract {
		t.Errorf("run go generate ./api (%v)", err)
	}
}

func TestNoServerIsCompiledIn(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || strings.Contains(string(packages), "go.etcd.io") || strings.Contains(string(packages), "go-chi") {
		t.Errorf("api depends on a store or a router (%v):\n%s", err, packages)
	}
}
