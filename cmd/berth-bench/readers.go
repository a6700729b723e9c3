package main

import (
	"fmt"
	"strings"

	"example.com/berth/service/nodefile"
)

// A nodeFormat writes a file of nodes: a head, a line or so for each by its number, and a tail.
type nodeFormat struct{ name, head, node, tail string }

var nodeFormats = []nodeFormat{
	{"nodes.json", `{"nodes": [{"name": "first"}`, `, {"name": "cache-%d.test:11211", "weight": 2}` + "\n", "]}"},
	{"nodes.yaml", "nodes:\n", "  - name: cache-%d.test:11211\n    weight: 2\n", ""},
	{"nodes.csv", "name,weight\n", "cache-%d.test:11211,2\n", ""},
	{"nginx.conf", "upstream cache {\n  hash $request_uri;\n", "  server cache-%d.test:11211 weight=2;\n", "}\n"},
	{"haproxy.cfg", "backend cache\n  balance uri\n  hash-type consistent\n", "  server cache-%d cache-%[1]d.test:11211 weight 2\n", ""},
	{"nutcracker.yml", "cache:\n  listen: 127.0.0.1:22121\n  distribution: ketama\n  servers:\n", "    - cache-%d.test:11211:2\n", ""},
}

func (f nodeFormat) text(n int) string {
	var text strings.Builder
	text.WriteString(f.head)
	for i := range n {
		fmt.Fprintf(&text, f.node, i)
	}
	return text.String() + f.tail
}

// readerRows times reading each kind of file, against the same nodes as JSON.
func readerRows(b *bench) {
	defer oneCore()()
	for _, n := range []int{b.sized(100), b.sized(10_000)} {
		reading := func(f nodeFormat) contestant {
			text := f.text(n)
			return contestant{f.name, func() int {
				must(nodefile.Read(strings.NewReader(text), nodefile.Source{Name: f.name}))
				return n
			}}
		}
		for _, f := range nodeFormats[1:] {
			b.race(row{name: "read " + f.name, detail: count(n) + " nodes", unit: "node", atMost: 2}, func() (_, _ contestant) {
				return reading(f), reading(nodeFormats[0])
			})
		}
	}
}
