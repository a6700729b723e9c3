package service

import (
	"io"
	"net/http"

	"example.com/berth/api"
	"example.com/berth/service/placement"
)

var errStopping = problemf(api.Unavailable, "", "the server is stopping")

// GetHealth implements GET /healthz.
func (s *Server) GetHealth(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, http.StatusOK, api.Status{Status: "ok"}, nil)
}

// GetReadiness implements GET /readyz. A stale replica stays ready: an outage of
// the store makes all of them stale, and their lookups must go on.
func (s *Server) GetReadiness(w http.ResponseWriter, r *http.Request) {
	if s.stopping.Err() != nil {
		s.fail(w, r, errStopping)
		return
	}
	s.answer(w, r, http.StatusOK, api.Status{Status: "ok", Stale: s.catalog.Stale()}, nil)
}

// GetContract implements GET /openapi.yaml.
func (s *Server) GetContract(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = io.WriteString(w, api.Contract) // Nobody is left to tell.
}

// ListAlgorithms implements GET /algorithms.
func (s *Server) ListAlgorithms(w http.ResponseWriter, r *http.Request) {
	s.answer(w, r, http.StatusOK, api.AlgorithmList{Algorithms: placement.Algorithms()}, nil)
}
