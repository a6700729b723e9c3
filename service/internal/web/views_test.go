package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"example.com/berth/api"
	"example.com/berth/service/placement"
	"example.com/berth/service/servicetest"
)

func TestStoreShareActivateAndRollBack(t *testing.T) {
	server, p := openSet(t, three, "")
	p.click("button|Add node")
	p.confirm("Store…", "Grow")
	p.see("button|Activate version 2")
	wantActive(t, server, 1, three)

	p = open(t, eval[string](p, `find("[name=link]").value`))
	p.moves("25.0%")
	p.see(".changes|added n4")
	p.confirm("Activate version 2", "")
	p.see(".facts|Version 2")
	wantActive(t, server, 2, four)

	p.click(".tabs a|History")
	p.click("a|Roll back")
	p.see(".changes|removed n4")
	p.confirm("Roll back to version 1", "Not ready")
	p.click(".tabs a|History")
	p.see("li|Rolled back to version 1 Not ready", "li|Activated version 2")
	p.seeNo("a|Roll back")
	wantActive(t, server, 1, three)
}

func TestComparisonListsWhatMovesNoKey(t *testing.T) {
	server, p := openSet(t, three, "/compare")
	server.Store("cache", `{"nodes": [{"name": "n2", "labels": {"rack": "7"}}, {"name": "n1", "address": "n1.test:1"}, {"name": "n3"}]}`)
	p.choose("to", "2")
	p.see(".changes|n2 labels.rack unset → 7", ".changes|n1 address unset → n1.test:1", ".changes|another order")
	p.moves("0%")
}

func TestActivationExpectsWhatWasPreviewed(t *testing.T) {
	const other = `{"nodes": [{"name": "x"}]}`
	server, p := openSet(t, three, "/compare")
	server.Store("cache", four)
	p.choose("to", "2")
	p.click("button|Activate version 2")
	server.Apply("cache", other)
	p.click("dialog button|Activate")
	p.see(".notice|Someone else changed this set")
	wantActive(t, server, 3, other)
	p.click("button|Compare from version 3")
	p.moves("100%")
	p.see("button|Activate version 2")
}

func TestViewsFollowTheServer(t *testing.T) {
	server := servicetest.Start(t)
	server.Store("cache", three)
	var down atomic.Bool
	proxy := httptest.NewServer(http.StripPrefix("/below/a/prefix", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		server.Service.ServeHTTP(w, r)
	})))
	t.Cleanup(proxy.Close)
	p := open(t, proxy.URL+"/below/a/prefix/#/sets/cache")
	p.see(control("n3", "name"))
	server.Apply("cache", four)
	p.see(control("n4", "name"))
	down.Store(true)
	p.click("button|Add node")
	p.see("[role=alert]|status 502", "button:disabled|Apply")
	down.Store(false)
	p.click("button|Try again")
	p.moves("20.0%")

	p.click(".tabs a|Balance")
	p.see("tr|n4 weight 1 25.0% 25.0%")
	down.Store(true)
	server.Apply("cache", `{"nodes": [{"name": "a", "zone": "us", "weight": 3}, {"name": "b", "zone": "eu"}, {"name": "c", "zone": "us", "down": true}]}`)
	p.see(".state|Reconnecting")
	down.Store(false)
	p.see(".state|Live", "[aria-label=Zones] tr|us 75.0% 75.0%", "tbody|us a weight 3 75.0% 75.0% c down", "tbody|eu b")

	p.click(".tabs a|History")
	p.see("li|Version 3")
	for i := range 20 {
		server.Apply("cache", fmt.Sprintf(`{"nodes": [{"name": "n%d"}]}`, i))
	}
	p.see("li|Activated version 23", "[aria-label=Versions] li:first-child|Version 23")
	p.click("[aria-label=Versions] button|Older")
	p.see("[aria-label=Versions] li:first-child|Version 3")
	p.click("[aria-label=Versions] button|Newer")
	p.see("[aria-label=Versions] li:first-child|Version 23")

	set := servicetest.Decode[api.Set](server.Get("/sets/cache"))
	server.Do("DELETE", fmt.Sprintf("/sets/cache?expect=%d", set.Revision), "")
	p.see(".notice|This set has been deleted")
	p.click("nav a|Sets")
	p.see("h1|No sets yet")
	server.Store("sessions", three)
	p.see("td a|sessions")
}

