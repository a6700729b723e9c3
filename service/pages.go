package service

import (
	"net/http"

	"github.com/swaggest/swgui/v5emb"

	"example.com/berth/service/internal/access"
	"example.com/berth/service/internal/contract"
	"example.com/berth/service/internal/transport"
	"example.com/berth/service/internal/web"
)

// pages returns the static files, which need no token: Berth's own page, and the
// contract's viewer at /docs.
func pages() (routes []contract.Route) {
	files, viewer := web.Routes(), docs()
	files["/docs"], files["/docs/*"] = viewer, viewer
	for path, file := range files {
		routes = append(routes, contract.Route{ID: "page", Method: http.MethodGet, Path: path, Role: access.Anyone, Handle: func(r *transport.Request) error {
			file.ServeHTTP(&r.Reply, r.Request)
			if r.Reply.Status() == http.StatusNotFound {
				return noRoute(r)
			}
			return nil
		}})
	}
	return routes
}

// docs serves Swagger UI from the binary. It can send writes, so no other site
// may frame it, and it may reach no other site.
func docs() http.HandlerFunc {
	viewer := v5emb.New("Berth", "/openapi.yaml", "/docs/")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'")
		viewer.ServeHTTP(w, r)
	}
}
