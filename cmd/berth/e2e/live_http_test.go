package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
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
	// Keys as logs have them, from which the program hashes a part.
	liveOddURLs = liveKeys(600, "/a//b/../%d/./%d?id=x%[1]d", "/caf%%c3%%A9/%%2e%%2E/%d%%3F/?x=1&id=%d&id=2", "/%d/A%%2Fb?xid=3&id=%d",
		"http://www.test/%d/b/c/d?id=%d", "/%d/%d/..?ID=7&id=%%41%[1]d", "/%d?id=%d;x=1?y")
	liveHeaders = liveKeys(300, "Reader/%d (Slate, like Paper) %d", `"a,%d" , b, %d`, "www.shop%d.test, x.%d.example", "shop%d%d", "a.b%d.%d.")
	liveCookies = liveKeys(300, "sid=%d%d", "xsid=1; sid=%d; z=%d", "sid=%d; sid=%d", "SID=%d; sid=%d", "sid=%d,%d", `sid="%d,%d"`)
	liveClients = liveAddresses(600)
)

// liveAddresses returns addresses of both families, and IPv4 ones mapped to IPv6.
func liveAddresses(n int) (keys []string) {
	random := rand.New(rand.NewPCG(6, 6))
	for i := range n {
		v4 := fmt.Sprintf("10.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256))
		keys = append(keys, []string{v4, v4, fmt.Sprintf("2001:db8:%x::%x", random.IntN(1<<16), i+1), "::ffff:" + v4}[i%4])
	}
	return keys
}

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

// routeHTTP sends a key that is a URL or a path as the target. Any other goes in the
// headers X-Key and Cookie and the parameter id, more than once, since round robin shows as different answers.
func routeHTTP(t *testing.T, front net.Conn, keys []string) []int {
	replies := bufio.NewReader(front)
	ask := func(target, key string) int {
		_ = front.SetDeadline(time.Now().Add(time.Minute)) // Reading fails too if this does.
		fmt.Fprintf(front, "GET %s HTTP/1.1\r\nHost: www.test\r\nX-Key: %s\r\nCookie: %[2]s\r\n\r\n", target, key)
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
		if strings.HasPrefix(key, "/") || strings.HasPrefix(key, "http://") {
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
        set_real_ip_from 127.0.0.1; real_ip_header X-Key;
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
		"ip_hash, a backup and a server listed twice": {
			before: "least_conn; server <4> backup; server <0> max_conns=99; server <1> weight=2; server <2>; ip_hash;",
			after:  "ip_hash; server <0>; server <1> weight=2 down; server <0> weight=3; server <2>;",
			keys:   liveClients,
		},
		"an address in binary, and a server twice on a ring": {
			before: "hash $binary_remote_addr consistent; server <0>; server <1>;",
			after:  "hash $binary_remote_addr consistent; server <0> weight=3 down; server <1>; server <2>; server <0>;",
			keys:   liveClients,
		},
		"a path":           nginxGrows("$uri", liveOddURLs),
		"a path and query": nginxGrows("$uri$is_args$args", liveOddURLs),
		"a query":          nginxGrows("$args", liveOddURLs),
		"an argument":      nginxGrows("$arg_id", liveOddURLs),
		"a cookie":         nginxGrows("$cookie_sid", liveCookies),
		"a whole URL":      nginxGrows("$request_uri", liveOddURLs),
		"a host and URL":   nginxGrows("$host$request_uri", liveKeys(200, "http://Shop%d.test:80/a//%d?x")),
		"a host and path":  nginxGrows("$host$uri", liveKeys(200, "http://Shop%d.test:80/a//%d?x")),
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

func nginxGrows(key string, keys []string) liveChange {
	before := "hash " + key + " consistent; server <0>; server <1>;"
	return liveChange{before: before, after: before + " server <2>;", keys: keys}
}

const threeServers = "server s0 <0>\nserver s1 <1>\nserver s2 <2>"

func haproxyGrows(settings string, keys []string) liveChange {
	before := settings + "\n" + threeServers
	return liveChange{before: before, after: before + "\nserver s3 <3> weight 5", keys: keys}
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
	const three, fromHeader = threeServers, "http-request set-src req.hdr_ip(x-key)\n"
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
		"map-based":           haproxyGrows("hash-type map-based", liveURLs[:600]),
		"wt6":                 haproxyGrows("hash-type map-based wt6 avalanche", liveURLs[:600]),
		"source":              haproxyGrows(fromHeader+"balance source\nhash-type map-based", liveClients),
		"source on a ring":    haproxyGrows(fromHeader+"balance source", liveClients),
		"src":                 haproxyGrows(fromHeader+"balance hash src", liveClients),
		"path-only":           haproxyGrows("balance uri path-only whole", liveOddURLs),
		"depth and len":       haproxyGrows("balance uri depth 3 len 22", liveOddURLs),
		"a path":              haproxyGrows("balance hash path,lower", liveOddURLs),
		"a query":             haproxyGrows("balance hash query", liveOddURLs),
		"a logged parameter":  haproxyGrows("balance url_param id", liveOddURLs),
		"a fetched parameter": haproxyGrows("balance hash urlp(id)", liveOddURLs),
		"a first value":       haproxyGrows("balance hdr(x-key)\nhash-balance-factor 1000\ncookie S insert", liveHeaders),
		"a last value":        haproxyGrows("balance hash req.hdr(x-key)", liveHeaders),
		"a domain":            haproxyGrows("balance hdr(x-key) use_domain_only", liveHeaders),
		"a cookie":            haproxyGrows("balance hash req.cook(sid)", liveCookies),
		"tracking and backups": {
			before: "server s0 <0> track cache/x\nserver s1 <1> backup\nserver s2 <2> backup\nserver x <5> check disabled",
			after:  "option allbackups\nserver s0 <0> disabled\nserver s1 <1> backup\nserver s2 <2> backup",
			keys:   liveURLs[:300],
		},
		"a map's one backup is not always the first": {
			before: "hash-type map-based\nserver s0 <0> backup\nserver s1 <1> backup weight 6\nserver s2 <2> backup weight 9",
			after:  "hash-type map-based\nserver s0 <0> backup\nserver s1 <1> backup weight 6\nserver s2 <2> backup weight 8",
			keys:   liveURLs[:50],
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