func TestKeysShowTheirOwnersOnBothSides(t *testing.T) {
	keys := []string{"user:1", "user:2", "user:3", "user:4", "user:5", "user:6", " lead", "中", "</script>", "user:1"}
	before, _ := placement.Compile(parse(t, three))
	after, _ := placement.Compile(parse(t, four))
	var want []string
	moved := 0
	for _, key := range keys {
		from, to, mark := before.Nodes(key)[0], after.Nodes(key)[0], ""
		if from != to {
			mark = "moves"
			moved++
		}
		want = append(want, strings.Join([]string{key, from, to, mark}, ","))
	}
	if moved < 2 {
		t.Fatalf("only %d of the test's keys move", moved)
	}
	_, p := openSet(t, three, "")
	check := func() {
		t.Helper()
		p.see(fmt.Sprintf("[role=status]|%d of %d keys move", moved, len(keys)))
		got := eval[[]string](p, `[...find("table[aria-label=Keys]").tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent).join())`)
		if !slices.Equal(got, want) {
			t.Errorf("rows %q, want %q", got, want)
		}
	}
	p.write("textarea", strings.Join(keys, "\n\n"))
	p.see("[role=status]|0 of 10 keys move")
	p.click("button|Add node")
	check()
	p.confirm("Store…", "")
	p.see("[name=link]")
	check()
}

func TestTokens(t *testing.T) {
	server := startWithTokens(t)
	server.Store("cache", three)
	server.Apply("cache", four)
	p := open(t, server.URL+"/#/sets/cache")
	signIn := func(token string) {
		t.Helper()
		p.write("[name=token]", token)
		p.press(kb.Enter)
	}
	signIn("wrong")
	p.see("[role=alert]|does not accept that token")

	signIn(readToken)
	p.see(".badge|Read only")
	p.click("button|Add node")
	p.moves("20.0%")
	for _, target := range []string{"button|Apply", "button|Store", "a|Roll back"} {
		p.seeNo(target)
	}
	p.click(".tabs a|Compare")
	p.choose("from", "2")
	p.choose("to", "1")
	p.see(".changes|removed n4")
	p.seeNo("button|Roll back")
	p.click("nav a|Sets")
	p.see("td a|cache")
	p.seeNo("a|New set")

	p.click("button|Sign out")
	signIn(server.Token)
	p.click("td a|cache")
	p.confirm("Apply…", "")
	p.see(".facts|5 nodes")
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `<b id=bold>&amp;</b>`
	server, p := openSet(t, fmt.Sprintf(`{"nodes": [{"name": %[1]q, "zone": %[1]q, "labels": {%[1]q: %[1]q}}, {"name": "n1", "zone": "z"}]}`, markup), "")
	shown := func(places ...string) {
		t.Helper()
		for _, place := range places {
			p.see(place + "|" + markup)
		}
		if eval[bool](p, `document.getElementById("bold") !== null`) {
			t.Fatal("text became an element")
		}
	}
	p.write(control(markup, "weight"), "2")
	p.write("textarea", markup)
	shown(".sankey li", "[aria-label=Shares] td", "[aria-label=Keys] td")
	p.confirm("Apply…", markup)
	p.click(".tabs a|Balance")
	shown(".group", ".details")
	p.click(".tabs a|History")
	shown(".log li")
	p.click(".tabs a|Compare")
	shown(".changes")

	p = open(t, server.URL+"/#/sets/no-such-set")
	p.see("h1|Not found", "[role=alert]|no-such-set")
}
