package service_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"

	"example.com/berth/api"
	"example.com/berth/service/placement"
	"example.com/berth/service/servicetest"
)

const (
	plainText = "text/plain"
	tabbed    = "text/tab-separated-values"
)

func someKeys(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprint("user:", i)
	}
	return keys
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func keysJSON(keys ...string) string {
	text, _ := json.Marshal(api.KeyList{Keys: keys})
	return string(text)
}

// locate posts keys to the set cache. query is empty or starts with &.
func locate(s *servicetest.Server, query string, keys ...string) api.Located {
	s.T.Helper()
	return servicetest.Decode[api.Located](s.Do("POST", "/locate?set=cache"+query, keysJSON(keys...)))
}

func compiled(t *testing.T, version api.Version) *placement.Lookup {
	t.Helper()
	lookup, err := placement.Compile(version.Topology)
	if err != nil {
		t.Fatal(err)
	}
	return lookup
}

// wantOwners holds results against the library, asked for one key at a time.
func wantOwners(t *testing.T, got api.Located, lookup *placement.Lookup, keys []string) {
	t.Helper()
	if len(got.Results) != len(keys) {
		t.Fatalf("got %d results for %d keys", len(got.Results), len(keys))
	}
	for i, result := range got.Results {
		if want := lookup.Nodes(keys[i]); result.Key != keys[i] || !slices.Equal(result.Nodes, want) {
			t.Fatalf("result %d is %v, want %v on %v", i, result, keys[i], want)
		}
	}
}

func TestEveryFormOfLocateAgrees(t *testing.T) {
	s := servicetest.Start(t)
	version := s.Store("cache", `{"replicas": 2, "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c", "weight": 2}]}`)
	keys := append(someKeys(20), "user:1", "a b+c&d", "{tag}x")
	want := locate(s, "", keys...)
	wantOwners(t, want, compiled(t, version), keys)
	if want.Set != "cache" || want.Version != 1 || want.Checksum != version.Checksum || want.Degraded || want.Stale || want.Nodes != nil {
		t.Errorf("got %+v", want)
	}

	for name, reply := range map[string]servicetest.Reply{
		"query":     s.Get("/locate?set=cache&" + url.Values{"key": keys}.Encode()),
		"curl -d":   s.Do("POST", "/locate?set=cache", keysJSON(keys...), "Content-Type", "application/x-www-form-urlencoded"),
		"JSON":      s.Do("POST", "/locate?set=cache&version=1", keysJSON(keys...), "Content-Type", "Application/JSON; charset=utf-8"),
		"text":      s.Do("POST", "/locate?set=cache", strings.Join(keys, "\n"), "Content-Type", plainText+";charset=UTF-8"),
		"any reply": s.Do("POST", "/locate?set=cache", keysJSON(keys...), "Accept", "text/html, */*;q=0.8"),
		"both":      s.Do("POST", "/locate?set=cache", keysJSON(keys...), "Accept", tabbed+", application/json"),
	} {
		if got := servicetest.Decode[api.Located](reply); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}

	var rows strings.Builder
	for _, result := range want.Results {
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", result.Key, result.Nodes[0], result.Nodes[1])
	}
	for _, accept := range []string{tabbed, "text/*", "*/*, " + tabbed, "application/json;q=0.5, " + tabbed} {
		reply := s.Do("POST", "/locate?set=cache", keysJSON(keys...), "Accept", accept)
		if reply.Body != rows.String() || reply.Header.Get("Berth-Version") != "1" || reply.Header.Get("Berth-Checksum") != version.Checksum {
			t.Errorf("Accept %s: got %v\n%s", accept, reply.Header, reply.Body)
		}
	}
	if got := locate(s, ""); got.Results == nil || len(got.Results) > 0 {
		t.Errorf("no keys gave %+v", got)
	}
}

func TestALongReplyStreamsInOrder(t *testing.T) {
	s := servicetest.Start(t)
	lookup, keys := compiled(t, s.Store("cache", named("a", "b", "c"))), someKeys(50_000)
	got := locate(s, "&details=true", keys...)
	wantOwners(t, got, lookup, keys)
	if len(got.Nodes) != 3 || s.Metric("berth_keys_located_total") != 50_000 {
		t.Errorf("details are %v, and %v keys were counted", got.Nodes, s.Metric("berth_keys_located_total"))
	}
}

