package nodefile_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"example.com/berth/registry/topology"
	"example.com/berth/service/nodefile"
	"example.com/berth/service/placement"
)

func read(path, text string, given placement.Settings, base topology.Topology) (topology.Topology, error) {
	file, err := nodefile.Read(strings.NewReader(text), nodefile.Source{Name: path})
	if err != nil {
		return topology.Topology{}, err
	}
	return file.Topology(given, base)
}

// normalized reads JSON as the server does.
func normalized(t testing.TB, text string) topology.Topology {
	t.Helper()
	parsed, err := topology.Parse([]byte(text))
	if err == nil {
		parsed, err = placement.Normalize(parsed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func written(t topology.Topology) string {
	var out bytes.Buffer
	if err := nodefile.Write(&out, t); err != nil {
		panic(err)
	}
	return out.String()
}

type sample struct{ path, text string }

const (
	weighted = `{"nodes": [{"name": "010", "weight": 1.5}, {"name": "1e3"}, {"name": "no", "weight": 10}]}`
	names    = `{"nodes": [{"name": "010"}, {"name": "1e3"}, {"name": "no"}, {"name": "null"}]}`
	full     = `{"nodes": [{"name": "a", "zone": "1", "address": "a.test:80", "down": true, "labels": {"Rack": "07"}},
	                       {"name": "b, c", "zone": "1"}]}`
)

// samples lists, for a topology, files that all say it.
var samples = map[string][]sample{
	weighted: {
		{"n.json", weighted},
		{"/dev/fd/63", weighted},
		{"n.json", `[{"name": "010", "weight": 15e-1}, 1e3, {"name": "no", "weight": 10}]`},
		{"n.json", `{"set": "s", "version": 1, "checksum": "c", "topology": ` + weighted + `}`},
		{"n.yaml", "nodes:\n- name: 010\n  weight: 1.5\n- 1e3\n- {name: no, weight: 010, zone: null}\n"},
		{"n", "---\noptions:\nnodes: [{name: 010, weight: +1.5}, 1e3, {name: no, weight: 1e1}]\n---\n"},
		{"n.YML", "- &first {name: 010, weight: 1.5}\n- 1e3\n- {<<: *first, name: no, weight: 10}\n"},
		{"n.jsonl", `{"name": "010", "weight": 1.5, "zone": null}` + "\n" + `{"name": "1e3", "weight": null, "labels": {"rack": null}}` + "\n" + `{"name": "no", "weight": 10}`},
		{"-", "{\n  \"name\": \"010\",\n  \"weight\": 1.5\n}\n\"1e3\"\n{\"weight\": 10, \"labels\": null, \"name\": \"no\"}\n"},
		{"n.json", `{"replicas": null, "options": null, "nodes": [{"name": "010", "weight": 1.5, "down": null}, "1e3", {"name": "no", "weight": 10}]}`},
		{"n.yaml", "- &a {name: 010, weight: 1.5}\n- &b {name: 1e3, weight: ~}\n- {<<: [{weight: 10}, *a, *b], name: no}\n"},
		{"n.csv", "name,weight\n010,1.5\n1e3,\nno,10"},
		{"n.csv", "weight , name\n\"1,5\", 010\n1,\"1e3\"\n10,no,\n"},
		{"n.csv", "sep=;\nCache nodes, May;\n;\nName;WEIGHT;Notes\n010;1,500;old\n;;\n1e3\n# gone;1\nno;10;\n"},
		{"n.csv", "Name,Cache tier\n\nNode,Weight\n010,1.500\nNode,Weight\n1e3,1\nno,10\n"},
		{"n.tsv", "zone\tname\tweight\n\t010\t1,5\n\t1e3\t1\n\tno\t10\n"},
		{"n.txt", "name|weight\n010|1.5\n1e3|1\nno|10\n"},
	},
	names: {
		{"n.txt", "010\n1e3\nno\nnull\n"},
		{"n", "# The tier\n\n 010 \n1e3 # new\n\nno\nnull"},
		{"n.csv", "Cache nodes\nName\n010\n1e3\nno\nnull\n"},
		{"n.yaml", "nodes: [010, 1e3, no, null]"},
		{"-", "\"010\"\n\"1e3\"\n\"no\"\n\"null\"\n"},
		{"-", "\"Name\"\n\"010\"\n\"1e3\"\n\"no\"\n\"null\"\n"},
	},
	full: {
		{"n.csv", "name,zone,address,down,Labels.Rack\na,1,a.test:80,TRUE,07\n\"b, c\",1,,no,\n"},
		{"n.yaml", "nodes:\n- {name: a, zone: 1, address: 'a.test:80', down: yes, labels: {Rack: 07}}\n- {name: 'b, c', zone: 1}\n"},
	},
	`{"nodes": [{"name": "a"}]}`:                         {{"-", `{"name": "a"}`}},
	`{"nodes": [{"name": "[::1]:80"}, {"name": "a#1"}]}`: {{"n", "[::1]:80\na#1\n"}},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	savings := map[string]func(string) string{
		"as is": func(s string) string { return s },
		"CR":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"Windows": func(s string) string {
			return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")
		},
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	}
	for clean, files := range samples {
		want := normalized(t, clean)
		for _, file := range files {
			for saving, save := range savings {
				got, err := read(file.path, save(file.text), placement.Settings{}, topology.Topology{})
				if err != nil || !got.Equal(want) {
					t.Errorf("%s, %s, %q: got %v\n%swant\n%s", file.path, saving, file.text, err, written(got), written(want))
				}
			}
		}
	}
}

var faults = []struct{ path, text, want string }{
	{"n.yaml", "nodes:\n- name: a\n  weight: .nan\n", `n.yaml:3: node "a": "weight" must be a number`},
	{"n.yaml", "nodes:\n- name: a\n  weight: '2'\n", `n.yaml:3: node "a": "weight" must be a number`},
	{"n.yaml", "nodes:\n- name: a\n  weight: 1e999\n", `n.yaml:3: node "a": "weight"`},
	{"n.yaml", "nodes:\n- name: a\n  weight: 1e-999\n", `n.yaml:3: node "a": "weight"`},
	{"n.yaml", "nodes:\n- name: a\n  weight:\n", `n.yaml:3: node "a": "weight" is null`},
	{"n.yaml", "nodes:\n- name: a\n  wieght: 2\n", `n.yaml:3: node "a": "wieght" is not a known field`},
	{"n.yaml", "nodes:\n- name: a\n  name: b\n", `n.yaml:3: bad YAML: mapping key "name" already defined`},
	{"n.yaml", "nodes:\n- a\n- b\n- a\n", `n.yaml:4: node "a": the name is listed twice`},
	{"n.yaml", "nodes:\n- {name: a, zone: x}\n- name: b\n", `n.yaml:3: node "b": zone is missing`},
	{"n.yaml", "nodes: [a]\nreplicas: 2\n", `n.yaml:2: 2 replicas need`},
	{"n.yaml", "nodes: [a]\nalgorithm: rign\n", `n.yaml:2: there is no algorithm "rign"`},
	{"n.yaml", "nodes: [a]\noptions:\n  hash_tag: {}\n", `n.yaml:3: "hash_tag" takes no list or mapping; put quotes`},
	{"n.yaml", "nodes: [a]\noptions:\n  points: 5\n", `n.yaml:3: hrw has no option "points"`},
	{"n.yaml", "nodes:\n\t- a\n", `n.yaml:2: bad YAML`},
	{"n.yaml", "nodes: [a]\n---\nnodes: [b]\n", `n.yaml:2: a second YAML document`},
	{"n.yaml", "nodes:\n  a: 1\n", `n.yaml:2: nodes must be a list`},
	{"n.yaml", "- &a {<<: *a}\n", `n.yaml:1: bad YAML`},
	{"n.yaml", "a\nb\n", `n.yaml:1: expected "nodes:"`},
	{"n.yaml", "", `n.yaml: there are no nodes`},
	{"n.json", "{\"nodes\": [\n{\"name\": \"a\"},\n]}", `n.json:2: bad JSON`},
	{"n.json", "{\"nodes\": [\n{\"name\": \"a\",\n\"name\": \"b\"}]}", `n.json:3: bad JSON: duplicate`},
	{"n.json", "{\"nodes\": [\n{\"name\": \"a\",\n\"weight\": -1}]}", `n.json:3: node "a": weight is -1`},
	{"n.json", "{\"nodes\": [\"a\"]}\n{}", `n.json:2: a second JSON value`},
	{"n.json", "{\"nodes\": [\"a\",\n\"b\"", `n.json:2: bad JSON: unexpected EOF`},
	{"n.csv", "Title\n\nname,weight\na,1\n\nb,lots\n", `n.csv:6: weight "lots" is not a number`},
	{"n.csv", "name,weight\na,1,5\n", `n.csv:2: "5" is in column 3, which has no heading`},
	{"n.csv", "name,weight\na,\"1,500\"\n", `n.csv:2: weight 1,500 is ambiguous; write 1500`},
	{"n.csv", "name;weight\na;1.500\n", `n.csv:2: weight 1.500 is ambiguous`},
	{"n.csv", "name,wieght\na,2\n", `n.csv:1: unknown column "wieght"`},
	{"n.csv", "name,weight,Weight\na,2,3\n", `n.csv:1: there are two "weight" columns`},
	{"n.csv", "name,weight\na,1\nTotal,1\n", `n.csv:3: "Total" looks like a total`},
	{"n.csv", "name,weight\na,1\nExported in May\n", `n.csv:3: "Exported in May" looks like`},
	{"n.csv", "a,1\nname,weight\nz,1\n", `n.csv:1: this may be a node, but the header is below it`},
	{"n.csv", "name,weight\n\"a,1\nb,2\n", `n.csv:2: bad CSV`},
	{"n.csv", "name,weight\n,1\n", `n.csv:2: nodes[0]: name is missing`},
	{"n.csv", "a,1\nb,2\n", `n.csv:1: "a,1" is not one plain name, and the file has no header`},
	{"n.csv", "name\nZ\xfcrich\n", `n.csv:2: this is not UTF-8`},
	{"n.txt", "a\nb 2\n", `n.txt:2: "b 2" is not one plain name`},
	{"n.txt", "```\na\n```\n", "n.txt:1: \"```\" is not one plain name"},
	{"n.txt", "a\nb=2\n", `n.txt:2: "b=2" is not one plain name`},
	{"n.txt", "Servers\na\n", `n.txt:1: "Servers" may be a heading`},
	{"n.tsv", "name\tweight\na\t1,5\nb\t1.200\n", `n.tsv:3: weight 1.200 is ambiguous`},
	{"n.tsv", "name\tweight\nb\t1.200\na\t1,5\n", `n.tsv:3: weight 1.200 is ambiguous`},
	{"n.csv", "name;weight\nb;1,200\na;1.5\n", `n.csv:3: weight 1,200 is ambiguous`},
	{"n.txt", "[cache]\na.test\n[db]\nb.test\n", `n.txt:1: "[cache]" looks like a group or a range in an Ansible inventory`},
	{"n.txt", "a.test\nweb[01:50].test\n", `n.txt:2: "web[01:50].test" looks like a group or a range`},
	{"n.yaml", "- name: a\n- {{ host }}\n", `n.yaml:2: bad YAML: a list or a mapping stands where a name should`},
	{"-", "{\"name\": \"a\"}\n{\"name\": null}\n", `-:2: nodes[1]: name is missing`},
	{"-", "{\"name\": \"a\"}\n{\"name\": \"b\", \"weight\": -1}\n", `-:2: node "b": weight is -1`},
	{"-", "{\"name\": \"a\"}\n{\"name\": \n", `-:3: bad JSON: unexpected EOF`},
	{"-", "null\n", `-:1: null is what jq prints`},
	{"-", `{"kind": "List", "items": []}`, `-:1: this looks like the output of Kubernetes`},
	{"-", `[{"Node": {"Node": "a"}, "Checks": []}]`, `-:1: this looks like the output of Consul`},
	{"n.json", `["a", null]`, `n.json:1: nodes[1]: name is missing`},
	{"n.json", "", `n.json:1: there are no nodes`},
	{"-", `{"apiVersion": "v1", "items": [], "kind": "List"}`, `-:1: this looks like the output of Kubernetes`},
	{"-", "apiVersion: v1\nkind: Endpoints\n", `-:1: this looks like the output of Kubernetes`},
	{"-", `[{"ID": "1", "Node": "a", "Datacenter": "dc1"}]`, `-:1: this looks like the output of Consul`},
	{"-", `[{"Node": {"Node": "a", "Datacenter": "dc1"}, "Service": {}}]`, `-:1: this looks like the output of Consul`},
	{"-", `{"ips": {"sensitive": false, "value": ["a"]}}`, `-:1: this looks like the output of Terraform`},
	{"-", `{"nodes": {"sensitive": false, "value": ["a"]}}`, `-:1: this looks like the output of Terraform`},
	{"-", `{"version": 4, "terraform_version": "1.9.0"}`, `-:1: this looks like the output of Terraform`},
	{"n.txt", "a\nname\nb\n", `n.txt:1: this may be a node`},
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, tc := range faults {
		_, err := read(tc.path, tc.text, placement.Settings{}, topology.Topology{})
		if err == nil || !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("%q:\n got %v\nwant %s", tc.text, err, tc.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		"- {name: a, address: &big " + strings.Repeat("x", 1<<16) + "}\n" + strings.Repeat("- {name: b, address: *big}\n", 1100): "past 64 MiB",
		"[" + strings.Repeat("\"a\",\n", topology.MaxNodes+1) + "1]":                                                             "n:50001: the file is over the limit of 50000 nodes",
		"options: {" + numbered("o%d: 1,", 100) + "}\nnodes: [a]":                                                                "is over the limit of 64 entries",
		strings.Repeat("a\n", topology.MaxNodes+1):                                                                               "n:50001: the file is over the limit of 50000 nodes",
		"name\n" + strings.Repeat("a\n", topology.MaxNodes+1):                                                                    "n:50002: the file is over the limit of 50000 nodes",
	} {
		if _, err := read("n", text, placement.Settings{}, topology.Topology{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestWhatAFileLeavesUnsaid(t *testing.T) {
	const active = `"algorithm": "ring", "replicas": 2, "options": {"points": 64, "hash_tag": "{}"}`
	base := normalized(t, `{`+active+`, "nodes": [{"name": "x"}, {"name": "y"}]}`)
	for _, tc := range []struct {
		says  string
		given placement.Settings
		want  string
	}{
		{"", placement.Settings{}, active},
		{"algorithm: ring", placement.Settings{}, active},
		{"algorithm: hrw", placement.Settings{}, `"replicas": 2, "options": {"hash_tag": "{}"}`},
		{"options: {}", placement.Settings{}, `"algorithm": "ring", "replicas": 2`},
		{"", placement.Settings{Algorithm: "modulo", Replicas: 1}, `"algorithm": "modulo", "options": {"hash_tag": "{}"}`},
		{"", placement.Settings{Options: topology.Options{"hash_tag": ""}}, `"algorithm": "ring", "replicas": 2, "options": {"points": 64}`},
		{
			"replicas: 1\noptions: {points: 9}", placement.Settings{Replicas: 2, Options: topology.Options{"points": 8.0, "hash": "md5-int64"}},
			`"algorithm": "ring", "options": {"points": 9, "hash": "md5-int64"}`,
		},
		{"algorithm: hrw\noptions: {}", placement.Settings{Algorithm: "ring", Options: topology.Options{"points": 8.0}}, `"replicas": 2`},
	} {
		want := normalized(t, `{`+tc.want+`, "nodes": [{"name": "a"}, {"name": "b"}]}`)
		got, err := read("n.yaml", "nodes: [a, b]\n"+tc.says, tc.given, base)
		if err != nil || !got.Equal(want) {
			t.Errorf("%q with %+v: got %v\n%swant\n%s", tc.says, tc.given, err, written(got), written(want))
		}
	}
}

func TestANodeStaysDownUntilAFileSaysOtherwise(t *testing.T) {
	base := normalized(t, `{"nodes": [{"name": "a"}, {"name": "b", "down": true}, {"name": "gone", "down": true}]}`)
	for file, down := range map[sample]bool{
		{"-", written(normalized(t, `{"nodes": [{"name": "a"}, {"name": "b"}]}`))}: true,
		{"n.txt", "a\nb\n"}:                                                true,
		{"n.csv", "name,down\na,no\nb,\n"}:                                 true,
		{"n.csv", "name,down\na,\nb,no\n"}:                                 false,
		{"n.yaml", "- a\n- {name: b, weight: 2}"}:                          true,
		{"n.yaml", "- a\n- {name: b, down: false}"}:                        false,
		{"n.json", `["a", {"name": "b", "down": null}]`}:                   true,
		{"n.json", `["a", {"name": "b", "down": false}]`}:                  false,
		{"n.conf", "upstream u { hash $uri; server a; server b; }"}:        false,
		{"n.json", `{"checksum": "c", "topology": {"nodes": ["a", "b"]}}`}: true,
	} {
		got, err := read(file.path, file.text, placement.Settings{}, base)
		if err != nil || got.Nodes[0].Down || got.Nodes[1].Down != down {
			t.Errorf("%q: got %+v, %v; want b down: %t", file.text, got.Nodes, err, down)
		}
	}
}

func TestWrittenFilesReadBack(t *testing.T) {
	base := normalized(t, `{"algorithm": "ring", "replicas": 2, "options": {"hash_tag": "{}"}, "nodes": [{"name": "x"}, {"name": "y"}]}`)
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"010", "1e3", "no", "null", "~", "<<", " a ", "a: b", "#", "a\r\nb", "\ta\n", "\n a", "\u2028", "\ufeff", "backend b\n server s 10.0.0.1",
		"upstream u { server a; }", "a:", "-", ".inf", "0x1f", "1.2.3", "2001-01-01", "True", "\x7f\u0085", strings.Repeat("k", 1100),
	}))
	rapid.Check(t, func(t *rapid.T) {
		want, err := placement.Normalize(topology.Topology{Nodes: []topology.Node{{Name: "up", Zone: "z"}, {
			Name:    text.Filter(printable).Draw(t, "name"),
			Zone:    text.Filter(printable).Draw(t, "zone"),
			Address: text.Draw(t, "address"),
			Weight:  new(rapid.Float64Range(topology.MinWeight, topology.MaxWeight).Draw(t, "weight")),
			Down:    rapid.Bool().Draw(t, "down"),
			Labels:  rapid.MapOfN(text, text, 0, 3).Draw(t, "labels"),
		}}})
		if err != nil {
			t.Skip(err)
		}
		got, err := read("-", written(want), placement.Settings{}, base)
		if err != nil || !got.Equal(want) {
			t.Fatalf("got %v\n%swant\n%s", err, written(got), written(want))
		}
	})
}

func printable(name string) bool {
	return topology.Topology{Nodes: []topology.Node{{Name: name}}}.Check() == nil
}

// FuzzRead holds that any file is either refused by name, or read as a topology
// that survives being written and read again.
func FuzzRead(f *testing.F) {
	for _, files := range samples {
		for _, file := range files {
			f.Add(file.text)
		}
	}
	for _, fault := range faults {
		f.Add(fault.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"n", "n.yaml", "n.json", "n.csv"} {
			first, err := read(path, text, placement.Settings{}, topology.Topology{})
			if located, ok := errors.AsType[*nodefile.Error](err); ok && located.Path != path {
				t.Fatalf("%s: the error %q does not name the file", path, err)
			}
			if err != nil {
				continue
			}
			if again, err := read("-", written(first), placement.Settings{}, topology.Topology{}); err != nil || !again.Equal(first) {
				t.Fatalf("%s: got %v\n%swant\n%s", path, err, written(again), written(first))
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for path, form := range map[string][3]string{
		"n.yaml": {"nodes:\n", "- name: cache-%d\n  weight: 2\n  zone: eu\n", ""},
		"n.json": {"[", `{"name": "cache-%d", "weight": 2, "zone": "eu"},` + "\n", `{"name": "last", "zone": "eu"}]`},
		"n.csv":  {"name,weight,zone\n", "cache-%d,2,eu\n", ""},
		"n.txt":  {"", "cache-%d\n", ""},
	} {
		var text strings.Builder
		for i := range topology.MaxNodes - 1 {
			fmt.Fprintf(&text, form[1], i)
		}
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				if _, err := read(path, form[0]+text.String()+form[2], placement.Settings{}, topology.Topology{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
