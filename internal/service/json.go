package service

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
)

var strict = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(noNullNumbers, initialParamsForms)))

// noNullNumbers refuses a null among numbers, which would otherwise be read as 0.
var noNullNumbers = json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *float64) error {
	if decoder.PeekKind() != 'n' {
		return errors.ErrUnsupported // on to the usual decoding
	}
	if err := decoder.SkipValue(); err != nil {
		return err
	}
	return &api.ValueError{Reason: "must be a number"}
})

// initialParamsForms also takes for initial_params a reference as a string, and a reply whose member "model" is the parameters.
var initialParamsForms = json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, p *api.InitialParams) error {
	if decoder.PeekKind() == '"' {
		return json.UnmarshalDecode(decoder, &p.Reference)
	}
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	var reply struct {
		Model jsontext.Value `json:"model"`
	}
	pointer := decoder.StackPointer()
	if json.Unmarshal(text, &reply) == nil && reply.Model != nil {
		text, pointer = reply.Model, pointer.AppendToken("model")
	}
	err = json.Unmarshal(text, p, json.RejectUnknownMembers(true), json.WithUnmarshalers(noNullNumbers))
	if cause, ok := errors.AsType[*json.SemanticError](err); ok {
		cause.JSONPointer = pointer + cause.JSONPointer
		return explain(cause)
	}
	return err
})

// Unmarshal decodes JSON into an api type. It refuses unknown fields, and its errors name the field at fault.
func Unmarshal(text []byte, value any) error {
	if err := json.Unmarshal(input.PlainIntegers(text), value, strict); err != nil {
		return explain(err)
	}
	return nil
}

// Marshal encodes an api type. Bytes that are not UTF-8, which a problem may quote, are replaced.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, allowInvalidUTF8, json.Deterministic(true))
}

var allowInvalidUTF8 = jsontext.AllowInvalidUTF8(true)

// explain rewords an error of the JSON library for the caller.
func explain(err error) error {
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		return cause
	}
	if cause, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fault.Errorf(input.Malformed, "%.200s: invalid JSON: %v", fieldName(cause.JSONPointer), cause.Err)
	}
	cause, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := fieldName(cause.JSONPointer)
	if value, ok := errors.AsType[*api.ValueError](err); ok {
		return fault.Errorf(fault.InvalidField, "%.200s %s", field+value.Path, value.Reason)
	}
	if errors.Is(err, json.ErrUnknownName) {
		return fault.Errorf(CodeUnknownField, "unknown field %.200q", field)
	}
	return fault.Errorf(fault.InvalidField, "%.200s must be %s", field, kindNames[cause.GoType.Kind()])
}

var kindNames = map[reflect.Kind]string{
	reflect.Bool:    "true or false",
	reflect.Int:     "an integer",
	reflect.Int64:   "a 64-bit integer",
	reflect.Float64: "a finite number",
	reflect.String:  "a string",
	reflect.Slice:   "a list",
	reflect.Struct:  "an object",
}

// fieldName writes /initial_params/start/0 as initial_params.start[0].
func fieldName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	var name strings.Builder
	for token := range pointer.Tokens() {
		format := ".%s"
		if _, err := strconv.Atoi(token); err == nil {
			format = "[%s]"
		}
		fmt.Fprintf(&name, format, token)
	}
	return strings.TrimPrefix(name.String(), ".")
}
