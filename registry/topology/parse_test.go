package topology_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/berth/registry/topology"
)

const full = `{"algorithm": "ring", "options": {"points": 8, "hash_tag": "{}"}, "replicas": 2.0, "nodes": [
	{"name": "010", "weight": 0, "zone": "eu", "address": "a.test:1", "labels": {"rack": "7"}, "down": true, "id": 4},
	{"name": " \u00e9", "zone": "us"}]}`

func TestParse(t *testing.T) {
	got, err := topology.Parse([]byte(full))
	want := topology.Topology{Algorithm: "ring", Options: topology.Options{"points": 8.0, "hash_tag": "{}"}, Replicas: 2, Nodes: []topology.Node{
		{Name: "010", Weight: new(0.0), Zone: "eu", Address: "a.test:1", Labels: map[string]string{"rack": "7"}, Down: true, ID: 4},
		{Name: " é", Weight: new(1.0), Zone: "us"},
	}}
	if err != nil || !got.Equal(want) {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestParseRefuses(t *testing.T) {
	second := func(fields string) string { return `{"nodes": [{"name": "a"}, {` + fields + `}]}` }
	for _, c := range []struct{ input, field, message string }{
		{``, "", "the topology is not valid JSON"},
		{`null`, "", "is null"},
		{`[]`, "", "must be an object"},
		{`{}`, "nodes", "no nodes"},
		{`{"nodes": [{"name": "a"}]} x`, "", "not valid JSON"},
		{`{"Nodes": []}`, "Nodes", "use algorithm, options, replicas, nodes"},
		{`{"nodes": {}}`, "nodes", "must be a list"},
		{`{"nodes": ["a"]}`, "nodes[0]", "must be an object"},
		{`{"nodes": [null]}`, "nodes[0]", "is null"},
		{`{"replicas": 0}`, "replicas", "whole number from 1"},
		{`{"replicas": 1.5}`, "replicas", "whole number from 1"},
		{`{"replicas": "2"}`, "replicas", "whole number from 1"},
		{`{"replicas": 1, "replicas": 1}`, "replicas", "given twice"},
		{`{"options": {"points": [1]}}`, "options.points", "a string, a number"},
		{`{"options": {"points": null}}`, "options.points", "is null"},
		{`{"options": {"points": 1e999}}`, "options.points", "too large"},
		{second(``), "nodes[1].name", "name is missing"},
		{second(`"name": "a"`), "nodes[1].name", `node "a": the name is listed twice`},
		{second(`"name": 7`), "nodes[1].name", "must be a string"},
		{second(`"name": "b\n"`), "nodes[1].name", "control character"},
		{second(`"name": "\ud800"`), "nodes[1].name", "not valid JSON"},
		{second("\"name\": \"\xff\""), "nodes[1].name", "invalid UTF-8"},
		{second(`"name": "` + strings.Repeat("b", 256) + `"`), "nodes[1].name", "limit of 255"},
		{second(`"weight": -300, "name": "b"`), "nodes[1].weight", `node "b": weight is -300`},
		{second(`"weight": 1e-7, "name": "b"`), "nodes[1].weight", "from 0.000001"},
		{second(`"weight": 1.1e15, "name": "b"`), "nodes[1].weight", "to 1e15"},
		{second(`"weight": "2", "name": "b"`), "nodes[1].weight", `node "b": "weight" must be a number`},
		{second(`"weight": 1e999, "name": "b"`), "nodes[1].weight", `node "b": "weight" is too large`},
		{second(`"weight": null, "name": "b"`), "nodes[1].weight", `node "b": "weight" is null`},
		{second(`"wieght": 2, "name": "b"`), "nodes[1].wieght", "use name, weight, zone"},
		{second(`"name": "b", "down": "yes"`), "nodes[1].down", "true or false"},
		{second(`"name": "b", "id": 0`), "nodes[1].id", "whole number from 1"},
		{second(`"name": "b", "labels": {"rack": 7}`), "nodes[1].labels.rack", "must be a string"},
		{second(`"name": "b", "zone": "eu"`), "nodes[0].zone", `node "a": zone is missing`},
	} {
		_, err := topology.Parse([]byte(c.input))
		fault, ok := errors.AsType[*topology.Error](err)
		if !ok || fault.Field != c.field || !strings.Contains(fault.Message, c.message) {
			t.Errorf("%s: got %#v; want field %q and %q", c.input, err, c.field, c.message)
		}
	}
}

func TestCheckRefusesWhatOnlyGoCanSay(t *testing.T) {
	for _, node := range []topology.Node{
		{Name: "a", Weight: new(math.NaN())},
		{Name: "a", Weight: new(math.Inf(1))},
		{Name: "a", ID: -1},
		{Name: "\xff"},
		{Name: "a", Address: "\xff"},
		{Name: "a", Labels: map[string]string{"rack": "\xff"}},
	} {
		if err := (topology.Topology{Nodes: []topology.Node{node}}).Check(); err == nil {
			t.Errorf("%+v passed", node)
		}
	}
}

func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestLimitsJustUnderAndOver(t *testing.T) {
	for _, c := range []struct {
		limit          int
		document, item string
	}{
		{topology.MaxNodes, `{"nodes": [%s]}`, `{"name": "n%d"}`},
		{topology.MaxLabels, `{"nodes": [{"name": "a", "labels": {%s}}]}`, `"l%d": ""`},
	} {
		if _, err := topology.Parse(fmt.Appendf(nil, c.document, list(c.limit, c.item))); err != nil {
			t.Errorf("%d of %s: %v", c.limit, c.item, err)
		}
		_, err := topology.Parse(fmt.Appendf(nil, c.document, list(c.limit+1, c.item)))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("limit of ", c.limit)) {
			t.Errorf("%d of %s: got %v", c.limit+1, c.item, err)
		}
	}
}

func TestTextJustUnderAndOverItsLimit(t *testing.T) {
	for _, document := range []string{
		`{"nodes": [{"name": "a", "address": "%s"}]}`,
		`{"nodes": [{"name": "a", "labels": {"%s": ""}}]}`,
		`{"nodes": [{"name": "a", "labels": {"rack": "%s"}}]}`,
		`{"nodes": [{"name": "a"}], "options": {"host": "%s"}}`,
	} {
		text := strings.Repeat("x", topology.MaxTextBytes)
		if _, err := topology.Parse(fmt.Appendf(nil, document, text)); err != nil {
			t.Errorf("%s: %v", document, err)
		}
		_, err := topology.Parse(fmt.Appendf(nil, document, text+"x"))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("limit of ", topology.MaxTextBytes)) {
			t.Errorf("%s, one byte over: got %v", document, err)
		}
	}
}

