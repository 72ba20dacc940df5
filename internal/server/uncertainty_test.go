package server

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

const (
	fewCounts  = `"observations": [3, 5, 4, 2, 6, 4, 3, 5]`
	highAndLow = `"observations": [9, 8, 9, 7, 0, 1, 0, 0, 1, 1, 0, 2, 8, 9, 11, 7, 1, 0, 2, 1, 9, 8]`
	withError  = `, "include": ["uncertainty"]`
)

// fitted makes a fit of some fields, and gives its result and the path of its model.
func (s *testServer) fitted(fields string) (*api.FitResult, string) {
	s.Helper()
	result := call[api.Job](s, "POST /fit", "{"+fields+"}", 200).Result
	return result, "/models/" + result.ModelID.String()
}

func fieldsOf(request map[string]any) string {
	text := encoded(request)
	return text[1 : len(text)-1]
}

func warns(warnings []api.Warning, code string) bool {
	return slices.ContainsFunc(warnings, func(w api.Warning) bool { return w.Code == code })
}

func TestOneRateHasTheTextbookInterval(t *testing.T) {
	s := newTestServer(t)
	result, _ := s.fitted(`"emission_type": "poisson", "n_hidden_states": 1, "confidence": 0.9, ` + fewCounts + withError)
	u, rate, z := result.Uncertainty, "emission.rates.0.0", 1.6448536
	se := math.Sqrt(4.0 / 8)
	hmmtest.Near(t, "the error and the ends", []float64{hmmtest.At(u.StandardErrors, rate), hmmtest.At(u.Lower, rate), hmmtest.At(u.Upper, rate)},
		[]float64{se, 4 * math.Exp(-z*se/4), 4 * math.Exp(z*se/4)}, 1e-4)
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const fits = 200
	s := newTestServer(t)
	for _, experiment := range hmmtest.Experiments() {
		source, covered, rate := hmmtest.Seeded(1), map[string]float64{}, 0.0
		for range fits {
			result, _ := s.fitted(`"n_restarts": 1, ` + fieldsOf(experiment.Request(source, 500)))
			experiment.Count(covered, result.Uncertainty.Lower, result.Uncertainty.Upper)
		}
		for _, count := range covered {
			rate += count / fits / float64(len(experiment.Truth))
		}
		if rate < 0.92 || rate > 0.98 {
			t.Errorf("%s: intervals cover %.3f of the time: %v of %d", experiment.Name, rate, covered, fits)
		}
	}
}

func TestAStoredModelHasTheUncertaintyOfItsFit(t *testing.T) {
	for _, c := range []struct{ name, options, data string }{
		{"plain", "", highAndLow},
		{"fixed", `, "initial_params": {"emission": {"rates": [[2], [8]]}}, "fixed": ["emission.rates[0]"]`, highAndLow},
		{"priors", `, "stickiness": 5, "pseudocounts": {"start": 1}`, highAndLow},
		{"labels", "", highAndLow + `, "labels": [1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1]`},
		{"dwell", `, "dwell": "negative_binomial"`, highAndLow},
	} {
		s := newTestServer(t)
		fields := `"emission_type": "poisson", "n_hidden_states": 2, ` + c.data + c.options
		with, withPath := s.fitted(fields + withError)
		_, path := s.fitted(fields)
		later := call[api.Uncertainty](s, "POST "+path+"/uncertainty", "{"+c.data+"}", 200)
		for _, quantity := range []string{"emission.rates.1.0", "mean_stays.0", "long_run.1"} {
			hmmtest.Near(t, c.name+": "+quantity, []float64{hmmtest.At(later.StandardErrors, quantity)}, []float64{hmmtest.At(with.Uncertainty.StandardErrors, quantity)}, 1e-6)
		}
		held := slices.Contains(later.Marked, api.MarkedParameter{Name: "emission.rates[0][0]", Status: api.ParameterStatusFixed})
		if held != (c.name == "fixed") || held != math.IsNaN(hmmtest.At(later.Lower, "emission.rates.0.0")) || len(later.Warnings) > 0 {
			t.Errorf("%s: %s", c.name, encoded(later))
		}
		if kept := call[api.StoredModel](s, "GET "+withPath, "", 200).Result.Uncertainty; !reflect.DeepEqual(kept, with.Uncertainty) {
			t.Errorf("%s: the model keeps %s", c.name, encoded(kept))
		}
	}
}

