// Package service is Berth's HTTP API.
//
// The contract, openapi.yaml, says more than the routes: which role each
// operation needs and which parameters it takes are read from it too, and are
// checked before its handler runs. A handler is then a few lines around a call
// of the catalog or the registry, and any error goes to [Server.fail].
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/dustin/go-humanize"

	"example.com/berth/registry"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/internal/memory"
)

// The default and the least of [Config].Memory.
const (
	DefaultMemory = 1 << 30
	MinMemory     = 64 << 20
)

// A Config says how to serve a registry. Only Registry is required.
type Config struct {
	Registry *registry.Registry
	Access   Access
	// Memory is the bytes that the whole process should stay within.
	Memory int64
	// Log gets changes and faults, and at debug level each request. It never
	// gets a key or a token.
	Log *slog.Logger
}

// A Server is the http.Handler of the API.
type Server struct {
	registry *registry.Registry
	catalog  *catalog.Catalog
	memory   *memory.Budget
	watchers chan struct{} // holds one for each waiting watcher
	backups  chan struct{} // and one for the running backup
	gate     gate
	metrics  *metrics
	dater    dater
	log      *slog.Logger
	router   http.Handler
	shortcut http.Handler // to GET /locate, which takes less time than routing does

	stopping context.Context
	stop     context.CancelFunc
}

// New compiles the registry's active versions and returns a Server for it.
func New(ctx context.Context, config Config) (*Server, error) {
	if config.Memory == 0 {
		config.Memory = DefaultMemory
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	if config.Memory < MinMemory {
		return nil, fmt.Errorf("%s of memory is too little; give at least %s", humanize.IBytes(uint64(config.Memory)), humanize.IBytes(MinMemory))
	}
	if config.Access.ReadToken != "" && config.Access.ReadToken == config.Access.WriteToken {
		return nil, errors.New("the read token is the same as the write token, so its holders could write")
	}

	// What these shares leave is for the program itself. By default, two of the
	// largest rings fit side by side, as a migration needs.
	part := config.Memory / 32
	versions, small, large, watchers := 9*part, part, 12*part, 8*part
	s := &Server{
		registry: config.Registry,
		memory:   memory.NewBudget(small, large),
		watchers: make(chan struct{}, watchers/watcherBytes),
		backups:  make(chan struct{}, 1),
		gate:     newGate(config.Access),
		log:      config.Log,
	}
	s.metrics = newMetrics(s)
	err := s.route()
	if err != nil {
		return nil, err
	}
	if s.catalog, err = catalog.Open(ctx, config.Registry, versions, config.Log); err != nil {
		return nil, err
	}
	s.stopping, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// Drain begins a clean stop: /readyz answers 503, and waiting watchers get
// their replies. Other requests are served as before.
func (s *Server) Drain() { s.stop() }

// Close stops following the registry, which it leaves open.
func (s *Server) Close() {
	s.Drain()
	s.catalog.Close()
}
