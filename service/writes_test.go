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