func TestOtherDataIsNotAtAMaximum(t *testing.T) {
	s := newTestServer(t)
	_, path := s.fitted(`"emission_type": "poisson", "n_hidden_states": 1, ` + fewCounts)
	if u := call[api.Uncertainty](s, "POST "+path+"/uncertainty", `{"observations": [6, 7, 5, 8, 6]}`, 200); !warns(u.Warnings, "not_at_maximum") {
		t.Errorf("the warnings are %v", u.Warnings)
	}
}

func TestAMoveThatNeverHappenedSpoilsOnlyWhatRestsOnIt(t *testing.T) {
	s := newTestServer(t)
	result, _ := s.fitted(`"emission_type": "poisson", "n_hidden_states": 2, "observations": [29, 31, 30, 28, 32, 2, 1, 3, 2, 2, 1, 3]` + withError)
	u := result.Uncertainty
	for path, exists := range map[string]bool{"transition.0.1": false, "mean_stays.0": false, "long_run.1": false, "mean_stays.1": true, "emission.rates.0.0": true} {
		if se := hmmtest.At(u.StandardErrors, path); math.IsNaN(se) == exists {
			t.Errorf("%s has the standard error %v", path, se)
		}
	}
	if !slices.Contains(u.Marked, api.MarkedParameter{Name: "transition[0][1]", Status: api.ParameterStatusOnBound}) {
		t.Errorf("the marks are %v", u.Marked)
	}
}

func TestSeparatedCoefficientsHaveNoErrorsAndAreNotCalledFixed(t *testing.T) {
	s, random := newTestServer(t), hmmtest.Seeded(1)
	var x, levels []float64
	var counts [][]int
	for range 300 {
		side := random.IntN(4) / 3 // so that the moves are all but certain at the typical x
		x = append(x, float64(2*side-1)*math.Abs(random.NormFloat64()))
		levels = append(levels, random.NormFloat64()+float64(12*side))
		counts = append(counts, []int{random.IntN(6), side})
	}
	for _, c := range []struct {
		request       map[string]any
		absent, known []string
	}{
		{
			map[string]any{"emission_type": "gaussian", "n_hidden_states": 2, "observations": levels, "transition_covariates": []string{"x"}},
			[]string{"transition_covariates.slopes.0.1.0", "transition_covariates.intercepts.1.0"}, []string{"emission.means.1.0"},
		},
		{
			map[string]any{
				"emission_type": "mixed", "column_types": []string{"poisson", "bernoulli"}, "n_hidden_states": 1, "observations": counts, "emission_covariates": []string{"x"},
			},
			[]string{"emission_covariates.slopes.0.1.0", "emission_covariates.intercepts.0.1"}, []string{"emission_covariates.slopes.0.0.0", "emission_covariates.intercepts.0.0"},
		},
	} {
		c.request["covariates"], c.request["n_bootstrap"] = map[string]any{"x": x}, 10
		result, _ := s.fitted(fieldsOf(c.request) + withError)
		for _, path := range slices.Concat(c.absent, c.known) {
			if se := hmmtest.At(result.Bootstrap.StandardErrors, path); math.IsNaN(se) != slices.Contains(c.absent, path) {
				t.Errorf("%s has the bootstrap error %v", path, se)
			}
		}
		for _, mark := range result.Uncertainty.Marked {
			if len(result.Model.Start) > 1 && strings.HasPrefix(mark.Name, "transition[") && mark.Status == api.ParameterStatusFixed {
				t.Errorf("%s is marked as fixed", mark.Name)
			}
		}
	}
}

