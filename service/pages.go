package service

import (
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/swaggest/swgui/v5emb"

	"example.com/berth/service/internal/web"
)

// mountPages adds the static files, which need no token: Berth's own page, and
// the contract's viewer at /docs.
func (s *Server) mountPages(router chi.Router) {
	pages, meter := web.Routes(), s.metrics.meter("page")
	docs := s.docs()
	pages["/docs"], pages["/docs/*"] = docs, docs
	for path, page := range pages {
		metered := func(w http.ResponseWriter, r *http.Request) {
			exchangeOf(w).meter = meter
			page.ServeHTTP(w, r)
		}
		router.Get(path, metered)
		router.Head(path, metered)
	}
}

// docs serves Swagger UI from the binary. It can send writes, so no other site
// may frame it, and it may reach no other site.
func (s *Server) docs() http.HandlerFunc {
	viewer := v5emb.New("Berth", "/openapi.yaml", "/docs/")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'")
		file := &fileWriter{ResponseWriter: w}
		if viewer.ServeHTTP(file, r); file.missing {
			s.noRoute(w, r)
		}
	}
}

// A fileWriter holds back a file server's own 404, which is not a problem document.
type fileWriter struct {
	http.ResponseWriter
	missing bool
}

func (w *fileWriter) WriteHeader(status int) {
	if w.missing = status == http.StatusNotFound; !w.missing {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *fileWriter) Write(p []byte) (int, error) {
	if w.missing {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}
