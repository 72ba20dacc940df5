package server

import (
	"cmp"
	"encoding/csv"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/oapi-codegen/runtime"

	"github.com/hmmd/hmmd/api"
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
			return unknownParameter(name)
		}
		if len(values) > 1 {
			return fault.Errorf(fault.InvalidField, "the query parameter %.80q is given twice", name)
		}
	}
	return nil
}

func unknownParameter(name string) error {
	return fault.Errorf(service.CodeUnknownField, "unknown query parameter %.80q", name)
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

// queryAsJSON writes a query as the JSON body that would make the same request, so that both are decoded and
// refused alike. The request's type says whether each value is text, a list or something else.
func queryAsJSON(query url.Values, request reflect.Type) ([]byte, error) {
	members := map[string]any{}
	for name := range query {
		field, known := fieldType(request, name)
		if !known {
			return nil, unknownParameter(name)
		}
		value, ok := queryValue(query.Get(name), field)
		if !ok {
			return nil, fault.Errorf(fault.InvalidField, "the query parameter %s must be one CSV record", name)
		}
		members[name] = value
	}
	return json.Marshal(members, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// fieldType finds the type of a struct's field by its name on the wire.
func fieldType(request reflect.Type, name string) (reflect.Type, bool) {
	for field := range request.Fields() {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != name {
			continue
		}
		if field.Type.Kind() == reflect.Pointer {
			return field.Type.Elem(), true
		}
		return field.Type, true
	}
	return nil, false
}

func queryValue(text string, field reflect.Type) (value any, ok bool) {
	kind := field.Kind()
	if field == reflect.TypeFor[api.InitialParams]() && !strings.HasPrefix(text, "{") {
		return text, true // a reference
	}
	if kind != reflect.Slice && kind != reflect.Struct && kind != reflect.Interface {
		return queryScalar(text, kind), true
	}
	item := reflect.Interface
	if kind == reflect.Slice {
		item = field.Elem().Kind()
	}
	if item != reflect.String && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		return queryScalar(text, kind), true
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if len(records) == 0 {
		return []any{}, err == nil
	}
	items := make([]any, len(records[0]))
	for i, cell := range records[0] {
		items[i] = queryScalar(cell, item)
	}
	if word, isWord := items[0].(string); isWord && len(items) == 1 && kind == reflect.Struct { // start, for one, is either a word or a list
		return word, len(records) == 1
	}
	return items, len(records) == 1
}

// queryScalar leaves as text what is not JSON, and the decoder then says what it should have been.
func queryScalar(text string, kind reflect.Kind) any {
	switch {
	case kind == reflect.Bool:
		text = strings.ToLower(text) // Python writes True
	case kind == reflect.Interface && text == "":
		return nil
	}
	if value := jsontext.Value(text); kind != reflect.String && value.IsValid() {
		return value
	}
	return text
}
