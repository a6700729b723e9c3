package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	liveURLs   = liveKeys(3000, "/img/%d/%d.webp", "/search?q=%d&page=%d", "/caf%%C3%%A9/%d?v=%d")
	liveValues = append(liveKeys(600, "user:%d:%d", "ключ %d?%d", "{%d}%d"), "")
)

// httpBackends starts servers that give their number in a header.
func httpBackends(t *testing.T) (addresses []string) {
	for i := range 6 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Backend", strconv.Itoa(i))
		}))
		t.Cleanup(server.Close)
		addresses = append(addresses, server.Listener.Addr().String())
	}
	return addresses
}

// routeHTTP sends a key that begins with a slash as the URL. Any other goes in the
// header X-Key and the parameter id, more than once, since round robin shows as different answers.
func routeHTTP(t *testing.T, front net.Conn, keys []string) []int {
	replies := bufio.NewReader(front)
	ask := func(target, key string) int {
		_ = front.SetDeadline(time.Now().Add(time.Minute)) // Reading fails too if this does.
		fmt.Fprintf(front, "GET %s HTTP/1.1\r\nHost: www.test\r\nX-Key: %s\r\n\r\n", target, key)
		reply, err := http.ReadResponse(replies, nil)
		if err != nil {
			t.Fatalf("key %q: %v", key, err)
		}
		defer reply.Body.Close()
		backend, err := strconv.Atoi(reply.Header.Get("Backend"))
		if err != nil {
			t.Fatalf("key %q reached no backend: %s", key, reply.Status)
		}
		return backend
	}
	backends := make([]int, len(keys))
	for i, key := range keys {
		if strings.HasPrefix(key, "/") {
			backends[i] = ask(key, key)
			continue
		}
		target := "/?a=1&id=" + url.QueryEscape(key)
		repeats := 1
		if key == "" {
			repeats = 50 // HAProxy's round robin follows the ring, where a server may have several points in a row
		}
		backends[i] = ask(target, key)
		for range repeats {
			if ask(target, key) != backends[i] {
				backends[i] = -1
			}
		}
	}
	return backends
}

func TestLiveNginx(t *testing.T) {
	nginx := liveProxy{
		config: `daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off; keepalive_requests 100000;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    upstream cache {
        <pool>
        keepalive 16;
    }
    server {
        listen <front>;
        location / { proxy_pass http://cache; proxy_http_version 1.1; proxy_set_header Connection ""; }
    }
}
`,
		backends: httpBackends(t),
		command: func(path string) []string {
			return []string{"nginx", "-e", "stderr", "-p", filepath.Dir(path), "-c", path}
		},
		route: routeHTTP,
	}
	included := t.TempDir()
	for name, backend := range map[string]int{"10.conf": 2, "9.conf": 3, "Z.conf": 4, ".hidden.conf": 5} {
		writeLiveFile(t, filepath.Join(included, name), "server "+nginx.backends[backend]+";")
	}
	for name, change := range map[string]liveChange{
		"servers added, removed, reweighted and down": {
			before: "hash $request_uri consistent; server <0>; server <1> weight=2; server <2>; server <3>;",
			after:  "hash $request_uri consistent; server <4>; server <0> weight=3; server <1> weight=2 down; server <3>;",
			keys:   liveURLs,
		},
		"from plain to consistent, with includes in order": {
			before: "hash $request_uri; server <0> weight=2; include " + included + "/*.conf; server <1> down;",
			after:  "hash $request_uri consistent; include " + included + "/*.conf;",
			keys:   liveURLs[:1000],
		},
		"21 down points in a row": {
			before: "hash $http_x_key consistent; server <0>; server <1>;",
			after:  "hash $http_x_key consistent; server <0>; server <1>; server <2> weight=30 down;",
			keys:   liveValues, ownerless: 50,
		},
		"21 down slots in a row": {
			before: "hash $http_x_key; server <0>; server <1>;",
			after:  "hash $http_x_key; server <0> weight=2000; server <2> weight=60000 down; server <1> weight=2000;",
			keys:   liveValues, ownerless: 50,
		},
	} {
		t.Run(name, func(t *testing.T) { nginx.prove(t, change) })
	}
}

func TestLiveHAProxy(t *testing.T) {
	haproxy := liveProxy{
		config: `global
    nbthread 1
    maxconn 100
defaults base
    mode http
    timeout connect 1m
    timeout client 1m
    timeout server 1m
    default-server weight 3
defaults hashing from base
    balance uri
    hash-type consistent
listen cache from hashing
    bind <front>
<pool>
`,
		backends: httpBackends(t),
		command:  func(path string) []string { return []string{"haproxy", "-db", "-f", path} },
		route:    routeHTTP,
	}
	const three = "server s0 <0>\nserver s1 <1>\nserver s2 <2>"
	for name, change := range map[string]liveChange{
		"a deleted line renumbers the rest": {
			before: three + "\nserver s3 <3> weight 5",
			after:  "server s0 <0>\nserver s2 <2>\nserver s3 <3> weight 5",
			keys:   liveURLs,
		},
		"ids, backups and default-server": {
			before: "server s0 <0> backup\nserver s1 <1>\nserver s2 <2> id 3\nserver s3 <3> weight 0\nserver s4 <4>\nserver s5 <5> id 2",
			after:  "server s0 <0>\ndefault-server disabled\ndefault-server weight 256\nserver s1 <1>\nserver s2 <2> enabled\nserver s3 <3> enabled weight 99",
			keys:   liveURLs[:1000],
		},
		"ids that share their points": {
			before: "balance uri whole\nserver s0 <0> id 1\nserver s1 <1> id 1048577 weight 2\nserver s2 <2> id 2097153 weight 1",
			after:  "balance uri whole\nserver s1 <1> id 1048577 weight 2\nserver s0 <0> id 1",
			keys:   liveURLs[:1000],
		},
		"an expression": {
			before: "balance hash req.fhdr(x-key)\nhash-type consistent djb2\n" + three,
			after:  "balance hash req.fhdr(x-key)\nhash-type consistent crc32 avalanche\n" + three,
			keys:   liveValues,
		},
		"a header": {
			before: "balance hdr(x-key)\nhash-type consistent crc32\n" + three,
			after:  "balance hdr(x-key)\nhash-type consistent sdbm\n" + three,
			keys:   liveValues, ownerless: 1,
		},
		"a URL parameter": {
			before: "balance url_param id\n" + three,
			after:  "balance url_param id\n" + three + " disabled",
			keys:   append(liveKeys(600, "%d%d", "user-%d.%d"), ""),
		},
	} {
		t.Run(name, func(t *testing.T) { haproxy.prove(t, change) })
	}
}
