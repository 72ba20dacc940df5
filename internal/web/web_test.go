package web

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
)

// The pages' behaviour is tested in a browser, by the scripts in test.
func TestPagesAndWhatTheyLinkAreServedUnderAPolicy(t *testing.T) {
	router := chi.NewRouter()
	for route, handler := range Routes() {
		router.Handle(route, handler)
	}
	get := func(path string) string {
		reply := httptest.NewRecorder()
		router.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if reply.Code != http.StatusOK || !strings.HasPrefix(reply.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s gave %d with %v", path, reply.Code, reply.Header())
		}
		return reply.Body.String()
	}
	pages := strings.NewReplacer(`data-example="`, `href="examples/`, `"./"`, `""`).Replace(get("/") + get("/docs"))
	for _, link := range regexp.MustCompile(`(?:href|src)="(.*?)"`).FindAllStringSubmatch(pages, -1) {
		get("/" + link[1])
	}
}
