package main

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
)

const locatePath = "/locate?set=cache"

// An httpCase is one kind of request, of so many keys.
type httpCase struct {
	name    string
	keys    int
	request func(keys []string) []byte
	// like is the nearest request that the usual service takes, if not the same.
	like    func(keys []string) []byte
	speedup float64
}

// httpRows gives each server one core, and the load another.
func httpRows(b *bench, p *programs) {
	var berth, usual *server
	defer func() { stopAll(berth, usual) }()
	post, oneCore := posting(locatePath, nil), []string{"GOMAXPROCS=1"}
	for _, c := range []httpCase{
		{"GET /locate", 1, getOne, nil, 0.9},
		{"POST /locate", 100, post, nil, 0},
		{"POST /locate", 1000, post, nil, 8},
		{"POST /locate", b.sized(100_000), post, nil, 0},
		{"POST /locate, text", 1000, postText, post, 0},
		{"POST /locate, escapes", 1000, posting(locatePath, func(key string) string { return key + `<"é">` }), nil, 0},
		{"POST /locate, base64", 1000, posting(locatePath+"&encoding=base64", inBase64), post, 0},
		{"POST /locate, exclude", 1000, posting(locatePath+"&exclude="+nodeNames(1)[0], nil), post, 0},
		{"POST /locate, compare", 1000, posting(locatePath+"&compare=2", nil), post, 0},
		{"POST /locate, details", 1000, posting(locatePath+"&details=true", nil), post, 0},
		{"POST /diff, keys", 1000, posting("/diff?set=cache&to=2", nil), post, 0},
	} {
		detail := "100 nodes, batch " + count(c.keys)
		b.race(row{name: c.name, detail: detail, unit: "request", speedup: c.speedup}, func() (_, _ contestant) {
			if berth == nil {
				berth = p.startBerth(oneCore)
				storeVersions(berth)
				usual = startServer(oneCore, p.usual(), "serve", p.nodeFile(100))
			}
			if c.like == nil {
				c.like = c.request
			}
			return loading("Berth", berth, c.keys, c.request), loading("the usual service", usual, c.keys, c.like)
		})
	}
	if runtime.GOOS == "linux" {
		memoryRows(b, p)
	}
}

// memoryRows measure the whole process, each on a new one with every core.
func memoryRows(b *bench, p *programs) {
	measure := func(r row, read func(*server) float64) {
		b.figure(r, func() float64 {
			s := p.startBerth(nil)
			defer s.stop()
			storeVersions(s)
			return read(s)
		})
	}
	measure(row{name: "server, memory", detail: "idle, 100 nodes", unit: "MiB", atMost: 40}, func(s *server) float64 {
		return s.memory("VmRSS") / (1 << 20)
	})
	keys := b.sized(1_000_000)
	measure(row{name: "server, peak memory", detail: "POST /locate, batch " + count(keys), unit: "bodies", atMost: 4}, func(s *server) float64 {
		large := posting(locatePath, nil)(slices.Repeat(shortKeys(), 10)[:keys])
		s.send(1, large)
		return s.memory("VmHWM") / float64(len(large))
	})
}

func (p *programs) startBerth(env []string) *server {
	return startServer(env, p.berth(), "serve", "--listen", "127.0.0.1:0", "--data", must(os.MkdirTemp(p.dir, "data")))
}

// storeVersions makes the set cache: 100 nodes, and 101 in version 2.
func storeVersions(s *server) {
	for _, n := range []int{100, 101} {
		s.send(1, request(http.MethodPost, "/sets/cache/versions", string(must(json.Marshal(cluster("hrw", n))))))
	}
}

func stopAll(servers ...*server) {
	for _, s := range servers {
		if s != nil {
			s.stop()
		}
	}
}

// loading is a contestant that sends a burst of requests, all with different keys.
func loading(name string, s *server, keys int, build func([]string) []byte) contestant {
	s.hangUp() // A connection that has waited for long may have been closed.
	next, requests := windows(shortKeys(), keys), make([][]byte, max(2, min(1000, 2*keyCount/keys)))
	for i := range requests {
		requests[i] = build(next())
	}
	return contestant{name, func() int {
		s.send(len(requests), requests...)
		return len(requests)
	}}
}

func getOne(keys []string) []byte {
	return request(http.MethodGet, locatePath+"&key="+url.QueryEscape(keys[0]), "")
}

// posting builds JSON requests, with each key changed by spell unless that is nil.
func posting(path string, spell func(string) string) func([]string) []byte {
	return func(keys []string) []byte {
		keys = slices.Clone(keys)
		for i := 0; spell != nil && i < len(keys); i++ {
			keys[i] = spell(keys[i])
		}
		body := must(json.Marshal(map[string][]string{"keys": keys}))
		return request(http.MethodPost, path, string(body), "Content-Type", "application/json")
	}
}

func postText(keys []string) []byte {
	return request(http.MethodPost, locatePath, strings.Join(keys, "\n"), "Content-Type", "text/plain", "Accept", "text/tab-separated-values")
}

func inBase64(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) }
