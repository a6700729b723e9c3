package service

import (
	"fmt"
	"net/http"

	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"example.com/berth/service/internal/access"
	"example.com/berth/service/internal/contract"
	"example.com/berth/service/internal/transport"
	"example.com/berth/service/internal/web"
)

// pages returns the static files, which need no token: Berth's own page, and the
// contract's viewer at /docs.
func pages() (routes []contract.Route) {
	files := web.Routes()
	files["/docs"], files["/docs/*"] = docs("./"), docs("../")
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

// docs serves Swagger UI from the binary. Its links are relative, as a proxy may
// add a prefix to every path, and root leads from the page back up to Berth's own.
// It can send writes, so no other site may frame it, and it may reach no other site.
func docs(root string) http.HandlerFunc {
	base := fmt.Sprintf("new URL(%q, location).href", root)
	viewer := v5emb.NewHandlerWithConfig(swgui.Config{
		Title: "Berth", BasePath: root + "docs/", InternalBasePath: "/docs/",
		SettingsUI: map[string]string{
			"url":                base + ` + "openapi.yaml"`,
			"requestInterceptor": `call => call.loadSpec ? call : Object.assign(call, {url: call.url.replace(location.origin + "/", ` + base + `)})`,
		},
	})
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'")
		viewer.ServeHTTP(w, r)
	}
}
