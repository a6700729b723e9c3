package service_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/registry/topology"
	"example.com/berth/service/servicetest"
)

func TestResolve(t *testing.T) {
	server := servicetest.Start(t)
	server.Store("cache", `{"options": {"hash_tag": "{}"}, "replicas": 2,
		"nodes": [{"name": "a", "weight": 3, "labels": {"rack": "1"}}, {"name": "b", "down": true}, {"name": "c"}]}`)
	const settings = `"algorithm":"hrw","options":{"hash_tag":"{}"},"replicas":2,`
	for _, c := range []struct{ name, query, body, want string }{
		{"names replace the list", "set=cache", `{"text": "b\nd\n"}`,
			settings + `"nodes":[{"name":"b","weight":1,"down":true},{"name":"d","weight":1}]`},
		{"rows extend it", "set=cache&version=1", `{"text": "Name\tlabels.row\tDown\nd\t\t\na\t2\t\nb\t\tfalse\n", "extend": true}`,
			settings + `"nodes":[{"name":"a","weight":3,"labels":{"rack":"1","row":"2"}},{"name":"b","weight":1},{"name":"c","weight":1},{"name":"d","weight":1}]`},
		{"UTF-16", "encoding=base64", fmt.Sprintf(`{"text": %q}`, base64.StdEncoding.EncodeToString([]byte("\xff\xfe\xe9\x00"))), `[{"name":"é","weight":1}]`},
		{"a pool", "", `{"text": "upstream a { hash $uri; server a.test:1; } upstream b { hash $uri consistent; server b.test:1; }", "pool": "b"}`, `"nginx-consistent"`},
		{"a switch keeps the tag", "set=cache", `{"settings": {"algorithm": "ring"}}`, `"hash_tag":"{}"`},
		{"options alone", "", `{"base": {"algorithm": "go-redis-ring"}, "settings": {"algorithm": "hrw"}}`, `{"options":{"hash_tag":"{}"}}`},
		{"one default follows another option", "", `{"settings": {"algorithm": "haproxy-consistent", "options": {"hash": "djb2"}}}`, `"avalanche":false`},
	} {
		if reply := server.Do("POST", "/resolve?"+c.query, c.body); reply.Status != 200 || !strings.Contains(reply.Body, c.want) {
			t.Errorf("%s: got %d %s, want %s", c.name, reply.Status, reply.Body, c.want)
		}
	}
	if set := servicetest.Decode[api.Set](server.Get("/sets/cache")); set.Latest != 1 {
		t.Errorf("resolving stored version %d", set.Latest)
	}

	server.Do("POST", "/resolve", `{"text": "name,weight\na,1\nb,x", "filename": "n.csv"}`).Refused(api.InvalidTopology, "n.csv:3")
	server.Do("POST", "/resolve?set=cache", `{"text": "a\na", "extend": true}`).Refused(api.InvalidTopology, "twice")
	server.Do("POST", "/resolve", `{"text": "replicas: 1\nnodes: [a, b]", "settings": {"replicas": 2}}`).Refused(api.InvalidTopology, "replicas")
	server.Do("POST", "/resolve", `{"settings": {"options": {"points": 3}}}`).Refused(api.InvalidTopology, "points")
	server.Do("POST", "/resolve?set=cache", `{"base": {}}`).Refused(api.InvalidRequest, "either")
	server.Do("POST", "/resolve", `{"txt": "a"}`).Refused(api.InvalidRequest, "txt")
}

func TestResolveOpensNoFile(t *testing.T) {
	included := filepath.Join(t.TempDir(), "servers.conf")
	if err := os.WriteFile(included, []byte("server hidden.test:1;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf("upstream a { hash $uri; server a.test:1; include %s; }", included)
	reply := servicetest.Start(t).Do("POST", "/resolve", fmt.Sprintf(`{"text": %q, "filename": %q}`, config, included))
	if reply.Refused(api.InvalidTopology, "include"); strings.Contains(reply.Body, "hidden") {
		t.Errorf("the reply has the file's text: %s", reply.Body)
	}
}

func TestResolveTakesTheLongestListAndRefusesNoise(t *testing.T) {
	server := servicetest.Start(t)
	var list strings.Builder
	for i := range topology.MaxNodes {
		fmt.Fprintf(&list, "- {name: cache-%[1]d, zone: eu-1, weight: 2, address: cache-%[1]d.test, labels: {rack: r7}}\n", i)
	}
	// The reply goes around the check against the contract, which would take most of the time.
	reply := httptest.NewRecorder()
	server.Service.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, server.URL+"/resolve", strings.NewReader(fmt.Sprintf(`{"text": %q}`, list.String()))))
	if got := strings.Count(reply.Body.String(), `"name"`); got != topology.MaxNodes {
		t.Errorf("got %d nodes in %.300s", got, reply.Body)
	}
	server.Do("POST", "/resolve", `{"text": "nodes: [`+strings.Repeat("a,", 2<<20)+`]"}`).Refused(api.TooLarge, "memory")
}