func TestEffectsAtZeroHaveTheErrorsOfTheIntercepts(t *testing.T) {
	s := newTestServer(t)
	result, path := s.fitted(fieldsOf(hmmtest.Experiments()[2].Request(hmmtest.Seeded(2), 500)))
	effects := call[api.Effects](s, "POST "+path+"/effects", `{"values": [0, 2]`+withError+"}", 200)
	errors, own, p := effects.Uncertainty.StandardErrors, result.Uncertainty.StandardErrors, effects.Transition[0][0][1]
	hmmtest.Near(t, "the errors", []float64{hmmtest.At(errors, "means.0.1.0"), hmmtest.At(errors, "transition.0.0.1") / (p * (1 - p))},
		[]float64{hmmtest.At(own, "emission_covariates.intercepts.1.0"), hmmtest.At(own, "transition_covariates.intercepts.0.1")}, 1e-4)
	if near, far := hmmtest.At(errors, "means.0.1.0"), hmmtest.At(errors, "means.1.1.0"); !(far > near) {
		t.Errorf("the error is %v among the data, and %v at its edge", near, far)
	}
}

func TestAForecastGainsTheVarianceOfTheParameters(t *testing.T) {
	s := newTestServer(t)
	fields := `"emission_type": "poisson", "n_hidden_states": 1, ` + fewCounts
	_, with := s.fitted(fields + withError)
	_, without := s.fitted(fields)
	forecast := func(path, more string) api.ForecastStep {
		return call[api.Forecast](s, "POST "+path+"/forecast", `{"horizon": 1, "n_draws": 10000, `+fewCounts+withError+more+"}", 200).Sequences[0].Steps[0]
	}
	const logVariance = 1.0 / 32 // of the rate, from a total count of 32
	mean, step := 4*math.Exp(logVariance/2), forecast(with, "")
	hmmtest.Near(t, "the moments", []float64{*step.Means[0], *step.Variances[0]}, []float64{mean, mean + mean*mean*math.Expm1(logVariance)}, 0.01)
	hmmtest.Near(t, "from the training data", []float64{*forecast(without, "").Variances[0]}, []float64{*step.Variances[0]}, 1e-6)
	if !reflect.DeepEqual(forecast(with, ""), step) || reflect.DeepEqual(forecast(with, `, "seed": 1`), step) {
		t.Error("the draws do not follow the seed")
	}
}

// Least squares gives the error of a mean at x in closed form: σ²·(1/n + (x − x̄)²/Σ(xᵢ − x̄)²).
func TestAForecastBeyondItsCovariatesGainsTheErrorOfTheSlope(t *testing.T) {
	const rows, ahead = 200, 100.0
	s, random := newTestServer(t), rand.New(rand.NewPCG(1, 2))
	var x, y []float64
	for range rows {
		x = append(x, random.NormFloat64())
		y = append(y, 2*x[len(x)-1]+random.NormFloat64())
	}
	data := fieldsOf(map[string]any{"observations": y, "covariates": map[string]any{"x": x}})
	_, path := s.fitted(`"emission_type": "gaussian", "n_hidden_states": 1, "emission_covariates": ["x"], ` + data + withError)
	forecast := func(more string) api.ForecastStep {
		return call[api.Forecast](s, "POST "+path+"/forecast", `{"horizon": 1, "future_covariates": {"x": [100]}, `+data+more+"}", 200).Sequences[0].Steps[0]
	}
	known, drawn := forecast(""), forecast(withError+`, "n_draws": 4000`)
	mean, variance := stat.PopMeanVariance(x, nil)
	want := *known.Variances[0] * (1 + (1+(ahead-mean)*(ahead-mean)/variance)/rows)
	hmmtest.Near(t, "the mean", []float64{*drawn.Means[0]}, []float64{*known.Means[0]}, 0.002)
	hmmtest.Near(t, "the variance", []float64{*drawn.Variances[0]}, []float64{want}, 0.07)
}

