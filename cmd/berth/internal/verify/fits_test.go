package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/berth/cmd/berth/internal/verify"
	"example.com/berth/registry/topology"
	"example.com/berth/service/nodefile"
	"example.com/berth/service/placement"
)

func compile(t *testing.T, config string, options topology.Options) *placement.Lookup {
	t.Helper()
	file, err := nodefile.Read(strings.NewReader(config), nodefile.Source{Name: "conf"})
	if err != nil {
		t.Fatal(err)
	}
	read, err := file.Topology(placement.Settings{Options: options}, topology.Topology{})
	if err != nil {
		t.Fatal(err)
	}
	lookup, err := placement.Compile(read)
	if err != nil {
		t.Fatal(err)
	}
	return lookup
}

func TestTheAlternativeThatFitsIsNamed(t *testing.T) {
	const (
		nginx   = "upstream u { hash $request_uri; server a; server b; server c; }"
		haproxy = "backend b\nbalance uri\nhash-type consistent\nserver a a\nserver b b\nserver c c\n"
		url     = "/%d?v=%[1]d"
	)
	for want, c := range map[string]struct {
		model, old, running string // the program runs the model with old replaced by running
		options             topology.Options
		logged, prefix      string // the program hashes the prefix too
	}{
		"give --option server_key=id-mixed": {model: haproxy, options: topology.Options{"server_key": "id-mixed"}, logged: url},
		"the option avalanche is false":     {model: haproxy, old: "consistent", running: "consistent sdbm", logged: "/%d/a/long/path"},
		"if clients speak HTTP/2":           {model: haproxy, logged: url, prefix: "https://shop.test"},
		"the scheme and host are left off":  {model: haproxy, old: "uri", running: "uri path-only", logged: "https://shop.test" + url},
		"with or without ::ffff:":           {model: strings.Replace(haproxy, "uri", "source", 1), logged: "10.0.0.%d", prefix: "::ffff:"},
		"b was down":                        {model: nginx, old: "server b", running: "server b down", logged: url},
		"b has 3 addresses":                 {model: nginx, old: "server b", running: "server b weight=3", logged: url},
		"the query is left off":             {model: nginx, old: "request_uri", running: "uri", logged: url},
		"the algorithm is nginx-consistent": {model: nginx, old: "uri", running: "uri consistent", logged: url},
		"check that the key is exactly":     {model: nginx, logged: url, prefix: "x"},
	} {
		running := compile(t, strings.Replace(c.model, c.old, c.running, 1), c.options)
		var pairs strings.Builder
		for i := range 200 {
			key, owner := fmt.Sprintf(c.logged, i), make([]int32, 1)
			running.Locate(owner, []string{c.prefix + key})
			fmt.Fprintf(&pairs, "%s\t%s\n", key, running.Names(owner)[0])
		}
		got, err := verify.Check(t.Context(), compile(t, c.model, nil), strings.NewReader(pairs.String()))
		if err != nil || got.Wrong == 0 || len(got.Fits) > 1 || !strings.Contains(got.Advice(), want) {
			t.Errorf("got %d wrong, %+v, %v; want %q", got.Wrong, got.Fits, err, want)
		}
	}
}

func TestNodesAsLogsNameThem(t *testing.T) {
	for config, pairs := range map[string]string{
		"upstream u { hash $request_uri; server 10.0.0.1 down; server 10.0.0.1; }": "/a\t10.0.0.1:80\n/b\t10.0.0.1:80, 10.0.0.2:80\n",
		"backend b\nbalance uri\nserver a 10.0.0.1:81\n":                           "/a\tb/a\n/b\t10.0.0.1:81\n",
	} {
		if got, err := verify.Check(t.Context(), compile(t, config, nil), strings.NewReader(pairs)); err != nil || got.Right != 2 {
			t.Errorf("%q: got %+v, %v", pairs, got, err)
		}
	}
}
