package service

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

type headersOnly http.Header

func (w headersOnly) Header() http.Header       { return http.Header(w) }
func (headersOnly) WriteHeader(int)             {}
func (headersOnly) Write(p []byte) (int, error) { return len(p), nil }

// BenchmarkSingleKey is Berth's own part of a GET: all but net/http and the kernel.
func BenchmarkSingleKey(b *testing.B) {
	s := newBareServer(b)
	serve(b, s, "POST", "/sets/cache/versions", `{"nodes": [`+list(100, `{"name": "node-%d"}`)+`]}`)
	w, r := headersOnly{}, httptest.NewRequest(http.MethodGet, "http://localhost/locate?set=cache&key=user:42", nil)
	b.ReportAllocs()
	for b.Loop() {
		s.ServeHTTP(w, r)
	}
}
