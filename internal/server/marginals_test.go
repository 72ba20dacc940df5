package server

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
)

// The curves of every model must integrate to the probability, mean and spread that /marginals reports.
func TestDensitiesAgreeWithMarginals(t *testing.T) {
	s := newTestServer(t)
	for _, family := range hmmtest.All {
		m, _, err := model.New(hmmtest.Seeded(1).Model(family, 2, 0))
		hmmtest.OK(t, err)
		stored, err := s.backend.AddModel(t.Context(), job.Model{HMM: m}, 0)
		hmmtest.OK(t, err)
		path := "GET /models/" + stored.ID.String()
		for d, column := range call[api.Marginals](s, path+"/marginals", "", 200).Columns {
			line, support := fmt.Sprintf("%s/densities?column=%d", path, d), m.Emission.Family(d).Support
			if support.Categorical {
				s.expectRefusal(line, "", "has no curve")
				continue
			}
			curves := call[api.Densities](s, line, "", 200)
			for k, densities := range curves.Densities {
				weights := slices.Clone(densities)
				for i := 0; support.Continuous && i < len(weights); i++ {
					weights[i] *= (curves.X[min(i+1, len(weights)-1)] - curves.X[max(i-1, 0)]) / 2
				}
				values := curves.X
				if family.Zeros { // which the curve leaves out
					zero := hmmtest.Block(m.Emission.Params(), "zero_probabilities", k)[d]
					values, weights = append(slices.Clip(values), 0), append(weights, zero)
				}
				if support.Circular {
					values = slices.Clone(values)
					hmmtest.ToChords(values, *column.Means[k])
				}
				mean, deviation := stat.PopMeanStdDev(values, weights)
				// The curves leave out the last 1% of the probability, and so some of the spread.
				if mass, want := floats.Sum(weights), *column.StandardDeviations[k]; mass < 0.98 || mass > 1.02 ||
					math.Abs(mean-*column.Means[k]) > 0.1*want || deviation > 1.02*want || deviation < 0.6*want {
					t.Errorf("%v, column %d, state %d: the curve has mass %v and %v ± %v, not %v ± %v", family, d, k, mass, mean, deviation, *column.Means[k], want)
				}
			}
		}
	}
}

func TestDensitiesKeepToTheirRangeAndShowANarrowState(t *testing.T) {
	s := newTestServer(t)
	line := "GET /models/" + call[api.StoredModel](s, "POST /models", `{"emission_type": "gaussian", "start": [1, 0], "transition": [[0.5, 0.5], [0.5, 0.5]],
		"emission": {"covariance_type": "diagonal", "means": [[0.3], [50]], "covariances": [[1e-8], [100]]}}`, 201).ID.String() + "/densities?"
	curves := call[api.Densities](s, line+"from=-5&to=60", "", 200)
	hmmtest.Near(t, "range and peak", []float64{curves.X[0], slices.Max(curves.X), slices.Max(curves.Densities[0])}, []float64{-5, 60, 1e4 / math.Sqrt(2*math.Pi)}, 1e-6)
	for query, mention := range map[string]string{"column=1": "from 0 to 0", "column=a": "column", "from=2&to=1": "above", "from=NaN": "finite", "to=Inf": "finite"} {
		s.expectRefusal(line+query, "", mention)
	}
}

func TestFamiliesListsWhatAFitTakes(t *testing.T) {
	s := newTestServer(t)
	families := call[api.FamilyList](s, "GET /families", "", 200).Families
	if len(families) != len(emission.Families()) {
		t.Errorf("got %d families", len(families))
	}
	for _, f := range families {
		for option, value := range map[string]string{"covariance_type": `"diagonal"`, "n_components": "2", "ar_order": "1"} {
			reply := s.send("POST /fit", fmt.Sprintf(`{"emission_type": %q, "n_hidden_states": 1, "observations": [1, 2, 4, 3, 1], %q: %s}`, f.EmissionType, option, value))
			if refused := strings.Contains(reply.Body.String(), option+" is only for"); refused == slices.Contains(f.Options, option) && f.EmissionType != "multinomial" {
				t.Errorf("%s lists %v, but %s gives %s", f.EmissionType, f.Options, option, reply.Body)
			}
		}
	}
}

// A chain that leaves its states with probabilities 0.02 and 0.18 spends 0.18 / (0.02 + 0.18) of its rows in the first.
func TestMarginalsHaveTheLongRunProbabilities(t *testing.T) {
	s := newTestServer(t)
	stored := call[api.StoredModel](s, "POST /models", `{"emission_type": "poisson", "start": [0, 1],
		"transition": [[0.98, 0.02], [0.18, 0.82]], "emission": {"rates": [[1], [9]]}}`, 201)
	got := call[api.Marginals](s, "GET /models/"+stored.ID.String()+"/marginals", "", 200).LongRun
	if want := []float64{0.9, 0.1}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}
