package api

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEmissionRoundTrips(t *testing.T) {
	for _, text := range []string{
		`{"covariance_type":"full","covariances":[[[1,0],[0,2]],[[3,0.5],[0.5,4]]],"means":[[0,1],[2,3]]}`,
		`{"covariance_type":"spherical","covariances":[1,2]}`,
		`{"symbols":[-1,0,12]}`,
		`{"symbols":["1","02"]}`,
		`{"symbols":["1","9007199254740993"]}`,
	} {
		var emission Emission
		if err := json.Unmarshal([]byte(text), &emission); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(emission); string(got) != text {
			t.Errorf("%s came back as %s, %v", text, got, err)
		}
	}
}

func TestEmissionRefusalsNameTheEntry(t *testing.T) {
	for text, want := range map[string]string{
		`{"means":[[1,2],[3]]}`:      ".means[1]:",
		`{"means":[[1,2],[3,null]]}`: ".means[1][1]:",
		`{"means":[1,[2]]}`:          ".means[1]:",
		`{"means":null}`:             ".means:",
		`{"rates":[[1e999]]}`:        ".rates:",
		`{"symbols":["a",null]}`:     ".symbols[1]:",
		`{"covariance_type":1}`:      ".covariance_type:",
	} {
		if err := json.Unmarshal([]byte(text), new(Emission)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

func TestTensorMustFillItsShape(t *testing.T) {
	if text, err := json.Marshal(Tensor{Shape: []int{2, 2}, Values: []float64{1, 2, 3}}); err == nil {
		t.Errorf("wrote %s", text)
	}
}
