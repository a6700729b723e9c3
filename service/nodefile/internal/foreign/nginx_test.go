package foreign_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/berth/service/nodefile"
)

// upstream puts its last argument on line 4.
func upstream(line string) string {
	return "upstream u {\nhash $uri consistent;\nserver a;\n" + line + "\n}\n"
}

const twoUpstreams = "upstream u { hash $uri; server a; }\nupstream v { least_conn; server b; }\n"

func TestNginx(t *testing.T) {
	run(t, map[string]example{
		"one line":      {text: "upstream u{hash ${host}$uri;server b weight=3;server a down;}", want: "nginx-hash b*3 a!"},
		"brace below":   {text: "upstream u # x\n{\nserver a;\n'hash' \"$a $b\"\nconsistent;\n}", want: "nginx-consistent a"},
		"inside only":   {text: "hash $uri consistent;\nserver a;\nserver [::1]:80;", want: "nginx-consistent a [::1]:80"},
		"as written":    {text: upstream("server A:080 weight=01 max_conns=0;"), want: "nginx-consistent a A:080"},
		"commented out": {text: upstream("# server b;"), want: "nginx-consistent a"},
		"other modules": {text: "http { brotli on; init_by_lua_block { x = {1} }\n" + upstream("") + "}", want: "nginx-consistent a"},
		"all on a line": {text: "user a; events {} http { upstream u { hash $uri; server a; } }", want: "nginx-hash a"},
		"escapes":       {text: `server { return 200 "a\\"; location ~ a\{2\}\; {} }` + upstream(`server "unix:b\\";`), want: `nginx-consistent a unix:b\`},
		"Lua": {
			text: "init_by_lua_block { if #t > 0 then x = {\n'}', \"\\\"{\", [[{]] } end -- {\n}\nset_by_lua_block $a { return #b }\n" + upstream("fair;"),
			err:  `conf:8: Berth does not know "fair"`,
		},
		"endless nesting": {text: strings.Repeat("http {", 250_001), err: "nest more than 1000 deep"},
		"chosen":          {text: twoUpstreams, pool: "u", want: "nginx-hash a"},
		"not chosen":      {text: twoUpstreams, err: `conf: choose one nginx upstream with --pool: "u", "v"`},
		"wrongly chosen":  {text: twoUpstreams, pool: "w", err: `no nginx upstream is named "w"; --pool takes "u", "v"`},
		"defined twice":   {text: upstream("") + upstream(""), pool: "u", err: `conf:6: nginx upstream "u" is also defined at conf:1`},
		"stream":          {text: "stream {" + upstream("server b;") + "} http {" + upstream("") + "}", pool: "stream/u", want: "nginx-consistent a b"},
		"no upstream":     {text: "http { server { listen 80; } }", err: "there is no nginx upstream in it"},

		"round robin":     {text: "\nupstream u {\n\nserver a;\n}", err: `conf:2: upstream "u" has no "hash"`},
		"constant key":    {text: upstream("hash consistent;"), err: "conf:4: the hash key \"consistent\" has no variable"},
		"hash parameter":  {text: upstream("hash $uri ketama;"), err: `conf:4: expected "hash KEY;"`},
		"weight 0":        {text: upstream("server b weight=0;"), err: "conf:4: weight must be a whole number from 1"},
		"weight 1.5":      {text: upstream("server b weight=1.5;"), err: `not "1.5"`},
		"repeated":        {text: upstream("server a;"), err: "conf:4: "},
		"no address":      {text: upstream("server;"), err: `conf:4: "server" needs an address`},
		"no servers":      {text: "upstream u { hash $uri; }", err: "conf:1: "},
		"server lacks ;":  {text: upstream("server b\nserver c;"), err: `conf:4: the server "b" lacks its ";"`},
		"setting lacks ;": {text: upstream("keepalive 8\nserver c;"), err: `"keepalive" lacks its ";"`},
		"stray brace":     {text: "upstream u {\nhash $uri;\nserver a; }\n}", err: `conf:4: this "}" closes nothing`},
		"open brace":      {text: "upstream u {\nhash $uri;\nserver a;\n", err: `conf:1: the "{" of "upstream" is never closed`},
		"Latin-1 name":    {text: upstream("server unix:/caf\xe9;"), err: "conf:4: the name"},
	})
}

func TestNginxRefusesByName(t *testing.T) {
	examples := map[string]example{}
	for name, line := range map[string]string{
		"ip_hash": "ip_hash;", "least_conn": "least_conn;", "random": "random two;", "sticky": "sticky cookie s;",
		"state": "state /var/u;", "balancer_by_lua_block": "balancer_by_lua_block { pick() }",
		"backup": "server b backup;", "max_conns": "server b max_conns=9;", "resolve": "server b resolve;",
		"slow_start": "server b slow_start=9s;",
	} {
		examples[name] = example{text: upstream(line), err: `conf:4: Berth does not model "` + name + `"`}
	}
	examples["directive"] = example{text: upstream("fair;"), err: `conf:4: Berth does not know "fair"`}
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
		"the hash itself":  {text: "upstream u { include h; server a; }", files: files{"h": "hash $uri;"}, want: "nginx-hash a"},
		"a fault in one":   {text: upstream("include s;"), files: files{"s": "\nserver b backup;"}, err: `s:2: Berth does not model "backup"`},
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
	main := strings.ReplaceAll("upstream u { hash $uri; include DIR/live/conf.d/*; include DIR/live/enabled/*; include DIR/shared/conf.d/*; }", "DIR", dir)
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
