package server

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/api"
)

// smallChain has two states, the alphabet b, a and the order 2.
var smallChain = struct {
	start      []float64
	transition [][]float64
	table      [][][]float64
}{
	[]float64{0.3, 0.7},
	[][]float64{{0.9, 0.1}, {0.25, 0.75}},
	[][][]float64{{{0.1, 0.9}, {0.6, 0.4}, {0.3, 0.7}, {0.95, 0.05}}, {{0.8, 0.2}, {0.5, 0.5}, {0.85, 0.15}, {0.2, 0.8}}},
}

func (s *testServer) storeSmallChain() string {
	return s.store(fmt.Sprintf(`{"emission_type": "discrete", "start": %s, "transition": %s, "evidence": {"rows": [70, 30], "sequences": 1, "fixed_start": true},
		"emission": {"symbols": ["b", "a"], "ar_order": 2, "probabilities": %s}}`, encoded(smallChain.start), encoded(smallChain.transition), encoded(smallChain.table)))
}

// enumerateSmallChain sums over every path. A dot is a missing symbol.
func enumerateSmallChain(text string) (likelihood float64) {
	for path := range 1 << len(text) {
		probability := smallChain.start[path&1]
		for row := range text {
			k := path >> row & 1
			if row > 0 {
				probability *= smallChain.transition[path>>(row-1)&1][k]
			}
			if row >= 2 && !strings.Contains(text[row-2:row+1], ".") {
				code := func(lag int) int { return strings.IndexByte("ba", text[row-lag]) }
				probability *= smallChain.table[k][2*code(2)+code(1)][code(0)]
			}
		}
		likelihood += probability
	}
	return likelihood
}

// spelled opens a request whose observations are those of a text.
func spelled(text string) string {
	return `{"observations": ` + strings.ReplaceAll(encoded(strings.Split(text, "")), `"."`, "null")
}

func TestASymbolChainAgreesWithEnumerationWholeAndInChunks(t *testing.T) {
	s := newTestServer(t)
	path := s.storeSmallChain()
	for _, text := range []string{"abbabaaab", "aab.abba.bab", "ab", ".babb"} {
		want := math.Log(enumerateSmallChain(text))
		s.expectNear(text, *call[api.Scores](s, "POST "+path+"/score", spelled(text)+"}", 200).LogLikelihood, want)
		total, continuation := 0.0, ""
		for _, letter := range text {
			filtered := call[api.Filtering](s, "POST "+path+"/filter", spelled(string(letter))+continuation+"}", 200).Sequences[0]
			total += filtered.LogLikelihood
			continuation = `, "continuation": ` + encoded(filtered.Continuation)
		}
		s.expectNear(text+", row by row", total, want)
	}
}

func TestTheForecastOfASymbolChainIsExact(t *testing.T) {
	const text = "ab.aab"
	s := newTestServer(t)
	path, futures := s.storeSmallChain(), []string{text}
	for _, step := range call[api.Forecast](s, "POST "+path+"/forecast", spelled(text)+`, "horizon": 4}`, 200).Sequences[0].Steps {
		want, longer := 0.0, []string(nil)
		for _, future := range futures {
			want += enumerateSmallChain(future+"b") / enumerateSmallChain(text)
			longer = append(longer, future+"b", future+"a")
		}
		s.expectNear("the probability of b", step.SymbolProbabilities[0], want)
		futures = longer
	}
	if problem := call[api.Problem](s, "POST "+path+"/forecast", spelled("ab.a")+`, "horizon": 1}`, 422); !strings.Contains(problem.Detail, "ar_order") {
		t.Error(problem.Detail)
	}
}

