package service_test

import (
	"fmt"
	"maps"
	"math"
	"net/http/httptest"
	"net/url"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/berth/api"
	"example.com/berth/registry/testkit"
	"example.com/berth/service"
	"example.com/berth/service/preview"
	"example.com/berth/service/servicetest"
)

// Each test here is an input that has broken another implementation. Ties and
// the bits of costs cannot be seen through HTTP; package placement tests those.

// A pitfall is a server, and the algorithm to try on it.
type pitfall struct {
	*servicetest.Server
	*testing.T
	algorithm string
}

func onBoth(t *testing.T, test func(pitfall)) {
	for _, algorithm := range []string{"hrw", "ring"} {
		t.Run(algorithm, func(t *testing.T) { test(pitfall{servicetest.Start(t), t, algorithm}) })
	}
}

// topology writes a topology. A node is a name, then any fields, as in
// `a "weight": 2`.
func (p pitfall) topology(replicas int, nodes ...string) string {
	var objects []string
	for _, node := range nodes {
		name, fields, _ := strings.Cut(node, " ")
		objects = append(objects, strings.TrimSuffix(fmt.Sprintf(`{"name": %q, %s`, name, fields), ", ")+"}")
	}
	return fmt.Sprintf(`{"algorithm": %q, "replicas": %d, "nodes": [%s]}`, p.algorithm, replicas, strings.Join(objects, ", "))
}

func (p pitfall) store(replicas int, nodes ...string) api.Version {
	p.Helper()
	return p.Store("cache", p.topology(replicas, nodes...))
}

// refuses checks that a topology is refused, as a version and as a proposal, and
// that nothing is stored.
func (p pitfall) refuses(topology string, phrases ...string) api.Problem {
	p.Helper()
	p.Store("other", named("a"))
	p.Do("POST", "/diff?set=other", `{"proposal": `+topology+`}`).Refused(api.InvalidTopology, phrases...)
	problem := p.Do("POST", "/sets/refused/versions", topology).Refused(api.InvalidTopology, phrases...)
	p.Get("/sets/refused").Refused(api.NotFound)
	return problem
}

// owners locates the same many keys each time.
func (p pitfall) owners(query string) []api.Result {
	p.Helper()
	return locate(p.Server, query, someKeys(500)...).Results
}

// moves returns the diff from version 1, counted over the keys of owners.
func (p pitfall) moves(to int64) api.Diff {
	p.Helper()
	return servicetest.Decode[api.Diff](p.Do("POST", fmt.Sprint("/diff?set=cache&from=1&to=", to), keysJSON(someKeys(500)...)))
}

// movesNothing checks a version against version 1 in every way that it can.
func (p pitfall) movesNothing(version api.Version) {
	p.Helper()
	d := diffOf(p.Server, fmt.Sprint("&from=1&to=", version.Version))
	if version.Version == 1 || d.Moved+d.Copied+d.Dropped != 0 || len(d.Flows) > 0 || len(p.moves(version.Version).Moves) > 0 {
		p.Errorf("version %d moves keys: %+v", version.Version, d)
	}
	if !reflect.DeepEqual(p.owners("&version=1"), p.owners(fmt.Sprint("&version=", version.Version))) {
		p.Errorf("version %d gives other owners", version.Version)
	}
}

// wantSpread checks how each key's owners fall into zones, which are the first
// letters of their names.
func (p pitfall) wantSpread(want ...int) {
	p.Helper()
	for _, result := range p.owners("") {
		zones := map[byte]int{}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(result.Nodes))) {
			zones[name[0]]++
		}
		if got := slices.Sorted(maps.Values(zones)); !slices.Equal(got, want) {
			p.Fatalf("%v is spread %v, want %v", result, got, want)
		}
	}
}

// zoned puts each node in the zone that its first letter names.
func zoned(names ...string) (nodes []string) {
	for _, name := range names {
		nodes = append(nodes, fmt.Sprintf(`%s "zone": %q`, name, name[:1]))
	}
	return nodes
}

func series(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i+1))
	}
	return names
}

func warns(warnings []preview.Warning, code preview.WarningCode, phrase string) bool {
	return slices.ContainsFunc(warnings, func(w preview.Warning) bool { return w.Code == code && strings.Contains(w.Message, phrase) })
}

func TestPitfallReversedList(t *testing.T) {
	onBoth(t, func(p pitfall) {
		nodes := series("node", 10)
		first := p.store(2, nodes...)
		p.store(2, "other", "nodes") // or the first would stand in for the second
		slices.Reverse(nodes)
		second := p.store(2, nodes...)
		if p.movesNothing(second); first.Checksum != second.Checksum {
			p.Errorf("the checksums are %s and %s", first.Checksum, second.Checksum)
		}
	})
}

