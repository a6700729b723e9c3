package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/service"
	"example.com/berth/service/servicetest"
)

// shortKeys returns a JSON body of n keys.
func shortKeys(n int) string { return `{"keys": [` + strings.Repeat(`"k",`, n-1) + `"k"]}` }

// padded returns a JSON body of one key and exactly size bytes.
func padded(size int) string { return shortKeys(1) + strings.Repeat(" ", size-len(shortKeys(1))) }

func TestLimitsJustUnderAndJustOver(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t)
	s.Store("cache", numberedNodes(11))
	store := func(topology string) servicetest.Reply { return s.Do("POST", "/sets/limits/versions", topology) }
	weighing := func(weight string) servicetest.Reply {
		return store(`{"nodes": [{"name": "a", "weight": ` + weight + `}]}`)
	}
	// Each sends the request at the limit for 0, and just past it for 1.
	for _, limit := range []struct {
		name, says string
		kind       api.ProblemType
		send       func(over int) servicetest.Reply
	}{
		{"nodes", "50000", api.InvalidTopology, func(over int) servicetest.Reply { return store(numberedNodes(50_000 + over)) }},
		{"name", "255", api.InvalidTopology, func(over int) servicetest.Reply {
			return store(`{"nodes": [{"name": "` + strings.Repeat("n", 255+over) + `"}]}`)
		}},
		{"least weight", "0.000001", api.InvalidTopology, func(over int) servicetest.Reply { return weighing([]string{"0.000001", "0.00000099"}[over]) }},
		{"greatest weight", "15", api.InvalidTopology, func(over int) servicetest.Reply { return weighing(fmt.Sprint(int64(1e15) + int64(over))) }},
		{"points", "8388608", api.InvalidTopology, func(over int) servicetest.Reply {
			return store(numberedNodes(1, `"algorithm": "ring"`, fmt.Sprintf(`"options": {"points": %d}`, 1<<23+over)))
		}},
		{"comment", "4096", api.InvalidRequest, func(over int) servicetest.Reply {
			return s.Do("POST", "/sets/limits/versions?comment="+strings.Repeat("c", 4096+over), numberedNodes(1))
		}},
		{"body", "64 MiB", api.TooLarge, func(over int) servicetest.Reply {
			return s.Do("POST", "/locate?set=cache", padded(service.MaxBody+over))
		}},
		{"keys", "1000000", api.TooLarge, func(over int) servicetest.Reply { return s.Do("POST", "/locate?set=cache", shortKeys(1_000_000+over)) }},
		{"owners", "10000000", api.TooLarge, func(over int) servicetest.Reply {
			return s.Do("POST", fmt.Sprint("/locate?set=cache&replicas=", 10+over), shortKeys([]int{1_000_000, 909_091}[over]))
		}},
		{"key in a body", "64 KiB", api.TooLarge, func(over int) servicetest.Reply {
			return s.Do("POST", "/locate?set=cache", `{"keys": ["`+strings.Repeat("k", 64<<10+over)+`"]}`)
		}},
		{"key in a query", "64 KiB", api.TooLarge, func(over int) servicetest.Reply {
			return s.Get("/locate?set=cache&key=" + strings.Repeat("%6b", 64<<10+over))
		}},
	} {
		if under := limit.send(0); under.Status/100 != 2 {
			t.Errorf("%s: at the limit got %d %.300s", limit.name, under.Status, under.Body)
		}
		if over := limit.send(1).Refused(limit.kind); !strings.Contains(strings.ReplaceAll(over.Detail, ",", ""), limit.says) {
			t.Errorf("%s: the refusal %q does not name the limit, %s", limit.name, over.Detail, limit.says)
		}
	}
}

func TestLimitsHoldForABodyOfUnknownLength(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t, "--memory", "512MiB")
	s.Store("cache", numberedNodes(3))
	for over, want := range []int{http.StatusOK, http.StatusRequestEntityTooLarge} {
		chunked := io.MultiReader(strings.NewReader(padded(service.MaxBody + over)))
		response, err := s.HTTP.Post(s.URL+"/locate?set=cache", "application/json", chunked)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%d bytes over the limit got %d, want %d", over, response.StatusCode, want)
		}
	}
}

func TestLimitsRefuseBeforeMemoryIsTaken(t *testing.T) {
	t.Parallel()
	s := berthtest.Start(t, "--memory", "64MiB")
	s.Store("cache", numberedNodes(3))
	ring := func(points int) string {
		return numberedNodes(1, `"algorithm": "ring"`, fmt.Sprintf(`"options": {"points": %d}`, points))
	}
	s.Do("POST", "/sets/cache/versions", ring(1<<23+1)).Refused(api.InvalidTopology, "points")
	s.Do("POST", "/sets/cache/versions", ring(1<<23)).Refused(api.TooLarge, "--memory")

	// One client awaits the verdict before it sends. The other reads nothing until it has sent all.
	for _, size := range []int{service.MaxBody, service.MaxBody + 1} {
		patient, hasty := beginRequest(t, s, "POST", "/locate?set=cache", size), beginRequest(t, s, "POST", "/locate?set=cache", size)
		if _, err := io.WriteString(hasty, padded(size)); err != nil {
			t.Errorf("sending %d bytes: %v", size, err)
		}
		for _, client := range []rawRequest{patient, hasty} {
			if status, body, err := client.reply(); status != http.StatusRequestEntityTooLarge || err != nil {
				t.Errorf("a body of %d bytes got %d %s, %v", size, status, body, err)
			}
		}
	}
	if _, peak := s.Resident(); peak > 40<<20 {
		t.Errorf("the refusals took the server to %d MiB", peak>>20)
	}
}
