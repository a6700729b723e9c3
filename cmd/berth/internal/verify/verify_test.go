package verify_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/berth/cmd/berth/internal/verify"
	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// onlyA gives every key to node a, so what is right is plain to see.
func onlyA(t testing.TB) *placement.Lookup {
	lookup, err := placement.Compile(topology.Topology{Nodes: []topology.Node{{Name: "a", Address: "10.0.0.1:80"}, {Name: "b", Down: true}}})
	if err != nil {
		t.Fatal(err)
	}
	return lookup
}

// layouts all hold two right pairs, and the key `x, "y"` on the wrong node.
var layouts = []string{
	"k1\ta\nk2\t10.0.0.1:80\nx, \"y\"\tb\n",
	"\ufeffk1\ta\r\n\r\nk2\ta\r\n\"x, \\\"y\\\"\"\tb",
	"k1\ta\t\rk2\ta\t\rx, \"y\"\tb\t\r",
	"Seen in May,\n# by the proxy, at noon\nKey,Node\nk1,a\n,\nk2, a\n\"x, \"\"y\"\"\",b\n",
	"upstream_addr;uri\na;k1\na;k2\nb;x, \"y\"\n",
	"a, k1\na ,k2\nb, x, \"y\"\n",
	"k1      a\n k2      a \nx, \"y\"  b\n",
	"time\tkey\tnode\tstatus\n1\tk1\ta\t200\n2\tk2\ta\n3\tx, \"y\"\tb\t200\n",
	"Seen in May,,,\nHost,Request URI,Status,upstream_addr\nshop.test,k1,200,a\n,,,\nshop.test, k2 , 200, a\nshop.test,\"x, \"\"y\"\"\",200,b\n",
	"node;url;key;n\na;/1;k1\na;/2;k2\nb;/3; x, \"y\" ;1\n",
	"status  key  node\n200  k1  a\n200  k2  a\n200  \"x, \"\"y\"\"\"  b\n",
}

func TestLayouts(t *testing.T) {
	for _, text := range layouts {
		got, err := verify.Check(t.Context(), onlyA(t), strings.NewReader(text))
		if err != nil || got.Right != 2 || got.Wrong != 1 || got.NotObserved != 0 || got.Examples[0].Key != `x, "y"` {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestEveryPairIsCountedOnce(t *testing.T) {
	text := "first\tgone\n" + strings.Repeat("k\ta\n", 3000) + "k\t-\nk\t\n" + strings.Repeat("k\tb\n", 20)
	got, err := verify.Check(t.Context(), onlyA(t), strings.NewReader(text))
	want := verify.Report{Right: 3000, Wrong: 21, UnknownNode: 1, NotObserved: 2, Examples: []verify.Example{
		{Line: 1, Key: "first", Observed: "gone", Predicted: []string{"a"}},
	}}
	for i := range 9 {
		want.Examples = append(want.Examples, verify.Example{Line: 3004 + i, Key: "k", Observed: "b", Predicted: []string{"a"}})
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestAnyReplicaIsRight(t *testing.T) {
	lookup, err := placement.Compile(topology.Topology{Replicas: 2, Nodes: []topology.Node{{Name: "a"}, {Name: "b"}, {Name: "c"}}})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "%d a\n%[1]d b\n%[1]d c\n", i)
	}
	if got, err := verify.Check(t.Context(), lookup, strings.NewReader(text.String())); err != nil || got.Right != 200 || got.Wrong != 100 {
		t.Errorf("got %+v, %v; want 200 right and 100 wrong", got, err)
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "no line near the top",
		"1\tk\ta\n":                           `a header that names them "key" and "node"`,
		"uri,remote_addr,node\n/,::1,a\n":     "line 1 does not say which column is hashed",
		"n,node,key\n1,a\n2,a,k\n":            "line 2 does not have the header's 3 columns",
		"time,what,node\n1,k,a\n":             "line 1 does not say which column is hashed",
		"node,key,n\na,k,1\na,k,2,1\n":        "line 3 does not have the header's 3 columns",
		"k\tz\n":                              `the nodes are "a", "b"`,
		"k\ta\nalone\n":                       "line 2 is not a key and a node",
		"k\ta\nk\ta\tb\n":                     "line 2 is not a key and a node",
		"k\ta\n\xff\ta\n":                     "line 2 is not UTF-8",
		"k\ta\n" + strings.Repeat("k", 1<<18): "line 2 is over the limit",
	} {
		if _, err := verify.Check(t.Context(), onlyA(t), strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, text := range layouts {
		f.Add(text)
	}
	lookup := onlyA(f)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := verify.Check(t.Context(), lookup, strings.NewReader(text))
		lines := int64(1 + strings.Count(text, "\n") + strings.Count(text, "\r"))
		if pairs := got.Right + got.Wrong + got.NotObserved; err == nil && (pairs == 0 || pairs > lines) {
			t.Errorf("%d pairs from at most %d lines", pairs, lines)
		}
	})
}