func TestPitfallOnlyAnAddressALabelOrTheOrderChanges(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(1, `a "address": "old.test"`, `b "address": "b.test"`)
		for _, nodes := range [][]string{
			{`a "address": "new.test"`, `b "address": "b.test"`},
			{`b "address": "b2.test"`, `a "address": "new.test"`},
			{`b "address": "b2.test", "labels": {"rack": "7"}`, `a "address": "new.test"`},
		} {
			previous := setNow(p.Server, "cache").Active
			version := p.Apply("cache", p.topology(1, nodes...))
			p.movesNothing(version)
			for _, key := range someKeys(10) {
				got := locate(p.Server, "&details=true", key)
				i := slices.IndexFunc(version.Topology.Nodes, func(n api.Node) bool { return n.Name == got.Results[0].Nodes[0] })
				if got.Version != previous+1 || !reflect.DeepEqual(got.Nodes, version.Topology.Nodes[i:i+1]) {
					p.Errorf("after version %d, with %s: got %+v", previous, nodes, got)
				}
			}
		}
	})
}

func TestPitfallNamesThatRunTogether(t *testing.T) {
	// Were point 11 of node1 to be point 1 of node11, some nodes would fall far short.
	onBoth(t, func(p pitfall) {
		p.store(1, series("node", 100)...)
		var squares, worst float64
		for _, node := range balanceOf(p.Server, "").Nodes {
			off := node.Keys*100 - 1
			squares, worst = squares+off*off, max(worst, math.Abs(off))
		}
		want := map[string]float64{"hrw": 0, "ring": 0.044}[p.algorithm]
		if deviation := math.Sqrt(squares / 100); !within(deviation, want, 0.007) || worst > 0.15 {
			p.Errorf("shares deviate by %.3f, and at worst %.3f; want about %v", deviation, worst, want)
		}
	})
}

func TestPitfallOtherNodesExchangeNothing(t *testing.T) {
	onBoth(t, func(p pitfall) {
		a, b := `a "weight": 1`, `b "weight": 2`
		p.store(1, a, b, `c "weight": 7`)
		for _, nodes := range [][]string{{a, b}, {a, b, `c "weight": 3`}, {a, b, `c "weight": 20`}} {
			to := p.store(1, nodes...).Version
			flows := slices.Concat(p.moves(to).Flows, diffOf(p.Server, fmt.Sprint("&to=", to)).Flows)
			if len(flows) != 4 || slices.ContainsFunc(flows, func(f preview.Flow) bool { return f.From != "c" && f.To != "c" }) {
				p.Errorf("%s: the flows are %v", nodes, flows)
			}
		}
	})
}

func TestPitfallWeightZeroIsAbsent(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(2, "a", "b")
		p.movesNothing(p.store(2, "a", "b", `c "weight": 0`))
	})
}

func TestPitfallNoLiveNode(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.refuses(p.topology(1), "no nodes")
		p.refuses(p.topology(1, `a "weight": 0`, `b "weight": 0`), "every node has weight 0")
		p.refuses(p.topology(1, `a "down": true`, `b "weight": 0`), "down")
		p.store(1, "a", "b")
		p.Get("/locate?set=cache&key=k&exclude=a&exclude=b").Refused(api.InvalidTopology, "excluded")
		p.Get("/diff?set=cache&exclude=a&exclude=b").Refused(api.InvalidTopology, "excluded")
	})
}

func TestPitfallBadWeights(t *testing.T) {
	onBoth(t, func(p pitfall) {
		for _, weight := range []string{"-300", `"2"`, "1e999", `".nan"`} {
			if problem := p.refuses(p.topology(1, "a", `culprit "weight": `+weight), "culprit", "weight"); problem.Field != "nodes[1].weight" {
				p.Errorf("weight %s: the field is %q", weight, problem.Field)
			}
		}
	})
}

