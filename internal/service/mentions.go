package service

import (
	"reflect"
	"sync"
	"unicode/utf8"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
)

// fitFields are those that a caller may change in order to fit a file again.
var fitFields = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, request := range []reflect.Type{reflect.TypeFor[api.FitRequest](), reflect.TypeFor[api.FileOptions]()} {
		for name := range FieldsOf(request) {
			names[name] = true
		}
	}
	return names
})

// wireMentions finds the fields of a fit in a message, and counts their places in characters. It gives nil for none.
func wireMentions(text string) *api.Mentions {
	found := fault.Mentions(text, func(name string) bool { return fitFields()[name] })
	if found == nil {
		return nil
	}
	return new(convertAll(found, func(m fault.Mention) api.Mention {
		return api.Mention{
			Field: m.Field, Value: unlessZero(m.Value), Remedy: unlessZero(m.Remedy),
			Start: utf8.RuneCountInString(text[:m.Start]), End: utf8.RuneCountInString(text[:m.End]),
		}
	}))
}
