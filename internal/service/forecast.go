package service

import (
	"cmp"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

const (
	maxQuantiles = 100
	// All of a forecast is in memory until it is written, and each step costs a few slices beside its numbers.
	maxForecastSteps   = 500_000
	maxForecastNumbers = 10_000_000
)

var defaultQuantiles = []float64{0.05, 0.25, 0.5, 0.75, 0.95}

// Forecast predicts the steps after each sequence, or after each continuation if there are no observations.
// The reply is an api.Forecast, or a table.
func (c *Call) Forecast(stored job.Model, request *api.ForecastRequest) (*Reply, error) {
	m := stored.HMM
	levels, err := quantileLevels(m, request.Quantiles)
	format, formatErr := parseFormat(request.Format, api.FormatCsv)
	draws, drawsErr := c.parseDraws(request)
	if err := cmp.Or(checkCount("horizon", request.Horizon, c.Limits.Horizon), err, formatErr, drawsErr); err != nil {
		return nil, err
	}
	found := c.body.Found()
	from, err := c.forecastOrigins(stored, request, found, draws)
	if err != nil {
		return nil, err
	}
	steps := request.Horizon * len(from.states)
	width := m.Phases() + len(allSymbols(m.Emission.Spec)) + m.Emission.Columns*(2+len(levels))
	if err := c.Limits.checkForecastSize(steps, width); err != nil {
		return nil, err
	}
	bytes := inference.ForecastBytes(m, steps, width, c.Pool.Size()) + timeBytes*steps
	if draws > 0 {
		bytes += min(len(from.states), c.Pool.Size()) * inference.MixtureBytes(m, draws, request.Horizon, width, c.Pool.Size())
	}
	if err := c.memory.Grow(bytes); err != nil {
		return nil, err
	}
	forecasts := make([][]inference.Prediction, len(from.states))
	err = c.Compute(func(worker *pool.Worker) error {
		return worker.Each(len(from.states), func(worker *pool.Worker, i int) (err error) {
			forecasts[i], err = from.forecast(worker, m, i, request.Horizon, levels)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	times := forecastTimes(found, len(from.states), request.Horizon)
	if format == api.FormatCsv {
		if err := c.memory.Grow(tableBytes(width, allSymbols(m.Emission.Spec))); err != nil {
			return nil, err
		}
		return forecastTable(m, &found.Dataset, levels, forecasts, times), nil
	}
	return jsonReply(&found.Dataset, from.start, func(out *stream) { writeForecast(out, levels, forecasts, times) }), nil
}

func (l Limits) checkForecastSize(steps, width int) error {
	return cmp.Or(
		checkLimit("horizon: the count of steps over all sequences", steps, maxForecastSteps),
		checkLimit("horizon: the count of numbers in the reply", steps*width, min(l.Cells, maxForecastNumbers)),
	)
}

func quantileLevels(m *model.Model, levels []float64) ([]float64, error) {
	switch family := m.Emission.Type; {
	case family.Family().Support.Categorical:
		if len(levels) > 0 {
			return nil, fault.Errorf(fault.InvalidField, "quantiles is not for a %s model, which forecasts symbol_probabilities", family)
		}
		return nil, nil
	case levels == nil:
		return defaultQuantiles, nil
	}
	return levels, checkLimit("the length of quantiles", len(levels), maxQuantiles)
}

// origins is what the forecast of each sequence goes on from.
type origins struct {
	states [][]float64 // of the filter, after the last known row
	start  inference.Start
	future []series.Covariate // of the rows after each sequence, end to end

	// Draws of the parameters, unless those are taken as known, and for each sequence the state of the filter under each.
	draws       []*model.Model
	drawnStates [][][]float64
}

func (o *origins) forecast(w *pool.Worker, m *model.Model, sequence, horizon int, levels []float64) ([]inference.Prediction, error) {
	if o.draws != nil {
		return inference.ForecastMixture(w, o.draws, o.drawnStates[sequence], horizon, o.ahead(sequence, horizon), levels)
	}
	return inference.Forecast(w, m, o.states[sequence], horizon, o.ahead(sequence, horizon), levels)
}

// ahead gives the covariates of the rows after one sequence.
func (o *origins) ahead(sequence, horizon int) []series.Covariate {
	return (&series.Data{Covariates: o.future}).Select([]series.Span{{From: sequence * horizon, To: (sequence + 1) * horizon}}).Covariates
}

// forecastOrigins runs the filter if there are observations. Without them, it gives found the continuations' times.
func (c *Call) forecastOrigins(stored job.Model, request *api.ForecastRequest, found *input.Found, draws int) (origins, error) {
	m := stored.HMM
	fields := dataFields{request.Transform, request.Start, request.Continuation, request.Continuations, request.UnknownSymbols}
	if !c.body.HasData() {
		start, err := parseStart(m, fields)
		grid, gridErr := m.Recipe.Grid()
		found.Grid, found.LastTimes = grid, start.times
		if err := cmp.Or(err, gridErr, require("observations (or sequences, or a continuation)", start.kind == inference.Continued)); err != nil {
			return origins{}, err
		}
		future, err := c.readFuture(m, request.Horizon, start.covariates, grid)
		return origins{states: start.filterStates, start: inference.Start{Kind: start.kind}, future: future}, err
	}
	r, err := c.readFor(m, fields, needs{future: request.Horizon})
	if err != nil {
		return origins{}, err
	}
	defer c.body.Recycle() // which leaves its memory to the forecast
	// The size is checked before the filter as well, since that keeps a row of probabilities for each sequence.
	if err := c.Limits.checkForecastSize(request.Horizon*len(r.Responses.Ends), m.Phases()); err != nil {
		return origins{}, err
	}
	if err := checkLimit("n_draws: the count of steps over all sequences and draws", draws*request.Horizon*len(r.Responses.Ends), maxForecastSteps); err != nil {
		return origins{}, err
	}
	filtered := rowScores{mustBePossible: true}
	err = c.scoreRows(r, &filtered, 0)
	from := origins{states: filtered.Ends, start: r.used, future: r.future}
	if err == nil && draws > 0 {
		from.draws, from.drawnStates, err = c.filterDraws(stored, r, draws, valueOf(request.Seed))
	}
	return from, err
}

// readFuture takes the last covariates of each sequence, and the grid of their times.
func (c *Call) readFuture(m *model.Model, horizon int, last [][]float64, grid timeline.Grid) ([]series.Covariate, error) {
	return c.readComingRows(m, input.FutureCovariates, slices.Repeat([]int{horizon}, len(last)), last, grid)
}

func writeForecast(out *stream, levels []float64, forecasts [][]inference.Prediction, times [][]string) {
	if len(levels) > 0 {
		out.text(`"quantile_levels":`)
		out.numbers(levels)
		out.text(",")
	}
	out.sequences(len(forecasts), func(sequence int) {
		steps := forecasts[sequence]
		out.text(`"steps":`)
		out.list(0, len(steps), func(i int) {
			out.text("{")
			if times[sequence] != nil {
				out.text(`"time":"` + times[sequence][i] + `",`)
			}
			writeForecastStep(out, &steps[i])
			out.text("}")
		})
	})
}

func writeForecastStep(out *stream, step *inference.Prediction) {
	out.text(`"state_probabilities":`)
	out.numbers(step.StateProbabilities)
	if step.SymbolProbabilities != nil {
		out.text(`,"symbol_probabilities":`)
		out.numbers(step.SymbolProbabilities)
	} else {
		out.text(`,"means":`)
		out.numbers(step.Means)
		out.text(`,"variances":`)
		out.numbers(step.Variances)
		out.text(`,"quantiles":`)
		out.list(0, len(step.Quantiles), func(column int) { out.numbers(step.Quantiles[column]) })
	}
	if step.ColumnProbabilities != nil {
		out.text(`,"column_probabilities":`)
		out.list(0, len(step.ColumnProbabilities), func(column int) { out.numbers(step.ColumnProbabilities[column]) })
	}
}