func TestASymbolChainIsRecoveredFromItsSamples(t *testing.T) {
	s := newTestServer(t)
	path := s.storeSmallChain()
	sample := call[struct {
		Sequences []struct{ Observations []string }
	}](s, "POST "+path+"/sample", `{"length": 40000}`, 200)
	data := spelled(strings.Join(sample.Sequences[0].Observations, ""))
	fit := call[api.Job](s, "POST /fit?wait=60", data+`, "emission_type": "discrete", "symbols": ["b", "a"], "n_hidden_states": 2, "ar_order": 2}`, 200).Result
	updated := call[api.StoredModel](s, "POST "+path+"/update", data+"}", 201).Model
	want := []float64{0.1, 0.9, 0.6, 0.4, 0.3, 0.7, 0.95, 0.05, 0.8, 0.2, 0.5, 0.5, 0.85, 0.15, 0.2, 0.8}
	for _, m := range []*api.Model{&fit.Model, updated} {
		if got := m.Emission.Fields["probabilities"].Values; floats.Distance(got, want, math.Inf(1)) > 0.08 {
			t.Errorf("the table is %.3f", got)
		}
	}
	// The likelihood ratio is the sharp test: twice its log is χ² with 11 degrees of freedom, under 25 in 99 samples of 100.
	if ratio := 2 * (fit.LogLikelihood - *call[api.Scores](s, "POST "+path+"/score", data+"}", 200).LogLikelihood); ratio < 0 || ratio > 25 {
		t.Errorf("the fit is %v from the truth", ratio)
	}
	if fit.NParameters != 11 || fit.NObservations != 39998 {
		t.Errorf("%d parameters and %d observations", fit.NParameters, fit.NObservations)
	}
	residuals := call[api.Diagnostics](s, "POST "+path+"/diagnose", data+"}", 200).Residuals[0]
	if math.Abs(*residuals.Mean) > 0.03 || math.Abs(*residuals.Variance-1) > 0.04 || math.Abs(*residuals.Autocorrelation) > 0.03 {
		t.Errorf("the residuals are %s", encoded(residuals))
	}
	s.expectNear("the exported model's score", *call[api.Scores](s, "POST "+s.store(encoded(fit.Model))+"/score", data+"}", 200).LogLikelihood, fit.LogLikelihood)
}

func TestAnUnseenContextBacksOffToAShorterOne(t *testing.T) {
	s := newTestServer(t)
	fit := call[api.Job](s, "POST /fit", spelled(strings.Repeat("abc", 50))+`, "emission_type": "discrete", "n_hidden_states": 1, "ar_order": 2}`, 200).Result
	path := s.store(encoded(fit.Model))
	score := func(text string) float64 {
		return math.Exp(*call[api.Scores](s, "POST "+path+"/score", spelled(text)+"}", 200).LogLikelihood)
	}
	if usual, unusual, unseen := score("bbc"), score("bba"), score("aba"); usual < 0.95 || unusual < 1e-3 || unseen < 1e-6 || unseen > 1e-4 {
		t.Errorf("after a new context, %g for the usual symbol and %g for another; after a known one, %g for a new symbol", usual, unusual, unseen)
	}
}

func TestValidationScoresNewWordsButNotNewSymbols(t *testing.T) {
	s := newTestServer(t)
	fit := call[api.Job](s, "POST /fit", spelled(strings.Repeat("abc", 30)+"aabbccabcd")+
		`, "emission_type": "discrete", "n_hidden_states": 1, "ar_order": 1, "validation_fraction": 0.1}`, 200).Result
	if held := fit.Validation.NHeldOutObservations; held != 9 {
		t.Errorf("%d rows were scored", held)
	}
}

func TestTooLargeASymbolChainIsRefused(t *testing.T) {
	s := newTestServer(t)
	problem := call[api.Problem](s, "POST /fit", spelled("acgtacgtacgtacgt")+`, "emission_type": "discrete", "n_hidden_states": 2, "ar_order": 8}`, 422)
	if !strings.Contains(problem.Detail, "ar_order 8 is too high for 4 symbols") {
		t.Error(problem.Detail)
	}
}
