package service

import (
	"cmp"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/uncertainty"
)

// More draws make a forecast's widening less noisy, and each costs a filter and a forecast.
const defaultDraws, maxDraws = 200, 10_000

// parseDraws gives the number of draws of the parameters, which is 0 if they are taken as known.
func (c *Call) parseDraws(request *api.ForecastRequest) (int, error) {
	asked, err := includesUncertainty(request.Include)
	draws := defaultDraws
	override(&draws, request.NDraws)
	switch {
	case err != nil:
		return 0, err
	case !asked && (request.NDraws != nil || request.Seed != nil):
		return 0, fault.Errorf(fault.InvalidField, "n_draws and seed are for include=uncertainty")
	case !asked:
		return 0, nil
	case draws < 2:
		return 0, fault.Errorf(fault.InvalidField, "n_draws is %d, and must be at least 2", draws)
	case request.Continuation != nil || request.Continuations != nil:
		return 0, fault.Errorf(fault.InvalidField,
			"include=uncertainty filters under each draw of the parameters, so it cannot go with a continuation; send the recent observations instead")
	}
	return draws, cmp.Or(checkLimit("n_draws", draws, maxDraws), require("observations (or sequences)", c.body.HasData()))
}

// filterDraws draws the parameters, and filters the observations under each draw. Its states are by sequence, and then by draw.
func (c *Call) filterDraws(stored job.Model, r *modelRequest, draws int, seed int64) (models []*model.Model, states [][][]float64, err error) {
	report, err := c.uncertaintyFor(stored, r)
	if err != nil {
		return nil, nil, err
	}
	r.Warnings = slices.Concat(r.Warnings, report.Warnings)
	sequences, footprint := len(r.Responses.Ends), inference.FootprintOf(r.model, r.Responses, c.Pool.Size())
	each := new(r.model.Params()).BuildingBytes() + sequences*(48+8*inference.FilterStateSize(r.model))
	if err := c.memory.Grow(draws*each + footprint.Filter(false) + report.Bytes()); err != nil {
		return nil, nil, err
	}
	states = make([][][]float64, sequences)
	start := r.start
	start.kind = r.used.Kind // which spares each draw the checksum
	err = c.Compute(func(w *pool.Worker) (err error) {
		models, err = report.Draw(w, r.model, draws, seed)
		for i := 0; i < len(models) && err == nil; i++ {
			var ends [][]float64
			ends, err = filterEnds(w, models[i], r, start)
			for sequence, end := range ends {
				states[sequence] = append(states[sequence], end)
			}
		}
		return err
	})
	return models, states, err
}

// filterEnds gives the state in which another model's filter ends each of a request's sequences.
func filterEnds(w *pool.Worker, m *model.Model, r *modelRequest, asked startRequest) ([][]float64, error) {
	start, err := asked.resolve(w, m, r.Responses)
	if err != nil {
		return nil, err
	}
	bound, err := inference.Bind(w, m, r.Responses, start)
	if err != nil {
		return nil, err
	}
	filtered, err := bound.Filter(w, false)
	if err != nil {
		return nil, err
	}
	return filtered.Ends, bound.Impossible(filtered)
}

// uncertaintyFor gives that of the model's fit, or else works it out if the request has the training data.
func (c *Call) uncertaintyFor(stored job.Model, r *modelRequest) (*uncertainty.Report, error) {
	if report := storedUncertainty(stored); report != nil {
		return report, nil
	}
	conditions, evidence := conditionsOf(stored), r.model.Evidence
	if conditions.Labelled {
		return nil, errNoCovariance
	}
	if evidence == nil || !r.Responses.Matches(evidence.Checksum) {
		return nil, fault.Errorf(fault.InvalidField, "%v, or send exactly its training data as the observations", errNoCovariance)
	}
	return c.observe(r, conditions, nil, uncertainty.DefaultConfidence)
}

var errNoCovariance = fault.Errorf(fault.InvalidField,
	"include=uncertainty needs the covariance of the parameters, which this model does not have; fit it with include=uncertainty")
