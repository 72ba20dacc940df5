// Package web holds the pages: the analyst's at /, and the API's at /docs. They call only the public API.
package web

import (
	"embed"
	"net/http"

	swagger "github.com/swaggest/swgui/v5/static"
	"github.com/vearutop/statigz"

	"github.com/hmmd/hmmd/examples"
)

//go:embed static
var static embed.FS

const (
	ownHostOnly = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// With this the browser refuses innerHTML and its kin, which Swagger UI needs.
	noMarkupFromText = "; require-trusted-types-for 'script'"
)

// Routes returns the handler of each page, and of each folder of their files.
func Routes() map[string]http.Handler {
	own := statigz.FileServer(static)
	return map[string]http.Handler{
		"/":           withPolicy(ownHostOnly+noMarkupFromText, page("static/index.html")),
		"/docs":       withPolicy(ownHostOnly, page("static/docs.html")),
		"/static/*":   withPolicy(ownHostOnly, own),
		"/swagger/*":  withPolicy(ownHostOnly, http.StripPrefix("/swagger", statigz.FileServer(swagger.FS))),
		"/examples/*": withPolicy(ownHostOnly, http.StripPrefix("/examples", statigz.FileServer(examples.Files))),
	}
}

func page(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, static, name) }
}

func withPolicy(policy string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-cache") // so that an upgrade never mixes old modules with new
		next.ServeHTTP(w, r)
	}
}