func TestPitfallExtremeWeights(t *testing.T) {
	onBoth(t, func(p pitfall) {
		tiny, huge := []string{`a "weight": 0.0001`, "b"}, []string{"a", `b "weight": 1000000`}
		if p.algorithm == "ring" {
			p.refuses(p.topology(1, tiny...), "raise the option points")
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			p.refuses(p.topology(1, huge...), "over the limit", "points")
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
				p.Errorf("refusing allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
			}
			return
		}
		for share, nodes := range map[float64][]string{1.0 / 10_001: tiny, 1.0 / 1_000_001: huge} {
			p.Apply("cache", p.topology(1, nodes...))
			if got := balanceOf(p.Server, "").Nodes[0].Keys; !within(got, share, share/1e6) {
				p.Errorf("%s: a has %v of the keys, want %v", nodes, got, share)
			}
		}
		p.Apply("cache", p.topology(1, tiny...))
		rows := p.Do("POST", "/locate?set=cache", strings.Join(someKeys(300_000), "\n"), "Content-Type", plainText, "Accept", tabbed).Body
		if got := strings.Count(rows, "\ta\n"); got < 15 || got > 50 {
			p.Errorf("a owns %d keys, want about 30", got)
		}
	})
}

func TestPitfallRepeatedName(t *testing.T) {
	onBoth(t, func(p pitfall) { p.refuses(p.topology(1, "a", "b", "a"), `"a"`, "twice") })
}

func TestPitfallMoreReplicasThanNodes(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.refuses(p.topology(3, "a", "b"), "3 replicas")
		p.store(1, "a", "b")
		p.Get("/locate?set=cache&key=k&replicas=3").Refused(api.InvalidTopology, "3 replicas")
	})
}

func TestPitfallTooFewLiveNodes(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(3, "a", "b", `c "down": true`)
		p.store(3, "a", "b", "c")
		for _, query := range []string{"", "&version=2&exclude=c"} {
			got := locate(p.Server, query, "k")
			if owners := slices.Sorted(slices.Values(got.Results[0].Nodes)); !got.Degraded || !slices.Equal(owners, []string{"a", "b"}) {
				p.Errorf("%q: got %+v", query, got)
			}
		}
	})
}

func TestPitfallDroppedCopiesCountAgainstABudget(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(3, "a", "b", "c", "d")
		p.store(1, "a", "b", "c", "d")
		if d := diffOf(p.Server, "&to=2"); d.Moved != 0 || !within(d.Dropped, 2.0/3, 1e-9) {
			p.Errorf("got %+v", d)
		}
		activate(p.Server, `{"version": 2, "max_moved": 0.1}`).Refused(api.OverBudget, "66.7%")
		wantSet(p.T, setNow(p.Server, "cache"), 1, 2, 1)
	})
}

func TestPitfallTinyNodeInAMistypedZone(t *testing.T) {
	onBoth(t, func(p pitfall) {
		nodes := zoned(slices.Concat(series("a", 15), series("b", 15))...)
		p.store(3, nodes...)
		p.Apply("cache", p.topology(3, append(nodes, `tiny "zone": "typo", "weight": 0.002`)...))
		d := diffOf(p.Server, "&from=1&to=2")
		if tiny := d.Nodes[30]; tiny.Name != "tiny" || !within(tiny.Holds, 1, 1e-9) || !warns(d.Warnings, preview.Imbalance, "tiny") {
			p.Errorf("got %+v and the warnings %v", tiny, d.Warnings)
		}
		p.wantSpread(1, 1, 1)
	})
}

func TestPitfallMoreReplicasThanZones(t *testing.T) {
	onBoth(t, func(p pitfall) {
		nodes := zoned("a1", "a2", "b1", "b2", "c1", "c2")
		p.store(4, nodes...)
		p.wantSpread(1, 1, 2)
		moves := p.moves(p.store(4, append(nodes, zoned("a3")...)...).Version).Moves
		for _, move := range moves {
			if gained := slices.DeleteFunc(move.To, func(name string) bool { return slices.Contains(move.From, name) }); !slices.Equal(gained, []string{"a3"}) {
				p.Fatalf("%s gains %q", move.Key, gained)
			}
		}
		if len(moves) == 0 {
			p.Error("the new node gets no key")
		}
	})
}

func TestPitfallUnevenZones(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(5, zoned("a1", "b1", "c1", "c2", "c3", "c4")...)
		p.wantSpread(1, 1, 3)
	})
}

func TestPitfallAHeavyNodeHoldsOnlyOneCopy(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(2, `a "weight": 5`, "b", "c", "d", "e")
		b := balanceOf(p.Server, "")
		if a := b.Nodes[0]; !within(a.Copies, 0.417, 0.01) || !within(a.Weight, 0.556, 0.001) || !warns(b.Warnings, preview.Imbalance, "of the weight") {
			p.Errorf("got %+v and the warnings %v", a, b.Warnings)
		}
	})
}

