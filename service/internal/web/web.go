// Package web is Berth's page, embedded in the binary.
//
// The page is plain ES modules in page/, served as they are written, so that
// building Berth needs no Node.js. It reads and writes through the public API
// alone. Its files hold no data, and are meant to be served without a token.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

//go:embed page
var files embed.FS

// policy lets the page load its own files and call its own server, and nothing
// else. With no trusted type allowed, the browser refuses to turn any string
// into markup, so a name or a key can only ever be text.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes stands in for package mime, whose answers depend on the machine.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Routes returns a handler for each of the page's paths: "/", and the files
// that it loads, which are all below "/page/". Mount them for GET and HEAD.
func Routes() map[string]http.Handler {
	routes := map[string]http.Handler{}
	err := fs.WalkDir(files, "page", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		route := "/" + name
		if name == "page/index.html" {
			route = "/"
		}
		content, err := files.ReadFile(name)
		routes[route] = serveFile(contentTypes[path.Ext(name)], content)
		return err
	})
	if err != nil {
		panic(err) // Embedded files can always be read.
	}
	return routes
}

// serveFile has browsers ask again each time, so that an upgrade never leaves
// them with a mix of old and new modules.
func serveFile(contentType string, content []byte) http.HandlerFunc {
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(content))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentType)
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}
