package service

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"example.com/berth/api"
)

// route puts each generated route behind the checks of its operation.
func (s *Server) route() error {
	operations, err := readOperations()
	if err != nil {
		return err
	}
	generated := chi.NewRouter()
	api.HandlerWithOptions(s, api.ChiServerOptions{BaseRouter: generated, ErrorHandlerFunc: s.fail})

	router := chi.NewRouter()
	err = chi.Walk(generated, func(method, route string, handler http.Handler, _ ...func(http.Handler) http.Handler) error {
		op := operations[method+" "+route]
		handler = s.checked(op, handler)
		router.Method(method, route, handler)
		if method == http.MethodGet && op.role() == anyone {
			router.Method(http.MethodHead, route, handler) // as some probes ask
		}
		return nil
	})
	s.mountPages(router)
	router.NotFound(s.noRoute)
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		allow := allowed(router, r.URL.Path)
		if allow == "" { // chi comes here for a method that it does not know, whatever the path.
			s.noRoute(w, r)
			return
		}
		w.Header().Set("Allow", allow)
		s.fail(w, r, problemf(api.MethodNotAllowed, "", "%.200q does not take %.20s; use %s", r.URL.Path, r.Method, allow))
	})
	s.router, s.shortcut = router, s.checked(operations["GET /locate"], http.HandlerFunc(s.Locate))
	return err
}

// checked runs a handler only for a caller with the operation's role, and with
// a query that the operation takes.
func (s *Server) checked(op *operation, handler http.Handler) http.Handler {
	needs, meter := op.role(), s.metrics.meter(op.ID)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := exchangeOf(w)
		query := parsedQueries.Get().(*parsedQuery)
		defer query.release()
		x.meter, x.query = meter, query.values
		err := s.gate.admit(r, needs)
		if err == nil {
			err = query.parse(r.URL.RawQuery, op)
		}
		if err != nil {
			s.fail(w, r, err)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// allowed lists the methods that a path takes.
func allowed(router chi.Routes, path string) string {
	var methods []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if router.Match(chi.NewRouteContext(), method, path) {
			methods = append(methods, method)
		}
	}
	return strings.Join(methods, ", ")
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	s.fail(w, r, problemf(api.NotFound, "", "there is no route %.200q; /docs lists them", r.URL.Path))
}
