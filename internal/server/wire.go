package server

import (
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/job"
)

func isSymbolic(t emission.Type) bool { return t == emission.Discrete }

func emissionParams(t api.EmissionType, e api.Emission) emission.Params {
	fields := map[string]emission.Tensor{}
	for name, tensor := range e.Fields {
		fields[name] = emission.Tensor(tensor)
	}
	return emission.Params{Type: emission.Type(t), Covariance: emission.Covariance(e.CovarianceType), Symbols: e.Symbols, Fields: fields}
}

func wireModel(model *hmm.Model) api.Model {
	params, fields := model.Params(), map[string]api.Tensor{}
	for name, tensor := range params.Emission.Fields {
		fields[name] = api.Tensor(tensor)
	}
	return api.Model{
		EmissionType: api.EmissionType(params.Emission.Type),
		Start:        params.Start,
		Transition:   params.Transition,
		StateNames:   params.StateNames,
		Input:        wireRecipe(params.Recipe),
		Emission: api.Emission{
			CovarianceType: api.CovarianceType(params.Emission.Covariance),
			Symbols:        params.Emission.Symbols,
			Fields:         fields,
		},
	}
}

func wireModelSummary(m job.Model) api.StoredModel {
	summary := api.StoredModel{
		ID:            m.ID,
		CreatedAt:     m.Created.UTC(),
		ExpiresAt:     wireTime(m.Expires),
		EmissionType:  api.EmissionType(m.HMM.Emission.Type),
		NHiddenStates: m.HMM.States(),
	}
	if m.JobID != uuid.Nil {
		summary.JobID = &m.JobID
	}
	return summary
}

func wireStoredModel(m job.Model) api.StoredModel {
	stored := wireModelSummary(m)
	stored.Model, stored.Warnings = new(wireModel(m.HMM)), convertAll(m.Warnings, wireWarning)
	if m.Result != nil {
		stored.Result = wireResult(m.Result, m.ID, m.Expires)
	}
	return stored
}

func wireJobSummary(j job.Job) api.Job {
	summary := api.Job{
		ID:         j.ID,
		Status:     api.JobStatus(j.Status),
		CreatedAt:  j.Created.UTC(),
		StartedAt:  wireTime(j.Started),
		FinishedAt: wireTime(j.Finished),
		Progress: api.Progress{
			Iterations:        j.Progress.Iterations,
			RestartsDone:      j.Progress.RestartsDone,
			RestartsTotal:     j.Progress.RestartsTotal,
			BestLogLikelihood: finite(j.Progress.BestLogLikelihood),
		},
	}
	if j.Err != nil {
		summary.Error = problemOf(j.Err)
	}
	return summary
}

func wireJob(j job.Job) api.Job {
	whole := wireJobSummary(j)
	if j.Result != nil {
		whole.Result = wireResult(j.Result, j.ModelID, j.ModelExpires)
	}
	return whole
}

func wireWarning(w fault.Warning) api.Warning { return api.Warning(w) }

func wireTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
