package jobtest

import (
	"math"
	"math/rand/v2"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/series"
)

// Variants asks, by name, for each kind of fit that adds something to what a backend stores or delegates.
func Variants(rows int) map[string]job.Request {
	return map[string]job.Request{
		"plain":      Request(rows),
		"covariates": withCovariates(rows),
		"stationary": Changed(Request(rows), func(r *fit.Request) { r.StartType = fit.StationaryStart }),
		"zeros": Changed(Request(rows), func(r *fit.Request) {
			r.Emission = emission.Spec{Type: emission.Weibull}
			for row, x := range r.Responses.Columns[0].Values {
				r.Responses.Columns[0].Values[row] = max(0, x)
			}
		}),
		"symbol chain": Changed(Request(rows), func(r *fit.Request) {
			r.Emission = emission.Spec{Type: emission.Discrete, Order: 1}
			column := &r.Responses.Columns[0]
			column.Symbols = []string{"a", "b", "c", "d"}
			for row, x := range column.Values {
				column.Values[row] = max(0, min(math.Round(x/2), 3))
			}
		}),
	}
}

// withCovariates has text and numbers on both sides, a stationary start, and held-out rows that code the text in another order.
// WithUncertainty asks for standard errors, a bootstrap and a test. It is no variant, since the test is too slow on long data.
func WithUncertainty(rows int) job.Request {
	return Changed(Request(rows), func(r *fit.Request) {
		r.KeepUncertainty, r.Confidence, r.BootstrapReplicates, r.TestReplicates = true, 0.9, 20, 2
	})
}

func withCovariates(rows int) job.Request {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(rows int, seasons ...string) *series.Data {
		data := Request(rows).Fit.Request().Responses
		x, season := series.Covariate{Name: "x"}, series.Covariate{Name: "season", Column: series.Column{Symbols: seasons}}
		for row := range rows {
			x.Values, season.Values = append(x.Values, random.NormFloat64()), append(season.Values, float64(random.IntN(len(seasons))))
			data.Columns[0].Values[row] += x.Values[row] / 2
		}
		data.Covariates = []series.Covariate{x, season}
		return data
	}
	return Changed(Small(), func(r *fit.Request) {
		r.Responses, r.HeldOut = draw(rows, "dry", "wet"), &series.Dataset{Responses: draw(50, "wet", "dry")}
		r.TransitionCovariates = must(covariate.Describe(nil, covariate.OfTransitions, []string{"x", "season"}, r.Responses))
		r.Emission.Covariates = must(covariate.Describe(nil, covariate.OfEmissions, []string{"x", "x:season"}, r.Responses))
		r.StartType = fit.StationaryStart
	})
}
