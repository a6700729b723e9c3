package nodefile_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/berth/service/nodefile"
)

// TestOddFilesStayCheap counts every byte allocated, freed or not, which also bounds the time.
func TestOddFilesStayCheap(t *testing.T) {
	const size = 4 << 20
	files := fstest.MapFS{"40": {Data: []byte("server a;")}, "big": {Data: []byte("a " + strings.Repeat("b", size) + ";")}}
	merges := []byte("- &m0 {name: a}\n")
	for i := range 40 {
		files[fmt.Sprint(i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "include %d; include %[1]d;", i+1)}
		merges = fmt.Appendf(merges, "- &m%d {<<: [*m%d, *m%[2]d]}\n", i+1, i)
	}
	for name, odd := range map[string]struct{ text, want string }{
		"repeated keys under a merge":  {"- <<: {" + strings.Repeat("a: 1,", 4000) + "}", `key "a" already defined`},
		"doubling merges":              {string(merges), "aliases make the file grow"},
		"a long YAML list":             {"nodes: [" + strings.Repeat("1,", size/2) + "]", "over the limit of 2000000 entries"},
		"a long twemproxy list":        {"p:\n  servers: [" + strings.Repeat("1,", size/2) + "]", "over the limit of 2000000 entries"},
		"a long JSON list":             {`{"x": [` + strings.Repeat("1,", size/2) + "1]}", `"x" is not a known field`},
		"nested JSON":                  {`{"nodes": ` + strings.Repeat("[", size), "bad JSON"},
		"commas":                       {strings.Repeat(",", size), "not one plain name"},
		"commas under a header":        {"name,weight\n" + strings.Repeat(",", size), "over the limit of 16384 cells"},
		"commas in one row of lines":   {"name,weight\n" + strings.Repeat(strings.Repeat(",", 999)+"\"\n\"", size/1000), "over the limit of 16384 cells"},
		"doubling includes":            {"upstream u { hash $uri; include 0; }", "passes the limit of"},
		"one large include many times": {"http {" + strings.Repeat("include big;", 99) + "}", "over the limit of 64 MiB"},
		"unclosed Lua strings":         {"http { init_by_lua_block {" + strings.Repeat("[[", size/2), `lacks its "]]"`},
		"unclosed Lua quotes":          {"http { init_by_lua_block {" + strings.Repeat(`\"`, size/20), "is never closed"},
		"empty HAProxy lines":          {"backend b\nmode http\n" + strings.Repeat("\n", size), `has no "balance"`},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := nodefile.Read(strings.NewReader(odd.text), nodefile.Source{Name: "n", FS: files})
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), odd.want) || len(err.Error()) > 300 {
			t.Errorf("%s: got %.400v, want %q", name, err, odd.want)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32*size {
			t.Errorf("%s: %d bytes took %d MiB", name, len(odd.text), allocated>>20)
		}
	}
}
