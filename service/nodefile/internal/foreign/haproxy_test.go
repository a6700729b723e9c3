package foreign_test

import "testing"

// backend puts its argument on line 5.
func backend(lines string) string {
	return "backend b\n balance uri\n hash-type consistent\n server a a.test:80\n" + lines + "\n"
}

const byURI = "haproxy-consistent [avalanche:true balance:uri hash:sdbm] "

func TestHAProxy(t *testing.T) {
	const byValue = "haproxy-consistent [avalanche:true balance:hash hash:sdbm] a"
	run(t, map[string]example{
		"a named function": {text: backend("hash-type consistent sdbm"), want: "haproxy-consistent [avalanche:false balance:uri hash:sdbm] a"},
		"with avalanche":   {text: backend("hash-type consistent crc32 avalanche"), want: "haproxy-consistent [avalanche:true balance:uri hash:crc32] a"},
		"an expression":    {text: backend("balance hash req.fhdr(x-key,1)"), want: byValue},
		"the whole URI":    {text: backend("balance uri whole"), want: byValue},
		"a parameter":      {text: backend("balance url_param id"), want: byValue},
		"a header":         {text: backend("balance hdr(host)\nhttp-request set-path /"), want: "haproxy-consistent [avalanche:true balance:hdr hash:sdbm] a"},
		"quoting":          {text: backend(`server "b"'c' "${HOST}:80" weight '2'#weight 3`), want: byURI + "a bc*2"},
		"values":           {text: backend("server c c:80 cookie disabled source ::1 usesrc client"), want: byURI + "a c"},
		"default-server": {
			text: backend("default-server disabled\ndefault-server weight 3\nserver c c\nserver d d enabled"),
			want: byURI + "a c*3! d*3",
		},
		"turned off again": {
			text: "defaults\nhash-balance-factor 150\ndisabled\ndefault-server hash-key addr\n" +
				"backend b\nbalance uri\nhash-type consistent\nhash-balance-factor 0\nenabled\nserver a a hash-key id",
			want: byURI + "a",
		},
		"the latest defaults": {
			text: "defaults\ncookie c\ndefault-server weight 2\ndefaults\n" + backend("defaults\ndefault-server weight 4"),
			want: byURI + "a",
		},
		"named defaults": {
			text: "defaults one\nbalance uri\ndefaults two from one\nhash-type consistent\ndefault-server weight 2\n" +
				"defaults three\nbalance first\nbackend b from two\nserver a a",
			want: byURI + "a*2",
		},
		"other sections": {text: backend("peers p\nserver p p\nring r\nserver r r"), want: byURI + "a"},
		"no mode":        {text: backend("frontend f\nbind :80"), err: `conf:2: "balance uri" needs "mode http"`},
		"another's .if":  {text: backend(".if defined(X)\ntimeout server 1s\n.endif\nbackend c\n.if 1\nserver c c\n.endif"), pool: "b", want: byURI + "a"},
		"not chosen":     {text: backend("listen l\nserver c c"), err: `choose one HAProxy backend with --pool: "b", "l"`},

		"no backend":       {text: "defaults\nmode http", err: "there is no HAProxy backend in it"},
		"no balance":       {text: "backend b\nserver a a", err: `conf:1: backend "b" has no "balance"`},
		"no hash-type":     {text: "backend b\nbalance uri\nserver a a", err: `conf:2: Berth models only "hash-type consistent"`},
		"TCP mode":         {text: backend("mode tcp"), err: `conf:2: "balance uri" needs "mode http"`},
		"missing defaults": {text: "backend b from x\nserver a a", err: `conf:1: no defaults section named "x"`},
		"no section":       {text: "mode http\n" + backend(""), err: `conf:1: "mode" stands before any section`},
		"open quote":       {text: backend("acl 'x"), err: "conf:5: a quote is not closed"},
		"no address":       {text: backend("server c"), err: `conf:5: expected "server NAME ADDRESS"`},
		"no value":         {text: backend("server c c weight"), err: `conf:5: "weight" needs a value`},
		"weight 257":       {text: backend("server c c weight 257"), err: "conf:5: "},
		"a variable":       {text: backend(`server c c weight "$W"`), err: `not "$W"`},
		"one id twice":     {text: backend("server c c id 2\nserver d d id 2"), err: "conf:6: "},
		"a typo":           {text: backend("sever c c"), err: `conf:5: Berth does not know "sever"`},
		"a parameter typo": {text: backend("server c c wieght 2"), err: `conf:5: Berth does not know "wieght"`},
	})
}

func TestHAProxyRefusesByName(t *testing.T) {
	examples := map[string]example{}
	for name, lines := range map[string]string{
		"balance roundrobin": "", "balance source": "", "balance uri depth 2": "", "balance uri len 9": "",
		"balance uri path-only": "", "balance hdr(host) use_domain_only": "", "balance url_param id check_post": "",
		"balance hash src": "", "balance hash path,lower": "", "balance hash hdr(host),lower": "",
		"hash-type map-based": "", "hash-type consistent wt6": "", "option transparent": "", "disabled": "",
		"hash-balance-factor":         "hash-balance-factor 150",
		"http-request set-path":       "http-request set-path /v2%[path]",
		"cookie":                      "cookie SRV insert",
		"stick":                       "stick on src",
		"use-server":                  "use-server a if TRUE",
		"server-template":             "server-template s 3 s.test:80",
		"load-server-state-from-file": "load-server-state-from-file global",
		"hash-key":                    "default-server hash-key addr\nserver c c",
		"slowstart":                   "server c c slowstart 30s",
		"agent-check":                 "server c c agent-check agent-port 9",
		"[*]":                         `server c "${REST[*]}"`,
	} {
		if lines == "" {
			lines = name
		}
		examples[name] = example{text: backend(lines), err: `conf:5: Berth does not model "` + name + `"`}
	}
	examples["inherited"] = example{text: "defaults\nhash-balance-factor 150\n" + backend(""), err: `conf:2: Berth does not model "hash-balance-factor"`}
	examples["conditional server"] = example{text: backend(".if 1\nserver c c\n.endif"), err: `conf:6: Berth does not model ".if"`}
	examples["conditional defaults"] = example{text: ".if 1\ndefaults\n.endif\n" + backend(""), err: `conf:2: Berth does not model ".if"`}
	examples["conditional header"] = example{text: backend(".if 1\nbackend c\n.endif\nserver c c"), pool: "b", err: `conf:8: Berth does not model ".if"`}
	run(t, examples)
}
