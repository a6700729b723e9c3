package service_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

func TestTheContractAndItsExamplesAreValid(t *testing.T) {
	contract := servicetest.Contract(t)
	if err := contract.Validate(t.Context()); err != nil {
		t.Error(err)
	}
	for _, op := range servicetest.Operations(t) {
		if op.Description == "" {
			t.Errorf("%s has no description", op.OperationID)
		}
		for status, response := range op.Responses.Map() {
			for form, content := range response.Value.Content {
				if content.Example == nil && content.Examples == nil {
					t.Errorf("%s has no example of %s as %s", op.OperationID, status, form)
				}
			}
		}
	}
}

func TestTheContractTypesEveryAlgorithmAndOption(t *testing.T) {
	schemas := servicetest.Contract(t).Components.Schemas
	options := schemas["Options"].Value.Properties
	var names []any
	taken := map[string]bool{}
	for _, algorithm := range servicetest.Decode[api.AlgorithmList](servicetest.Start(t).Get("/algorithms")).Algorithms {
		names = append(names, algorithm.Name)
		for _, option := range algorithm.Options {
			taken[option.Name] = true
			values := []any{option.Default}
			for _, choice := range option.Choices {
				values = append(values, choice)
			}
			for _, value := range values {
				if schema := options[option.Name]; schema == nil || value != nil && schema.Value.VisitJSON(value) != nil {
					t.Errorf("the contract lacks %s's option %s=%v", algorithm.Name, option.Name, value)
				}
			}
		}
	}
	if listed := schemas["AlgorithmName"].Value.Enum; !slices.Equal(listed, names) {
		t.Errorf("the contract lists %v, and the server has %v", listed, names)
	}
	if len(taken) != len(options) {
		t.Errorf("the contract lists %v, and the server has %v", slices.Sorted(maps.Keys(options)), taken)
	}
}

func TestEveryOperationRefusesWhatItDoesNotKnow(t *testing.T) {
	s := servicetest.Start(t)
	for _, op := range servicetest.Operations(t) {
		got := s.Do(op.Method, op.Target+"&colour=2", op.Body).Refused(api.InvalidRequest, `unknown parameter "colour"`)
		if got.Field != "colour" {
			t.Errorf("%s: the problem is %+v", op.OperationID, got)
		}
	}
}

func TestBadQueriesNameTheParameterAndTheFix(t *testing.T) {
	s := servicetest.Start(t)
	for query, want := range map[string][2]string{
		"expect=1&expect=1":   {"expect", "give it once"},
		"expect=":             {"expect", "a whole number from 0"},
		"expect=-1":           {"expect", "a whole number from 0"},
		"expect=1.0":          {"expect", "a whole number from 0"},
		"Expect=1":            {"Expect", "activate, at_once, comment, expect, max_moved"},
		"max_moved=10":        {"max_moved", "a number from 0 to 1"},
		"max_moved=NaN":       {"max_moved", "a number from 0 to 1"},
		"max_moved=10%":       {"", "%25"},
		"activate":            {"activate", "true or false"},
		"activate=yes":        {"activate", "true or false"},
		"comment=a;expect=1":  {"", "%3B"},
		"comment=%ff":         {"comment", "UTF-8"},
		"%65xpect=1&expect=1": {"expect", "give it once"},
	} {
		if got := s.Do("POST", "/sets/cache/versions?"+query, named("a")).Refused(api.InvalidRequest, want[1]); got.Field != want[0] {
			t.Errorf("%s: the problem is %+v, want it about %q", query, got, want[0])
		}
	}
	s.Get("/sets/cache").Refused(api.NotFound)
	s.Get("/sets?limit=1001").Refused(api.InvalidRequest, "from 1 to 1000")
	s.Get("/sets/cache/versions/latest").Refused(api.InvalidRequest, "whole number")
	s.Do("POST", "/sets/a%2Fb/versions", named("a")).Refused(api.InvalidRequest, "letters, digits")
	s.Get("/locate?set=cache"+strings.Repeat("&key=k", 10_000)).Refused(api.TooLarge, "POST")
}

func TestBadTopologiesNameTheField(t *testing.T) {
	s := servicetest.Start(t)
	if got := s.Do("POST", "/sets/cache/versions", named("a", "b", "a")).Refused(api.InvalidTopology, `"a"`); got.Field != "nodes[2].name" {
		t.Errorf("the problem is %+v", got)
	}
	s.Do("POST", "/sets/cache/versions", "").Refused(api.InvalidTopology)
	s.Do("POST", "/sets/cache/versions", "\x1f\x8b", "Content-Encoding", "gzip").Refused(api.UnsupportedMediaType, "uncompressed")
	s.Get("/sets/cache").Refused(api.NotFound)
	s.Store("cache", "\ufeff"+named("a")+"\r\n")
}

func TestUnknownRoutesAndMethodsAreProblems(t *testing.T) {
	s := servicetest.Start(t)
	for _, path := range []string{"/nowhere", "/sets/", "/sets/cache/zones", "/docs/nothing.js", "/page/nothing.js", "/%ff"} {
		s.Get(path).Refused(api.NotFound, "/docs")
	}
	reply := s.Do("PATCH", "/sets/cache", "{}")
	reply.Refused(api.MethodNotAllowed)
	if got := reply.Header.Get("Allow"); got != "GET, HEAD, DELETE" {
		t.Errorf("Allow is %q", got)
	}
}

func TestTheContractsViewerNeedsNoNetwork(t *testing.T) {
	s := servicetest.Start(t)
	if got := s.Get("/openapi.yaml").Body; got != api.Contract {
		t.Errorf("/openapi.yaml is %.100q", got)
	}
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(s.Get("/docs").Body, -1)
	if len(links) == 0 {
		t.Fatal("/docs loads nothing")
	}
	for _, link := range links {
		if !strings.HasPrefix(link[1], "./docs/") || s.Get(link[1][1:]).Status != 200 {
			t.Errorf("/docs loads %s, which the server does not have", link[1])
		}
	}
}

func TestABodyOfUnknownLengthIsReadWhole(t *testing.T) {
	s := servicetest.Start(t)
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprint("node-", i))
	}
	// Hiding the reader's type makes the client send it in chunks.
	body := struct{ *strings.Reader }{strings.NewReader(named(names...))}
	reply, err := s.API().StoreVersionWithBodyWithResponse(t.Context(), "cache", nil, "application/json", body)
	if err != nil || len(reply.JSON201.Topology.Nodes) != len(names) {
		t.Errorf("got %.200v, %v", reply, err)
	}
}
