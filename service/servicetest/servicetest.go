// Package servicetest starts a real server, on a real store, inside a test.
//
// Every reply that it sends, to whatever client and errors included, is held
// against openapi.yaml. A reply that breaks the contract, or has a field that
// the contract lacks, fails the test.
package servicetest

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/registry/kv"
	"example.com/berth/service"
)

// A Server runs on loopback until its test ends. Its Caller has the write token.
type Server struct {
	Caller
	Service  *service.Server
	Handler  http.Handler // Service, held against the contract
	Registry *registry.Registry
}

// Start starts an empty server without tokens.
func Start(t testing.TB) *Server {
	t.Helper()
	return StartWith(t, service.Config{})
}

// StartWith starts a server with a configuration. Without a Registry it gets an
// empty one, and without a Log it logs warnings to the test.
func StartWith(t testing.TB, config service.Config) *Server {
	t.Helper()
	if config.Registry == nil {
		config.Registry = OpenRegistry(t, OpenStore(t))
	}
	if config.Log == nil {
		config.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	berth, err := service.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	handler := holdToContract(t, berth)
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		berth.Drain()
		server.Close()
		berth.Close()
	})
	return &Server{
		Caller:   Caller{T: t, URL: server.URL, Token: config.Access.WriteToken, HTTP: server.Client()},
		Service:  berth,
		Handler:  handler,
		Registry: config.Registry,
	}
}

// OpenStore returns an empty bbolt store, for [OpenRegistry].
func OpenStore(t testing.TB) kv.Store {
	t.Helper()
	store, err := boltstore.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// OpenRegistry returns the registry of a store, and closes both when the test ends.
func OpenRegistry(t testing.TB, store kv.Store) *registry.Registry {
	t.Helper()
	r, err := registry.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}
