package service

import (
	"encoding/csv"
	"io"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
)

// TextFields are a request's fields by their names on the wire, as a query or a command line gives them.
// A list is one CSV record, and an object is JSON.
type TextFields map[string]string

// FieldsOf gives the name on the wire, and the type, of each field of an api struct.
func FieldsOf(request reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) {
		for field := range request.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Type.Kind() == reflect.Pointer {
				field.Type = field.Type.Elem()
			}
			if !yield(name, field.Type) {
				return
			}
		}
	}
}

// JSON writes the body that would make the same request, so that both are decoded and refused alike.
// The request's type says whether each value is text, a list or something else.
func (f TextFields) JSON(request reflect.Type) ([]byte, error) {
	types, members := maps.Collect(FieldsOf(request)), map[string]any{}
	for name, text := range f {
		if types[name] == nil {
			return nil, UnknownParameter(name)
		}
		value, ok := textValue(text, types[name])
		if !ok {
			return nil, fault.Errorf(fault.InvalidField, "%s must be one CSV record", name)
		}
		members[name] = value
	}
	return json.Marshal(members, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func UnknownParameter(name string) error {
	return fault.Errorf(CodeUnknownField, "unknown query parameter %.80q", name)
}

// LoadFileWith is LoadFile with the options that are among some fields. It returns the other fields.
func (c *Call) LoadFileWith(format FileFormat, r io.Reader, size int64, fields TextFields) (TextFields, error) {
	own, others := TextFields{}, maps.Clone(fields)
	for name := range FieldsOf(reflect.TypeFor[api.FileOptions]()) {
		text, given := fields[name]
		if !given || name == "labels" && (format == FASTA || isList(text)) {
			continue
		}
		if !slices.Contains([]string{"missing", "encoding"}, name) && (format == FASTA) != (name == "residues") {
			return nil, fault.Errorf(CodeUnknownField, "%s is not for %s", name, formatNames[format])
		}
		own[name] = text
		delete(others, name)
	}
	text, err := own.JSON(reflect.TypeFor[api.FileOptions]())
	if err != nil {
		return nil, err
	}
	var options api.FileOptions
	if err := Unmarshal(text, &options); err != nil {
		return nil, err
	}
	return others, c.LoadFile(format, r, size, &options)
}

var formatNames = map[FileFormat]string{Table: "a table", FASTA: "FASTA"}

// isList tells labels that are given one by one from the name of their column, which has no comma.
func isList(text string) bool { return strings.HasPrefix(text, "[") || strings.Contains(text, ",") }

func textValue(text string, field reflect.Type) (value any, ok bool) {
	kind := field.Kind()
	if field == reflect.TypeFor[api.InitialParams]() && !strings.HasPrefix(text, "{") {
		return text, true // a reference
	}
	if kind != reflect.Slice && kind != reflect.Struct && kind != reflect.Interface {
		return textScalar(text, kind), true
	}
	item := reflect.Interface
	if kind == reflect.Slice {
		item = field.Elem().Kind()
	}
	if item != reflect.String && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) {
		return textScalar(text, kind), true
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if len(records) == 0 {
		return []any{}, err == nil
	}
	items := make([]any, len(records[0]))
	for i, cell := range records[0] {
		items[i] = textScalar(cell, item)
	}
	if word, isWord := items[0].(string); isWord && len(items) == 1 && kind == reflect.Struct { // start, for one, is either a word or a list
		return word, len(records) == 1
	}
	return items, len(records) == 1
}

// textScalar leaves as text what is not JSON, and the decoder then says what it should have been.
func textScalar(text string, kind reflect.Kind) any {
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