func TestTooManyNodesAreRefusedBeforeTheyTakeMemory(t *testing.T) {
	input := []byte(`{"nodes": [` + strings.Repeat("{},", 3_000_000) + `{}]}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := topology.Parse(input)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 64<<20 {
		t.Errorf("took %d bytes; error %v", taken, err)
	}
}

func TestCloneSharesNothing(t *testing.T) {
	original, _ := topology.Parse([]byte(full))
	for i, change := range []func(*topology.Topology){
		func(t *topology.Topology) { t.Options["points"] = 9.0 },
		func(t *topology.Topology) { *t.Nodes[0].Weight = 3 },
		func(t *topology.Topology) { t.Nodes[0].Labels["rack"] = "8" },
		func(t *topology.Topology) { t.Nodes[1].Address = "b.test" },
	} {
		clone := original.Clone()
		if change(&clone); clone.Equal(original) {
			t.Errorf("change %d reached the original, or went unseen", i)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full))
	f.Add([]byte(`{"nodes": [{"weight": "2", "name": "b"}]}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		parsed, err := topology.Parse(input)
		if err != nil {
			if _, ok := errors.AsType[*topology.Error](err); !ok {
				t.Fatalf("error of type %T", err)
			}
			return
		}
		written, err := json.Marshal(parsed)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := topology.Parse(written); err != nil || !again.Equal(parsed) {
			t.Fatalf("%s reads back as %+v, %v", written, again, err)
		}
	})
}