func TestLocateVariants(t *testing.T) {
	s := servicetest.Start(t)
	keys := someKeys(200)
	s.Store("cache", `{"replicas": 2, "options": {"hash_tag": ":0"}, "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`)
	for query, same := range map[string]string{
		"&replicas=3":                  `"replicas": 3, "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}]`,
		"&exclude=a&exclude=c":         `"nodes": [{"name": "b"}]`,
		"&algorithm=ring&exclude=b":    `"algorithm": "ring", "replicas": 2, "nodes": [{"name": "a"}, {"name": "c"}]`,
		"&algorithm=modulo&replicas=1": `"algorithm": "modulo", "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}]`,
	} {
		wantOwners(t, locate(s, query, keys...), compiled(t, s.Store("same", `{"options": {"hash_tag": ":0"}, `+same+`}`)), keys)
	}
}

func TestCompareGivesBothVersionsOwners(t *testing.T) {
	s := servicetest.Start(t)
	keys := someKeys(200)
	s.Store("cache", `{"nodes": [{"name": "a", "address": "old.test"}, {"name": "b"}, {"name": "gone"}, {"name": "idle", "weight": 0}]}`)
	s.Apply("cache", `{"replicas": 2, "nodes": [{"name": "new"}, {"name": "b"}, {"name": "a", "address": "new.test"}]}`)
	for query, alone := range map[string][2]string{
		"":                           {"", ""},
		"&replicas=3&exclude=b":      {"&replicas=3&exclude=b", "&replicas=3&exclude=b"},
		"&exclude=gone&exclude=new":  {"&exclude=new", "&exclude=gone"},
		"&algorithm=ring&replicas=1": {"&algorithm=ring&replicas=1", ""},
	} {
		first, second := locate(s, alone[0], keys...), locate(s, "&version=1"+alone[1], keys...)
		for i, got := range locate(s, "&compare=1"+query, keys...).Results {
			if want := (api.Result{Key: keys[i], Nodes: first.Results[i].Nodes, Compared: second.Results[i].Nodes}); !reflect.DeepEqual(got, want) {
				t.Fatalf("%v: got %v, want %v", query, got, want)
			}
		}
	}
	s.Get("/locate?set=cache&key=k&compare=1&exclude=typo").Refused(api.InvalidTopology, `"typo"`)

	var details []string
	for _, node := range locate(s, "&compare=1&details=true", keys...).Nodes {
		details = append(details, node.Name+"="+node.Address)
	}
	if want := []string{"a=new.test", "b=", "gone=", "new="}; !slices.Equal(details, want) {
		t.Errorf("details are %q, want %q", details, want)
	}
}

