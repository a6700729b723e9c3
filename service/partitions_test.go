package service_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/placement"
	"example.com/berth/service/scenario"
	"example.com/berth/service/servicetest"
)

func partitioned(names ...string) string {
	return `{"algorithm": "partitioned", "options": {"partitions": 60}, "replicas": 2, "nodes": [{"name": "` + strings.Join(names, `"}, {"name": "`) + `"}]}`
}

const lopsided = `{"algorithm": "partitioned", "options": {"partitions": 4}, "nodes": [{"name": "a"}, {"name": "b"}], "table": {"a": ["0-3"]}}`

func withTable(s *servicetest.Server, version any) api.Version {
	return servicetest.Decode[api.Version](s.Get(fmt.Sprintf("/sets/kv/versions/%v?table=true", version)))
}

func TestATableStaysUntilItIsRebalanced(t *testing.T) {
	s := servicetest.Start(t)
	table := func() string { return fmt.Sprint(withTable(s, "active").Topology.Table) }
	first := s.Apply("kv", lopsided)
	if first.Topology.Table != nil || strings.Contains(s.Get("/sets/kv/versions/1").Body+s.Get("/sets/kv/versions/active").Body, "table") {
		t.Error("a reply has the table unasked")
	}
	bare := strings.Replace(lopsided, `, "table": {"a": ["0-3"]}`, "", 1)
	again := s.Apply("kv", bare)
	s.Do("PATCH", "/sets/kv/nodes", `{"nodes": [{"name": "a", "down": true}]}`)
	if got := s.Get("/partitions?set=kv").Body; again.Version != 1 || table() != "map[a:[0-3] b:[]]" || strings.Contains(got, `"a"`) {
		t.Errorf("version %d, table %s, partitions %s", again.Version, table(), got)
	}
	const moves = `"moves":[{"partition":0,"from":["a"],"to":["b"],"copy":["b"],"drop":["a"]},{"partition":1,`
	if got := s.Get("/diff?set=kv&from=1&rebalance=true").Body; !strings.Contains(got, moves) || strings.Contains(s.Get("/diff?set=kv&to=1&moves=false").Body, `"moves"`) {
		t.Error(got)
	}
	if s.Do("POST", "/sets/kv/versions?activate=true&rebalance=true", bare); table() != "map[a:[2-3] b:[0-1]]" {
		t.Error(table())
	}
	s.Do("POST", "/sets/kv/versions", strings.Replace(bare, "4", "6", 1)).Refused(api.InvalidTopology, "use 4 or 8")
	s.Do("POST", "/sets/kv/versions", strings.Replace(lopsided, "0-3", "0-2", 1)).Refused(api.InvalidTopology, "partition 3 has no owner")
}

func TestAProposalIsPlannedAsItWouldBeStored(t *testing.T) {
	s := servicetest.Start(t)
	s.Apply("kv", partitioned("a", "b", "c"))
	proposed := servicetest.Decode[api.Diff](s.Do("POST", "/diff?set=kv", `{"proposal": `+partitioned("d", "c", "b", "a")+`}`))
	resolved := servicetest.Decode[api.Resolved](s.Do("POST", "/resolve?set=kv&table=true", `{"text": "a\nb\nc\nd"}`))
	s.Store("kv", partitioned("a", "b", "c", "d"))
	stored := servicetest.Decode[api.Diff](s.Get("/diff?set=kv&to=2"))
	if stored.Method != "exact" || stored.Copied != 0.25 || stored.Partitions.Copies != 30 || len(stored.Moves) != stored.Partitions.Moved {
		t.Errorf("%+v", stored)
	}
	same := func(a, b api.Diff) bool {
		return slices.EqualFunc(a.Moves, b.Moves, func(m, n scenario.Move) bool { return *m.Partition == *n.Partition && slices.Equal(m.To, n.To) })
	}
	if !same(proposed, stored) || !resolved.Topology.Equal(withTable(s, 2).Topology) {
		t.Errorf("proposed %+v, resolved %+v", proposed, resolved.Topology)
	}
	low, high := servicetest.Decode[api.Diff](s.Get("/diff?set=kv&to=2&range=0-0.5")), servicetest.Decode[api.Diff](s.Get("/diff?set=kv&to=2&range=0.5-1"))
	if low.Moves = append(low.Moves, high.Moves...); !same(low, stored) || *high.Moves[0].Partition < 30 {
		t.Errorf("the halves list %+v", low.Moves)
	}
}

