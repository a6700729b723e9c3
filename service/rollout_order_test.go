package service_test

import (
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

func TestAnOrderWithoutEffectIsNoRollout(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("kv", named("a", "b"))
	s.Store("kv", named("c"))
	s.Store("kv", named("b", "a"))
	s.Do("PUT", "/sets/kv/rollout", `{"to": 3}`).Refused(api.InvalidRequest, "the same as the active one")
}