// One move in 100 rows has a log-odds with an error of 1. Draws that were normal in that would make it 1.6 times as likely.
func TestDrawsAddAQuarterOfACountToARareMove(t *testing.T) {
	s := newTestServer(t)
	_, path := s.fitted(`"emission_type": "poisson", "n_hidden_states": 2, "observations": [` + strings.Repeat("2, ", 100) + strings.Repeat("50, ", 20) + "2]" + withError)
	step := call[api.Forecast](s, "POST "+path+"/forecast", `{"horizon": 1, "n_draws": 4000, "observations": [2]`+withError+"}", 200).Sequences[0].Steps[0]
	hmmtest.Near(t, "the chance of the move", step.StateProbabilities[1:], []float64{1.25 / 100}, 0.001)
}

func TestForecastsFromShortDataWiden(t *testing.T) {
	s := newTestServer(t)
	data := `"observations": [1.2, 0.3, 1.9, 2.4, 1.1, 0.2, -0.8, 0.5, 1.6, 0.9, 2.2, 1.4]`
	for _, model := range []string{`"gaussian"`, `"gaussian", "ar_order": 1`} {
		_, path := s.fitted(`"n_hidden_states": 1, "emission_type": ` + model + ", " + data)
		request := `{"horizon": 3, "quantiles": [0.01, 0.99], ` + data
		known := call[api.Forecast](s, "POST "+path+"/forecast", request+"}", 200).Sequences[0].Steps
		for i, step := range call[api.Forecast](s, "POST "+path+"/forecast", request+withError+"}", 200).Sequences[0].Steps {
			if *step.Variances[0] <= *known[i].Variances[0] || *step.Quantiles[0][0] >= *known[i].Quantiles[0][0] || *step.Quantiles[0][1] <= *known[i].Quantiles[0][1] {
				t.Errorf("%s: %s is no wider than %s", model, encoded(step), encoded(known[i]))
			}
		}
	}
}

func TestUncertaintyIsRefusedWithWhatToDo(t *testing.T) {
	s := newTestServer(t, func(c *Config) { c.Service.Limits.States = 22 })
	_, path := s.fitted(`"emission_type": "poisson", "n_hidden_states": 1, ` + fewCounts)
	request := hmmtest.Experiments()[2].Request(hmmtest.Seeded(2), 100)
	maps.DeleteFunc(request, func(field string, _ any) bool { return field == "include" })
	_, regression := s.fitted(fieldsOf(request))
	for _, c := range []struct{ call, fields, mention string }{
		{"/fit", `"emission_type": "poisson", "n_hidden_states": 22, ` + highAndLow + withError, "free parameters"},
		{"/fit", `"emission_type": "poisson", "n_hidden_states": 1, "confidence": 95, ` + fewCounts + withError, "confidence"},
		{"/fit", `"emission_type": "poisson", "n_hidden_states": 1, "confidence": 0.9, ` + fewCounts, "include=uncertainty"},
		{path + "/uncertainty", fewCounts + `, "fixed": ["emission.means"]`, "fixed"},
		{path + "/uncertainty", fewCounts + `, "labels": [0, 0, 0, 0, 0, 0, 0, 1]`, "labels"},
		{path + "/forecast", `"horizon": 1, "observations": [1]` + withError, "training data"},
		{path + "/forecast", `"horizon": 1, "continuation": "v2."` + withError, "recent observations"},
		{path + "/forecast", `"horizon": 1, "n_draws": 5, ` + fewCounts, "include=uncertainty"},
		{regression + "/effects", `"covariate": "x"` + withError, "fit it with"},
	} {
		if reply := s.send("POST "+c.call, "{"+c.fields+"}"); reply.Code/100 != 4 || !strings.Contains(reply.Body.String(), c.mention) {
			t.Errorf("%s with %s: %d %s", c.call, c.fields, reply.Code, reply.Body)
		}
	}
}