func TestRacingWritesAreEachPlannedFromTheOneBefore(t *testing.T) {
	s := servicetest.Start(t)
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			if reply, err := s.Try("POST", "/sets/kv/versions?activate=true", partitioned("a", "b", "c", fmt.Sprint("n", i))); err != nil || reply.Status != 201 {
				t.Error(reply.Body, err)
			}
		})
	}
	writers.Wait()
	for version := 2; version <= 12; version++ {
		before, after := withTable(s, version-1).Topology, withTable(s, version).Topology
		if want, err := placement.Plan(t.Context(), before, after.WithoutTable(), false); err != nil || !want.Equal(after) {
			t.Errorf("version %d has %v, want %v (%v)", version, after.Table, want.Table, err)
		}
	}
}

func TestPartitionsAgreeWithLocateThroughARollout(t *testing.T) {
	s := servicetest.Start(t)
	s.Apply("kv", partitioned("a", "b", "c"))
	s.Store("kv", strings.Replace(partitioned("b", "c", "d", "e"), "60", "120", 1))
	var keys strings.Builder
	for i := range 500 {
		fmt.Fprintln(&keys, "key", i)
	}
	for _, step := range []string{"", `{"to": 2}`, `{"progress": 0.31}`, `{"progress": 1}`} {
		if step != "" {
			servicetest.Decode[api.Set](s.Do("PUT", "/sets/kv/rollout", step))
		}
		for _, query := range []string{"", "&exclude=b", "&version=2"} {
			list := servicetest.Decode[api.PartitionList](s.Get("/partitions?set=kv" + query))
			located := servicetest.Decode[api.Located](s.Do("POST", "/locate?set=kv&details=true"+query, keys.String(), "Content-Type", "text/plain"))
			for _, result := range located.Results {
				if p := list.Partitions[*result.Partition]; !slices.Equal(p.Nodes, result.Nodes) || !slices.Equal(p.Also, result.Also) || list.Revision != located.Revision {
					t.Fatalf("after %s with %q: %+v, but %+v", step, query, p, result)
				}
			}
		}
	}
	if list := servicetest.Decode[api.PartitionList](s.Get("/partitions?set=kv&node=a")); len(list.Partitions) != 80 || list.Count != 120 {
		t.Errorf("a has %d of %d partitions", len(list.Partitions), list.Count)
	}
	s.Get("/partitions?set=kv&node=z").Refused(api.InvalidRequest, `no node "z"`)
	s.Apply("plain", `{"nodes": [{"name": "a"}]}`)
	s.Get("/partitions?set=plain").Refused(api.InvalidRequest, "hrw has no partitions")
	s.Get("/diff?set=plain&rebalance=true").Refused(api.InvalidRequest, "hrw has no table")
}

func TestSizesByPartition(t *testing.T) {
	s := servicetest.Start(t)
	s.Apply("kv", lopsided)
	const sizes = `{"keys": ["3", "2", "1", "0"], "sizes": [4000, 300, 20, 1]}`
	for path, want := range map[string]string{"/diff?rebalance=true&": `"bytes_copied":21`, "/balance?": `"bytes":4321`, "/outages?": `"bytes":4321`} {
		if got := s.Do("POST", path+"set=kv&by_partition=true", sizes).Body; !strings.Contains(got, want) {
			t.Errorf("%s: %s", path, got)
		}
	}
	s.Do("POST", "/balance?set=kv&by_partition=true", `{"keys": ["0"], "sizes": [1]}`).Refused(api.InvalidRequest, "partition 1 has no size")
	s.Do("POST", "/balance?set=kv&by_partition=true", strings.Replace(sizes, `"3"`, `"2"`, 1)).Refused(api.InvalidRequest, "partition 2 is given twice")
	s.Do("POST", "/diff?set=kv&by_partition=true&algorithm=hrw", sizes).Refused(api.InvalidRequest, "two tables")
}
