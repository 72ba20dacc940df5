package server

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/service"
)

// array is an .npy file with an integer for each digit.
func array(digits string) []byte {
	dictionary := fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d,)}", len(digits))
	file := fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(dictionary), dictionary)
	for _, digit := range []byte(digits) {
		file = append(file, digit-'0')
	}
	return file
}

func (s *testServer) sendArray(target string, file []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(s.Context(), http.MethodPost, target, bytes.NewReader(file))
	request.Header.Set("Content-Type", mediaNPY)
	return s.serve(request)
}

func TestQueryAsJSON(t *testing.T) {
	for parameter, want := range map[string]string{
		`emission_type=12`:              `"12"`,
		`seed=12`:                       `12`,
		`seed=1,"refit":true`:           `"1,\"refit\":true"`,
		`accelerate=False`:              `false`,
		`symbols=1,"Price, USD",null`:   `["1","Price, USD","null"]`,
		`state_names=[a],b`:             `["[a]","b"]`,
		`fixed=`:                        `[]`,
		`state_range=2,3`:               `[2,3]`,
		`state_range={"min":1,"max":3}`: `{"min":1,"max":3}`,
		`labels=0,,calm,null`:           `[0,null,"calm",null]`,
	} {
		name, text, _ := strings.Cut(parameter, "=")
		got, err := service.TextFields{name: text}.JSON(reflect.TypeFor[api.FitRequest]())
		if string(got) != fmt.Sprintf(`{%q:%s}`, name, want) {
			t.Errorf("%s gives %s, %v", parameter, got, err)
		}
	}
}

func TestArraysGetTheRepliesOfJSON(t *testing.T) {
	s := newTestServer(t)
	model := s.store(coin)
	for target, members := range map[string]string{
		"/score?include=log_densities":                               `, "include": ["log_densities"]`,
		"/decode?algorithm=posterior&include=segments,probabilities": `, "algorithm": "posterior", "include": ["segments", "probabilities"]`,
		"/filter":                     ``,
		"/forecast?horizon=2":         `, "horizon": 2`,
		"/uncertainty?confidence=0.5": `, "confidence": 0.5`,
		"/diagnose?seed=3":            `, "seed": 3`,
	} {
		path, _, _ := strings.Cut(target, "?")
		got, want := s.sendArray(model+target, array("011010")), s.send("POST "+model+path, `{"observations": "011010"`+members+`}`)
		if got.Code != http.StatusOK || got.Body.String() != want.Body.String() {
			t.Errorf("%s gives %s, want %s", target, got.Body, want.Body)
		}
	}
}

func TestClientFitsAnArray(t *testing.T) {
	client, _ := api.NewClientWithResponses("http://hmmd.test", api.WithHTTPClient(newTestServer(t)))
	fields := api.Fields{"emission_type": "poisson", "n_hidden_states": "2", "state_names": "a,b", "labels": "b,,,a"}
	reply, err := client.FitWithBodyWithResponse(t.Context(), &api.FitParams{Wait: new(600.0), Fields: fields}, mediaNPY, bytes.NewReader(array("1199")))
	if err != nil || reply.JSON200 == nil {
		t.Fatalf("%v, %+v", err, reply)
	}
	if rates := reply.JSON200.Result.Model.Emission.Fields["rates"].Values; rates[0] < rates[1] {
		t.Errorf("the labels did not order the rates %v", rates)
	}
}

func TestRefusalsOfArrays(t *testing.T) {
	s := newTestServer(t)
	model := s.store(coin)
	for target, want := range map[string][2]string{
		model + "/score?wait=1":                         {"unknown_field", "wait"},
		model + "/score?observations=1":                 {"invalid_field", "the body is the observations"},
		model + "/score?include=a&include=b":            {"invalid_field", "twice"},
		model + "/score?include=a%0Ab":                  {"invalid_field", "one CSV record"},
		model + "/score?include=%22a":                   {"invalid_field", "one CSV record"},
		model + "/score":                                {"unknown_symbol", "row 1"},
		model + "/forecast?horizon=soon":                {"invalid_field", "horizon must be an integer"},
		model + "/forecast?horizon=1&quantiles=0.5,top": {"invalid_field", "quantiles[1]"},
		model + "/sample?length=1":                      {"unsupported_media_type", "x-npy"},
		"/fit?initial_params=%7B%22begin%22:1%7D":       {"unknown_field", "initial_params.begin"},
	} {
		reply := s.sendArray(target, array("07"))
		if got := decoded[api.Problem](s, reply, reply.Code); got.Code != want[0] || !strings.Contains(got.Detail, want[1]) {
			t.Errorf("%s: got %+v, want %q", target, got, want)
		}
	}
}

func TestRefusedBodyIsReadToItsEnd(t *testing.T) {
	body := strings.NewReader("{}")
	newTestServer(t).serve(httptest.NewRequest(http.MethodPost, "/models/none/score", body))
	if body.Len() > 0 {
		t.Error("a client that is still sending would not see the reply")
	}
}
