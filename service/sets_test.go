package service_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

// named returns a topology of nodes with these names.
func named(names ...string) string {
	return `{"nodes": [{"name": "` + strings.Join(names, `"}, {"name": "`) + `"}]}`
}

func setNow(s *servicetest.Server, name string) api.Set {
	s.T.Helper()
	return servicetest.Decode[api.Set](s.Get("/sets/" + name))
}

func activate(s *servicetest.Server, body string) servicetest.Reply {
	s.T.Helper()
	return s.Do("PUT", "/sets/cache/active", body)
}

func wantSet(t *testing.T, got api.Set, active, latest, revision int64) {
	t.Helper()
	if got.Active != active || got.Latest != latest || got.Revision != revision {
		t.Errorf("the set is %+v, want version %d of %d active, at revision %d", got, active, latest, revision)
	}
}

func TestOnlyTheFirstVersionActivatesItself(t *testing.T) {
	s := servicetest.Start(t)
	reply := s.Do("POST", "/sets/cache/versions?comment=first+nodes", named("a", "b"), "Content-Type", "application/x-www-form-urlencoded")
	first := servicetest.Decode[api.Version](reply)
	if reply.Status != 201 || reply.Header.Get("Location") != "/sets/cache/versions/1" {
		t.Errorf("got %d at %q", reply.Status, reply.Header.Get("Location"))
	}
	if first.Revision != 1 || first.Comment != "first nodes" || first.Topology.Algorithm != "hrw" || first.Topology.Replicas != 1 {
		t.Errorf("the first version is %+v", first)
	}
	if second := s.Store("cache", named("a", "b", "c")); second.Version != 2 || second.Revision != 0 {
		t.Errorf("the second version is %+v", second)
	}
	wantSet(t, setNow(s, "cache"), 1, 2, 1)

	for path, revision := range map[string]int64{"active": 1, "1": 0} {
		got := servicetest.Decode[api.Version](s.Get("/sets/cache/versions/" + path))
		if !got.Topology.Equal(first.Topology) || got.Checksum != first.Checksum || !got.Created.Equal(first.Created) || got.Revision != revision {
			t.Errorf("version %s is %+v, want %+v at revision %d", path, got, first, revision)
		}
	}
}

func TestRepeatingTheLatestStoresNothing(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	s.Store("cache", named("a", "b"))
	reply := s.Do("POST", "/sets/cache/versions?activate=true", `{"algorithm": "hrw", "nodes": [{"name": "a", "weight": 1}, {"name": "b"}]}`)
	if got := servicetest.Decode[api.Version](reply); reply.Status != 200 || got.Version != 2 {
		t.Errorf("got %d with version %d, want 200 with version 2", reply.Status, got.Version)
	}
	wantSet(t, setNow(s, "cache"), 2, 2, 2)
}

func TestAConflictStoresNothing(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a", "b", "c"))
	for query, kind := range map[string]api.ProblemType{
		"expect=0":                    api.StaleRevision,
		"expect=2&activate=true":      api.StaleRevision,
		"expect=2&max_moved=0.1":      api.StaleRevision,
		"max_moved=0.2&activate=true": api.OverBudget,
		"max_moved=0.2":               api.OverBudget,
	} {
		s.Do("POST", "/sets/cache/versions?"+query, named("a", "b", "c", "d")).Refused(kind)
	}
	wantSet(t, setNow(s, "cache"), 1, 1, 1)

	s.Do("POST", "/sets/cache/versions?expect=1&max_moved=0.25&activate=true", named("a", "b", "c", "d"))
	wantSet(t, setNow(s, "cache"), 2, 2, 2)
}

func TestActivationHoldsToItsTerms(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	s.Store("cache", named("a", "b"))
	activate(s, `{"version": 2, "expect": 7}`).Refused(api.StaleRevision, "revision 1")
	activate(s, `{"version": 2, "max_moved": 0.49}`).Refused(api.OverBudget, "50")
	activate(s, `{"version": 2, "max_moved": 0}`).Refused(api.OverBudget)
	activate(s, `{"version": 3}`).Refused(api.NotFound, "version 3")
	wantSet(t, setNow(s, "cache"), 1, 2, 1)

	wantSet(t, servicetest.Decode[api.Set](activate(s, `{"version": 2, "expect": 1, "max_moved": 0.5}`)), 2, 2, 2)
	wantSet(t, servicetest.Decode[api.Set](activate(s, `{"version": 2}`)), 2, 2, 2)
}

