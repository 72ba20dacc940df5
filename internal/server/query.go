package server

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/oapi-codegen/runtime"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

const (
	maxWait         = time.Hour
	defaultPageSize = 100
)

func checkQuery(r *http.Request, known []string) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fault.Errorf(fault.InvalidField, "the query string does not parse: %v", err)
	}
	for name, values := range query {
		if !slices.Contains(known, name) && (r.Method != http.MethodPost || mediaType(r) == mediaJSON) { // or else request.read judges it by the body
			return service.UnknownParameter(name)
		}
		if len(values) > 1 {
			return fault.Errorf(fault.InvalidField, "the query parameter %.80q is given twice", name)
		}
	}
	return nil
}

// pathID gives uuid.Nil, which names nothing, for text that is not a UUID.
func (r *request) pathID() uuid.UUID {
	id, err := uuid.Parse(chi.URLParam(r.Request, "id"))
	if err != nil {
		return uuid.Nil
	}
	return id
}

// pathReference gives a model's id or name.
func (r *request) pathReference() string {
	reference := chi.URLParam(r.Request, "id")
	if r.URL.RawPath != "" { // the router then matches the path as it was sent
		reference, _ = url.PathUnescape(reference) // net/http has refused a bad escape
	}
	return reference
}

// bindQuery reads an optional number. Target points to a pointer.
func (r *request) bindQuery(name string, target any) error {
	if runtime.BindRawQueryParameter("form", true, false, name, r.URL.RawQuery, target) != nil {
		return fault.Errorf(fault.InvalidField, "%s cannot be %.80q", name, r.URL.Query().Get(name))
	}
	return nil
}

func (r *request) queryWait(fallback time.Duration) (time.Duration, error) {
	query := r.URL.Query()
	if !query.Has("wait") {
		return fallback, nil
	}
	if seconds, err := strconv.ParseFloat(query.Get("wait"), 64); err == nil && 0 <= seconds && seconds <= maxWait.Seconds() {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, fault.Errorf(fault.InvalidField, "wait must be a number of seconds from 0 to %v", maxWait.Seconds())
}

func (r *request) queryPage() (page job.Page, err error) {
	query := r.URL.Query()
	page.Limit = defaultPageSize
	if query.Has("limit") {
		page.Limit, err = strconv.Atoi(query.Get("limit"))
		if err != nil {
			return page, fault.Errorf(fault.InvalidField, "limit must be an integer")
		}
	}
	page.Name, page.Tag = query.Get("name"), query.Get("tag")
	if query.Has("name") {
		err = job.CheckName(page.Name)
	}
	if query.Has("tag") {
		err = cmp.Or(err, job.CheckTag(page.Tag))
	}
	cursor := query.Get("cursor")
	if err != nil || cursor == "" {
		return page, err
	}
	if page.Name == "" {
		page.Before, err = uuid.Parse(cursor)
	} else {
		page.BeforeVersion, err = strconv.Atoi(cursor)
	}
	if err != nil || page.BeforeVersion < 0 {
		return page, fault.Errorf(fault.InvalidField, "cursor must be the next_cursor of an earlier page")
	}
	return page, nil
}