func TestBase64KeysAreHashedAsBytes(t *testing.T) {
	s := servicetest.Start(t)
	lookup := compiled(t, s.Store("cache", `{"replicas": 4, "nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}]}`))
	want := []api.Result{{Key: "/wA=", Nodes: lookup.Nodes("\xff\x00")}, {Key: "++++", Nodes: lookup.Nodes("\xfb\xef\xbe")}}
	for _, reply := range []servicetest.Reply{
		s.Get("/locate?set=cache&encoding=base64&key=/wA=&key=%2B%2B%2B%2B"),
		s.Do("POST", "/locate?set=cache&encoding=base64", keysJSON("/wA=", "++++")),
		s.Do("POST", "/locate?set=cache&encoding=base64", "/wA=\n++++\n", "Content-Type", plainText),
	} {
		if got := servicetest.Decode[api.Located](reply).Results; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLocateRefusals(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named(someKeys(1000)...))
	for _, c := range []struct {
		query, body   string
		headers       []string
		kind          api.ProblemType
		field, phrase string
	}{
		{"", ``, nil, api.InvalidRequest, "keys", "missing"},
		{"", `{"key": "a"}`, nil, api.InvalidRequest, "", `unknown field "key"`},
		{"", `{"keys": ["a", 1]}`, nil, api.InvalidRequest, "keys[1]", "a string"},
		{"", `{"keys": ["a"], "sizes": [1]}`, nil, api.InvalidRequest, "sizes", "/diff"},
		{"", `{"keys": ["a"], "proposal": {}}`, nil, api.InvalidRequest, "proposal", "/diff"},
		{"", "a\nb\n", nil, api.InvalidRequest, "", "Content-Type: text/plain"},
		{"", keysJSON("a"), []string{"Content-Type", plainText}, api.InvalidRequest, "", "application/json"},
		{"", "\ufeff" + keysJSON("a"), []string{"Content-Type", plainText}, api.InvalidRequest, "", "application/json"},
		{"", inUTF16(keysJSON(someKeys(50)...)), []string{"Content-Type", plainText}, api.InvalidRequest, "", "application/json"},
		{"", "a", []string{"Content-Type", "text/csv"}, api.UnsupportedMediaType, "", "text/plain"},
		{"", keysJSON("a"), []string{"Accept", "text/html, application/json;q=0"}, api.NotAcceptable, "", tabbed},
		{"&details=true", keysJSON("a"), []string{"Accept", tabbed}, api.InvalidRequest, "details", "application/json"},
		{"&encoding=base64", keysJSON("YQ==", "a-_b"), nil, api.InvalidRequest, "keys[1]", "not base64"},
		{"&version=2", keysJSON("a"), nil, api.NotFound, "", "2"},
		{"&compare=2", keysJSON("a"), nil, api.NotFound, "", "2"},
		{"&exclude=typo", keysJSON("a"), nil, api.InvalidTopology, "exclude", "typo"},
		{"", keysJSON(strings.Repeat("k", 64<<10+1)), nil, api.TooLarge, "keys[0]", "64 KiB"},
		{"", strings.Repeat("k\n", 1_000_001), []string{"Content-Type", plainText}, api.TooLarge, "", "1,000,000 keys"},
		{"&replicas=1000", keysJSON(someKeys(10_001)...), nil, api.TooLarge, "keys", "at most 10000 keys"},
		{"&replicas=1000&compare=1", keysJSON(someKeys(5001)...), nil, api.TooLarge, "keys", "10,000,000 owners"},
	} {
		if problem := s.Do("POST", "/locate?set=cache"+c.query, c.body, c.headers...).Refused(c.kind, c.phrase); problem.Field != c.field {
			t.Errorf("%s %.40s: the field is %q, want %q", c.query, c.body, problem.Field, c.field)
		}
	}
}

func TestAGetWithABodyIsRefused(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named("a"))
	for _, path := range []string{"/locate?set=cache&key=k", "/diff?set=cache&to=1"} {
		s.Do("GET", path, keysJSON("a")).Refused(api.InvalidRequest, "POST")
	}
}

func TestABadLastKeyIsRefusedBeforeAnyResult(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", `{"algorithm": "guava-jump", "options": {"key": "uint64"}, "nodes": [{"name": "a"}, {"name": "b"}]}`)
	s.Store("cache", named("a"))
	numbers := strings.Repeat("12345\n", 100_000)
	for _, path := range []string{"/locate?set=cache", "/locate?set=cache&version=2&compare=1", "/diff?set=cache&to=2"} {
		s.Do("POST", path, numbers+"\xff", "Content-Type", plainText).Refused(api.InvalidRequest, "line 100001")
		s.Do("POST", path, numbers+"twelve", "Content-Type", plainText).Refused(api.InvalidRequest, "twelve")
	}
}

func TestAKeyWithNoFixedOwnerHasAnEmptyList(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", `{"algorithm": "nginx-hash", "nodes": [{"name": "a.test:80"}, {"name": "b.test:80"}]}`)
	if reply := s.Get("/locate?set=cache&key=&details=true"); !strings.Contains(reply.Body, `"results":[{"key":"","nodes":[]}],"nodes":[]}`) {
		t.Errorf("got %s", reply.Body)
	}
	if reply := s.Do("GET", "/locate?set=cache&key=", "", "Accept", tabbed); reply.Body != "\"\"\t\n" {
		t.Errorf("got %q", reply.Body)
	}
}

func TestWorkStopsWhenTheCallerLeaves(t *testing.T) {
	s := servicetest.Start(t)
	s.Store("cache", named(strings.Repeat("a", 255)))
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/locate?set=cache", strings.NewReader(strings.Repeat("k\n", 1_000_000)))
	request.Header.Set("Content-Type", plainText)
	response, err := s.HTTP.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.CopyN(io.Discard, response.Body, 1000); err != nil {
		t.Fatal(err)
	}
	leave()
	servicetest.Eventually(t, "the request is broken off and its memory is free", func() bool {
		return s.Metric(`berth_refusals_total{problem="broken-off"}`) == 1 && s.Metric("berth_request_bytes") == 0
	})
}
