package foreign_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/berth/registry/topology"
	"example.com/berth/service/nodefile"
	"example.com/berth/service/placement"
)

// upstream puts its last argument on line 4.
func upstream(line string) string {
	return "upstream u {\nhash $http_key consistent;\nserver a;\n" + line + "\n}\n"
}

const twoUpstreams = "upstream u { hash $http_key; server a; }\nupstream v { least_conn; server b; }\n"

func TestNginx(t *testing.T) {
	run(t, map[string]example{
		"one line":      {text: "upstream u{hash ${host}$http_key;server b weight=3;server a down;}", want: "nginx-hash b*3 a!"},
		"brace below":   {text: "upstream u # x\n{\nserver a;\n'hash' \"$a $b\"\nconsistent;\n}", want: "nginx-consistent a"},
		"inside only":   {text: "hash $http_key consistent;\nserver a;\nserver [::1]:80;", want: "nginx-consistent a [::1]:80"},
		"as written":    {text: upstream("server A:080 weight=01 max_conns=0;"), want: "nginx-consistent a A:080"},
		"commented out": {text: upstream("# server b;"), want: "nginx-consistent a"},
		"other modules": {text: "http { brotli on; init_by_lua_block { x = {1} }\n" + upstream("") + "}", want: "nginx-consistent a"},
		"all on a line": {text: "user a; events {} http { upstream u { hash $http_key; server a; } }", want: "nginx-hash a"},
		"escapes":       {text: `server { return 200 "a\\"; location ~ a\{2\}\; {} }` + upstream(`server "unix:b\\";`), want: `nginx-consistent a unix:b\`},
		"Lua": {
			text: "init_by_lua_block { if #t > 0 then x = {\n'}', \"\\\"{\", [[{]] } end -- {\n}\nset_by_lua_block $a { return #b }\n" + upstream("jvm_route;"),
			err:  `conf:8: Berth does not know "jvm_route"`,
		},
		"endless nesting": {text: strings.Repeat("http {", 250_001), err: "nest more than 1000 deep"},
		"chosen":          {text: twoUpstreams, pool: "u", want: "nginx-hash a"},
		"not chosen":      {text: twoUpstreams, err: `conf: choose one nginx upstream with --pool: "u", "v"`},
		"wrongly chosen":  {text: twoUpstreams, pool: "w", err: `no nginx upstream is named "w"; --pool takes "u", "v"`},
		"defined twice":   {text: upstream("") + upstream(""), pool: "u", err: `conf:6: nginx upstream "u" is also defined at conf:1`},
		"stream":          {text: "stream {" + upstream("server b;") + "} http {" + upstream("") + "}", pool: "stream/u", want: "nginx-consistent a b"},
		"later method":    {text: "upstream u { least_conn; hash $host; ip_hash; server a; }", want: "nginx-ip-hash a"},
		"twice on a ring": {text: upstream("server b down; server a weight=3 down; server b down;"), want: "nginx-consistent a*3 b!"},
		"twice in a list": {text: "upstream u { ip_hash; server a; server b; server a weight=2; }", want: "nginx-ip-hash a b a#2*2"},
		"backup above":    {text: "upstream u { server b backup; server a; ip_hash; }", want: "nginx-ip-hash a"},
		"draining":        {text: upstream("server b drain route=b;"), want: "nginx-consistent a b!"},
		"max_conns":       {text: upstream("server b max_conns=9;"), want: "nginx-consistent a b", assumes: "not_full"},
		"slow_start":      {text: upstream("server b slow_start=9s;"), want: "nginx-consistent a b", assumes: "warmed_up"},
		"sticky cookie":   {text: upstream("sticky cookie s;"), want: "nginx-consistent a", assumes: "new_clients"},
		"a host name":     {text: "upstream u { ip_hash; server a resolve; }", want: "nginx-ip-hash a", assumes: "one_address"},
		"its addresses": {
			text: "upstream u { ip_hash; server A.test:81 weight=2; server b; }", hosts: "127.0.0.1 x a.test # b\n\n::1 A.TEST\n",
			want: "nginx-ip-hash A.test:81*2 A.test:81#2*2 b",
		},
		"no upstream": {text: "http { server { listen 80; } }", err: "there is no nginx upstream in it"},

		"round robin":     {text: "\nupstream u {\n\nserver a;\n}", err: `conf:2: upstream "u" has no "hash"`},
		"constant key":    {text: upstream("hash consistent;"), err: "conf:4: the hash key \"consistent\" has no variable"},
		"hash parameter":  {text: upstream("hash $http_key ketama;"), err: `conf:4: expected "hash KEY;"`},
		"weight 0":        {text: upstream("server b weight=0;"), err: "conf:4: weight must be a whole number from 1"},
		"weight 1.5":      {text: upstream("server b weight=1.5;"), err: `not "1.5"`},
		"backup below":    {text: upstream("server b backup;"), err: `conf:4: nginx refuses a "backup" server below "hash"`},
		"last lacks ;":    {text: upstream("server b"), err: `conf:4: "server b" lacks its ";"`},
		"outer lacks ;":   {text: "gzip on\n" + upstream(""), err: `conf:1: "gzip" lacks its ";"`},
		"slashes":         {text: "resolver 127.0.0.1; // local\n" + upstream(""), err: `conf:1: "//" does not start a comment`},
		"slashes last":    {text: upstream("// the end"), err: `conf:4: "//" does not start a comment`},
		"open quote":      {text: upstream("server 'b;"), err: `conf:4: the quote ' is never closed`},
		"after a quote":   {text: upstream("server 'b'c;"), err: `conf:4: "c" cannot follow the closing quote`},
		"servers alone":   {text: "# x\nserver a weight=2;\nserver b;\n", err: `conf:1: these servers have no "hash" directive`},
		"no address":      {text: upstream("server;"), err: `conf:4: "server" needs an address`},
		"no servers":      {text: "upstream u { hash $http_key; }", err: "conf:1: "},
		"server lacks ;":  {text: upstream("server b\nserver c;"), err: `conf:4: the server "b" lacks its ";"`},
		"setting lacks ;": {text: upstream("keepalive 8\nserver c;"), err: `"keepalive" lacks its ";"`},
		"stray brace":     {text: "upstream u {\nhash $http_key;\nserver a; }\n}", err: `conf:4: this "}" closes nothing`},
		"open brace":      {text: "upstream u {\nhash $http_key;\nserver a;\n", err: `conf:1: the "{" of "upstream" is never closed`},
		"Latin-1 name":    {text: upstream("server unix:/caf\xe9;"), err: "conf:4: the name"},
	})
}

func TestNginxRefusesByName(t *testing.T) {
	examples := map[string]example{}
	for name, line := range map[string]string{
		"least_conn": "least_conn;", "random": "random two;", "sticky": "sticky expires=1h;",
		"state": "state /var/u;", "balancer_by_lua_block": "balancer_by_lua_block { pick() }", "service": "server b service=http resolve;",
	} {
		examples[name] = example{text: upstream(line), err: `conf:4: Berth does not model "` + name + `"`}
	}
	examples["directive"] = example{text: upstream("jvm_route;"), err: `conf:4: Berth does not know "jvm_route"`}
	examples["parameter"] = example{text: upstream("server b id=3;"), err: `conf:4: Berth does not know "id=3"`}
	run(t, examples)
}

func TestNginxIncludes(t *testing.T) {
	type files = map[string]string
	run(t, map[string]example{
		"relative to the main file": {
			text:  "http { include sites/*; }",
			files: files{"sites/u": upstream("include more; server d;"), "more": "server b; server c;", "sites/more~": ""},
			want:  "nginx-consistent a b c d",
		},
		"a checkout of /etc/nginx": {
			text:  "http { include /etc/nginx/conf.d/*.conf; }",
			files: files{"conf.d/u.conf": upstream("include /etc/nginx/servers;"), "servers": "server b;"},
			want:  "nginx-consistent a b",
		},
		"the hash itself":  {text: "upstream u { include h; server a; }", files: files{"h": "hash $http_key;"}, want: "nginx-hash a"},
		"a fault in one":   {text: upstream("include s;"), files: files{"s": "\nserver b backup;"}, err: `s:2: nginx refuses a "backup"`},
		"a cycle":          {text: upstream("include s;"), files: files{"s": "include t;", "t": "include s;"}, err: `t:1: "s" includes itself`},
		"a directory":      {text: upstream("include d;"), files: files{"d/s": ""}, err: "not a regular file"},
		"missing servers":  {text: upstream("include s;"), pool: "u", err: `conf:4: cannot include "s": file does not exist`},
		"missing folder":   {text: upstream("include d/*;"), err: `conf:4: cannot include "d": file does not exist`},
		"missing outside":  {text: "include a.conf;\n" + upstream(""), err: `conf:1: cannot include "a.conf"`},
		"beside the point": {text: "include a.conf;\n" + upstream(""), pool: "u", want: "nginx-consistent a"},
	})
}

func TestNginxCopyReadsItsOwnIncludes(t *testing.T) {
	dir := t.TempDir()
	main := strings.ReplaceAll("upstream u { hash $http_key; include DIR/live/conf.d/*; include DIR/live/enabled/*; include DIR/shared/conf.d/*; }", "DIR", dir)
	for path, text := range map[string]string{
		"live/nginx.conf": main, "live/conf.d/a": "server a;", "live/conf.d/b": "server b;", "live/available/c": "server c;",
		"copy/nginx.conf": main, "copy/conf.d/a": "server a weight=2;", "copy/available/c": "server c down;",
		"lone/nginx.conf": main, "shared/conf.d/s": "server s;",
	} {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, tree := range []string{"live", "copy"} {
		enabled := filepath.Join(dir, tree, "enabled")
		if err := errors.Join(os.Mkdir(enabled, 0o700), os.Symlink(dir+"/live/available/c", enabled+"/c")); err != nil {
			t.Fatal(err)
		}
	}
	for tree, want := range map[string]string{"live": "a b c s", "copy": "a*2 c! s", "lone": "a b c s"} {
		got, err := read(nodefile.Source{Name: "nginx.conf", FS: os.DirFS("/"), Dir: filepath.Join(dir, tree)}, main)
		if err != nil || describe(got) != "nginx-hash "+want {
			t.Errorf("%s: got %s, error %v; want %s", tree, describe(got), err, want)
		}
	}
}

func TestNginxIncludeWithoutFiles(t *testing.T) {
	for _, text := range []string{upstream("include s;"), "include conf.d/*;\n" + upstream("")} {
		if _, err := read(nodefile.Source{Name: "conf"}, text); err == nil || !strings.Contains(err.Error(), "paste the included text") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestNginxServersAlone(t *testing.T) {
	file, err := nodefile.Read(strings.NewReader("server a weight=2;\nserver b;\nserver a;\n"), nodefile.Source{Name: "conf"})
	if err != nil {
		t.Fatal(err)
	}
	for algorithm, want := range map[string]string{"nginx-hash": "a*2 b a#2", "nginx-consistent": "a*2 b"} {
		got, err := file.Topology(placement.Settings{Algorithm: algorithm}, topology.Topology{})
		if err != nil || describe(got) != algorithm+" "+want {
			t.Errorf("got %s, %v; want %s", describe(got), err, want)
		}
	}
}

func TestNginxDerivesKeys(t *testing.T) {
	examples := map[string]example{}
	for key, steps := range map[string]string{
		"$uri": "origin-form nginx-path", "${document_uri}": "origin-form nginx-path", "$scheme://${host}$uri": "nginx-path",
		"$host$uri": "no-scheme host nginx-path", "$uri$is_args$query_string": "origin-form nginx-path-query",
		"$request_uri": "origin-form", "$host$request_uri": "no-scheme host", "$http_host$request_uri": "no-scheme",
		"$args": "query", "$arg_ID": "arg(id)", "$cookie_sid": "cookie(sid)", "$host": "host", "$binary_remote_addr": "address",
	} {
		examples[key] = example{text: upstream("hash " + key + ";"), want: "nginx-hash [derive:" + steps + "] a"}
	}
	for _, key := range []string{"$scheme$request_uri", "${arg_a}b", "$arg_a$arg_b", "$k"} {
		examples[key] = example{text: upstream("hash " + key + ";"), want: "nginx-hash a", assumes: "exact_keys"}
	}
	examples["slashes kept"] = example{text: "merge_slashes off;" + upstream("hash $uri;"), want: "nginx-hash a", assumes: "exact_keys"}
	examples["a fragment"] = example{text: upstream("hash $http_x_key;"), want: "nginx-hash a", assumes: "no_other_edits"}
	run(t, examples)
}
