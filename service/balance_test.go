package service_test

import (
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

const twoZones = `{"replicas": 2, "nodes": [{"name": "a", "zone": "x"}, {"name": "b", "zone": "x"}, {"name": "c", "zone": "y"}, {"name": "d", "zone": "y"}]}`

func TestBalanceAndOutagesTakeKeysAndVariants(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", twoZones)
	for _, reply := range []servicetest.Reply{
		s.Do("POST", "/balance?set=cache&exclude=a", `{"keys": ["k1", "k2"], "sizes": [5, 7]}`),
		s.Do("POST", "/balance?set=cache&exclude=a&sizes=true&encoding=base64", "azE=\t5\nazI=\t7\n", "Content-Type", "text/plain"),
	} {
		if b := servicetest.Decode[api.Balance](reply); b.Version != 0 || b.Fullest.Name != "b" || b.Fullest.Bytes != 12 || b.Fullest.Load != 1.5 || b.Zones[1].Bytes != 12 {
			t.Errorf("%+v", b)
		}
	}
	if b := balanceOf(s, "&replicas=1&exclude_zone=x"); b.Nodes[0].Load != 0 || b.Nodes[2].Copies != 0.5 {
		t.Errorf("%+v", b)
	}
	r := servicetest.Decode[api.OutageReport](s.Get("/outages?set=cache"))
	if worst := r.Outages[0]; r.Version != 1 || len(r.Outages) != 4 || worst.Lost != "a" || worst.Fullest.Name != "b" || worst.Fullest.Load != 1.5 || worst.Growth != 2 {
		t.Errorf("%+v", r)
	}
	r = servicetest.Decode[api.OutageReport](s.Do("POST", "/outages?set=cache&by=zone", `{"keys": ["k1", "k2"], "sizes": [5, 7]}`))
	if worst := r.Outages[0]; len(r.Outages) != 2 || worst.Fullest.Bytes != 12 || worst.NoOwnerKept != 0 {
		t.Errorf("%+v", r)
	}
	s.Do("POST", "/outages?set=cache", `{"keys": []}`).Refused(api.InvalidRequest, "no keys")
	s.Get("/outages?set=cache&by=rack").Refused(api.InvalidRequest, "node, zone")
	s.Store("plain", named("a", "b"))
	s.Get("/outages?set=plain&by=zone").Refused(api.InvalidTopology, "no zones")
}

func TestSizesAreNotHashedAsPartOfKeys(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", twoZones)
	const rows, table = "k1\t5\n", "key,bytes\nk1,5\n"
	post := func(route, text string) servicetest.Reply {
		return s.Do("POST", route, text, "Content-Type", "text/plain")
	}
	for _, route := range []string{"/balance?set=cache", "/outages?set=cache", "/diff?set=cache&exclude=a"} {
		post(route, table).Refused(api.InvalidRequest, "add sizes=true")
		for _, reply := range []servicetest.Reply{post(route+"&sizes=true", table), post(route+"&sizes=false", rows), s.Do("POST", route, `{"keys": ["k1\t5"]}`)} {
			if reply.Status != 200 {
				t.Errorf("%s: %s", route, reply.Body)
			}
		}
	}
	post("/balance?set=cache", rows).Refused(api.InvalidRequest, "add sizes=true")
	post("/outages?set=cache", rows).Refused(api.InvalidRequest, "add sizes=true")
	if diff := servicetest.Decode[api.Diff](post("/diff?set=cache&exclude=a", rows)); diff.Keys.Total != 1 {
		t.Errorf("%+v", diff)
	}
}

func TestAZoneCanBeExcludedWhereverANodeCan(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", twoZones)
	for _, route := range []string{"/locate?key=k&", "/diff?", "/balance?", "/outages?"} {
		if byZone, byNodes := s.Get(route+"set=cache&exclude_zone=x"), s.Get(route+"set=cache&exclude=a&exclude=b"); byZone.Status != 200 || byZone.Body != byNodes.Body {
			t.Errorf("%s: %s, but by nodes %s", route, byZone.Body, byNodes.Body)
		}
		s.Get(route+"set=cache&exclude_zone=z").Refused(api.InvalidTopology, "no node is in a zone")
	}
}
