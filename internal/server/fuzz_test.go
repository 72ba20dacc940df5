package server

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/service"
)

// FuzzQueryValuesStayInTheirField also wants every refusal to be put in the caller's terms.
func FuzzQueryValuesStayInTheirField(f *testing.F) {
	f.Add("seed", `1,"refit":true`)
	f.Add("symbols", `1,"Price, USD",null`)
	f.Add("labels", `0,,calm`)
	f.Add("state_range", `{"min":1,"max":3}`)
	f.Add("initial_params", `{"emission":{"means":[[1],[2]],"symbols":["a",1]}}`)
	f.Fuzz(func(t *testing.T, name, value string) {
		text, err := service.TextFields{name: value}.JSON(reflect.TypeFor[api.FitRequest]())
		if err == nil {
			var members map[string]any
			if json.Unmarshal(text, &members) == nil && len(members) != 1 {
				t.Errorf("it became %s", text)
			}
			err = service.Unmarshal(text, new(api.FitRequest))
		}
		if err != nil && service.Problem(err).Code == service.CodeInternal {
			t.Error(err)
		}
	})
}

func FuzzNoBodyFailsTheService(f *testing.F) {
	s := newTestServer(f)
	model := s.store(levels)
	paths := []string{"/models", model + "/score", model + "/decode", model + "/filter", model + "/forecast", model + "/sample", model + "/diagnose"}
	for path, body := range []string{
		coin, `{"sequences": [[1, null], [[2e9]]], "include": ["log_densities"]}`, `{"observations": [null], "include": ["comparison"]}`,
		`{"observations": [1], "continuation": "v2.AA"}`, `{"observations": [1], "horizon": 2, "quantiles": [0.5]}`, `{"lengths": [2, 1]}`, `{"observations": [1, 2]}`,
	} {
		f.Add(uint(path), body)
	}
	f.Add(uint(0), levels)
	f.Fuzz(func(t *testing.T, path uint, body string) {
		var reply discardedReply
		s.log.Reset()
		s.router.ServeHTTP(&reply, httptest.NewRequest(http.MethodPost, paths[path%uint(len(paths))], strings.NewReader(body)))
		if reply.Code >= http.StatusInternalServerError {
			t.Error(&s.log)
		}
	})
}
