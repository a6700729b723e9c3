package contract

import (
	"maps"
	"net/url"
	"slices"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/internal/problem"
	"example.com/berth/service/internal/transport"
)

func bodyOf(name string) *schema {
	return operations()[name].RequestBody.Content[transport.JSON].Schema
}

func TestAFaultInABodyNamesItsField(t *testing.T) {
	for text, field := range map[string]string{
		``:                          "nodes",
		`{"nodes": {}}`:             "nodes",
		`{"nodes": [{"zone": ""}]}`: "nodes[0].name",
		`{"nodes": [{"name": "a"}, {"name": "b", "down": null}]}`: "nodes[1].down",
		`{"nodes": [{"name": "a", "Down": true}]}`:                "nodes[0].Down",
		`{"nodes": [], "replicas": 1.5}`:                          "replicas",
		`{"nodes": [], "replicas": 1e30}`:                         "replicas",
		`{"nodes": [], "algorithm": "best"}`:                      "algorithm",
		`{"nodes": [], "nodes": []}`:                              "",
	} {
		err := bodyOf("POST /sets/{set}/versions").decode([]byte(text), new(api.Topology))
		if err == nil || problem.Of(err).Type != api.InvalidRequest || problem.Of(err).Field != field {
			t.Errorf("%s gives %#v, want a problem with %q", text, err, field)
		}
	}
}

func FuzzABodyIsCheckedOrRefused(f *testing.F) {
	f.Add([]byte(`{"version": 2.0, "expect": 1e0, "max_moved": 0.5, "comment": "x"}`))
	f.Add([]byte(`{"rollback": true, "expect": -0}`))
	f.Add([]byte(`{"version": null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var body api.ActivationRequest
		if err := bodyOf("PUT /sets/{set}/active").decode(text, &body); err != nil {
			if got := problem.Of(err); got.Status/100 != 4 {
				t.Errorf("%q gives %+v", text, *got)
			}
		} else if body.Version != nil && *body.Version < 1 || body.MaxMoved != nil && (*body.MaxMoved < 0 || *body.MaxMoved > 1) {
			t.Errorf("%q is taken as %+v", text, body)
		}
	})
}

func FuzzQueryAgreesWithTheLibrary(f *testing.F) {
	for _, raw := range []string{"set=a&key=b", "set=a&&key&key=%ff+x&k%65y==&", "set=a&key=b;c", "set=a&key=%", "set=a&key=\xff&version=1"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		query := url.Values{}
		if operations()["GET /locate"].parseQuery(raw, query) != nil {
			return
		}
		if want, err := url.ParseQuery(raw); err != nil || !maps.EqualFunc(query, want, slices.Equal) {
			t.Errorf("%q gives %q, and net/url gives %q, %v", raw, query, want, err)
		}
	})
}
