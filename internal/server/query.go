package server

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
)

const (
	maxWait         = time.Hour
	defaultPageSize = 100
	maxPageSize     = 1000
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
		if !slices.Contains(known, name) && !bodyIsFile(r) { // with a file, readRequest knows the rest
			return unknownParameter(name)
		}
		if len(values) > 1 {
			return fault.Errorf(fault.InvalidField, "the query parameter %.80q is given twice", name)
		}
	}
	return nil
}

func unknownParameter(name string) error {
	return fault.Errorf(codeUnknownField, "unknown query parameter %.80q", name)
}

// pathID gives uuid.Nil, which names nothing, for text that is not a UUID.
func pathID(r *http.Request) uuid.UUID {
	id, err := uuid.Parse(chi.URLParam(r, "id"))
	if err != nil {
		return uuid.Nil
	}
	return id
}

func queryWait(r *http.Request, fallback time.Duration) (time.Duration, error) {
	query := r.URL.Query()
	if !query.Has("wait") {
		return fallback, nil
	}
	if seconds, err := strconv.ParseFloat(query.Get("wait"), 64); err == nil && 0 <= seconds && seconds <= maxWait.Seconds() {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, fault.Errorf(fault.InvalidField, "wait must be a number of seconds from 0 to %v", maxWait.Seconds())
}

func queryPage(r *http.Request) (page job.Page, err error) {
	query := r.URL.Query()
	page.Limit = defaultPageSize
	if query.Has("limit") {
		if page.Limit, err = strconv.Atoi(query.Get("limit")); err != nil {
			return page, fault.Errorf(fault.InvalidField, "limit must be an integer")
		}
	}
	if cursor := query.Get("cursor"); cursor != "" {
		if page.Before, err = uuid.Parse(cursor); err != nil {
			return page, fault.Errorf(fault.InvalidField, "cursor must be the next_cursor of an earlier page")
		}
	}
	return page, checkCount("limit", page.Limit, maxPageSize)
}

// listPage fetches the page that the query asks for, and the cursor of the next if there is one.
func listPage[T any](r *http.Request, fetch func(context.Context, job.Page) ([]T, error), id func(T) string) ([]T, *string, error) {
	page, err := queryPage(r)
	if err != nil {
		return nil, nil, err
	}
	records, err := fetch(r.Context(), job.Page{Before: page.Before, Limit: page.Limit + 1})
	if err != nil || len(records) <= page.Limit {
		return records, nil, err
	}
	return records[:page.Limit], new(id(records[page.Limit-1])), nil
}
