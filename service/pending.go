package service

import (
	"errors"
	"net/http"

	"example.com/berth/api"
)

func (s *Server) Locate(w http.ResponseWriter, r *http.Request) { s.fail(w, r, errors.ErrUnsupported) }
func (s *Server) LocateBatch(w http.ResponseWriter, r *http.Request) {
	s.fail(w, r, errors.ErrUnsupported)
}
func (s *Server) Diff(w http.ResponseWriter, r *http.Request, _ api.DiffParams) {
	s.fail(w, r, errors.ErrUnsupported)
}
func (s *Server) DiffWith(w http.ResponseWriter, r *http.Request, _ api.DiffWithParams) {
	s.fail(w, r, errors.ErrUnsupported)
}
func (s *Server) Balance(w http.ResponseWriter, r *http.Request, _ api.BalanceParams) {
	s.fail(w, r, errors.ErrUnsupported)
}
