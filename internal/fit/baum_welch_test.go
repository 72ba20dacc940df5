package fit_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

func TestTheLikelihoodNeverFalls(t *testing.T) {
	for _, family := range hmmtest.All {
		for seed := range 8 {
			t.Run(fmt.Sprint(family, "/", seed), func(t *testing.T) {
				random := hmmtest.Seeded(seed)
				_, data := regimes(family, 2, 90, 1, 40)
				o := options(family, 3)
				o.Initial = random.Model(family, 3, 0.3*float64(seed/2%2))
				o.Restarts, o.MaxIterations, o.Tolerance, o.Accelerate = 1, 30, 0, seed%2 == 0
				if seed >= 4 {
					o.Fixed = []string{"transition[1]", "emission[2]", "emission." + firstField(family) + "[0][0]"}
					if family.Order > 0 {
						o.Fixed[2] = "emission.coefficients[0]"
					}
					if family.Dwell {
						o.Fixed = o.Fixed[1:]
					}
				}
				r := fitted(t, data, o)
				hmmtest.Near(t, "first likelihood", r.History[:1], []float64{logLikelihood(o.Initial, data)}, 1e-11)
				if r.Iterations != 30 || r.LogLikelihood <= r.History[0] {
					t.Errorf("a tolerance of 0 gave the history %v", r.History)
				}
			})
		}
	}
}

func TestConvergedIsFalseAtTheIterationCap(t *testing.T) {
	_, data := regimes(hmmtest.Scalar, 2, 200)
	for _, most := range []int{0, 1, 3, 500} {
		o := options(hmmtest.Scalar, 2)
		o.Restarts, o.MaxIterations = 1, most
		r, capped := fitted(t, data, o), most < 500
		if r.Converged == capped || (r.StopReason == fit.MaxIterations) != capped || warned(r, "not_converged") != capped || (r.Iterations == most) != capped {
			t.Errorf("a cap of %d gave %q after %d iterations, with %v", most, r.StopReason, r.Iterations, r.Warnings)
		}
	}
}

func TestKnownParametersAreRecovered(t *testing.T) {
	for _, family := range hmmtest.Families {
		t.Run(family.String(), func(t *testing.T) {
			truth, data := regimes(family, 2, 3000, 1000)
			checkRecovery(t, family, truth, data)
		})
	}
}

func TestSamplingAndRefittingRecoversTheModel(t *testing.T) {
	for _, family := range hmmtest.Families {
		t.Run(family.String(), func(t *testing.T) {
			truth, _ := regimes(family, 2, 1)
			data, _ := sampled(t, truth, 4, 3000, 1000)
			checkRecovery(t, family, truth, data)
		})
	}
}

func TestHugeMultinomialTotalsConverge(t *testing.T) {
	truth, _ := regimes(hmmtest.Multinomial, 2, 1)
	data, _ := sampled(t, truth, 1e9, 300)
	r := solved(t, data, options(hmmtest.Multinomial, 2))
	if !r.Converged {
		t.Errorf("ended %q after %d iterations", r.StopReason, r.Iterations)
	}
	hmmtest.Near(t, "probabilities", r.Model.Params().Emission.Fields["probabilities"].Values, truth.Emission.Fields["probabilities"].Values, 1e-5)
}

// sampled draws data by the model's own sampler, with its states as labels. Only a multinomial has trials.
func sampled(t *testing.T, p model.Params, trials int, lengths ...int) (data *series.Data, labels []int32) {
	t.Helper()
	m, _, err := model.New(p)
	hmmtest.OK(t, err)
	if p.Emission.Type != emission.Multinomial {
		trials = 0
	}
	data, states, err := inference.Sample(nil, m, inference.FittedStart(m), lengths, nil, trials, 1)
	hmmtest.OK(t, err)
	for _, state := range states {
		labels = append(labels, int32(state))
	}
	return data, labels
}

func checkRecovery(t *testing.T, family hmmtest.Family, truth model.Params, data *series.Data) {
	t.Helper()
	// About four standard errors at 4,000 rows, in the terms of hmmtest.Near.
	const usual = 0.15
	tolerances := map[string]float64{"covariances": 0.2, "rates": 0.1, "probabilities": 0.06, "sizes": 0.4}
	r := fitted(t, data, options(family, 2))
	if floor := logLikelihood(truth, data); !r.Converged || r.LogLikelihood < floor {
		t.Errorf("ended %q at %v, and the truth has %v", r.StopReason, r.LogLikelihood, floor)
	}
	got := r.Model.Params()
	for k, row := range truth.Transition {
		hmmtest.Near(t, "transition", got.Transition[k], row, 0.03)
	}
	for name, field := range truth.Emission.Fields {
		hmmtest.Near(t, name, got.Emission.Fields[name].Values, field.Values, cmp.Or(tolerances[name], usual))
	}
}
