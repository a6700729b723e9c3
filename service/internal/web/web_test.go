package web_test

import (
	"net/http"
	"strings"
	"testing"

	"example.com/berth/service"
	"example.com/berth/service/internal/web"
	"example.com/berth/service/servicetest"
)

func startWithTokens(t *testing.T) *servicetest.Server {
	t.Helper()
	return servicetest.StartWith(t, service.Config{Access: service.Access{WriteToken: "the-write-token-of-the-test", ReadToken: readToken}})
}

const readToken = "the-read-token-of-the-test"

func TestFilesAreOpenAndUnderThePolicy(t *testing.T) {
	stranger := startWithTokens(t).As("")
	for path := range web.Routes() {
		reply := stranger.Get(path)
		policy := reply.Header.Get("Content-Security-Policy")
		if reply.Status != http.StatusOK || reply.Header.Get("Content-Type") == "" ||
			!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("GET %s: status %d, headers %v", path, reply.Status, reply.Header)
		}
		if again := stranger.Do("GET", path, "", "If-None-Match", reply.Header.Get("ETag")); again.Status != http.StatusNotModified {
			t.Errorf("GET %s with its ETag: status %d, want 304", path, again.Status)
		}
	}
}