func TestRollbacksAndTheirHistory(t *testing.T) {
	s := servicetest.Start(t)
	for _, nodes := range []string{named("a"), named("b"), named("c")} {
		s.Apply("cache", nodes)
	}
	activate(s, `{"rollback": true, "max_moved": 0.5}`).Refused(api.OverBudget)
	wantSet(t, servicetest.Decode[api.Set](activate(s, `{"rollback": true, "comment": "c is slow"}`)), 2, 3, 4)
	wantSet(t, servicetest.Decode[api.Set](activate(s, `{"rollback": true}`)), 1, 3, 5)
	activate(s, `{"rollback": true}`).Refused(api.NoRollback)

	page := servicetest.Decode[api.ActivationPage](s.Get("/sets/cache/activations?before=5&limit=2"))
	if len(page.Activations) != 2 || page.Next != 3 {
		t.Fatalf("the page is %+v", page)
	}
	got := page.Activations[0]
	if want := (api.Activation{Revision: 4, Kind: api.RolledBack, Version: 2, From: 3, Comment: "c is slow", Time: got.Time}); got != want || got.Time.IsZero() {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBadActivationsNameTheirField(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	for body, field := range map[string]string{
		``:                                      "version",
		`[]`:                                    "",
		`null`:                                  "",
		`{"version": 1} junk`:                   "",
		`{"version": 1, "version": 1}`:          "",
		`{"version": 1, "comment": "\ud800"}`:   "",
		`{}`:                                    "version",
		`{"version": 1, "rollback": true}`:      "version",
		`{"version": 0}`:                        "version",
		`{"version": "1"}`:                      "version",
		`{"version": 1.5}`:                      "version",
		`{"Version": 1}`:                        "Version",
		`{"version": 1, "expect": null}`:        "expect",
		`{"version": 1, "expect": -1}`:          "expect",
		`{"version": 1, "max_moved": null}`:     "max_moved",
		`{"version": 1, "max_moved": 10}`:       "max_moved",
		`{"version": 1, "max_moved": "10%"}`:    "max_moved",
		`{"version": 1, "maxMoved": 0.1}`:       "maxMoved",
		`{"version": 1, "comment": ["a", "b"]}`: "comment",
	} {
		if got := activate(s, body).Refused(api.InvalidRequest); got.Field != field {
			t.Errorf("%s: the problem is %+v, want it about %q", body, got, field)
		}
	}
}

func TestDeletingASet(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	s.Do("DELETE", "/sets/cache", "").Refused(api.InvalidRequest, "expect")
	s.Do("DELETE", "/sets/cache?expect=2", "").Refused(api.StaleRevision)
	if reply := s.Do("DELETE", "/sets/cache?expect=1", ""); reply.Status != 204 {
		t.Fatalf("got %d %s", reply.Status, reply.Body)
	}
	for _, path := range []string{"", "/versions", "/versions/1", "/versions/active", "/activations"} {
		s.Get("/sets/cache"+path).Refused(api.NotFound, "cache")
	}
	if again := s.Store("cache", named("a")); again.Version != 2 || again.Revision != 3 {
		t.Errorf("the new set starts at %+v, want version 2 and revision 3", again)
	}
}

func TestListsArePaged(t *testing.T) {
	s := servicetest.Start(t)
	if got := s.Get("/sets").Body; got != "{\"sets\":[]}\n" {
		t.Errorf("an empty server lists %q", got)
	}
	for _, name := range []string{"c", "a", "b"} {
		s.Store(name, named("x"))
		s.Store("a", named(name))
	}
	var names []string
	for after, more := "", true; more; more = after != "" {
		page := servicetest.Decode[api.SetPage](s.Get("/sets?limit=2&after=" + after))
		for _, set := range page.Sets {
			names = append(names, set.Set)
		}
		after = page.Next
	}
	if !slices.Equal(names, []string{"a", "b", "c"}) {
		t.Errorf("the sets are %q", names)
	}
	first := servicetest.Decode[api.VersionPage](s.Get("/sets/a/versions?limit=3"))
	rest := servicetest.Decode[api.VersionPage](s.Get(fmt.Sprint("/sets/a/versions?before=", first.Next)))
	if len(first.Versions) != 3 || first.Versions[0].Version != 4 || len(rest.Versions) != 1 || rest.Next != 0 {
		t.Errorf("the pages are %+v and %+v", first, rest)
	}
}

// watch starts a long poll, and returns once the server has it waiting.
func watch(s *servicetest.Server, query string) <-chan servicetest.Reply {
	s.T.Helper()
	replies := make(chan servicetest.Reply, 1)
	go func() {
		reply, err := s.Try("GET", "/sets/cache?"+query, "")
		if err != nil {
			s.T.Error(err)
		}
		replies <- reply
	}()
	servicetest.Eventually(s.T, "the watcher waits", func() bool { return s.Metric("berth_watchers") == 1 })
	return replies
}

func TestWatchingASet(t *testing.T) {
	s := servicetest.Start(t)
	made := watch(s, "after=0&wait=300")
	s.Store("cache", named("a"))
	wantSet(t, servicetest.Decode[api.Set](<-made), 1, 1, 1)

	changed := watch(s, "after=1&wait=300")
	s.Apply("cache", named("b"))
	wantSet(t, servicetest.Decode[api.Set](<-changed), 2, 2, 2)

	wantSet(t, setNow(s, "cache?after=1&wait=300"), 2, 2, 2)
	wantSet(t, setNow(s, "cache?after=2&wait=0"), 2, 2, 2)
	s.Get("/sets/cache?wait=1").Refused(api.InvalidRequest, "after")
	s.Get("/sets/cache?after=1").Refused(api.InvalidRequest, "wait")

	deleted := watch(s, "after=2&wait=300")
	s.Do("DELETE", "/sets/cache?expect=2", "")
	(<-deleted).Refused(api.NotFound)
}

func TestDrainingAnswersWatchers(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	waiting := watch(s, "after=1&wait=300")
	s.Service.Drain()
	wantSet(t, servicetest.Decode[api.Set](<-waiting), 1, 1, 1)
	s.Get("/sets/cache?after=1&wait=300").Refused(api.Unavailable, "stopping")
	s.Get("/readyz").Refused(api.Unavailable, "stopping")
}