func TestPitfallKeysAreExactBytes(t *testing.T) {
	onBoth(t, func(p pitfall) {
		lookup := compiled(p.T, p.store(5, series("node", 20)...))
		keys := []string{"中", "\u00e9", "e\u0301", "", "a\x00b", `"`, "</script>", "😀"}
		escaped := `{"keys": ["\u4e2d", "\u00E9", "\u0065\u0301", "", "a\u0000b", "\u0022", "\u003c\/script\u003e", "\ud83d\ude00"]}`
		for _, reply := range []servicetest.Reply{
			p.Do("POST", "/locate?set=cache", keysJSON(keys...)),
			p.Do("POST", "/locate?set=cache", escaped),
			p.Get("/locate?set=cache&" + url.Values{"key": keys}.Encode()),
		} {
			wantOwners(p.T, servicetest.Decode[api.Located](reply), lookup, keys)
		}
	})
}

func TestPitfallKeysThatAreNotText(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(1, "a")
		p.Get("/locate?set=cache&key=%FF").Refused(api.InvalidRequest, "encoding=base64")
		for _, path := range []string{"/locate?set=cache", "/diff?set=cache&to=1"} {
			p.Do("POST", path, `{"keys": ["\ud800"]}`).Refused(api.InvalidRequest, "encoding=base64")
			p.Do("POST", path, "{\"keys\": [\"\xff\"]}").Refused(api.InvalidRequest, "encoding=base64")
			p.Do("POST", path, "a\n\xff\n", "Content-Type", plainText).Refused(api.InvalidRequest, "line 2", "encoding=base64")
		}
	})
}

func TestPitfallKeyListsFromWindows(t *testing.T) {
	onBoth(t, func(p pitfall) {
		lookup, keys := compiled(p.T, p.store(3, series("node", 20)...)), append(someKeys(5), "中")
		crlf := strings.Join(keys, "\r\n") + "\r\n"
		for _, text := range []string{crlf, "\ufeff" + crlf, inUTF16(crlf), "\n" + strings.Join(keys, "\n\n") + "\n\n"} {
			wantOwners(p.T, servicetest.Decode[api.Located](p.Do("POST", "/locate?set=cache", text, "Content-Type", plainText)), lookup, keys)
		}
	})
}

func TestPitfallActivationsDuringBatches(t *testing.T) {
	onBoth(t, func(p pitfall) {
		p.store(1, "a", "b")
		p.store(1, "c", "d")
		stop := make(chan struct{})
		var switcher sync.WaitGroup
		defer switcher.Wait()
		defer close(stop)
		switcher.Go(func() {
			for version := 2; ; version = 3 - version {
				select {
				case <-stop:
					return
				default:
					if reply, err := p.Try("PUT", "/sets/cache/active", fmt.Sprintf(`{"version": %d}`, version)); err != nil || reply.Status != 200 {
						p.Errorf("activating: %v %s", err, reply.Body)
					}
				}
			}
		})

		body, seen := keysJSON(someKeys(10_000)...), map[int64]int{}
		for (seen[1] < 3 || seen[2] < 3) && !p.Failed() {
			got := servicetest.Decode[api.Located](p.Do("POST", "/locate?set=cache", body))
			seen[got.Version]++
			for _, result := range got.Results {
				if !strings.Contains(map[int64]string{1: "ab", 2: "cd"}[got.Version], result.Nodes[0]) {
					p.Fatalf("version %d answered %v", got.Version, result)
				}
			}
		}
	})
}

func TestPitfallManyOldVersions(t *testing.T) {
	// Half of the versions are already more than the cache holds.
	versions := 140
	if testkit.Long() {
		versions = 500
	}
	for algorithm, size := range map[string]int{"hrw": 2500, "ring": 50} {
		t.Run(algorithm, func(t *testing.T) {
			p := pitfall{servicetest.StartWith(t, service.Config{Memory: service.MinMemory}), t, algorithm}
			unchecked := httptest.NewServer(p.Service) // Holding these replies against the contract is slow.
			defer unchecked.Close()
			p.URL = unchecked.URL
			nodes := series("node", size)
			var heaps []int64
			for i := 1; i <= versions; i++ {
				nodes[0] = fmt.Sprint("first", i)
				p.store(1, nodes...)
				if got := locate(p.Server, fmt.Sprint("&version=", i), "k"); got.Version != int64(i) {
					t.Fatalf("asked version %d and got %+v", i, got)
				}
				if i%(versions/2) == 0 {
					var stats runtime.MemStats
					runtime.GC()
					runtime.GC()
					runtime.ReadMemStats(&stats)
					heaps = append(heaps, int64(stats.HeapAlloc))
				}
			}
			if heaps[1]-heaps[0] > 8<<20 {
				t.Errorf("the heap grew from %d bytes half-way to %d after %d versions", heaps[0], heaps[1], versions)
			}
		})
	}
}
