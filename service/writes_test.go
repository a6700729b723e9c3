package service_test

import (
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

func TestWritesTakeUTF16(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	if got := s.Store("cache", inUTF16(named("中"))).Topology.Nodes[0].Name; got != "中" {
		t.Errorf("the node is %q", got)
	}
	wantSet(t, servicetest.Decode[api.Set](activate(s, inUTF16(`{"version": 2}`))), 2, 2, 2)
	broken := strings.Replace(inUTF16(named("z")), "z\x00", "\x00\xd8", 1)
	s.Do("POST", "/sets/cache/versions", broken).Refused(api.InvalidRequest, "broken UTF-16")
}

func TestAnActivationMustBeAnObject(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	for _, body := range []string{"null", "2", "[]"} {
		if problem := activate(s, body).Refused(api.InvalidRequest, "a JSON object"); strings.Contains(problem.Detail, "Go") {
			t.Errorf("%s: %s", body, problem.Detail)
		}
	}
}

func TestEveryRouteReadsJSONAlike(t *testing.T) {
	s := servicetest.Start(t)
	for path, body := range map[string]string{
		"/sets/cache/versions": `{"replicas": 1.0, "nodes": [{"name": "a"}]}`,
		"/sets/cache/active":   `{"version": 1.0, "expect": 1e0}`,
		"/locate?set=cache":    `{"keys": []}`,
	} {
		s.Store("cache", named("a"))
		method := "POST"
		if strings.HasSuffix(path, "/active") {
			method = "PUT"
		}
		s.Do(method, path, body, "Content-Type", "image/png").Refused(api.UnsupportedMediaType, "application/json")
		for _, form := range []string{"", "application/x-www-form-urlencoded", "Application/JSON; charset=utf-8", "application/merge-patch+json"} {
			servicetest.Decode[map[string]any](s.Do(method, path, body, "Content-Type", form))
		}
	}
}

func TestAnOrderWithoutEffectIsNoChange(t *testing.T) {
	s := servicetest.Start(t)
	want := func(got api.Version, version, revision, latest int64) {
		t.Helper()
		set := servicetest.Decode[api.Set](s.Get("/sets/cache"))
		if got.Version != version || set.Revision != revision || set.Latest != latest {
			t.Errorf("got version %d of %+v, want version %d, revision %d and latest %d", got.Version, set, version, revision, latest)
		}
	}
	s.Apply("cache", named("a", "b"))
	want(s.Apply("cache", named("b", "a")), 1, 1, 1)
	want(s.Store("cache", named("b", "a")), 1, 1, 1)

	s.Store("cache", named("a", "b", "c"))
	want(s.Store("cache", named("c", "b", "a")), 2, 1, 2)
	want(s.Apply("cache", named("b", "a")), 1, 1, 2)
	s.Do("POST", "/sets/cache/versions?activate=true&expect=7", named("b", "a")).Refused(api.StaleRevision)
	want(s.Apply("cache", named("c", "a", "b")), 2, 2, 2)

	// What was stored last is always the latest, so that activating that is safe.
	s.Store("cache", named("d"))
	want(s.Store("cache", named("b", "c", "a")), 4, 2, 4)
	want(s.Apply("cache", named("b", "c", "a")), 2, 2, 4)

	s.Apply("cache", `{"algorithm": "modulo", "nodes": [{"name": "a"}, {"name": "b"}]}`)
	want(s.Apply("cache", `{"algorithm": "modulo", "nodes": [{"name": "b"}, {"name": "a"}]}`), 6, 4, 6)
}
