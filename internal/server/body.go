package server

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/hmmd/hmmd/internal/dataset"
	"github.com/hmmd/hmmd/internal/fault"
)

const (
	mediaJSON = "application/json"
	mediaNPY  = "application/x-npy"
	mediaCurl = "application/x-www-form-urlencoded" // curl's default
)

func mediaType(r *http.Request) string {
	name, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return cmp.Or(strings.ToLower(strings.TrimSpace(name)), mediaCurl)
}

// bodyIsFile reports whether the body is just observations, so that the other fields are in the query.
func bodyIsFile(r *http.Request) bool { return r.Method == http.MethodPost && mediaType(r) == mediaNPY }

// readRequest decodes a request, except for its observations, which it returns unread.
// The route's own query parameters are not fields of the request.
func (s *server) readRequest(w http.ResponseWriter, r *http.Request, request any, routeParameters ...string) (*dataset.Body, error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, fault.Errorf(codeMediaType, "cannot read the Content-Encoding %.80q", encoding)
	}
	if r.ContentLength > s.Limits.BodyBytes {
		return nil, s.Limits.bodyTooLarge()
	}
	body := &dataset.Body{Each: func(count int, do func(int)) error { return s.each(r.Context(), count, do) }}
	var text []byte
	var err error
	hint := ""
	switch media, fields := mediaType(r), reflect.TypeOf(request).Elem(); {
	case media == mediaCurl:
		hint = " (the body was read as JSON; say what it is with Content-Type: application/json or application/x-npy)"
		fallthrough
	case media == mediaJSON:
		text, err = s.load(w, r, body)
	case bodyIsFile(r) && takesObservations(fields):
		query := r.URL.Query()
		for _, name := range routeParameters {
			query.Del(name)
		}
		text, err = queryAsJSON(query, fields)
		body.Array = &dataset.Array{Reader: r.Body, Size: r.ContentLength, MaxBytes: s.Limits.BodyBytes}
	default:
		err = fault.Errorf(codeMediaType, "cannot read %.80q here; send application/json, or observations as application/x-npy", media)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body.Split(text), request, strict); err != nil {
		return nil, explain(err, hint)
	}
	return body, nil
}

func takesObservations(request reflect.Type) bool {
	_, found := fieldType(request, "observations")
	return found
}

func (s *server) load(w http.ResponseWriter, r *http.Request, body *dataset.Body) ([]byte, error) {
	text, err := body.Load(http.MaxBytesReader(w, r.Body, s.Limits.BodyBytes), r.ContentLength)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, s.Limits.bodyTooLarge()
	}
	if err != nil {
		return nil, fault.Errorf(dataset.Malformed, "the body was cut short")
	}
	return text, nil
}

// drain reads the rest of a refused body. Many clients send it all before they look for a reply, and would
// otherwise see only a broken connection. One that sent Expect is already looking.
func (s *server) drain(r *http.Request) {
	if r.ContentLength <= s.Limits.BodyBytes && r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, r.Body, s.Limits.BodyBytes)
	}
}
