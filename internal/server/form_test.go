package server

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hmmd/hmmd/api"
)

// npyOf is an .npy file of rows of some width.
func npyOf(width int, cells ...float64) string {
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d)}\n", len(cells)/width, width)
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	file, _ = binary.Append(file, binary.LittleEndian, cells)
	return string(file)
}

// formOf takes the names and the contents of the parts in turn.
func formOf(parts ...string) (body string) {
	for part := range slices.Chunk(parts, 2) {
		body += fmt.Sprintf("--edge\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n", part[0], part[1])
	}
	return body + "--edge--\r\n"
}

func (s *testServer) sendForm(target, body string) *httptest.ResponseRecorder {
	s.Helper()
	request := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	request.Header.Set("Content-Type", mediaForm+"; boundary=edge")
	return s.serve(request)
}

func TestAFormFitsWhatJSONDoes(t *testing.T) {
	s := newTestServer(t)
	const fields = `"emission_type": "mixed", "column_types": ["gaussian", "discrete"], "n_hidden_states": 2`
	want := call[api.Job](s, "POST /fit", `{`+fields+`, "labels": [[0, null, 1, 1], [null, 0, null]],
		"sequences": [[[1, "sun"], [2, "sun"], [9, "rain"], [8, null]], [[7, "rain"], [0, "sun"], [null, "rain"]]]}`, http.StatusOK).Result.Model
	array := npyOf(2, 1, 2, 2, 2, 9, 0, 8, math.NaN(), 7, 0, 0, 2, math.NaN(), 0)
	const layout = `{"lengths": [4, 3], "names": ["a", "b"], "columns": ["x", "sky"], "symbols": [[], ["rain", "unused", "sun"]]}`
	reply := s.sendForm("/fit", formOf("layout", layout, "request", `{`+fields+`, "labels": [0, null, 1, 1, null, 0, null]}`, "observations", array))
	got := decoded[api.Job](s, reply, http.StatusOK).Result
	want.Input = &api.ModelInput{Columns: []string{"x", "sky"}}
	if encoded(got.Model) != encoded(want) || reply.Header().Get("Connection") != "" {
		t.Errorf("got %s, want %s; the headers are %v", encoded(got.Model), encoded(want), reply.Header())
	}

	form := formOf("layout", layout, "observations", array)
	paths := decoded[api.Decoding](s, s.sendForm(modelPath(got)+"/decode", form), http.StatusOK).Sequences
	total, _ := strconv.ParseFloat(s.sendForm(modelPath(got)+"/decode?format=npy", form).Header().Get("X-Log-Probability"), 64)
	s.expectNear("the path's log-probability", total, *paths[0].LogProbability+*paths[1].LogProbability)
	if *paths[1].Name != "b" {
		t.Errorf("the second sequence is %s", *paths[1].Name)
	}
}

func TestTheSequencesOfAFormAreGroups(t *testing.T) {
	s := newTestServer(t)
	const request = `{"emission_type": "poisson", "n_hidden_states": 1, "per_group": true}`
	byRows := npyOf(2, 1, 10, 3, 30, 5, -1, 4, 7, 6, 8, 8, 9)
	byColumns := strings.Replace(npyOf(2, 1, 3, 5, 4, 6, 8, 10, 30, -1, 7, 8, 9), "False", "True ", 1)
	for _, array := range []string{byRows, byColumns} {
		form := formOf("layout", `{"lengths": [2, 1, 3], "names": ["a", "b", "c"]}`, "request", request, "observations", array)
		if groups := decoded[api.Job](s, s.sendForm("/fit", form), http.StatusOK).Groups; len(groups) != 3 || groups[1].Error == nil {
			t.Fatalf("the negative count did not fail alone: %s", encoded(groups))
		}
		for name, want := range map[string][]float64{"a": {2, 20}, "c": {6, 8}} {
			s.expectClose(call[api.StoredModel](s, "GET /models/"+name, "", http.StatusOK).Model.Emission.Fields["rates"].Values, want)
		}
	}
}

func TestBadFormsAreRefused(t *testing.T) {
	s := newTestServer(t)
	discrete, named, array := s.store(coin)+"/score", s.store(steps)+"/score", npyOf(1, 0, 1, 1)
	laidOut := func(layout string) string {
		return formOf("layout", layout, "request", `{"transform": "none"}`, "observations", array)
	}
	whole := laidOut("{}")
	for _, c := range []struct{ target, body, want string }{
		{discrete, laidOut(`{"lengths": [1, 1]}`), "add up to 2"},
		{discrete, laidOut(`{"lengths": []}`), "add up to 0"},
		{discrete, laidOut(`{"lengths": [3, 0]}`), "lengths[1]"},
		{discrete, laidOut(`{"names": ["a", "b"]}`), "names has 2"},
		{discrete, laidOut(`{"columns": ["a", "b"]}`), "columns has 2"},
		{discrete, laidOut(`{"symbols": [[], []]}`), "symbols has 2"},
		{discrete, laidOut(`{"symbols": [["0"]]}`), "no position"},
		{discrete, laidOut(`{"symbols": [["0", "0"]]}`), "twice"},
		{discrete, laidOut(`{"length": 3}`), "length"},
		{named, laidOut(`{"symbols": [["a", "b"]]}`), "takes numbers"},
		{named, laidOut(`{"columns": ["y"]}`), "the model's"},
		{discrete + "?start=fitted", whole, "query parameter"},
		{discrete, formOf("observations", array, "request", "{}"), "in that order"},
		{discrete, formOf("request", "{}", "layout", "{}", "observations", array), "in that order"},
		{discrete, "no form", "in that order"},
		{discrete, formOf("observations", array+"x"), "goes on"},
		{discrete, whole[:len(whole)-20], "cut short"},
		{"/fit", formOf("layout", `{"columns": ["lat", "lon"]}`, "request", `{"emission_type": "gaussian", "n_hidden_states": 1, "transform": "movement"}`,
			"observations", npyOf(2, 1, 2, 3, 4)), "movement_lon_lat"},
	} {
		if reply := s.sendForm(c.target, c.body); reply.Code/100 != 4 || !strings.Contains(reply.Body.String(), c.want) {
			t.Errorf("want a refusal with %q, got %d %s", c.want, reply.Code, reply.Body)
		}
	}
}

func TestASampleAsAnArrayIsThatInJSON(t *testing.T) {
	s := newTestServer(t)
	sample := s.store(islands) + "/sample"
	const request = `{"lengths": [30, 20], "seed": 3}`
	var want []float64
	for _, sequence := range call[struct {
		Sequences []struct {
			Observations []string
			States       []float64
		}
	}](s, "POST "+sample, request, http.StatusOK).Sequences {
		for row, symbol := range sequence.Observations {
			want = append(want, float64(strings.Index("acgt", symbol)), sequence.States[row])
		}
	}
	s.expectClose(arrayOf[float64](s, sample+"?format=npy", request, "<f8", "(50, 2,)"), want)
}
