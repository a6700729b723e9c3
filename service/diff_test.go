package service_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
	"example.com/berth/service/servicetest"
)

// diffOf asks for a diff of the set cache. query starts with &.
func diffOf(s *servicetest.Server, query string) api.Diff {
	s.T.Helper()
	return servicetest.Decode[api.Diff](s.Get("/diff?set=cache" + query))
}

func balanceOf(s *servicetest.Server, query string) api.Balance {
	s.T.Helper()
	return servicetest.Decode[api.Balance](s.Get("/balance?set=cache" + query))
}

func within(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }

func TestEachKindOfChange(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a", "b", "c"))
	s.Store("cache", named("a", "b", "c", "d"))

	stored := diffOf(s, "&to=2")
	if stored.Set != "cache" || stored.From != 1 || stored.To != 2 || stored.Method != preview.Analytic ||
		!within(stored.Moved, 0.25, 1e-9) || len(stored.Flows) != 3 || stored.Keys != nil || stored.Moves != nil {
		t.Errorf("to a version: %+v", stored)
	}
	if posted := servicetest.Decode[api.Diff](s.Do("POST", "/diff?set=cache&to=2", "")); !reflect.DeepEqual(posted, stored) {
		t.Errorf("an empty POST: %+v", posted)
	}
	proposed := servicetest.Decode[api.Diff](s.Do("POST", "/diff?set=cache", `{"proposal": `+named("a", "b", "c", "d")+`}`))
	if stored.To = 0; !reflect.DeepEqual(proposed, stored) || setNow(s, "cache").Latest != 2 {
		t.Errorf("to a proposal: %+v", proposed)
	}
	if d := diffOf(s, "&from=2&exclude=a&exclude=b&limit=1"); d.From != 2 || !within(d.Moved, 0.5, 1e-9) || len(d.Flows) != 1 || d.FlowsOmitted != 3 {
		t.Errorf("an outage: %+v", d)
	}
	if d := diffOf(s, "&algorithm=ring&limit=0"); d.Method != preview.Sampled || !within(d.Moved, 2.0/3, 0.01) || len(d.Flows) != 0 {
		t.Errorf("a switch: %+v", d)
	}
	if b := balanceOf(s, "&version=2"); b.Set != "cache" || b.Version != 2 || len(b.Nodes) != 4 || !within(b.Nodes[3].Keys, 0.25, 1e-9) {
		t.Errorf("balance: %+v", b)
	}
}

func TestDiffListsEveryMovedKey(t *testing.T) {
	s := servicetest.Start(t)
	before, after := compiled(t, s.Store("cache", named("a", "b", "c"))), compiled(t, s.Store("cache", named("b", "c", "d")))
	for _, n := range []int{0, 10, 30_000} {
		keys := slices.Concat(someKeys(n), someKeys(n/10))
		moves, totals := []scenario.Move{}, preview.KeyTotals{Total: int64(len(keys))}
		var sizes, lines []string
		for size, key := range keys {
			sizes, lines = append(sizes, fmt.Sprint(size)), append(lines, fmt.Sprint(key, "\t", size))
			totals.BytesTotal += int64(size)
			if from, to := before.Nodes(key), after.Nodes(key); !slices.Equal(from, to) {
				moves = append(moves, scenario.Move{Key: key, From: from, To: to})
				totals.Moved++
				totals.BytesCopied += int64(size)
			}
		}
		for form, reply := range map[string]servicetest.Reply{
			"JSON": s.Do("POST", "/diff?set=cache&to=2", `{"sizes": [`+strings.Join(sizes, ",")+`],`+keysJSON(keys...)[1:]),
			"text": s.Do("POST", "/diff?set=cache&to=2&sizes=true", strings.Join(lines, "\n"), "Content-Type", plainText),
		} {
			d := servicetest.Decode[api.Diff](reply)
			if d.Method != preview.Counted || d.To != 2 || *d.Keys != totals || !reflect.DeepEqual(d.Moves, moves) {
				t.Errorf("%d keys as %s: %s, %+v and %d moves; want %+v", n, form, d.Method, d.Keys, len(d.Moves), totals)
			}
		}
	}
	d := servicetest.Decode[api.Diff](s.Do("POST", "/diff?set=cache&encoding=base64", `{"keys": ["/wA="], "proposal": `+named("z")+`}`))
	if want := []scenario.Move{{Key: "/wA=", From: before.Nodes("\xff\x00"), To: []string{"z"}}}; !reflect.DeepEqual(d.Moves, want) {
		t.Errorf("base64: got %v, want %v", d.Moves, want)
	}
}

func TestDiffRefusals(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a", "b"))
	for _, c := range []struct {
		query, body   string
		kind          api.ProblemType
		field, phrase string
	}{
		{"", `{}`, api.InvalidRequest, "to", "no change to preview"},
		{"&to=1&exclude=a", `{}`, api.InvalidRequest, "exclude", "to and exclude"},
		{"&algorithm=ring", `{"proposal": ` + named("a") + `}`, api.InvalidRequest, "proposal", "algorithm and proposal"},
		{"&to=2", `{}`, api.NotFound, "", "2"},
		{"&from=2&to=1", `{}`, api.NotFound, "", "2"},
		{"&exclude=typo", `{}`, api.InvalidTopology, "exclude", "typo"},
		{"", `{"proposal": {"nodes": [{"name": "a", "weight": -1}]}}`, api.InvalidTopology, "proposal.nodes[0].weight", "-1"},
		{"", `{"proposal": {"nodes": [], "nodes": []}}`, api.InvalidTopology, "proposal.nodes", "nodes"},
		{"", named("a"), api.InvalidRequest, "", "proposal"},
		{"&to=1", `{"keys": ["a"], "sizes": [-1]}`, api.InvalidRequest, "sizes[0]", "-1"},
		{"&to=1&sizes=true", keysJSON("a"), api.InvalidRequest, "sizes", "text/plain"},
	} {
		if problem := s.Do("POST", "/diff?set=cache"+c.query, c.body).Refused(c.kind, c.phrase); problem.Field != c.field {
			t.Errorf("%s %s: the field is %q, want %q", c.query, c.body, problem.Field, c.field)
		}
	}
	s.Store("pairs", `{"replicas": 2, `+named("a", "b")[1:])
	s.Get("/diff?set=pairs&algorithm=modulo").Refused(api.InvalidTopology, "set replicas to 1, in a proposal")
	s.Get("/balance?set=cache&version=2").Refused(api.NotFound)
	s.Get("/balance?set=typo").Refused(api.NotFound, "typo")
}
